package solid

import (
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/winding"
)

// latticePoint also stands for the cell of which it is the least corner.
type latticePoint struct {
	at      key
	winding float64
	vertex  winding.Vec
	brick   uint32
	reached bool
}

// brick is a cube of the lattice.
type brick struct {
	smooth winding.Cell
	points [winding.CellEdge][winding.CellEdge][winding.CellEdge]uint32 // a point's number + 1, or 0
}

// lattice numbers points in the order in which they come. Neighbours mostly share a
// brick, so few of them take a look-up in the table.
type lattice struct {
	points list[latticePoint]
	bricks table[brick]
	recent [2][2][2]uint32 // a brick's number, by whether its place is odd
}

// point returns a point, which it adds if that is new. It lasts until the next call.
func (l *lattice) point(memory *backend.Memory, at key) (*latticePoint, error) {
	const edge, within = winding.CellEdge, winding.CellEdge - 1
	origin := key{x: at.x &^ within, y: at.y &^ within, z: at.z &^ within}
	recent := &l.recent[origin.x/edge&1][origin.y/edge&1][origin.z/edge&1]
	if len(l.bricks.rows) == 0 || l.bricks.rows[*recent].key != origin {
		id, err := l.bricks.insert(memory, origin)
		if err != nil {
			return nil, err
		}
		*recent = uint32(id)
	}
	number := &l.bricks.rows[*recent].value.points[at.x&within][at.y&within][at.z&within]
	if *number == 0 {
		if err := l.points.add(memory, latticePoint{at: at, brick: *recent}); err != nil {
			return nil, err
		}
		*number = uint32(len(l.points.rows))
	}
	return &l.points.rows[*number-1], nil
}

// known returns a point that has been added.
func (l *lattice) known(at key) *latticePoint {
	point, _ := l.point(nil, at)
	return point
}

func (l *lattice) release(memory *backend.Memory) {
	l.points.release(memory)
	l.bricks.release(memory)
}
