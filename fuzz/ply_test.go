package fuzz_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/format/ply"
)

func FuzzPLY(f *testing.F) {
	const (
		vertices = "element vertex 2\nproperty float x\nproperty float y\nproperty float z\n"
		mixed    = "element vertex 1\nproperty double Z\nproperty list char short views\nproperty int16 x\nproperty uint y\n"
		faces    = "element face 2\nproperty list uchar int vertex_indices\n"
	)
	triangle := "\x03" + strings.Repeat("\x00\x00\x00\x01", 3)
	for _, seed := range []struct{ elements, text, binary string }{
		{vertices, "0.5 -1e3 nan\n4 5 6\n", strings.Repeat("\x3F\x80\x00\x40", 6)},
		{vertices + faces, "1 2 3\n4 5 6\n3 0 1 1\n3 1 0 0", strings.Repeat("\n\x00\x00\x40", 6) + triangle + triangle},
		{faces + "comment c\n" + mixed, "0\n1 7\n\n1.5 2 8 9 -3 4\n", "\x00" + triangle + "ZZZZZZZZ\x01vvxxyyyy"},
	} {
		const file = "ply\nformat %s 1.0\n%send_header\n%s"
		text := fmt.Sprintf(file, "ascii", seed.elements, seed.text)
		f.Add([]byte(text))
		f.Add([]byte("\xEF\xBB\xBF" + strings.ReplaceAll(text, "\n", "\r\n")))
		f.Add(fmt.Appendf(nil, file, "binary_little_endian", seed.elements, seed.binary))
		f.Add(fmt.Appendf(nil, file, "binary_big_endian", seed.elements, seed.binary))
	}
	f.Fuzz(func(t *testing.T, file []byte) { checkPointReader(t, ply.NewReader, file) })
}
