package main

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/corpus"
	"github.com/voxtree/voxtree/internal/gputest"
	"github.com/voxtree/voxtree/internal/layout"
)

func TestOperatorsOnOtherWritersGrids(t *testing.T) { operateOnGolden(t, "cpu") }

func TestGPUOperatorsOnOtherWritersGrids(t *testing.T) {
	gputest.Device(t)
	operateOnGolden(t, "cuda")
}

func operateOnGolden(t *testing.T, backend string) {
	flags := " --backend " + backend
	for name, checksum := range map[string]bool{
		"empty_onindex": true, "p2g_onindex": false, "p2g_onindex_checksum": true, "p2g_onindex_wide": false,
		"warp_voxels_none": false, "warp_voxels_spare_capacity": false,
	} {
		t.Run(name, func(t *testing.T) {
			contents := corpus.Read(t, "golden/"+name+".nvdb.gz")
			inEmptyFolder(t)
			put(t, "theirs.nvdb", contents)
			ours := sketch{voxels: voxelsIn(t, "theirs.nvdb"), checksum: checksum}
			must(t, new(gridInput).each(t.Context(), "theirs.nvdb", func(g *grid.Grid) error {
				ours.name, ours.transform = g.Name(), g.Transform()
				return nil
			}))
			putGrids(t, "ours.nvdb", ours)
			voxtree(t, "diff theirs.nvdb ours.nvdb"+flags).succeeds()
			gives(t, "intersect theirs.nvdb theirs.nvdb"+flags, ours)
			for _, verb := range []string{"coarsen --factor 3", "clip --min 0,-inf,-inf"} {
				voxtree(t, verb+" theirs.nvdb -o a.nvdb"+flags).succeeds()
				voxtree(t, verb+" ours.nvdb -o b.nvdb --backend cpu").succeeds()
				sameFiles(t, "a.nvdb", "b.nvdb")
			}
		})
	}
	tiled := corpus.Read(t, "golden/onindex_tiles.nvdb.gz")
	inEmptyFolder(t)
	put(t, "tiled.nvdb", tiled)
	putGrids(t, "plain.nvdb", sketch{})
	voxtree(t, "dilate tiled.nvdb -o out.nvdb"+flags).fails(exitFailure, "tiled.nvdb has 68,721,", "active tiles")
	voxtree(t, "diff plain.nvdb tiled.nvdb"+flags).fails(exitFailure, "voxtree: tiled.nvdb has", "active tiles")
	folderHolds(t, "plain.nvdb", "tiled.nvdb")
}

func TestOperatorsTakeGridsOfValues(t *testing.T) {
	fog := corpus.Read(t, "golden/fog_sphere.nvdb.gz")
	inEmptyFolder(t)
	put(t, "fog.nvdb", fog)
	o := voxtree(t, "merge fog.nvdb fog.nvdb --backend cpu -o shape.nvdb").succeeds()
	equal(t, "notes", o.stderr, strings.Repeat("voxtree: fog.nvdb has values of type Float, which the result lacks: it is an OnIndex grid\n", 2))
	voxtree(t, "diff fog.nvdb shape.nvdb --backend cpu").succeeds()
}

// putWithBlindData writes a raw grid of one voxel with one array of bytes behind it.
func putWithBlindData(t *testing.T, name string, class, flags uint32, data []byte) {
	putGrids(t, name, sketch{voxels: alongX(0), name: "short"})
	file := get(t, name)
	buffer := bytes.Clone(file[len(file)-describeOnly(t, name).Size:])
	const entrySize, typeUnknown = 288, 0
	buffer, err := binary.Append(buffer, binary.LittleEndian, struct {
		Offset, Count                      uint64
		ElementSize, Semantic, Class, Type uint32
		Name                               [256]byte
	}{Offset: entrySize, Count: uint64(len(data)), ElementSize: 1, Class: class, Type: typeUnknown})
	must(t, err)
	buffer = append(buffer, data...)
	header := layout.At[layout.Header](buffer, 0)
	header.Size, header.BlindCount, header.Flags = uint64(len(buffer)), 1, header.Flags|flags
	put(t, name, buffer)
}

func TestWhatAResultLacksIsNoted(t *testing.T) {
	inEmptyFolder(t)
	const classAttribute, className = 2, 3
	putWithBlindData(t, "colours.nvdb", classAttribute, 0, make([]byte, 32))
	o := gives(t, "dilate colours.nvdb --backend cpu", sketch{voxels: cube, name: "short"})
	equal(t, "notes", o.stderr, "voxtree: colours.nvdb has 1 array of blind data, which the result lacks: its voxels are numbered anew\n")

	putWithBlindData(t, "named.nvdb", className, layout.FlagLongName, append(bytes.Repeat([]byte("n"), 319), 0))
	o = voxtree(t, "dilate named.nvdb --backend cpu -o out.nvdb").succeeds()
	equal(t, "notes", o.stderr, "")
	voxtree(t, "info out.nvdb --json").succeeds(string(bytes.Repeat([]byte("n"), 319)))
}
