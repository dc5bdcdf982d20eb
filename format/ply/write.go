package ply

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/voxtree/voxtree/format/geometry"
	"github.com/voxtree/voxtree/format/internal/meshio"
)

// WriteMesh writes m as a little-endian binary file. Its coordinates are float
// if that holds them all exactly, and otherwise double.
func WriteMesh(ctx context.Context, w io.Writer, m *geometry.Mesh) error {
	if err := writeMesh(ctx, w, m); err != nil {
		return fmt.Errorf("ply: %w", err)
	}
	return nil
}

func writeMesh(ctx context.Context, w io.Writer, m *geometry.Mesh) error {
	if err := meshio.CheckWrite(w, m); err != nil {
		return err
	}
	le, narrow := binary.LittleEndian, meshio.FitFloat32(m.Vertices)
	coordinate, colors := "double", ""
	if narrow {
		coordinate = "float"
	}
	if len(m.Colors) > 0 {
		colors = "property uchar red\nproperty uchar green\nproperty uchar blue\n"
	}
	if _, err := fmt.Fprintf(w, "ply\nformat binary_little_endian 1.0\n%selement vertex %d\nproperty %[3]s x\nproperty %[3]s y\nproperty %[3]s z\n%s"+
		"element face %d\nproperty list uchar int vertex_indices\nend_header\n",
		meshio.CommentLines("comment", m.Comments), len(m.Vertices)/3, coordinate, colors, len(m.Triangles)/3); err != nil {
		return err
	}
	if err := meshio.WriteRows(ctx, w, len(m.Vertices)/3, func(out []byte, from, to int) []byte {
		for i := 3 * from; i < 3*to; i += 3 {
			for _, v := range m.Vertices[i : i+3] {
				if narrow {
					out = le.AppendUint32(out, math.Float32bits(float32(v)))
				} else {
					out = le.AppendUint64(out, math.Float64bits(v))
				}
			}
			if len(m.Colors) > 0 {
				out = append(out, m.Colors[i], m.Colors[i+1], m.Colors[i+2])
			}
		}
		return out
	}); err != nil {
		return err
	}
	return meshio.WriteRows(ctx, w, len(m.Triangles)/3, func(out []byte, from, to int) []byte {
		for t := m.Triangles[3*from : 3*to]; len(t) >= 3; t = t[3:] {
			out = le.AppendUint32(le.AppendUint32(le.AppendUint32(append(out, 3), uint32(t[0])), uint32(t[1])), uint32(t[2]))
		}
		return out
	})
}
