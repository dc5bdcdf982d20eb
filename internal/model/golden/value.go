package golden

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"strconv"
	"testing"
)

// Value returns the bytes of a value that the manifest gives for a grid type,
// as the manifest's digests pack it.
func Value(t testing.TB, gridType string, value json.RawMessage) (packed []byte) {
	t.Helper()
	size := map[string]int{"Int16": 2, "Int32": 4, "UInt32": 4, "RGBA8": 1, "UInt8": 1}[gridType]
	if size == 0 {
		size = 8
	}
	for part := range bytes.SplitSeq(bytes.Trim(value, "[]"), []byte(",")) {
		text := string(bytes.TrimSpace(part))
		var bits uint64
		switch gridType {
		case "Mask", "Boolean":
			if size = 1; text == "true" {
				bits = 1
			}
		case "Float", "Half", "Fp4", "Fp8", "Fp16", "FpN", "Vec3f", "Vec4f":
			v, err := strconv.ParseFloat(text, 32)
			require(t, err)
			bits, size = uint64(math.Float32bits(float32(v))), 4
		case "Double", "Vec3d", "Vec4d":
			v, err := strconv.ParseFloat(text, 64)
			require(t, err)
			bits = math.Float64bits(v)
		default:
			v, err := strconv.ParseInt(text, 10, 64)
			require(t, err)
			bits = uint64(v)
		}
		packed = append(packed, binary.LittleEndian.AppendUint64(nil, bits)[:size]...)
	}
	return packed
}
