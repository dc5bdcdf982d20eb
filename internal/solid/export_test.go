package solid

import "github.com/voxtree/voxtree/internal/backend"

// OpenFaces reports for each triangle whether it is found to be exposed without probes of its own.
func OpenFaces(call *backend.Call, threads int, mesh *backend.Mesh) (open []bool, err error) {
	f := &finder{Call: call, threads: threads, mesh: mesh}
	for _, run := range []func() error{f.weld, f.orient, f.buildTree, f.findOpenFaces} {
		if err := run(); err != nil {
			return nil, err
		}
	}
	for i := range f.faces.rows {
		open = append(open, f.faces.rows[i].standing == inTheOpen)
	}
	return open, nil
}

// EachStage does the work of Find, and calls done after each stage.
func EachStage(call *backend.Call, threads int, mesh *backend.Mesh, done func(stage string)) error {
	f := &finder{Call: call, threads: threads, mesh: mesh}
	for _, stage := range f.stages() {
		if err := stage.run(); err != nil {
			return err
		}
		done(stage.name)
	}
	return nil
}
