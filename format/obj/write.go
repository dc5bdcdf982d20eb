package obj

import (
	"context"
	"fmt"
	"io"
	"math"
	"strconv"
	"sync"

	"github.com/voxtree/voxtree/format/geometry"
	"github.com/voxtree/voxtree/format/internal/meshio"
)

// shades spells each colour value from 0 to 1, with the digits to tell it from the next.
var shades = sync.OnceValue(func() (text [256]string) {
	for i := range text {
		text[i] = fmt.Sprintf(" %.4g", float64(i)/255)
	}
	return text
})

// WriteMesh writes m with the fewest digits that give each coordinate back exactly.
func WriteMesh(ctx context.Context, w io.Writer, m *geometry.Mesh) error {
	err := meshio.CheckWrite(w, m)
	if err == nil {
		header := meshio.CommentLines("#", m.Comments)
		if len(m.Vertices) == 0 {
			header += "o empty\n" // a file of no bytes would pass for a failed export
		}
		_, err = io.WriteString(w, header)
	}
	if err == nil {
		err = meshio.WriteRows(ctx, w, len(m.Vertices)/3, func(out []byte, from, to int) []byte { return appendVertices(out, m, from, to) })
	}
	if err == nil {
		err = meshio.WriteRows(ctx, w, len(m.Triangles)/3, func(out []byte, from, to int) []byte { return appendFaces(out, m.Triangles[3*from:3*to]) })
	}
	if err != nil {
		return fmt.Errorf("obj: %w", err)
	}
	return nil
}

func appendVertices(out []byte, m *geometry.Mesh, from, to int) []byte {
	shades := shades()
	for i := 3 * from; i < 3*to; i += 3 {
		out = append(out, 'v')
		for _, v := range m.Vertices[i : i+3] {
			out = strconv.AppendFloat(append(out, ' '), v, notation(v), -1, 64)
		}
		if len(m.Colors) > 0 {
			for _, c := range m.Colors[i : i+3] {
				out = append(out, shades[c]...)
			}
		}
		out = append(out, '\n')
	}
	return out
}

// notation avoids exponents, which some readers lack, wherever that stays short.
func notation(v float64) byte {
	if size := math.Abs(v); size >= 1e-9 && size < 1e21 {
		return 'f'
	}
	return 'g'
}

func appendFaces(out []byte, corners []int32) []byte {
	for ; len(corners) >= 3; corners = corners[3:] {
		out = append(out, 'f')
		for _, v := range corners[:3] {
			out = strconv.AppendInt(append(out, ' '), int64(v)+1, 10)
		}
		out = append(out, '\n')
	}
	return out
}
