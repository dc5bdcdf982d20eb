package main

import (
	"strings"
	"testing"

	"github.com/voxtree/voxtree/internal/corpus"
	"github.com/voxtree/voxtree/internal/gridfile"
)

// spellings has NanoVDB's names for OpenVDB's types and classes.
var spellings = map[any]any{
	"float": "Float", "vec3s": "Vec3f", "bool": "Boolean", "level set": "LevelSet", "fog volume": "FogVolume", "unknown": "Unknown",
}

func TestInfoAgreesWithOpenVDBInEveryCodec(t *testing.T) {
	for _, f := range goldenFilesWith(t, ".vdb") {
		t.Run(f.File, func(t *testing.T) {
			input := corpus.Path(t, "golden/"+f.File)
			inEmptyFolder(t)
			f.checkAsOpenVDB(t, input)
			voxtree(t, "validate", input).succeeds()
			voxtree(t, "convert -o between.nvdb", input).succeeds()
			for _, codec := range gridfile.Codecs {
				voxtree(t, "convert between.nvdb -o out.vdb --codec "+codec).succeeds()
				f.checkAsOpenVDB(t, "out.vdb")
			}
		})
	}
}

func (f goldenFile) checkAsOpenVDB(t *testing.T, path string) {
	got := f.describe(t, path)
	for i, want := range f.Grids {
		for _, key := range strings.Fields("name voxel_size active_voxel_count leaf_voxel_count index_bbox background coords_sha256 values_sha256") {
			equal(t, key, got[i][key], want[key])
		}
		for key, part := range want["map"].(map[string]any) {
			equal(t, key, got[i]["map"].(map[string]any)[key], part)
		}
		equal(t, "type", got[i]["type"], spellings[want["type"]])
		equal(t, "class", got[i]["class"], spellings[want["class"]])
		nodes := got[i]["node_count"].([]any)
		equal(t, "leaves", nodes[0], want["leaf_count"])
		equal[any](t, "other nodes", nodes[1].(float64)+nodes[2].(float64)+1, want["non_leaf_count"])
	}
}

func TestABuiltGridIsDensityUnlessItIsNamed(t *testing.T) {
	inEmptyFolder(t)
	put(t, "in.ply", plyOf(lattice(3, 1)...))
	const build = "build in.ply --voxel-size 0.5 --backend cpu "
	voxtree(t, build+"--name scan -o scan.nvdb").succeeds()
	for line, name := range map[string]string{build: "density", build + "--name scan": "scan", "convert scan.nvdb": "density"} {
		voxtree(t, line+" -o out.VDB").succeeds()
		d := describeOnly(t, "out.VDB")
		equal(t, line, []any{d.Name, d.Type, d.Class, d.Voxels}, []any{name, "Float", "FogVolume", 27})
	}
	voxtree(t, "info out.VDB --grid absent").fails(exitFailure, "out.VDB", `0 "`)
	put(t, "cut.vdb", get(t, "out.VDB")[:1000])
	voxtree(t, "validate cut.vdb").fails(exitFailure, "cut.vdb", "truncated")
}
