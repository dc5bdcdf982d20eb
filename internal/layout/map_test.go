package layout

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// exactFMA32 rounds a·b + c once, from a sum wide enough to be exact.
func exactFMA32(a, b, c float32) float32 {
	wide := func(v float32) *big.Float { return big.NewFloat(float64(v)).SetPrec(1024) }
	sum := wide(a)
	rounded, _ := sum.Mul(sum, wide(b)).Add(sum, wide(c)).Float32()
	return rounded
}

func TestFMA32RoundsOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	scaled := func(v float64, exponent int) float32 {
		return float32(math.Ldexp(v*float64(1-2*random.IntN(2)), exponent))
	}
	anyNear := func(exponent int) float32 { return scaled(1+random.Float64(), exponent+random.IntN(9)-4) }
	// (1 + e)(1 - e) is a hair under 1, so the product is a hair under half of c's last place.
	almostTie := func(c float32, lastPlace int) [3]float32 {
		e := math.Ldexp(float64(1+random.IntN(16)), -23)
		return [3]float32{scaled(1+e, lastPlace/2), scaled(1-e, lastPlace-lastPlace/2-1), c}
	}
	for _, family := range []struct {
		name        string
		roundsTwice bool // through float64
		draw        func() [3]float32
	}{
		{"any exponents", false, func() [3]float32 {
			return [3]float32{anyNear(random.IntN(260) - 140), anyNear(random.IntN(260) - 140), anyNear(random.IntN(260) - 140)}
		}},
		{"cancelling", false, func() [3]float32 { a, b := anyNear(0), anyNear(0); return [3]float32{a, b, -a * b} }},
		{"subnormal", false, func() [3]float32 { return [3]float32{anyNear(-70), anyNear(-75), anyNear(-146)} }},
		{"almost a tie", true, func() [3]float32 { return almostTie(scaled(1+random.Float64(), 0), -23) }},
		{"almost a subnormal tie", true, func() [3]float32 { return almostTie(scaled(random.Float64(), -126), -149) }},
		{"almost overflowing", true, func() [3]float32 { return almostTie(scaled(math.MaxFloat32, 0), 104) }},
	} {
		naiveFails := false
		for range 5000 {
			v := family.draw()
			got, want := fma32(v[0], v[1], v[2]), exactFMA32(v[0], v[1], v[2])
			if math.Float32bits(got) != math.Float32bits(want) {
				t.Fatalf("%s: fma32(%x, %x, %x) = %x, want %x", family.name, v[0], v[1], v[2], got, want)
			}
			naiveFails = naiveFails || float32(math.FMA(float64(v[0]), float64(v[1]), float64(v[2]))) != want
		}
		if family.roundsTwice && !naiveFails {
			t.Errorf("%s: no case tells one rounding from two", family.name)
		}
	}
}

func TestFMA32OfNonFiniteNumbers(t *testing.T) {
	inf := float32(math.Inf(1))
	if got := fma32(inf, -1, 5); got != -inf {
		t.Errorf("inf · -1 + 5 = %v", got)
	}
	if got := fma32(inf, 0, 5); !math.IsNaN(float64(got)) {
		t.Errorf("inf · 0 + 5 = %v", got)
	}
}

func TestRound(t *testing.T) {
	for index, want := range map[[3]float64]Coord{
		{0.5, -0.5, -1.5}: {1, 0, -1},
		{0.49999999999999994, math.MaxInt32 + 0.49, math.MinInt32 - 0.5}: {1, math.MaxInt32, math.MinInt32},
	} {
		if got, ok := Round(index); got != want || !ok {
			t.Errorf("Round(%v) = %v, %v; want %v", index, got, ok, want)
		}
	}
	if got, _ := Round([3]float32{0.49999997, 8388609, 2.5}); got != (Coord{1, 8388610, 3}) {
		t.Errorf("float32 sums give %v", got)
	}
	for _, outside := range []float64{math.NaN(), math.Inf(-1), math.MaxInt32 + 0.5, math.MinInt32 - 0.51} {
		if got, ok := Round([3]float64{0, 0, outside}); ok {
			t.Errorf("%v has the voxel %v", outside, got)
		}
	}
}

func TestSoundMapsOfAnyScaleAreValid(t *testing.T) {
	const c, s = 0.6, 0.8
	for name, m := range map[string]Map{
		"determinant underflows": ScaleMap([3]float64{1e-200, 1e-200, 1e-200}, [3]float64{}),
		"float32 overflows":      ScaleMap([3]float64{1e300, 1, 1e-300}, [3]float64{1e300}),
		"inverted in float32":    MatrixMap([9]float64{0: 0.1, 4: 0.1, 8: -0.3}, [9]float64{0: 10, 4: 10, 8: float64(float32(-1 / 0.3))}, [3]float64{}),
		"rotated and flat":       MatrixMap([9]float64{c, -s * 1e-12, 0, s, c * 1e-12, 0, 0, 0, 1}, [9]float64{c, s, 0, -s * 1e12, c * 1e12, 0, 0, 0, 1}, [3]float64{}),
	} {
		if err := checkMap(&m.F64); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
