package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/voxtree/voxtree/grid"
)

// stepsFlag is a number of repetitions.
type stepsFlag int

func (f *stepsFlag) String() string { return strconv.Itoa(int(*f)) }
func (f *stepsFlag) Type() string   { return "N" }

func (f *stepsFlag) Set(text string) error {
	steps := parseCounts(text, 0)
	if len(steps) != 1 {
		return fmt.Errorf("give a whole number from 0 to %d", math.MaxInt32)
	}
	*f = stepsFlag(steps[0])
	return nil
}

// factorFlag is a whole number for each axis.
type factorFlag grid.Extent

func (f *factorFlag) String() string { return fmt.Sprintf("%d,%d,%d", f[0], f[1], f[2]) }
func (f *factorFlag) Type() string   { return "F[,F,F]" }

func (f *factorFlag) Set(text string) error {
	return setAxes(f[:], onEachAxis(parseCounts(text, 1)), fmt.Sprintf("give one whole number from 1 to %d, or three, such as 2 or 4,4,1", math.MaxInt32))
}

// parseCounts returns nil unless text is int32 numbers from least up, between commas.
func parseCounts(text string, least int) []int {
	return parseList(text, func(field string) (int, bool) {
		n, err := strconv.ParseInt(field, 10, 32)
		return int(n), err == nil && int(n) >= least
	})
}

// boundFlag is a corner of a box, which may lie at infinity.
type boundFlag grid.Vec3

func (f *boundFlag) String() string { return strings.ToLower(formatFloats(f[:])) }
func (f *boundFlag) Type() string   { return "X,Y,Z" }

func (f *boundFlag) Set(text string) error {
	return setAxes(f[:], parseBounds(text), "give three numbers, such as 10,-2.5,inf")
}

// parseBounds returns nil unless text is numbers or infinities between commas.
func parseBounds(text string) []float64 {
	return parseList(text, func(field string) (float64, bool) {
		v, err := strconv.ParseFloat(field, 64)
		return v, !math.IsNaN(v) && (err == nil || errors.Is(err, strconv.ErrRange))
	})
}
