//go:build !purego

package winding

import "github.com/klauspost/cpuid/v2"

var hasAVX2 = cpuid.CPU.Supports(cpuid.AVX2)

//go:noescape
func multiplyStripsAVX2(products *[2][lanes]float64, steps []Step, p *Vec)

func multiplyStrips(products *[2][lanes]float64, steps []Step, p *Vec) {
	if hasAVX2 {
		multiplyStripsAVX2(products, steps, p)
	} else {
		multiplyStripsInGo(products, steps, p)
	}
}
