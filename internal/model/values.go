package model

import "math"

// Class says how a Number's bits are read.
type Class int

// The classes. A truth value is Unsigned.
const (
	Unsigned Class = iota
	Signed
	Float
)

// Number is a scalar type. Its values are held in the low bytes of a uint64;
// the bytes above those do not count.
type Number struct {
	Class Class
	Size  int
}

// Reduction says how values combine.
type Reduction int

// The reductions.
const (
	Replace Reduction = iota
	Sum
	Min
	Max
	Mean
)

func (r Reduction) String() string { return [...]string{"Replace", "Sum", "Min", "Max", "Mean"}[r] }

// extend fills the bytes above a value with zeros, or with its sign.
func (n Number) extend(bits uint64) uint64 {
	spare := 64 - 8*n.Size
	if n.Class == Signed {
		return uint64(int64(bits<<spare) >> spare)
	}
	return bits << spare >> spare
}

// Float returns the float64 nearest to a value.
func (n Number) Float(bits uint64) float64 {
	switch {
	case n.Class == Unsigned:
		return float64(n.extend(bits))
	case n.Class == Signed:
		return float64(int64(n.extend(bits)))
	case n.Size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

// Round returns the value of a Float type that is nearest to f.
func (n Number) Round(f float64) uint64 {
	if n.Size == 4 {
		return uint64(math.Float32bits(float32(f)))
	}
	return math.Float64bits(f)
}

func combine[T int64 | uint64 | float64](r Reduction, a, b T) T {
	switch r {
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	default:
		return a + b
	}
}

// Combine returns what an old value becomes with a new one. Integer sums wrap,
// a NaN wins, and -0 is below 0.
func (n Number) Combine(r Reduction, old, value uint64) uint64 {
	switch {
	case r == Replace:
		return value
	case n.Class == Unsigned:
		return combine(r, n.extend(old), n.extend(value))
	case n.Class == Signed:
		return uint64(combine(r, int64(n.extend(old)), int64(n.extend(value))))
	default:
		return n.Round(combine(r, n.Float(old), n.Float(value)))
	}
}

// Reduced returns the type in which a reduction gives values of type n.
func (n Number) Reduced(r Reduction) Number {
	switch {
	case n.Class == Float || r == Min || r == Max:
		return n
	case r == Sum:
		return Number{n.Class, 8}
	case n.Size <= 2:
		return Number{Float, 4}
	default:
		return Number{Float, 8}
	}
}

// reduce gives one value of the type n.Reduced(r), which is 0 for no values.
func (n Number) reduce(r Reduction, values []uint64) uint64 {
	if len(values) == 0 {
		return 0
	}
	result := n.Reduced(r)
	if r == Mean || r == Sum && n.Class == Float {
		total := 0.0
		for _, v := range values {
			total += n.Float(v)
		}
		if r == Mean {
			total /= float64(len(values))
		}
		return result.Round(total)
	}
	total := n.extend(values[0])
	for _, v := range values[1:] {
		total = result.Combine(r, total, n.extend(v))
	}
	return total
}

// Values is rows of numbers.
type Values struct {
	Number
	Width int
	Bits  []uint64
}

// Row returns the elements of a row, which it shares.
func (v Values) Row(i int) []uint64 { return v.Bits[i*v.Width:][:v.Width] }

// Inject combines row from[c] of values into row to[c] of v, for each voxel c of both.
func (v Values) Inject(to, from Index, values Values, r Reduction) {
	for c, target := range to {
		if source, shared := from[c]; shared {
			for column, value := range values.Row(source) {
				v.Row(target)[column] = v.Combine(r, v.Row(target)[column], value)
			}
		}
	}
}

// Reduce returns a row for each of some voxels. Row i of v belongs to voxel
// indexes[i], or to none if that is -1.
func (v Values) Reduce(indexes []int, voxels int, r Reduction) Values {
	gathered := make([][]uint64, voxels*v.Width)
	for i, index := range indexes {
		if index >= 0 {
			for column, value := range v.Row(i) {
				gathered[index*v.Width+column] = append(gathered[index*v.Width+column], value)
			}
		}
	}
	result := Values{v.Reduced(r), v.Width, make([]uint64, len(gathered))}
	for i, values := range gathered {
		result.Bits[i] = v.reduce(r, values)
	}
	return result
}
