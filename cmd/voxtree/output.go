package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/atomicfile"
)

// gridOutput is the -o and --codec of a verb that makes a grid. With no path
// it writes nothing.
type gridOutput struct {
	path  pathFlag
	codec string
	file  *atomicfile.File
}

// foreignExtensions promise a reader something other than a .nvdb file.
var foreignExtensions = []string{".vdb", ".ply", ".las", ".laz", ".pcd", ".bin", ".obj", ".stl", ".csv", ".npy", ".png", ".gz"}

func (o *gridOutput) addTo(verb *cobra.Command) {
	verb.Flags().VarP(&o.path, "output", "o", "the .nvdb file to write")
	addChoice(verb, &o.codec, "codec", "compression of the file; only none is supported", "none", "zip", "blosc")
}

// require refuses a call without -o.
func (o *gridOutput) require() error {
	if o.path == "" {
		return errors.New("give -o, the .nvdb file to write")
	}
	return nil
}

// checkWith finds a wrong call, in the engine's flags too.
func (o *gridOutput) checkWith(engine *engineFlags, inputs []string) error {
	if err := checkApart("-o", o.path, inputs); err != nil {
		return err
	}
	if extension := strings.ToLower(filepath.Ext(string(o.path))); slices.Contains(foreignExtensions, extension) {
		return fmt.Errorf("%s: writing a %s file is not supported; end the name with .nvdb", o.path, extension)
	}
	return engine.check(append([]string{string(o.path)}, inputs...)...)
}

// probe finds, before the long work, what would make write fail.
func (o *gridOutput) probe() error {
	if o.codec != "none" {
		return fmt.Errorf("--codec %s is not supported; use --codec none", o.codec)
	}
	if o.path == "" {
		return nil
	}
	return atomicfile.Check(string(o.path))
}

// write saves host grids under a temporary name, until commit or discard.
func (o *gridOutput) write(ctx context.Context, grids ...*grid.Grid) (err error) {
	if o.path == "" {
		return nil
	}
	if o.file, err = atomicfile.Create(string(o.path)); err != nil {
		return err
	}
	return nvdb.Write(ctx, o.file, grids...)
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
