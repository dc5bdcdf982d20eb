package fusion

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
)

// maxImageEdge keeps a pixel's number within int32.
const maxImageEdge = 1 << 15

// Camera is a pinhole that looks along z, with x to the right and y down. Point
// (x, y, z) is seen at column FX·x/z + CX and row FY·y/z + CY, where whole
// numbers are the centres of pixels.
type Camera struct {
	Width, Height  int
	FX, FY, CX, CY float64
}

// Frame is a depth image and how it was taken. Each array has a row for each of
// the image's, so grid.Rows(pixels, width) makes one.
type Frame struct {
	Camera Camera
	// Pose takes the camera's coordinates to the world's.
	Pose grid.Pose
	// Depth is each pixel's z, as Uint16, Float32 or Float64. One that is not above
	// 0, not finite, or 65535 in a Uint16 is no measurement.
	Depth *grid.Array
	// DepthScale takes Depth to world units. 0 means 0.001 for Uint16, and 1 for floats.
	DepthScale float64
	// Weights is nil for all ones, or is Float32, Uint8 or Bool. A pixel whose
	// weight is not finite and above 0 is ignored.
	Weights *grid.Array
	// Colors is for a map WithColors: red, green, blue and perhaps an unused fourth
	// for each pixel, as Float32, or as Uint8, which are divided by 255.
	Colors *grid.Array
}

// AddFrames fuses depth frames, in order. For each, the map first grows by the
// blocks within the truncation τ of a pixel's point. Then each voxel whose centre
// has depth z > 0, and whose nearest pixel has depth D with D - z > -τ, averages
// in the distance min(D - z, τ) with that pixel's weight.
//
// The work goes by the blocks in view, not by the size of the map. All frames are
// checked before the first is fused. If one fails later, for lack of memory or by
// ctx, the map holds exactly those before it, which the Report counts.
func (m *TSDF) AddFrames(ctx context.Context, frames ...Frame) (report Report, err error) {
	nameOf := func(i int, err error) error {
		if err == nil || len(frames) == 1 {
			return err
		}
		return fmt.Errorf("frame %d: %w", i, err)
	}
	err = orZero(m).run(ctx, "fuse", func(s step) (err error) {
		checked := make([]backend.Frame, len(frames))
		for i := range frames {
			if checked[i], err = m.readFrame(s, &frames[i]); err != nil {
				return nameOf(i, err)
			}
		}
		for i := range frames {
			s.Context = ctx
			if err := backend.First(m.addFrame(s, &checked[i], &frames[i].Pose, &report), s.FreeAll()); err != nil {
				return nameOf(i, err)
			}
		}
		return nil
	})
	return report, err
}

func (m *TSDF) addFrame(s step, f *backend.Frame, pose *grid.Pose, report *Report) (err error) {
	if err := s.Stage("survey"); err != nil {
		return err
	}
	for _, image := range []*backend.Array{&f.Depth, &f.Weights, &f.Colors} {
		if *image, err = s.BringIn(*image); err != nil {
			return err
		}
	}
	survey, err := s.Backend().SurveyFrame(s.Call, &m.blocks, f)
	if err != nil {
		return err
	}
	return m.fuse(s, survey, f.Depth.Rows*f.Depth.Width, pose, report)
}

func (m *TSDF) readFrame(s step, f *Frame) (read backend.Frame, err error) {
	if read.Lens, err = m.lensOf(f); err != nil {
		return read, err
	}
	image := func(role string, pixels *grid.Array, numbers []int, scalars ...grid.Scalar) (backend.Array, error) {
		array, err := s.Array(role, pixels)
		shape, c := pixels.Shape(), &f.Camera
		switch {
		case err != nil:
		case !slices.Contains(scalars, shape.Scalar):
			err = fmt.Errorf("%s holds %v; give one of %v", role, shape.Scalar, scalars)
		case shape.Rows != c.Height || shape.Width%c.Width != 0 || !slices.Contains(numbers, shape.Width/c.Width):
			err = fmt.Errorf("%s has %d rows of %d numbers, and the camera is %d by %d pixels; give %d rows of %d",
				role, shape.Rows, shape.Width, c.Width, c.Height, c.Height, numbers[0]*c.Width)
		}
		return array, err
	}
	read.Depth, err = image("the depth image", f.Depth, []int{1}, grid.Uint16, grid.Float32, grid.Float64)
	if err == nil && f.Weights != nil {
		read.Weights, err = image("the image of weights", f.Weights, []int{1}, grid.Float32, grid.Uint8, grid.Bool)
	}
	switch {
	case err != nil:
	case m.colors && f.Colors == nil:
		err = errNeedsColors
	case m.colors:
		read.Colors, err = image("the colour image", f.Colors, []int{3, 4}, grid.Uint8, grid.Float32)
	case f.Colors != nil:
		err = errors.New("the frame has Colors, and the map has none; leave them out, or make the map WithColors")
	}
	return read, err
}

func (m *TSDF) lensOf(f *Frame) (l backend.Lens, err error) {
	c, scale := &f.Camera, f.DepthScale
	if scale == 0 {
		if scale = 1; f.Depth.Shape().Scalar == grid.Uint16 {
			scale = 0.001
		}
	}
	switch {
	case min(c.Width, c.Height) < 1 || max(c.Width, c.Height) > maxImageEdge:
		return l, fmt.Errorf("the camera is %d by %d pixels; give it a Width and a Height from 1 to %d", c.Width, c.Height, maxImageEdge)
	case !isPositive32(math.Abs(c.FX)) || !isPositive32(math.Abs(c.FY)) || !(math.Abs(c.CX)+math.Abs(c.CY) <= math.MaxFloat32):
		return l, fmt.Errorf("the camera %+v is unusable; give finite numbers of pixels, and focal lengths other than 0", *c)
	case !isPositive32(scale):
		return l, fmt.Errorf("the depth scale is %g; give the length of one unit of depth, such as 0.001", scale)
	}
	at, err := m.locate(f.Pose)
	if err != nil {
		return l, err
	}
	l = backend.Lens{
		Scale: float32(scale), Near: max(float32(m.near), math.SmallestNonzeroFloat32), Far: float32(m.far), Truncation: m.truncation,
		Anchor: at.anchor, Radius: int32(m.radius()), Width: int32(c.Width), Height: int32(c.Height),
	}
	var toCamera [3][4]float64
	for axis, r := range f.Pose {
		inverse, across, down := m.lattice.Inverse[axis], r[0]/c.FX, r[1]/c.FY
		ahead := r[2] - float64(across*c.CX) - float64(down*c.CY)
		l.Rays[axis] = [4]float32{float32(across * inverse), float32(down * inverse), float32(ahead * inverse), float32(at.start[axis])}
		for row := range toCamera {
			toCamera[row][axis] = float64(at.back[3*row+axis] * m.lattice.Size[axis])
			toCamera[row][3] += float64(toCamera[row][axis] * (0.5 - at.start[axis]))
		}
	}
	for k, z := range toCamera[2] {
		l.Project[0][k] = float32(float64(c.FX*toCamera[0][k]) + float64((c.CX+0.5)*z))
		l.Project[1][k] = float32(float64(c.FY*toCamera[1][k]) + float64((c.CY+0.5)*z))
		l.Project[2][k] = float32(z)
	}
	for _, row := range slices.Concat(l.Rays[:], l.Project[:]) {
		if slices.ContainsFunc(row[:], func(v float32) bool { return !(math.Abs(float64(v)) < 1e28) }) {
			return l, fmt.Errorf("the camera %+v and the pose %v overflow when they are combined; give ones of a usual scale", *c, f.Pose)
		}
	}
	return l, nil
}
