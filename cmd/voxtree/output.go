package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/atomicfile"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/gridfile"
	"github.com/voxtree/voxtree/internal/rig"
)

// gridOutput is the -o and --codec of a verb that makes a grid. With no path
// it writes nothing.
type gridOutput struct {
	path  pathFlag
	codec string
	// keepNames says that the user has named the grid.
	keepNames bool
	file      *atomicfile.File
	// alsoTakes has the extensions that the verb writes besides those of grid files.
	alsoTakes []string
	// holdsNoGrids says that it writes only those.
	holdsNoGrids bool
	placement
	// size is the bytes of the grids as they were written.
	size int
}

// provenance starts the closing line of a verb that has an engine.
type provenance struct {
	Output    string `json:"output,omitempty"`
	Backend   string `json:"backend"`
	Device    string `json:"device"`
	Allocator string `json:"allocator"`
}

func (o *gridOutput) madeOn(r *rig.Rig) provenance {
	return provenance{string(o.path), r.Engine.Backend(), r.Engine.DeviceName(), r.Allocator}
}

// knownExtensions promise a reader a format, so a verb either writes that or refuses.
var knownExtensions = []string{".ply", ".las", ".laz", ".pcd", ".bin", ".obj", ".stl", ".csv", ".npy", ".png", ".gz"}

func (o *gridOutput) extensions() []string {
	if o.holdsNoGrids {
		return o.alsoTakes
	}
	return append(gridfile.Extensions(), o.alsoTakes...)
}

func (o *gridOutput) kinds() string { return strings.Join(o.extensions(), " or ") }

func (o *gridOutput) addTo(verb *cobra.Command) {
	o.addPathTo(verb)
	addChoice(verb, &o.codec, "codec", "compression of the file: zip is smaller, blosc faster", gridfile.Codecs...)
	o.placement.addTo(verb)
}

// addOtherTo is addTo for a verb that writes something other than grids.
func (o *gridOutput) addOtherTo(verb *cobra.Command, extensions ...string) {
	o.alsoTakes, o.holdsNoGrids = extensions, true
	o.addPathTo(verb)
}

func (o *gridOutput) addPathTo(verb *cobra.Command) {
	verb.Flags().VarP(&o.path, "output", "o", fmt.Sprintf("the %s file to write", o.kinds()))
}

// require refuses a call without -o.
func (o *gridOutput) require() error {
	if o.path == "" {
		return fmt.Errorf("give -o, the %s file to write", o.kinds())
	}
	return nil
}

// check finds a wrong call.
func (o *gridOutput) check(inputs []string) error {
	if err := checkApart("-o", o.path, inputs); err != nil {
		return err
	}
	extension := gridfile.Extension(string(o.path))
	promises := slices.Contains(knownExtensions, extension) || o.holdsNoGrids && extension != ""
	if promises && !slices.ContainsFunc(o.extensions(), func(e string) bool { return strings.HasSuffix(strings.ToLower(string(o.path)), e) }) {
		return fmt.Errorf("%s: this verb writes no %s file; end the name with %s", o.path, extension, o.kinds())
	}
	return nil
}

// checkWith is check for a verb with an engine, whose flags it checks too.
func (o *gridOutput) checkWith(engine *engineFlags, inputs []string) error {
	return backend.First(o.check(inputs), engine.check(append([]string{string(o.path)}, inputs...)...))
}

// probe finds, before the long work, what would make write fail.
func (o *gridOutput) probe() error {
	if o.path == "" {
		return nil
	}
	return atomicfile.Check(string(o.path))
}

// write saves host grids, placed as the flags ask, under a temporary name until
// commit or discard. Pass o.notes to finish.
func (o *gridOutput) write(ctx context.Context, grids ...*grid.Grid) error {
	if o.path == "" {
		return nil
	}
	return o.place(ctx, grids, gridfile.Extension(string(o.path)) == ".vdb", func(placed []*grid.Grid) error {
		for _, g := range placed {
			o.size += g.Size()
		}
		settings := gridfile.WriteSettings{Codec: o.codec, KeepNames: o.keepNames}
		return o.fill(func(w io.Writer) error { return gridfile.Write(ctx, w, string(o.path), settings, placed) })
	})
}

// fill is write for any contents.
func (o *gridOutput) fill(contents func(io.Writer) error) (err error) {
	if o.path == "" {
		return nil
	}
	if o.file, err = atomicfile.Create(string(o.path)); err != nil {
		return err
	}
	return contents(o.file)
}

func (o *gridOutput) commit(ctx context.Context) error {
	if o.file == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return o.file.Commit()
}

func (o *gridOutput) discard() {
	if o.file != nil {
		o.file.Discard()
	}
}
