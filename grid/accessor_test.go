package grid_test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/corpus"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/model/golden"
)

// Lookups jump between nodes, so that a stale entry of the cache would answer.
func TestLookupsInAnyOrderAgreeWithTheModel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	near := func() int32 { return []int32{0, 7, 128, 4095, -4096, math.MaxInt32}[r.IntN(6)] + r.Int32N(3) - 1 }
	random := func() grid.Coord { return grid.Coord{X: near(), Y: r.Int32N(3) + 6, Z: near()} }
	set := model.Set{}
	for range 150 {
		set.Add(voxelOf(random()))
	}
	order := set.Sorted()
	g := must(grid.Borrow(t.Context(), aligned(t, model.Grid{Voxels: set, Map: unitMap}.Bytes())))(t)
	accessor := must(g.Accessor())(t)
	for range 10_000 {
		c := random()
		c.Y -= 8 * r.Int32N(2) * r.Int32N(2) // some miss the root's tiles
		if want := slices.Index(order, voxelOf(c)); accessor.Index(c) != want || accessor.IsActive(c) != (want >= 0) {
			t.Fatalf("%v has index %d and is active: %t; want index %d", c, accessor.Index(c), accessor.IsActive(c), want)
		}
	}
	require(t, accessor.Err())
}

var unitMap = model.ScaleMap(grid.Vec3{1, 1, 1}, grid.Vec3{})

func TestIteratorsGoInOrderAndStopWhenAsked(t *testing.T) {
	e, _ := newEngine(t)
	accessor := must(build(t, e, someVoxels).Accessor())(t)
	want := []grid.Leaf{
		{Origin: grid.Coord{X: -8}, Mask: [8]uint64{7: 1}},
		{Mask: [8]uint64{2, 1}, FirstIndex: 1},
		{Origin: grid.Coord{Z: 8}, Mask: [8]uint64{1}, FirstIndex: 3},
	}
	if got := slices.Collect(accessor.Leaves()); !slices.Equal(got, want) {
		t.Errorf("the leaves are %v, want %v", got, want)
	}
	for stop := range someVoxels {
		var got []grid.Coord
		for c, index := range accessor.Voxels() {
			if got = append(got, c); index == stop {
				break
			}
		}
		if !slices.Equal(got, someVoxels[:stop+1]) {
			t.Errorf("up to index %d the voxels are %v", stop, got)
		}
	}
}

func TestBorrowUsesAValidBufferInPlace(t *testing.T) {
	ctx, buffer := t.Context(), model.Grid{Voxels: model.SetOf(model.Voxel{1, 2, 3}), Map: unitMap, Name: "lent", Checksum: true}.Bytes()
	padded := aligned(t, append(slices.Clone(buffer), "whatever follows"...))
	g := must(grid.Borrow(ctx, padded))(t)
	if block := must(g.Block())(t); &block.Bytes()[0] != &padded[0] || g.Size() != len(buffer) || g.Name() != "lent" || g.Transform() != unit {
		t.Errorf("got the grid %q of %d bytes at %#x", g.Name(), g.Size(), block.Address())
	}

	wantError(t, errorOf(grid.Borrow(ctx, aligned(t, append(make([]byte, 8), buffer...))[8:])), "not aligned to 32 bytes", "alloc.Heap")
	damaged := aligned(t, buffer)
	damaged[len(damaged)-40] ^= 1
	for _, bad := range [][]byte{nil, padded[:100], padded[:len(buffer)-1], damaged} {
		if _, err := grid.Borrow(ctx, bad); !errors.Is(err, grid.ErrInvalidGrid) {
			t.Errorf("%d bad bytes gave %v, want ErrInvalidGrid", len(bad), err)
		}
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := grid.Borrow(cancelled, padded); !errors.Is(err, context.Canceled) || errors.Is(err, grid.ErrInvalidGrid) {
		t.Errorf("a cancelled Borrow gave %v", err)
	}
}

type manifestGrid struct {
	Name, Type, Class string
	Nodes             [3]int `json:"node_count"`
	Voxels            int    `json:"active_voxel_count"`
	Coords            string `json:"coords_sha256"`
	Values            string `json:"values_sha256"`
	Probes            []struct {
		IJK    [3]int32
		Value  json.RawMessage
		Active bool
	}
}

// Other writers leave gaps, and number tiles and statistics between the voxels.
func TestGridsOfOtherWritersReadAsInNanoVDB(t *testing.T) {
	var manifest struct {
		Files []struct {
			File  string
			Grids []manifestGrid
		}
	}
	require(t, json.Unmarshal(corpus.Read(t, "golden/manifest.json"), &manifest))
	tried := 0
	for _, entry := range manifest.Files {
		if len(entry.Grids) == 1 && entry.Grids[0].Type == "OnIndex" && strings.HasSuffix(entry.File, ".gz") {
			tried++
			t.Run(entry.File, func(t *testing.T) {
				compareWithManifest(t, must(grid.Borrow(t.Context(), aligned(t, golden.Buffer(t, entry.File))))(t), entry.Grids[0])
			})
		}
	}
	if tried < 10 {
		t.Errorf("the corpus has only %d such files", tried)
	}
}

func compareWithManifest(t *testing.T, g *grid.Grid, want manifestGrid) {
	info := must(g.Info(t.Context()))(t)
	if g.Name() != want.Name || string(info.Type) != want.Type || string(info.Class) != want.Class || info.Voxels != want.Voxels ||
		[3]int{info.Leaves, info.LowerNodes, info.UpperNodes} != want.Nodes {
		t.Errorf("the grid %q has %+v", g.Name(), info)
	}
	accessor := must(g.Accessor())(t)
	for _, probe := range want.Probes {
		c := grid.Coord{X: probe.IJK[0], Y: probe.IJK[1], Z: probe.IJK[2]}
		if fmt.Sprint(accessor.Index(c)+1) != string(probe.Value) || accessor.IsActive(c) != probe.Active {
			t.Errorf("%v has index %d and is active: %t; want the stored value %s and %t", c, accessor.Index(c), accessor.IsActive(c), probe.Value, probe.Active)
		}
	}
	stored := map[grid.Coord]uint64{}
	for c, index := range accessor.Voxels() {
		stored[c] = uint64(index + 1)
	}
	voxels := listVoxels(t, g)
	slices.SortFunc(voxels, func(a, b grid.Coord) int {
		return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y), cmp.Compare(a.Z, b.Z))
	})
	values := make([]uint64, len(voxels))
	for i, c := range voxels {
		values[i] = stored[c]
	}
	digest := func(data any) string {
		return fmt.Sprintf("%x", sha256.Sum256(must(binary.Append(nil, binary.LittleEndian, data))(t)))
	}
	if digest(voxels) != want.Coords || digest(values) != want.Values {
		t.Errorf("the %d voxels or their indexes are not NanoVDB's", len(voxels))
	}
}
