package alloc

import (
	"slices"
	"sync"
)

// Usage counts memory by the sizes asked for, with no rounding.
type Usage struct {
	// Bytes is live now, PeakBytes the most that was live at once, and
	// TotalBytes the sum of all allocations.
	Bytes, PeakBytes, TotalBytes int
	// Blocks, PeakBlocks and TotalBlocks say the same of the number of blocks.
	Blocks, PeakBlocks, TotalBlocks int
}

func (u *Usage) note(c Call) {
	switch c.Action {
	case Allocated:
		u.Bytes += c.Block.Size
		u.Blocks++
		u.TotalBytes += c.Block.Size
		u.TotalBlocks++
		u.PeakBytes = max(u.PeakBytes, u.Bytes)
		u.PeakBlocks = max(u.PeakBlocks, u.Blocks)
	case Freeing:
		u.Bytes -= c.Block.Size
		u.Blocks--
	case FreeFailed:
		u.Bytes += c.Block.Size
		u.Blocks++
	}
}

// Stats is a Resource that counts what passes through it.
type Stats struct {
	observed Resource
	mu       sync.Mutex
	usage    Usage
	scopes   []*Scope
}

// NewStats returns a Stats that draws from r.
func NewStats(r Resource) *Stats {
	s := new(Stats)
	s.observed = Observe(r, s.note)
	return s
}

// Space says where the blocks live.
func (s *Stats) Space() Space { return orMissing(orZero(s).observed).Space() }

// Allocate implements [Resource].
func (s *Stats) Allocate(r Request) (Block, error) { return orMissing(orZero(s).observed).Allocate(r) }

// Free implements [Resource].
func (s *Stats) Free(b Block, stream Stream) error {
	return orMissing(orZero(s).observed).Free(b, stream)
}

func (s *Stats) note(c Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usage.note(c)
	for _, scope := range s.scopes {
		scope.usage.note(c)
	}
}

// Usage returns the counts since s was made.
func (s *Stats) Usage() Usage {
	s = orZero(s)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.usage
}

// ResetPeaks lowers the peaks of Usage to what is live now. Scopes keep theirs.
func (s *Stats) ResetPeaks() {
	s = orZero(s)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usage.PeakBytes, s.usage.PeakBlocks = s.usage.Bytes, s.usage.Blocks
}

// Scope counts what a [Stats] sees, from any goroutine, over a span of time.
type Scope struct {
	stats *Stats
	usage Usage
}

// Begin opens a scope whose counts start at zero. Scopes may nest or overlap,
// and each must be ended.
func (s *Stats) Begin() *Scope {
	s = orZero(s)
	scope := &Scope{stats: s}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scopes = append(s.scopes, scope)
	return scope
}

// End closes the scope and returns its counts, as does any later call. Live
// counts and peaks are relative to the level at Begin, so Bytes and Blocks are
// negative if more was freed than allocated.
func (c *Scope) End() Usage {
	c = orZero(c)
	s := orZero(c.stats)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scopes = slices.DeleteFunc(s.scopes, func(open *Scope) bool { return open == c })
	return c.usage
}
