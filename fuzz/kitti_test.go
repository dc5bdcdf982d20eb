package fuzz_test

import (
	"bytes"
	"testing"

	"github.com/voxtree/voxtree/format/kitti"
)

func FuzzKITTI(f *testing.F) {
	for _, values := range []int{0, 4, 5, 12} {
		f.Add(bytes.Repeat([]byte{0, 0, 0xC0, 0x3F}, values))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		coordinates, accepted := checkPointReader(t, kitti.NewReader, file)
		if accepted != (len(file)%16 == 0) || len(coordinates) != len(file)/16*3 {
			t.Fatalf("%d bytes gave %d coordinates; accepted: %t", len(file), len(coordinates), accepted)
		}
	})
}
