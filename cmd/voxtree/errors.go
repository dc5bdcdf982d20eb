package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/atomicfile"
	"github.com/voxtree/voxtree/internal/pointfile"
)

// failure is an error from a verb's work. Any other, from cobra or from a
// verb's PreRunE, is a wrong call.
type failure struct{ error }

// work makes a verb's RunE.
func work(do func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(verb *cobra.Command, args []string) error {
		if err := do(verb.Context(), args); err != nil {
			return failure{err}
		}
		return nil
	}
}

// libraryRemedies drops advice that withMemoryRemedy gives in terms of flags.
var libraryRemedies = strings.NewReplacer(
	"; use a larger voxel size or allow more memory", "",
	"; use a larger voxel size", "",
	": that is the engine's budget", "",
)

// withMemoryRemedy adds advice to an error for lack of memory, and passes others on.
func withMemoryRemedy(err error, limit sizeFlag, remedies ...string) error {
	if !errors.Is(err, alloc.ErrOutOfMemory) {
		return err
	}
	more := "use a machine with more memory"
	if refusal, ok := errors.AsType[*alloc.OutOfMemoryError](err); ok && limit > 0 && refusal.Limit == int(limit) {
		more = "raise --memory-limit"
	}
	return fmt.Errorf("%s; %s", libraryRemedies.Replace(err.Error()), strings.Join(append(remedies, more), ", or "))
}

// explain words an error in the command's terms.
func explain(err error) string {
	if far, ok := errors.AsType[*pointfile.RangeError](err); ok {
		return fmt.Sprintf("%v; give an origin near the points, such as --origin %s, or a larger --voxel-size", far, formatFloats(far.Position[:]))
	}
	if unwritten, ok := errors.AsType[*atomicfile.Error](err); ok {
		return unwritten.Error()
	}
	return err.Error()
}
