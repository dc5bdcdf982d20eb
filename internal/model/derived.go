package model

// One is the factor that changes nothing.
var One = Extent{1, 1, 1}

// Scaled returns the map whose voxels are times/over as long, with the same origin.
func (m Map) Scaled(times, over Extent) Map {
	if times == over {
		return m
	}
	a := m.F64
	for row := range 3 {
		for column := range 3 {
			a.Matrix[3*row+column] = a.Matrix[3*row+column] * float64(times[column]) / float64(over[column])
			a.Inverse[3*row+column] = a.Inverse[3*row+column] * float64(over[row]) / float64(times[row])
		}
	}
	return derivedMap(a)
}

// Shifted returns the map whose origin lies at a position in m's index space.
// The offset is rounded at each step, and then added to the origin.
func (m Map) Shifted(index [3]float64) Map {
	if index == [3]float64{} {
		return m
	}
	a := m.F64
	for axis := range a.Translation {
		row := a.Matrix[3*axis:]
		a.Translation[axis] += product(row[0], index[0]) + product(row[1], index[1]) + product(row[2], index[2])
	}
	return derivedMap(a)
}

// Coarsened returns the map of voxels that each cover f of m's.
func (m Map) Coarsened(f Extent) Map { return m.Shifted(halves(f, 1)).Scaled(f, One) }

// Refined returns the map of voxels of which f cover one of m's.
func (m Map) Refined(f Extent) Map { return m.Scaled(One, f).Shifted(halves(f, -1)) }

// halves returns ±(f-1)/2.
func halves(f Extent, sign float64) [3]float64 {
	return [3]float64{sign * float64(f[0]-1) / 2, sign * float64(f[1]-1) / 2, sign * float64(f[2]-1) / 2}
}

// derivedMap takes the scale constructor wherever that will do.
func derivedMap(a Affine[float64]) Map {
	if size := [3]float64{a.Matrix[0], a.Matrix[4], a.Matrix[8]}; a.Matrix == [9]float64{0: size[0], 4: size[1], 8: size[2]} {
		return ScaleMap(size, a.Translation)
	}
	rows := func(m [9]float64) [3][3]float64 {
		return [3][3]float64{[3]float64(m[:]), [3]float64(m[3:]), [3]float64(m[6:])}
	}
	return MatrixMap(rows(a.Matrix), rows(a.Inverse), a.Translation)
}
