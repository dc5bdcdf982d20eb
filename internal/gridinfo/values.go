package gridinfo

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"reflect"

	"github.com/voxtree/voxtree/grid"
)

// Summary is what a grid says of its values as a whole. Each is a number, a truth
// value or a list of numbers, and the statistics are nil unless the grid has them.
type Summary struct {
	Background any `json:"background"`
	Min        any `json:"min,omitempty"`
	Max        any `json:"max,omitempty"`
	Average    any `json:"avg,omitempty"`
	Deviation  any `json:"stddev,omitempty"`
}

// Blind is an array of blind data.
type Blind struct {
	Name        string `json:"name"`
	Class       int    `json:"class"`
	Semantic    int    `json:"semantic"`
	Type        string `json:"type"`
	Count       int    `json:"count"`
	ElementSize int    `json:"value_size"`
}

func blindOf(ctx context.Context, g *grid.Grid) ([]Blind, error) {
	arrays, err := g.BlindData(ctx)
	blind := make([]Blind, len(arrays))
	for i, a := range arrays {
		blind[i] = Blind{a.Name, a.Class, a.Semantic, string(a.Type), a.Count, a.ElementSize}
	}
	return blind, err
}

var backgrounds = map[grid.Scalar]func(*grid.Accessor) ([]any, error){
	grid.Bool: background[bool], grid.Uint8: background[uint8], grid.Int16: background[int16], grid.Int32: background[int32],
	grid.Uint32: background[uint32], grid.Int64: background[int64], grid.Uint64: background[uint64],
	grid.Float32: background[float32], grid.Float64: background[float64],
}

func background[T grid.Element](a *grid.Accessor) (parts []any, err error) {
	value, err := grid.Background[T](a)
	for _, part := range value {
		if parts = append(parts, part); reflect.ValueOf(part).CanFloat() {
			parts[len(parts)-1] = number{reflect.ValueOf(part).Float(), reflect.TypeFor[T]().Bits()}
		}
	}
	return parts, err
}

func summaryOf(g *grid.Grid, info *grid.Info) (v Summary, err error) {
	accessor, err := g.Accessor()
	if err != nil {
		return v, err
	}
	defer accessor.Close()
	parts, err := backgrounds[info.Scalar](accessor)
	v.Background = oneOrAll(parts)

	s, averageBits := info.Statistics, max(32, 8*info.Scalar.Size())
	valueBits := 64
	if info.Scalar == grid.Float32 {
		valueBits = 32
	}
	if s.HasMinMax {
		least, greatest := make([]any, info.Width), make([]any, info.Width)
		for i := range least {
			least[i], greatest[i] = number{s.Min[i], valueBits}, number{s.Max[i], valueBits}
		}
		v.Min, v.Max = oneOrAll(least), oneOrAll(greatest)
	}
	if s.HasAverage {
		v.Average = number{s.Average, averageBits}
	}
	if s.HasDeviation {
		v.Deviation = number{s.Deviation, averageBits}
	}
	return v, err
}

func oneOrAll(parts []any) any {
	if len(parts) == 1 {
		return parts[0]
	}
	return parts
}

// number is a float that is printed with no more digits than its bits call for.
type number struct {
	value float64
	bits  int
}

// MarshalJSON writes null for NaN and the infinities, which JSON lacks.
func (n number) MarshalJSON() ([]byte, error) {
	switch {
	case math.IsNaN(n.value) || math.IsInf(n.value, 0):
		return json.Marshal(nil)
	case n.bits == 32:
		return json.Marshal(float32(n.value))
	default:
		return json.Marshal(n.value)
	}
}

func (n number) String() string {
	if text, err := n.MarshalJSON(); err == nil && string(text) != "null" {
		return string(text)
	}
	return fmt.Sprint(n.value)
}
