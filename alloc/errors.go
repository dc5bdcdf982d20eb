package alloc

import (
	"errors"
	"fmt"

	"github.com/voxtree/voxtree/internal/bytesize"
)

// ErrOutOfMemory matches, by errors.Is, every refusal for lack of memory.
var ErrOutOfMemory = errors.New("out of memory")

// OutOfMemoryError is a refused allocation. It matches [ErrOutOfMemory].
type OutOfMemoryError struct {
	// Space is where the memory was wanted, and Size how many bytes.
	Space Space
	Size  int
	// Limit is the cap that the request would have passed, and InUse the bytes
	// held against it. Both are 0 if the resource does not know.
	Limit, InUse int
	// Err is the underlying failure, if any.
	Err error
}

func (e *OutOfMemoryError) Error() string {
	text := fmt.Sprintf("out of %v memory: asked for %s", e.Space, bytesize.Exact(e.Size))
	if e.Limit > 0 {
		text += fmt.Sprintf(" with %s in use and a limit of %s", bytesize.Format(e.InUse), bytesize.Format(e.Limit))
	}
	if e.Err != nil {
		text += ": " + e.Err.Error()
	}
	return text
}

// Is reports whether target is ErrOutOfMemory.
func (e *OutOfMemoryError) Is(target error) bool { return target == ErrOutOfMemory }

// Unwrap returns the underlying failure.
func (e *OutOfMemoryError) Unwrap() error { return e.Err }
