package winding

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func treeOf(t *testing.T, faces []Face) *Tree {
	tree := &Tree{Nodes: make([]Node, MostNodes(len(faces))), Faces: make([]Face, len(faces))}
	if err := tree.Build(t.Context(), 1, make([]Item, len(faces)), func(to *Face, i int) { *to = faces[i] }); err != nil {
		t.Fatal(err)
	}
	for i := range faces {
		tree.Rim = slices.AppendSeq(tree.Rim, faces[i].OpenEdges)
	}
	tree.WalkRim(make([]Step, MostSteps(len(tree.Rim))))
	return tree
}

// jaggedCone is open along a rough circle, whose edges come in no order.
func jaggedCone(t *testing.T, r *rand.Rand) *Tree {
	const corners = 300
	ring := make([]Vec, corners)
	for i := range ring {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / corners)
		ring[i] = Vec{cos, sin, r.Float64() / 20}.Times(50 + 3*r.Float64())
	}
	var faces []Face
	for _, i := range r.Perm(corners) {
		faces = append(faces, Face{Triangle: Triangle{ring[i], ring[(i+1)%corners], {0, 0, 40}}, Open: 1})
	}
	return treeOf(t, faces)
}

func TestTheRimGivesTheFraction(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	tree := jaggedCone(t, r)
	for range 100 {
		p := Vec{r.NormFloat64(), r.NormFloat64(), r.NormFloat64()}.Times(40)
		if got, want := tree.fraction(p), tree.sum(p, math.MaxFloat32); !(math.Abs(math.Remainder(got-want, 1)) < 1e-3) {
			t.Fatalf("at %v the fraction is %g, and the faces sum to %g", p, got, want)
		}
	}
	for i := 1; i < len(tree.Rim); i++ {
		if tree.Rim[i][0] != tree.Rim[i-1][1] {
			t.Fatalf("the chain breaks at edge %d", i)
		}
	}
}

// Loose triangles make a rim of many short chains, of which each walk has another number.
func TestStripsAreTheSameOnEveryPath(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for count := range 40 {
		size := math.Ldexp(1, count-10)
		point := func() Vec { return Vec{r.NormFloat64(), r.NormFloat64(), r.NormFloat64()}.Times(size) }
		faces := make([]Face, count)
		for i := range faces {
			faces[i] = Face{Triangle: Triangle{point(), point(), point()}, Open: 7}
		}
		tree, p := treeOf(t, faces), point()
		var got, want [2][lanes]float64
		multiplyStrips(&got, tree.Steps, &p)
		if multiplyStripsInGo(&want, tree.Steps, &p); got != want {
			t.Fatalf("%d triangles give %v, and in Go %v", count, got, want)
		}
		if got, want := tree.fraction(p), tree.sum(p, math.MaxFloat32); !(math.Abs(math.Remainder(got-want, 1)) < 1e-3) {
			t.Fatalf("%d triangles have the fraction %g, and sum to %g", count, got, want)
		}
	}
}

func TestACellIsWithinItsDoubt(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	tree, fitted, whole := jaggedCone(t, r), 0, 0
	within := func(x, y, z float64) Vec { return Vec{x * r.Float64(), y * r.Float64(), z * r.Float64()} }
	for range 200 {
		var cell Cell
		low := within(120, 120, 24).Minus(Vec{64, 64, 16})
		if tree.Fit(&cell, low); cell.doubt == 0 {
			continue
		}
		if fitted++; cell.isWhole {
			whole++
		}
		for range 30 {
			p := low.Plus(within(CellEdge, CellEdge, CellEdge))
			if got, _ := cell.fraction(p); !(math.Abs(math.Remainder(got-tree.fraction(p), 1)) <= cell.doubt) {
				t.Fatalf("at %v the cell gives %g ± %g, want %g", p, got, cell.doubt, tree.fraction(p))
			}
			if got, want := tree.At(p, &cell), tree.sum(p, math.MaxFloat32); cell.isWhole && !(math.Abs(got-want) <= cell.doubt+1e-3) {
				t.Fatalf("at %v the cell gives the winding number %g, want %g", p, got, want)
			}
		}
	}
	if fitted < 80 || whole < 40 {
		t.Errorf("only %d of 200 cells are of use, and %d by themselves", fitted, whole)
	}
}
