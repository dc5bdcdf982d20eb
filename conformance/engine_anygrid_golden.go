package conformance

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
	nano "github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/golden"
)

// testGoldenInputs takes every grid of the real writers apart, and requires the
// voxels and values that NanoVDB finds in its leaves.
func (s *engineSuite) testGoldenInputs(t *testing.T, _ *grid.Engine) {
	for _, file := range golden.Files(t) {
		s.run(t, file.File, func(t *testing.T, e *grid.Engine) {
			grids, err := nvdb.Read(t.Context(), bytes.NewReader(file.Bytes(t)), nvdb.WithResource(alloc.Heap()))
			require(t, err)
			for i, host := range grids {
				closeAtEnd(t, host)
				checkGoldenInput(t, e, withoutLargeTiles(bytesOf(t, e, host)), &file.Grids[i])
			}
		})
	}
}

// withoutLargeTiles turns off the tiles above the lower nodes, whose millions of
// voxels would only slow the test.
func withoutLargeTiles(buffer []byte) []byte {
	const tileCountAt = 24
	h := nano.At[nano.Header](buffer, 0)
	f, root, before := nano.FormatOf(h.Type), h.Offset(nano.RootLevel), h.Voxels
	for i := range int(*nano.At[uint32](buffer, root+tileCountAt)) {
		tile := nano.At[nano.RootTile](buffer, root+int(f.Root.Size)+i*int(f.TileSize))
		if tile.Active != 0 {
			tile.Active, h.Voxels = 0, h.Voxels-1<<(3*nano.UpperShift)
		}
		if tile.Child == 0 {
			continue
		}
		upper := nano.At[nano.Upper](buffer, root+int(tile.Child))
		for word, tiles := range &upper.ValueMask {
			if tiles != 0 {
				upper.ValueMask[word], upper.Flags = 0, 0
				h.Voxels -= uint64(bits.OnesCount64(tiles)) << (3 * nano.LowerShift)
			}
		}
	}
	if h.Voxels != before {
		h.Flags &^= nano.FlagHasBoxes
		h.ChecksumHead, h.ChecksumTail = nano.NoChecksum, nano.NoChecksum
	}
	return buffer
}

func checkGoldenInput(t *testing.T, e *grid.Engine, buffer []byte, want *golden.Grid) {
	ctx := t.Context()
	topology, values, err := e.ToIndexGrid(ctx, uploadBuffer(t, e, buffer))
	require(t, err)
	closeAtEnd(t, closers{topology, values})
	var rows []byte
	require(t, inspectArray(ctx, e, values, func(got []byte) error {
		rows = bytes.Clone(got)
		return nil
	}))

	type entry struct {
		voxel model.Voxel
		value []byte
	}
	var inLeaves []entry
	source, size := nano.NewTree(buffer), values.Shape().Width*values.Shape().Scalar.Size()
	voxels := calculator{t: t, e: e}.list(topology)
	for i, v := range voxels {
		value := rows[i*size:][:size]
		if source.LeafOf(v) != nil {
			inLeaves = append(inLeaves, entry{v, value})
		} else if tile, active := source.Value(v); !active || !bytes.Equal(value, tile) {
			t.Fatalf("voxel %v has the value % x; its tile has % x, and is active: %t", v, value, tile, active)
		}
	}
	if active := int(nano.At[nano.Header](buffer, 0).Voxels); len(voxels) != active || topology.Name() != want.Name {
		t.Errorf("the result is %q with %d voxels, want %q with %d", topology.Name(), len(voxels), want.Name, active)
	}
	slices.SortFunc(inLeaves, func(a, b entry) int { return slices.Compare(a.voxel[:], b.voxel[:]) })
	var coordinates, packed []byte
	for _, en := range inLeaves {
		for _, c := range en.voxel {
			coordinates = binary.LittleEndian.AppendUint32(coordinates, uint32(c))
		}
		packed = append(packed, en.value...)
	}
	digest := func(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
	if digest(coordinates) != want.Coords || digest(packed) != want.Values {
		t.Errorf("the %d voxels in leaves have the digests %s and %s, want %d with %s and %s",
			len(inLeaves), digest(coordinates), digest(packed), want.LeafVoxels, want.Coords, want.Values)
	}
}
