package layout

import (
	"context"
	"errors"
)

// Validate checks the grid at the start of buffer.
func Validate(context.Context, []byte) error { return errors.ErrUnsupported }

// Name returns the whole name of a valid grid.
func Name(buffer []byte) string { return At[Header](buffer, 0).ShortName() }
