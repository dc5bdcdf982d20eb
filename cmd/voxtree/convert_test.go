package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/corpus"
)

func TestEveryWritingVerbTakesACodec(t *testing.T) {
	inEmptyFolder(t)
	put(t, "in.ply", plyOf(lattice(5, 3)...))
	putGrids(t, "in.nvdb", sketch{voxels: alongX(1, 20)}, sketch{name: "empty"})
	for _, line := range []string{"build in.ply --voxel-size 1", "dilate in.nvdb", "merge in.nvdb in.nvdb", "convert in.nvdb"} {
		voxtree(t, line+" -o plain.nvdb").succeeds()
		for number, codec := range map[byte]string{1: "zip", 2: "blosc"} {
			voxtree(t, line+" -o packed.nvdb --codec "+codec).succeeds()
			if packed := get(t, "packed.nvdb"); packed[14] != number || len(packed) > len(get(t, "plain.nvdb"))/10 {
				t.Errorf("%s with %s gives %d bytes with codec %d", line, codec, len(packed), packed[14])
			}
			voxtree(t, "diff plain.nvdb packed.nvdb").succeeds()
			voxtree(t, "convert packed.nvdb -o unpacked.nvdb").succeeds()
			sameFiles(t, "unpacked.nvdb", "plain.nvdb")
		}
	}
}

func TestOneGridOfAFile(t *testing.T) {
	inEmptyFolder(t)
	second := sketch{voxels: alongX(4, 5), name: "second", checksum: true}
	putGrids(t, "in.nvdb", sketch{voxels: alongX(1)}, second, sketch{name: "second"})
	putGrids(t, "want.nvdb", second)
	for _, choice := range []string{"1", "second"} {
		voxtree(t, "convert in.nvdb -o out.nvdb --grid", choice).succeeds("2 voxels of 1 grid")
		sameFiles(t, "out.nvdb", "want.nvdb")
	}
	voxtree(t, "info in.nvdb --grid 2").succeeds(`grid 2 "second"`)
	voxtree(t, "validate in.nvdb").succeeds("in.nvdb: valid, with 3 grids", `"": OnIndex, no checksum`, `"second": OnIndex, its full checksum is right`)
	equal(t, "quiet verdict", voxtree(t, "validate -q in.nvdb").succeeds().stdout, "")
	voxtree(t, "convert in.nvdb --grid 3 -o a.nvdb").fails(exitFailure, "in.nvdb", "no grid 3", `1 "second"`)
	voxtree(t, "validate in.nvdb --grid third").fails(exitFailure, `no grid named "third"`)
	voxtree(t, "convert in.nvdb -o a.csv").fails(exitFailure, "in.nvdb: it has 3 grids", "--grid")

	file := get(t, "in.nvdb")
	file[len(file)-2000] ^= 1 // in the second grid's lower node
	put(t, "in.nvdb", file)
	voxtree(t, "validate --json in.nvdb").fails(exitFailure, "in.nvdb: grid 1: invalid grid")
	voxtree(t, "convert in.nvdb -o a.nvdb").fails(exitFailure, "grid 1")
	voxtree(t, "validate in.nvdb --grid 2").succeeds()
	folderHolds(t, "in.nvdb", "out.nvdb", "want.nvdb")
}

func TestListsOfVoxelCentres(t *testing.T) {
	inEmptyFolder(t)
	putGrids(t, "in.nvdb", sketch{voxels: voxels{at(2, 0, -1), at(-3, 4, 2000000000)}, transform: grid.Uniform(0.5).WithOrigin(grid.Vec3{0.25, -2, 0})})
	world, index := []grid.Vec3{{-1.25, 0, 1e9}, {1.25, -2, -0.5}}, []int32{-3, 4, 2000000000, 2, 0, -1}
	npy := func(kind string, rows any) []byte {
		header := fmt.Sprintf("\x93NUMPY\x01\x00v\x00%-117s\n", "{'descr': '"+kind+"', 'fortran_order': False, 'shape': (2, 3), }")
		file, err := binary.Append([]byte(header), binary.LittleEndian, rows)
		must(t, err)
		return file
	}
	for line, want := range map[string][]byte{
		"-o a.CSV":         []byte("x,y,z\n-1.25,0,1000000000\n1.25,-2,-0.5\n"),
		"-o a.csv --index": []byte("x,y,z\n-3,4,2000000000\n2,0,-1\n"),
		"-o a.ply":         plyOf(world...),
		"-o a.npy":         npy("<f8", world),
		"-o a.npy --index": npy("<i4", index),
	} {
		voxtree(t, "convert in.nvdb "+line).succeeds("2 voxels")
		equal(t, line, string(get(t, strings.Fields(line)[1])), string(want))
	}
	voxtree(t, "convert in.nvdb --index -o index.ply").succeeds()
	voxtree(t, "build index.ply --voxel-size 1 -o again.nvdb").succeeds()
	equal(t, "voxels", voxelsIn(t, "again.nvdb"), voxelsIn(t, "in.nvdb"))

	for line, phrase := range map[string]string{
		"": "give -o", "-o a.las": "end the name with .nvdb", "-o a.ply --codec zip": "leave out --codec",
		"-o a.nvdb --index": "--index is for a list", "-o in.nvdb": "would replace",
	} {
		voxtree(t, "convert in.nvdb "+line).fails(exitWrongCall, phrase)
	}
}

func TestListsHoldTheVoxelsUnderTiles(t *testing.T) {
	fog, huge := corpus.Read(t, "golden/fog_sphere.nvdb.gz"), corpus.Read(t, "golden/root_tiles_only.nvdb.gz")
	inEmptyFolder(t)
	put(t, "fog.nvdb", fog)
	voxtree(t, "info fog.nvdb").succeeds("under tiles", "background    3", "values  ", "deviation")
	voxtree(t, "convert fog.nvdb --index -o fog.ply").succeeds()
	voxtree(t, "convert fog.nvdb -o fog.csv").succeeds()
	voxtree(t, "build fog.ply --voxel-size 1 -o leaves.nvdb").succeeds()
	got, want := describeOnly(t, "leaves.nvdb"), describeOnly(t, "fog.nvdb")
	equal(t, "distinct voxels", got.Voxels, want.Voxels)
	equal(t, "box", got.IndexBox, want.IndexBox)
	equal(t, "rows", bytes.Count(get(t, "fog.csv"), []byte("\n")), 1+want.Voxels)

	put(t, "huge.nvdb", huge)
	voxtree(t, "convert huge.nvdb -o huge.npy").fails(exitFailure, "huge.nvdb", "137438953472 voxels under active tiles")
	folderHolds(t, "fog.csv", "fog.nvdb", "fog.ply", "huge.nvdb", "leaves.nvdb")
}
