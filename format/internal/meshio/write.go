package meshio

import (
	"context"
	"errors"
	"io"
	"runtime"
	"strings"

	"github.com/voxtree/voxtree/internal/parallel"

	"github.com/voxtree/voxtree/format/geometry"
)

const rowsInPart = 4096

// WriteRows writes count rows in order, while encode appends those from <= i < to
// to a buffer on several goroutines.
func WriteRows(ctx context.Context, w io.Writer, count int, encode func(buffer []byte, from, to int) []byte) error {
	workers := min(runtime.GOMAXPROCS(0), 8)
	buffers := make([][]byte, 2*workers)
	for first := 0; first < count; first += len(buffers) * rowsInPart {
		parts := min(len(buffers), (count-first-1)/rowsInPart+1)
		if err := parallel.Each(ctx, min(workers, parts), parts, func(_, i int) error {
			from := first + i*rowsInPart
			buffers[i] = encode(buffers[i][:0], from, min(from+rowsInPart, count))
			return nil
		}); err != nil {
			return err
		}
		for _, buffer := range buffers[:parts] {
			if _, err := w.Write(buffer); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// CommentLines returns a line for each comment, after a keyword.
func CommentLines(keyword string, comments []string) string {
	var lines strings.Builder
	for _, comment := range comments {
		lines.WriteString(keyword + " " + strings.Map(func(r rune) rune { return max(r, ' ') }, comment) + "\n")
	}
	return lines.String()
}

// FitFloat32 reports whether float32 holds every value exactly.
func FitFloat32(values []float64) bool {
	for _, v := range values {
		if narrow := float64(float32(v)); narrow < v || narrow > v {
			return false
		}
	}
	return true
}

// CheckWrite says why m cannot be written to w, before the first byte.
func CheckWrite(w io.Writer, m *geometry.Mesh) error {
	if w == nil {
		return errors.New("the writer is nil; give a file or a buffer")
	}
	return m.Validate()
}
