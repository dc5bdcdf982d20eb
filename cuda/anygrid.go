package cuda

import (
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The host side of csrc/anygrid.cuh.

type anyGrid struct {
	start  uintptr
	format layout.Format
}

func anyGridOf(g backend.AnyGrid) anyGrid { return anyGrid{g.Block.Device, *g.Format} }
