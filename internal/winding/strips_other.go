//go:build purego || !amd64

package winding

func multiplyStrips(products *[2][lanes]float64, steps []Step, p *Vec) {
	multiplyStripsInGo(products, steps, p)
}
