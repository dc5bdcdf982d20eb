package cpu

import (
	"errors"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

type pending struct {
	backend.Operators
	backend.Queries
}

func (pending) NewRebuilder(*backend.Call, layout.Counts, layout.Header) (backend.Rebuilder, error) {
	return nil, errors.ErrUnsupported
}
