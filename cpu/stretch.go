package cpu

import (
	"math"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// stretch is consecutive leaves of the result, along an axis, to which a leaf
// of the input has one and the same relation. Leaves are numbered coordinate>>3.
type stretch struct {
	kernel.Relation
	first, last int64
}

const (
	// The images of eight planes have 16 ends, with 15 gaps between them. If Up
	// is 1, the low ends lie in two adjacent leaves, and so do the high ends.
	maxStretches, maxStretchesDown = 31, 5
	phases                         = 16
)

// stretcher finds the stretches of a rule. Moving an input leaf by Down moves them
// by Up, so it keeps those of the last few remainders. It holds no pointers.
type stretcher struct {
	rule  backend.Rule
	known [phases]struct {
		phase int64
		n     int
	}
	// Only slot 0 is in use if Up is not 1, and then has all the room.
	stretches [max(phases*maxStretchesDown, maxStretches)]stretch
}

func (s *stretcher) reset(rule backend.Rule) {
	s.rule = rule
	for i := range s.known {
		s.known[i].phase = -1
	}
}

// of returns the stretches of the leaf that holds a coordinate, and what to add to their ends.
func (s *stretcher) of(coordinate int32) (stretches []stretch, shift int64) {
	periods, phase := int64(coordinate>>layout.LeafShift), int64(0)
	if down := s.rule.Down; down != 1 {
		leaf := periods
		periods = divideDown(leaf, down)
		phase = leaf - periods*down
	}
	slot := uint64(phase) % phases
	known, room := &s.known[slot], s.stretches[slot*maxStretchesDown:]
	if known.phase != phase {
		known.phase, known.n = phase, findStretches(room, s.rule, phase)
	}
	return room[:known.n], periods * s.rule.Up
}

// imageOf returns the least coordinate that a rule relates to one from low on,
// and the greatest that it relates to one up to high.
func imageOf(r backend.Rule, low, high int64) (least, greatest int64) {
	return -divideDown(-r.Up*low-r.Low, r.Down), divideDown(r.Up*high+r.High, r.Down)
}

// findStretches writes the stretches of an input leaf to room, and returns their number.
func findStretches(room []stretch, rule backend.Rule, input int64) (n int) {
	var images [8][2]int64
	for i := range images {
		plane := input<<layout.LeafShift + int64(i)
		images[i][0], images[i][1] = imageOf(rule, plane, plane)
	}
	for leaf := images[0][0] >> layout.LeafShift; leaf != math.MaxInt64; {
		var leads [8]uint8
		next, origin := int64(math.MaxInt64), leaf<<layout.LeafShift
		for i, image := range &images {
			leads[i] = kernel.Span(image[0]-origin, image[1]-origin)
			for _, end := range image {
				// The relation may change at a leaf that holds an end, and after it.
				if end >>= layout.LeafShift; end >= leaf {
					next = min(next, max(end, leaf+1))
				}
			}
		}
		if leads != [8]uint8{} {
			room[n].Set(&leads)
			room[n].first, room[n].last = leaf, next-1
			n++
		}
		leaf = next
	}
	return n
}
