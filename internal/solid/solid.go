// Package solid finds the solid that a mesh stands for, however flawed it is: where the
// winding number is at least ½ in size, once neighbouring faces agree on their front.
// The surface of that lacks the triangles buried in it, and has lids on the holes.
//
// It works on the host for both backends, which therefore measure the same surface.
package solid

import (
	"unsafe"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
	"github.com/voxtree/voxtree/internal/parallel"
	"github.com/voxtree/voxtree/internal/winding"
)

// Solid lies in the memory of the call that found it.
type Solid struct {
	// Surface is in index space, and has the band of the mesh.
	Surface backend.Mesh
	Winding backend.Winding
	Skipped backend.Skipped
}

type finder struct {
	*backend.Call
	threads int
	mesh    *backend.Mesh
	skipped backend.Skipped

	triangles list[winding.Triangle] // the sound ones, as given
	faces     list[face]             // for each of those
	area      float64                // of them all
	points    table[struct{}]
	tree      winding.Tree
	buried    bool
}

// Find takes a mesh on the host, and a call with host memory. It refuses triangles as Voxelizer.Band does.
func Find(call *backend.Call, threads int, mesh *backend.Mesh) (*Solid, error) {
	f := &finder{Call: call, threads: threads, mesh: mesh}
	for _, stage := range f.stages() {
		if err := call.Stage(stage.name); err != nil {
			return nil, err
		}
		if err := stage.run(); err != nil {
			return nil, err
		}
	}
	s := &Solid{Winding: f.tree.Arrays(), Skipped: f.skipped, Surface: backend.Mesh{
		Vertices: backend.Array{
			Host: unsafe.Pointer(unsafe.SliceData(f.triangles.rows)), Scalar: backend.Float64, Rows: 3 * len(f.triangles.rows), Width: 3, Stride: 3,
		},
		Map: layout.ScaleMap([3]float64{1, 1, 1}, [3]float64{}), Width: mesh.Width, DistanceUnit: mesh.DistanceUnit,
		SkipOutOfRange: true, // a lid may pass the rim by a voxel
	}}
	s.Winding.Buried = f.buried
	return s, nil
}

type stage struct {
	name string
	run  func() error
}

func (f *finder) stages() []stage {
	return []stage{{"weld", f.weld}, {"orient", f.orient}, {"hierarchy", f.buildTree}, {"trim", f.trim}, {"lids", f.addLids}}
}

// each calls do for runs of [0, count), on the call's threads.
func (f *finder) each(count, grain int, do func(from, to int) error) error {
	runs := (count + grain - 1) / grain
	return parallel.Each(f.Context, min(f.threads, runs), runs, func(_, run int) error {
		return do(run*grain, min(count, (run+1)*grain))
	})
}

// look checks the context at some steps of a long loop.
func (f *finder) look(step int) error {
	if step%(16<<10) != 0 {
		return nil
	}
	return f.Context.Err()
}

func (f *finder) buildTree() error {
	var (
		kept  list[uint32]
		items list[winding.Item]
		nodes list[winding.Node]
		faces list[winding.Face]
		rim   list[winding.Edge]
		steps list[winding.Step]
	)
	defer f.points.release(f.Memory)
	defer kept.release(f.Memory)
	defer items.release(f.Memory)
	err := kept.reserve(f.Memory, len(f.faces.rows))
	for i := 0; i < len(f.faces.rows) && err == nil; i++ {
		if !f.faces.rows[i].isCollapsed() {
			kept.rows = append(kept.rows, uint32(i))
		}
	}
	count := len(kept.rows)
	if err == nil {
		err = items.reserve(f.Memory, count)
	}
	if err == nil {
		err = faces.reserve(f.Memory, count)
	}
	if err == nil {
		err = nodes.reserve(f.Memory, winding.MostNodes(count))
	}
	if err != nil {
		return err
	}
	f.tree = winding.Tree{Nodes: nodes.rows, Faces: faces.rows[:count]}
	err = f.tree.Build(f.Context, f.threads, items.rows[:count], func(w *winding.Face, i int) { f.welded(w, kept.rows[i]) })
	for i := 0; i < count && err == nil && f.tree.IsOpen(); i++ {
		for edge := range f.tree.Faces[i].OpenEdges {
			if err = rim.add(f.Memory, edge); err != nil {
				break
			}
		}
	}
	f.tree.Rim = rim.rows
	if err == nil {
		err = steps.zeroed(f.Memory, winding.MostSteps(len(rim.rows)))
	}
	f.tree.WalkRim(steps.rows)
	return err
}
