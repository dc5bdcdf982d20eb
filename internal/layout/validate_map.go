package layout

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
)

// checkMap leaves the float32 half alone: a sound map may overflow there, and
// whoever bins points with it checks each result.
func checkMap(a *Affine[float64]) error {
	for _, v := range slices.Concat(a.Matrix[:], a.Inverse[:], a.Translation[:]) {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return errors.New("the transform is not finite")
		}
	}
	if isSingular(&a.Matrix) {
		return fmt.Errorf("the transform's matrix %v has no inverse", a.Matrix)
	}
	// With axes of very different lengths, rounding may spoil one of the two products.
	if !undoes(&a.Matrix, &a.Inverse) && !undoes(&a.Inverse, &a.Matrix) {
		return fmt.Errorf("the transform's stored inverse %v does not belong to its matrix %v", a.Inverse, a.Matrix)
	}
	return nil
}

// isSingular works in exact arithmetic, where small voxels cannot underflow.
func isSingular(m *[9]float64) bool {
	if m[1] == 0 && m[2] == 0 && m[5] == 0 { // triangular, as most are
		return m[0] == 0 || m[4] == 0 || m[8] == 0
	}
	product := func(i, j, k int) *big.Rat {
		p := new(big.Rat).SetFloat64(m[i%3])
		p.Mul(p, new(big.Rat).SetFloat64(m[3+j%3]))
		return p.Mul(p, new(big.Rat).SetFloat64(m[6+k%3]))
	}
	var determinant big.Rat
	for i := range 3 {
		determinant.Add(&determinant, product(i, i+1, i+2))
		determinant.Sub(&determinant, product(i, i+2, i+1))
	}
	return determinant.Sign() == 0
}

// undoes reports whether a·b is the identity. Warp inverts in float32, so the
// tolerance is a few float32 roundings of the terms.
func undoes(a, b *[9]float64) bool {
	const tolerance = 1e-5
	for i := range 9 {
		row, column := i/3, i%3
		residual, scale := 0.0, 1.0
		if row == column {
			residual = -1
		}
		for k := range 3 {
			term := a[3*row+k] * b[3*k+column]
			residual, scale = residual+term, scale+math.Abs(term)
		}
		if math.IsInf(scale, 0) || math.Abs(residual) > tolerance*scale {
			return false
		}
	}
	return true
}
