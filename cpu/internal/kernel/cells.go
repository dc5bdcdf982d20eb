package kernel

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/voxtree/voxtree/internal/layout"
)

// Float is the type of a point, or of a field that can be interpolated.
type Float interface{ float32 | float64 }

// Cell is the voxels that make up one sample. Corner 4x + 2y + z is the least
// voxel plus (x, y, z), and has that bit in a set of corners.
type Cell struct {
	// Corners has the address of each one's row. The assembly writes them behind the
	// collector's back, so something else must keep the rows alive.
	Corners [8]unsafe.Pointer
	// Shares has, for each axis, 1 - t and t, where t is the fraction of the position.
	Shares [3][2]float64
	// inLeaf is the least voxel's place in its leaf.
	inLeaf [4]uint8
	// The Block has a voxel in each leaf that the cell meets, from this one on.
	firstProbe uint32
	// crossing has bit a set if the upper corners on axis a lie in another leaf.
	crossing uint8
	// Inside is the corners that lie in int32. The others wrap around.
	Inside, Active uint8
	_              [5]byte // fills the cache line
}

// AllCorners is the set of them all.
const AllCorners = 0xff

// Probe returns which voxel of the Block lies in the leaf of corner k.
func (c *Cell) Probe(k int) int {
	return int(c.firstProbe+uint32(crossings[c.crossing%8].probes[k%8])) % BlockSize
}

// Slot returns the slot of corner k in its leaf.
func (c *Cell) Slot(k int) int {
	return (int(c.inLeaf[0])+k>>2)&7<<6 | (int(c.inLeaf[1])+k>>1&1)&7<<3 | (int(c.inLeaf[2])+k&1)&7
}

// crossing lists the leaves of a cell that crosses their borders on some axes.
type crossing struct {
	// steps leads, on each axis, from the least voxel to one in each leaf.
	steps [3][8]int32
	// probes has the leaf of each corner.
	probes [8]uint8
	leaves int
	_      [16]byte // makes the size a power of two
}

var crossings = func() (table [8]crossing) {
	for axes := range table {
		c, apart := &table[axes], int(bits.Reverse8(uint8(axes))>>5)
		for k := range 8 {
			if k&apart != k {
				c.probes[k] = c.probes[k&apart]
				continue
			}
			c.steps[0][c.leaves], c.steps[1][c.leaves], c.steps[2][c.leaves] = int32(k>>2), int32(k>>1&1), int32(k&1)
			c.probes[k] = uint8(c.leaves)
			c.leaves++
		}
	}
	return table
}()

// placing is how points become cells.
type placing[P Float] struct {
	// columns are those of the map's inverse.
	columns     [3][4]P
	translation [3]P
	bias        P
	// axes is those on which a cell has two voxels.
	axes uint32
}

// The offsets in a placing, in units of P, for the assembly.
const placingTranslation, placingBias, placingAxes = 12, 15, 16 //nolint:unused // see above

// placeLoop is a vector loop for Place. It stops before a point that has a
// corner at an end of int32 or beyond, and returns how many it has placed.
type placeLoop[P Float] func(cells []Cell, b *Block, rows unsafe.Pointer, pitch int, how *placing[P]) int

// Placer makes cells of points.
type Placer struct {
	m     *layout.Map
	how32 placing[float32]
	how64 placing[float64]
}

// Set gives the points' map. With nearest, corner 0 of a cell is the nearest
// voxel, and the others mean nothing.
func (p *Placer) Set(m *layout.Map, nearest bool) {
	p.m, p.how32, p.how64 = m, newPlacing(&m.F32, nearest), newPlacing(&m.F64, nearest)
}

func newPlacing[P Float](m *layout.Affine[P], nearest bool) placing[P] {
	how := placing[P]{translation: m.Translation, axes: 7}
	if nearest {
		how.bias, how.axes = Nearest, 0
	}
	for i, v := range m.Inverse {
		how.columns[i%3][i/3] = v
	}
	return how
}

// Place makes a cell of each point, and fills b with a voxel in each of their
// leaves. It stops when b is full, and returns the cells that it has made.
func (p *Path) Place(cells []Cell, b *Block, points Rows, double bool, by *Placer) []Cell {
	if double {
		return place(p.place64, cells, b, points, &by.how64, &by.m.F64, by.m.ToIndex64)
	}
	return place(p.place32, cells, b, points, &by.how32, &by.m.F32, by.m.ToIndex32)
}

func place[P Float](loop placeLoop[P], cells []Cell, b *Block, points Rows, how *placing[P], m *layout.Affine[P], toIndex func([3]P) [3]P) []Cell {
	diagonal := m.IsDiagonal()
	b.N = 0
	for i := 0; ; i++ {
		if loop != nil && i < len(cells) {
			i += loop(cells[i:], b, unsafe.Pointer(&points.Bytes[i*points.Pitch]), points.Pitch, how)
		}
		if i == len(cells) || b.N > BlockSize-8 {
			return cells[:i]
		}
		point := (*[3]P)(unsafe.Pointer(&points.Bytes[i*points.Pitch]))
		x, y, z := scale(m, point[0], point[1], point[2])
		if !diagonal {
			index := toIndex(*point)
			x, y, z = index[0], index[1], index[2]
		}
		cells[i].place(b, float64(x+how.bias), float64(y+how.bias), float64(z+how.bias), how.axes)
	}
}

func (c *Cell) place(b *Block, u, v, w float64, axes uint32) {
	const least, end = -1<<31 - 1, 1 << 31
	c.Inside = AllCorners
	if placed := u >= least && u < end && v >= least && v < end && w >= least && w < end; !placed {
		c.Inside, u, v, w = 0, 0, 0, 0
	}
	x, y, z := c.placeOn(0, u, 0x0f), c.placeOn(1, v, 0x33), c.placeOn(2, w, 0x55)
	c.inLeaf = [4]uint8{uint8(x & 7), uint8(y & 7), uint8(z & 7)}
	c.firstProbe, c.crossing = uint32(b.N), uint8((x&7+1)>>3|(y&7+1)>>3<<1|(z&7+1)>>3<<2)&uint8(axes)
	for across, i := &crossings[c.crossing%8], 0; i < across.leaves; i++ {
		b.Add(x+across.steps[0][i%8], y+across.steps[1][i%8], z+across.steps[2][i%8], 0)
	}
}

// placeOn returns the least voxel on one axis, on which some corners are the lower.
func (c *Cell) placeOn(axis int, u float64, lower uint8) int32 {
	floor := math.Floor(u)
	c.Shares[axis][0], c.Shares[axis][1] = 1-(u-floor), u-floor
	if floor < math.MinInt32 {
		c.Inside &^= lower
	} else if floor == math.MaxInt32 {
		c.Inside &= lower
	}
	return int32(int64(floor))
}

// Stored is where the values of a leaf lie. A Pitch of 0 gives all its voxels the same one.
type Stored struct {
	Values unsafe.Pointer
	Pitch  int
}

// FindStored sets the Corners, given the leaf of each voxel that Place has listed.
func (c *Cell) FindStored(leaves *[BlockSize]Stored) {
	x, y, z := int(c.inLeaf[0]), int(c.inLeaf[1]), int(c.inLeaf[2])
	x0, x1, y0, y1, z0, z1 := x<<6, (x+1)&7<<6, y<<3, (y+1)&7<<3, z, (z+1)&7
	first, probes := uint8(c.firstProbe), &crossings[c.crossing%8].probes
	find := func(k, slot int) {
		leaf := &leaves[first+probes[k]]
		c.Corners[k] = unsafe.Add(leaf.Values, slot*leaf.Pitch)
	}
	find(0, x0|y0|z0)
	find(1, x0|y0|z1)
	find(2, x0|y1|z0)
	find(3, x0|y1|z1)
	find(4, x1|y0|z0)
	find(5, x1|y0|z1)
	find(6, x1|y1|z0)
	find(7, x1|y1|z1)
}

// Sidecar is a row for each active voxel of a grid, and one for all the others.
type Sidecar struct {
	Rows, Background unsafe.Pointer
	Pitch            int
}

// FindRows sets Active and the Corners of some cells, or with nearest corner 0
// alone. It uses up the Links, which lead to the leaves of what Place has listed.
func (p *Path) FindRows(cells []Cell, s *Search, leaves []layout.Leaf, sidecar *Sidecar, nearest bool) {
	p.findRows(cells, s, unsafe.SliceData(leaves), sidecar, nearest)
	// The assembly leaves addresses there, which the next search would prefetch as offsets.
	clear(s.Links[:s.N+ahead])
}

// cornerShifts has, by the bit of a cell's least voxel, what shifts that of each
// of the four corners with its x to the top of their word.
var cornerShifts = func() (table [64][4]uint8) {
	for bit := range table {
		c := Cell{inLeaf: [4]uint8{0, uint8(bit >> 3), uint8(bit & 7)}}
		for k := range 4 {
			table[bit][k] = uint8(63 - c.Slot(k))
		}
	}
	return table
}()

func findRows(cells []Cell, s *Search, leaves *layout.Leaf, sidecar *Sidecar, nearest bool) {
	corners := 8
	if nearest {
		corners = 1
	}
	for i := range cells {
		c, active := &cells[i], uint8(0)
		links, probes := (*[8]Link)(s.Links[c.firstProbe:]), &crossings[c.crossing%8].probes
		shifts := &cornerShifts[(c.inLeaf[1]<<3|c.inLeaf[2])%64]
		for k := range corners {
			row := sidecar.Background
			if l := links[probes[k&7]%8]; l != 0 {
				leaf, x := Follow(leaves, l), (int(c.inLeaf[0])+k>>2)&7
				if upToVoxel := leaf.Mask[x] << (shifts[k&3] % 64); int64(upToVoxel) < 0 {
					row = unsafe.Add(sidecar.Rows, (wordStart(leaf, x)+bits.OnesCount64(upToVoxel)-1)*sidecar.Pitch)
					active |= 1 << (k & 7)
				}
			}
			c.Corners[k&7] = row
		}
		c.Active = active
	}
}
