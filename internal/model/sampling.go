package model

import "math"

// Field gives every voxel a row of numbers.
type Field struct {
	Number
	Map Map
	// At returns the bits of a voxel's row, and whether the voxel is active.
	At         func(Voxel) (row []uint64, active bool)
	Background []uint64
}

// SidecarField is the field of some voxels, whose rows of values an index gives.
func SidecarField(index Index, m Map, values Values, background []uint64) Field {
	return Field{Number: values.Number, Map: m, Background: background, At: func(v Voxel) ([]uint64, bool) {
		if row, ok := index[v]; ok {
			return values.Row(row), true
		}
		return background, false
	}}
}

// Interpolation says which voxels make up a sample.
type Interpolation int

// The interpolations. Gradient makes three numbers of each one.
const (
	Trilinear Interpolation = iota
	Nearest
	NearestActive
	Gradient
)

func (how Interpolation) String() string {
	return [...]string{"Trilinear", "Nearest", "NearestActive", "Gradient"}[how]
}

// Parts returns how many numbers a sample has for each one of the field.
func (how Interpolation) Parts() int {
	if how == Gradient {
		return 3
	}
	return 1
}

// term is a voxel's part in a sample: a weight for each of its Parts.
type term struct {
	voxel   wide
	weights []float64
}

func (f *Field) at(w wide) ([]uint64, bool) {
	if v, ok := narrow(w); ok {
		return f.At(v)
	}
	return f.Background, false
}

// terms returns none for a point that gets the plain background.
func (f *Field) terms(kind Kind, point [3]float64, how Interpolation) (terms []term) {
	if how == Nearest {
		if v, ok := kind.voxelOf(point, &f.Map); ok {
			return []term{{widen(v), []float64{1}}}
		}
		return nil
	}
	u := f.Map.F64.ToIndex(point)
	if kind == Float32 {
		for axis, v := range f.Map.F32.ToIndex([3]float32{float32(point[0]), float32(point[1]), float32(point[2])}) {
			u[axis] = float64(v)
		}
	}
	var least wide
	for axis, v := range u {
		if !(v >= math.MinInt32-1 && v < math.MaxInt32+1) {
			return nil
		}
		least[axis], u[axis] = int64(math.Floor(v)), v-math.Floor(v)
	}
	shortest := math.Inf(1)
	for _, d := range offsets(wide{}, wide{1, 1, 1}) {
		corner := sum(least, d)
		if how != NearestActive {
			terms = append(terms, term{corner, f.weights(u, d, how)})
			continue
		}
		distance := 0.0
		for axis, t := range u {
			distance += product(t-float64(d[axis]), t-float64(d[axis]))
		}
		if _, active := f.at(corner); active && distance <= shortest {
			terms, shortest = []term{{corner, []float64{1}}}, distance
		}
	}
	return terms
}

// weights returns the weight of corner d at the fractions t, or its derivatives in the world.
func (f *Field) weights(t [3]float64, d wide, how Interpolation) []float64 {
	weight := func(differentiated int) float64 {
		w := 1.0
		for axis := range 3 {
			if axis == differentiated {
				w *= float64(2*d[axis] - 1)
			} else {
				w *= [2]float64{1 - t[axis], t[axis]}[d[axis]]
			}
		}
		return w
	}
	if how == Trilinear {
		return []float64{weight(-1)}
	}
	slopes := make([]float64, 3)
	for i, entry := range f.Map.F64.Inverse {
		slopes[i%3] += entry * weight(i/3)
	}
	return slopes
}

// Sample returns the bits of the field at a point.
func (f *Field) Sample(kind Kind, point [3]float64, how Interpolation) []uint64 {
	terms := f.terms(kind, point, how)
	if len(terms) == 0 && how != Gradient {
		return f.Background
	}
	if len(terms) == 1 {
		row, _ := f.at(terms[0].voxel)
		return row
	}
	sums := make([]float64, how.Parts()*len(f.Background))
	for _, term := range terms {
		row, _ := f.at(term.voxel)
		for i := range sums {
			sums[i] += term.weights[i%how.Parts()] * f.Float(row[i/how.Parts()])
		}
	}
	return f.RoundAll(sums)
}

// Splat adds a point's row to the rows of sums that an index gives the field's voxels.
func (f *Field) Splat(kind Kind, point [3]float64, how Interpolation, row []uint64, index Index, sums []float64) {
	parts := how.Parts()
	for _, term := range f.terms(kind, point, how) {
		if at := index.at(term.voxel); at >= 0 {
			for i, bits := range row {
				sums[(at*len(row)+i)/parts] += term.weights[i%parts] * f.Float(bits)
			}
		}
	}
}

// RoundAll is Round for each of some floats.
func (n Number) RoundAll(floats []float64) []uint64 {
	bits := make([]uint64, len(floats))
	for i, f := range floats {
		bits[i] = n.Round(f)
	}
	return bits
}

// Pooling gives coarse voxel c the window Stride·c + [0, Window-1].
type Pooling struct {
	Reduction      Reduction
	Window, Stride Extent
}

// members returns the rows of the fine voxels, which come in order, in the window of c.
func (p Pooling) members(c Voxel, fine []Voxel, index Index) (rows []int) {
	for _, v := range fine {
		inside := true
		for axis := range v {
			d := int64(v[axis]) - int64(p.Stride[axis])*int64(c[axis])
			inside = inside && d >= 0 && d < int64(p.Window[axis])
		}
		if inside {
			rows = append(rows, index[v])
		}
	}
	return rows
}

// Pool returns a row for each voxel of coarse. It also returns its backward pass,
// which adds one row of gradient for each of those to the rows of fine.
func (p Pooling) Pool(coarse, fine Set, index Index, values Values) (pooled []uint64, back func(gradient []uint64, sums []float64)) {
	scale, sorted := 1.0, fine.Sorted()
	if p.Reduction == Mean {
		scale /= float64(p.Window[0]) * float64(p.Window[1]) * float64(p.Window[2])
	}
	var sources [][]int // of each number
	for _, c := range coarse.Sorted() {
		rows := p.members(c, sorted, index)
		for column := range values.Width {
			result, from := p.reduce(values, rows, column)
			pooled, sources = append(pooled, values.Round(result*scale)), append(sources, from)
		}
	}
	return pooled, func(gradient []uint64, sums []float64) {
		for i, rows := range sources {
			for _, row := range rows {
				sums[row*values.Width+i%values.Width] += values.Float(gradient[i]) * scale
			}
		}
	}
}

// reduce returns one number of a window, and the rows that it comes from.
func (p Pooling) reduce(values Values, rows []int, column int) (result float64, from []int) {
	how := p.Reduction
	if how == Mean {
		how = Sum
	}
	result = map[Reduction]float64{Min: math.Inf(1), Max: math.Inf(-1)}[how]
	for _, row := range rows {
		result = combine(how, result, values.Float(values.Row(row)[column]))
	}
	for i, row := range rows {
		v := values.Float(values.Row(row)[column])
		if how != Sum && (math.Float64bits(v) == math.Float64bits(result) || math.IsNaN(v)) {
			return result, rows[i : i+1]
		}
	}
	return result, rows
}

// Upsample returns the field's row at floor(v / factor) for each voxel of fine.
func (f *Field) Upsample(fine Set, factor Extent) (rows []uint64) {
	for _, v := range fine.Sorted() {
		for axis := range v {
			v[axis] = int32(floorDiv(int64(v[axis]), int64(factor[axis])))
		}
		row, _ := f.At(v)
		rows = append(rows, row...)
	}
	return rows
}
