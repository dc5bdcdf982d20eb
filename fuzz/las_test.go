package fuzz_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"github.com/voxtree/voxtree/format/las"
)

// lasSeed returns a file of two points, followed in 1.4 by an empty extended record.
func lasSeed(minor, pointFormat byte, headerSize, recordSize uint16) []byte {
	le := binary.LittleEndian
	file := append(make([]byte, headerSize), bytes.Repeat([]byte{0x9C}, 2*int(recordSize))...)
	copy(file, "LASF")
	file[24], file[25], file[104], file[107] = 1, minor, pointFormat, 2
	le.PutUint16(file[94:], headerSize)
	le.PutUint16(file[96:], headerSize)
	le.PutUint16(file[105:], recordSize)
	for i, v := range []float64{0.01, 0.01, 0.001, 5e5, 4e6, 0} {
		le.PutUint64(file[131+8*i:], math.Float64bits(v))
	}
	if minor == 4 {
		le.PutUint64(file[235:], uint64(len(file)))
		file[243], file[247] = 1, 2
		file = append(file, make([]byte, 60)...)
	}
	return file
}

func FuzzLAS(f *testing.F) {
	f.Add(lasSeed(0, 0, 227, 20))
	f.Add(lasSeed(2, 3, 227, 41))
	f.Add(lasSeed(3, 4, 235, 57))
	f.Add(lasSeed(4, 6, 375, 30))
	f.Fuzz(func(t *testing.T, file []byte) {
		coordinates, _ := checkPointReader(t, las.NewReader, file)
		for _, bits := range coordinates {
			if v := math.Float64frombits(bits); math.IsNaN(v) || math.IsInf(v, 0) {
				t.Fatalf("the header was accepted, but gives the coordinate %v", v)
			}
		}
	})
}
