// Package format reads points and meshes, and writes meshes, in the format that
// a name stands for.
//
// A name is that of a file ("tiles/7.LAZ", "scan.pcd.gz"), an extension (".ply")
// or a format ("kitti"), in any letter case. Input that is compressed with gzip
// is unpacked whatever its name. The packages below this one each hold one format.
package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/voxtree/voxtree/format/geometry"
)

// NewReader reads the header of the file in r, and returns a reader of its
// points, to be closed. A mesh gives its vertices. Some formats are read faster,
// or in less memory, if r can seek.
func NewReader(ctx context.Context, r io.Reader, name string, o geometry.Options) (geometry.PointReader, error) {
	f, err := find(name, PointInput)
	if err != nil {
		return nil, err
	}
	if r, err = unpack(ctx, r); err != nil {
		return nil, err
	}
	return f.newReader(ctx, r, o)
}

// ReadMesh returns the mesh in r, to be closed, with each polygon cut into
// triangles. It has colours if the file has them and o asks for [geometry.Color].
func ReadMesh(ctx context.Context, r io.Reader, name string, o geometry.Options) (*geometry.Mesh, error) {
	f, err := find(name, MeshInput)
	if err != nil {
		return nil, err
	}
	if r, err = unpack(ctx, r); err != nil {
		return nil, err
	}
	return f.readMesh(ctx, r, o)
}

// WriteMesh writes m to w with no loss of precision, through gzip if name ends in ".gz".
func WriteMesh(ctx context.Context, w io.Writer, name string, m *geometry.Mesh) error {
	f, err := find(name, MeshOutput)
	if err != nil {
		return err
	}
	if w == nil || !strings.HasSuffix(strings.ToLower(name), gzipExtension) { // the format refuses nil
		return f.writeMesh(ctx, w, m)
	}
	packed := gzip.NewWriter(w)
	if err := f.writeMesh(ctx, packed, m); err != nil {
		return err
	}
	return packed.Close()
}

// Use is what a file is wanted for.
type Use uint8

// The uses of [NewReader], [ReadMesh] and [WriteMesh].
const (
	PointInput Use = iota
	MeshInput
	MeshOutput
)

// Identify returns the one of Names(use) that name stands for. If there is none,
// the error lists the extensions that would do, and matches errors.ErrUnsupported.
func Identify(name string, use Use) (string, error) {
	f, err := find(name, use)
	return f.name, err
}

// Names lists the formats that serve a use.
func Names(use Use) []string {
	var names []string
	for _, f := range formats {
		if f.serves(use) {
			names = append(names, f.name)
		}
	}
	return names
}

func find(name string, use Use) (entry, error) {
	name = strings.TrimSuffix(strings.ToLower(name), gzipExtension)
	var extensions []string
	for _, f := range formats {
		if !f.serves(use) {
			continue
		}
		if name == f.name || strings.HasSuffix("."+name, f.extension) {
			return f, nil
		}
		extensions = append(extensions, f.extension)
	}
	verb := map[Use]string{PointInput: "give points", MeshInput: "give a mesh", MeshOutput: "write a mesh"}[use]
	return entry{}, unsupportedError(fmt.Sprintf("this kind of file is not supported; %s as one of %s", verb, strings.Join(extensions, " ")))
}

type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }
func (unsupportedError) Unwrap() error   { return errors.ErrUnsupported }
