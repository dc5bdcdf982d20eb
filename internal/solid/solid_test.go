package solid_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/model"
	"github.com/voxtree/voxtree/internal/solid"
)

func meshOf(vertices []float32, triangles []int32, voxelSize float64) *backend.Mesh {
	return &backend.Mesh{
		Vertices:  backend.Packed(alloc.Block{Host: unsafe.Pointer(&vertices[0])}, backend.Float32, len(vertices)/3, 3),
		Triangles: backend.Packed(alloc.Block{Host: unsafe.Pointer(&triangles[0])}, backend.Int32, len(triangles)/3, 3),
		Map:       layout.ScaleMap([3]float64{voxelSize, voxelSize, voxelSize}, [3]float64{}), Width: 3,
	}
}

func indexed(soup model.Soup) (vertices []float32, triangles []int32) {
	numbers := map[r3.Vec]int32{}
	for _, triangle := range soup {
		for _, p := range triangle {
			if _, known := numbers[p]; !known {
				numbers[p], vertices = int32(len(numbers)), append(vertices, float32(p.X), float32(p.Y), float32(p.Z))
			}
			triangles = append(triangles, numbers[p])
		}
	}
	return vertices, triangles
}

func inVoxels(soup model.Soup) *backend.Mesh {
	vertices, triangles := indexed(soup)
	return meshOf(vertices, triangles, 1)
}

func newCall(t *testing.T) *backend.Call {
	call := &backend.Call{Context: t.Context(), Memory: &backend.Memory{Resource: alloc.Heap()}}
	t.Cleanup(func() {
		if err := call.FreeAll(); err != nil {
			t.Error(err)
		}
	})
	return call
}

func openFaces(t *testing.T, soup model.Soup) []bool {
	open, err := solid.OpenFaces(newCall(t), 3, inVoxels(soup))
	if err != nil {
		t.Fatal(err)
	}
	return open
}

func TestACleanMeshNeedsNoProbes(t *testing.T) {
	corner := r3.Vec{X: 90, Y: 70, Z: 50}
	for name, soup := range map[string]model.Soup{
		"a ball":     model.Ball(r3.Vec{}, 100, 9),
		"a box":      model.Cuboid(r3.Vec{}, corner, 1),
		"flat tiles": model.Cuboid(r3.Vec{}, corner, 6),
		"a cavity":   slices.Concat(model.Ball(r3.Vec{}, 100, 5), model.Ball(r3.Vec{}, 90, 5).Flipped(1)),
	} {
		if first := slices.Index(openFaces(t, soup), false); first >= 0 {
			t.Errorf("%s: face %d is left to the probes", name, first)
		}
	}
}

// Each pair of a fan's faces shares a corner, so that comparing them all would take the square of their number.
func TestAFanIsLeftToTheProbes(t *testing.T) {
	cone := func(sides int) (soup model.Soup) {
		at := func(i int) r3.Vec {
			sin, cos := math.Sincos(2 * math.Pi * float64(i%sides) / float64(sides))
			return r3.Vec{X: 100 * cos, Y: 100 * sin}
		}
		for i := range sides {
			soup = append(soup, r3.Triangle{at(i), at(i + 1), {Z: 100}}, r3.Triangle{at(i + 1), at(i), {}})
		}
		return soup
	}
	if few, many := openFaces(t, cone(30)), openFaces(t, cone(1000)); slices.Contains(few, false) || slices.Contains(many, true) {
		t.Errorf("the faces in the open are %v of a coarse cone, and %v of a fine one", few, many)
	}
}

// flawed returns parts that overlap, nest, touch, have holes or fold through themselves.
func flawed(r *rand.Rand, kind int) model.Soup {
	near := func(reach float64) r3.Vec {
		return r3.Scale(reach, r3.Vec{X: r.NormFloat64(), Y: r.NormFloat64(), Z: r.NormFloat64()})
	}
	ball := model.Ball(r3.Vec{}, 80, 5)
	switch kind {
	case 0:
		return slices.Concat(ball, model.Ball(near(40), 10+60*r.Float64(), 3))
	case 1: // a needle
		from := near(30)
		return slices.Concat(ball, model.Cuboid(from, r3.Add(from, r3.Vec{X: 150, Y: 0.5, Z: 0.5}), 1))
	case 2: // a wall that is shared, but for a hair
		return slices.Concat(model.Cuboid(r3.Vec{}, r3.Vec{X: 60, Y: 60, Z: 60}, 4),
			model.Cuboid(r3.Vec{X: 60.004, Y: 50 * r.Float64(), Z: 7}, r3.Vec{X: 99, Y: 70, Z: 40}, 3))
	case 3: // no faces meet, but the lid of a hole passes through a ball
		holed := slices.DeleteFunc(model.Ball(r3.Vec{}, 200, 7), func(t r3.Triangle) bool { return t.Centroid().Z > 193 })
		return slices.Concat(holed, model.Ball(r3.Add(near(2), r3.Vec{Z: 196}), 12, 2))
	}
	// A bar is bent into more than a ring.
	shift := near(8)
	return model.Cuboid(r3.Vec{X: 70}, r3.Vec{X: 110, Y: 7, Z: 40}, 7).Moved(func(p r3.Vec) r3.Vec {
		sin, cos := math.Sincos(p.Y)
		return r3.Add(r3.Vec{X: p.X * cos, Y: p.X * sin, Z: p.Z}, r3.Scale(p.Y/7, shift))
	})
}

func TestFacesInTheOpenAreNowhereBuried(t *testing.T) {
	const kinds = 5
	r := rand.New(rand.NewPCG(5, 6))
	var spared, buried [kinds]int
	for trial := range 6 * kinds {
		soup := flawed(r, trial%kinds)
		for i, open := range openFaces(t, soup) {
			a, b, c := soup[i][0], soup[i][1], soup[i][2]
			u, v := r.Float64(), r.Float64()
			at := r3.Add(a, r3.Scale(math.Sqrt(u), r3.Add(r3.Sub(b, a), r3.Scale(v, r3.Sub(c, b)))))
			lift := r3.Scale(1.0/128, r3.Unit(soup[i].Normal()))
			isBuried := math.Abs(soup.Winding(r3.Add(at, lift))) > 0.5 && math.Abs(soup.Winding(r3.Sub(at, lift))) > 0.5
			switch {
			case open && isBuried:
				t.Fatalf("trial %d: face %d is taken to be exposed, and is buried at %v", trial, i, at)
			case open:
				spared[trial%kinds]++
			case isBuried:
				buried[trial%kinds]++
			}
		}
	}
	if slices.Min(spared[:]) == 0 || slices.Min(buried[:]) == 0 {
		t.Errorf("a kind of mesh proves nothing: %v faces were spared their probes, and %v buried", spared, buried)
	}
}

func TestThreadsChangeNoByte(t *testing.T) {
	// The parts are unequal, so that the hierarchy is lopsided, and the first has a hole.
	mesh := inVoxels(slices.Concat(model.Ball(r3.Vec{}, 130, 28)[5:], model.Ball(r3.Vec{X: 900}, 30, 11)))
	var want []byte
	for _, threads := range []int{1, 2, 7} {
		s, err := solid.Find(newCall(t), threads, mesh)
		if err != nil {
			t.Fatal(err)
		}
		got := slices.Concat(backend.Elements[byte](s.Winding.Nodes), backend.Elements[byte](s.Winding.Faces),
			backend.Elements[byte](s.Winding.Rim), layout.BytesOf(backend.Elements[float64](s.Surface.Vertices)))
		if want == nil {
			want = got
		} else if !bytes.Equal(got, want) {
			t.Errorf("%d threads find another solid than one does", threads)
		}
	}
}
