package fuzz_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

type pointReader interface {
	Read(ctx context.Context, xyz []float64) (int, error)
	Len() int64
}

// checkPointReader holds a reader to what is true of any input: the points and
// the error do not depend on how the bytes arrive or the points are taken. It
// returns the bits of the coordinates, and whether the file was accepted.
func checkPointReader[R pointReader](t *testing.T, open func(io.Reader) (R, error), file []byte) ([]uint64, bool) {
	whole, err := readPointBits(t, open, bytes.NewReader(file), 300)
	trickled, trickledErr := readPointBits(t, open, iotest.OneByteReader(bytes.NewReader(file)), 4)
	if !slices.Equal(whole, trickled) || fmt.Sprint(err) != fmt.Sprint(trickledErr) {
		t.Fatalf("read whole: %x, %v\nread by bytes: %x, %v", whole, err, trickled, trickledErr)
	}
	if len(whole) > len(file) {
		t.Fatalf("%d coordinates came from %d bytes", len(whole), len(file))
	}
	if err != nil && (strings.ContainsAny(err.Error(), "\r\n") || len(err.Error()) > 1000) {
		t.Fatalf("%q is not one short line", err)
	}
	return whole, err == nil
}

func readPointBits[R pointReader](t *testing.T, open func(io.Reader) (R, error), src io.Reader, buffer int) (bits []uint64, err error) {
	r, err := open(src)
	xyz := make([]float64, buffer)
	for err == nil {
		var n int
		if n, err = r.Read(t.Context(), xyz); (n > 0) != (err == nil) {
			t.Fatalf("Read returned %d points and error %v", n, err)
		}
		for _, v := range xyz[:3*n] {
			bits = append(bits, math.Float64bits(v))
		}
	}
	if !errors.Is(err, io.EOF) {
		return bits, err
	}
	if r.Len() >= 0 && r.Len() != int64(len(bits)/3) {
		t.Fatalf("Len is %d, but the file ended well after %d points", r.Len(), len(bits)/3)
	}
	return bits, nil
}
