package cpu

import (
	"slices"
	"unsafe"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// storedRoom is for sampling a value grid.
type storedRoom struct {
	leaves  [kernel.BlockSize]kernel.Stored
	spots   [kernel.BlockSize]layout.Spot
	decoded [cellsAtOnce][8]uint64
}

// findStored is findRows for a value grid. It sets Active only for NearestActive.
func (s *sampler) findStored(cells []kernel.Cell, grid int) {
	if s.stored == nil {
		s.stored = new(storedRoom)
	}
	s.findSpots(grid)
	room := s.stored
	if s.leafValues != 0 && s.how != backend.NearestActive {
		for i := range s.N {
			if spot := &room.spots[i]; spot.Leaf != nil {
				room.leaves[i] = kernel.Stored{Values: unsafe.Add(unsafe.Pointer(spot.Leaf), s.leafValues), Pitch: s.pitch}
			} else {
				room.leaves[i] = kernel.Stored{Values: unsafe.Pointer(&s.grid[spot.Stored])}
			}
		}
		for i := range cells {
			cells[i].FindStored(&room.leaves)
		}
		return
	}
	for i := range cells {
		c := &cells[i]
		c.Active = 0
		for k := 0; k == 0 || k < 8 && s.how != backend.Nearest; k++ {
			spot, slot := room.spots[c.Probe(k)], c.Slot(k)
			c.Corners[k] = s.row(spot, slot, &room.decoded[i][k])
			if s.how == backend.NearestActive && isActiveIn(spot, slot) {
				c.Active |= 1 << k
			}
		}
	}
}

// findSpots finds each voxel of the block. One without a leaf takes a second
// search, through nodes that the first has brought into the cache.
func (s *sampler) findSpots(grid int) {
	s.findUppers(grid, func(c layout.Coord) kernel.Link {
		offset := s.any.UpperOf(c)
		return kernel.Link(offset + min(offset, 1))
	})
	if slices.Max(s.Links[:s.N]) != 0 {
		s.path.DescendAny(&s.Search, s.grid, s.any.Format())
	}
	for i, link := range s.Links[:s.N] {
		if link != 0 {
			s.stored.spots[i] = layout.Spot{Leaf: (*layout.Leaf)(unsafe.Pointer(&s.grid[link-1]))}
		} else {
			s.stored.spots[i] = s.any.Find(s.Voxel(i))
		}
	}
}
