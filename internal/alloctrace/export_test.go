package alloctrace

import (
	"io"

	"github.com/voxtree/voxtree/alloc"
)

// WrapQuietly traces every call of r to nowhere.
func WrapQuietly(r alloc.Resource) alloc.Resource { return newTracer("2", io.Discard).wrap(r) }
