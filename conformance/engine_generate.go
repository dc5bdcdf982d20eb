package conformance

import (
	"math"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/model"
)

// Generators draw short recipes and expand them with a seeded source, so that a
// failure prints a few lines and shrinks quickly.

// cluster is a recipe for some voxels.
type cluster struct {
	Shape  string
	Anchor model.Voxel
	Count  int
	Seed   uint64
}

// drawCoordinate favours the borders of nodes and the ends of int32.
var drawCoordinate = rapid.Custom(func(t *rapid.T) int32 {
	borders := []int32{64, leafEdge, lowerEdge, -lowerEdge, -1000, 0, upperEdge, -upperEdge, 1 << 24, greatest, least}
	border := rapid.OneOf(rapid.SampledFrom(borders), rapid.Int32()).Draw(t, "border")
	return border + rapid.Int32Range(-2, 2).Draw(t, "offset")
})

var drawCluster = rapid.Custom(func(t *rapid.T) cluster {
	return cluster{
		Shape:  rapid.SampledFrom([]string{"blob", "scan", "block", "full leaves", "dust", "repeats", "lowers", "uppers"}).Draw(t, "shape"),
		Anchor: model.Voxel{drawCoordinate.Draw(t, "x"), drawCoordinate.Draw(t, "y"), drawCoordinate.Draw(t, "z")},
		Count:  rapid.IntRange(1, 1500).Draw(t, "count"),
		Seed:   rapid.Uint64Range(0, 999).Draw(t, "seed"),
	}
})

func (c cluster) voxels() []model.Voxel {
	r := seeded(c.Seed)
	switch c.Shape {
	case "scan":
		return walk(r, c.Anchor, r.IntN(3), c.Count)
	case "block":
		return lattice(c.Anchor, 1, c.Count)
	case "full leaves":
		origin := model.Voxel{c.Anchor[0] & -leafEdge, c.Anchor[1] & -leafEdge, c.Anchor[2] & -leafEdge}
		return lattice(origin, 1, []int{512, 8 * 512}[c.Count%2])
	case "dust":
		return scatter(r, c.Anchor, 100, c.Count)
	case "repeats":
		return slices.Repeat(scatter(r, c.Anchor, 9, 1+r.IntN(5)), c.Count)
	case "lowers":
		return lattice(c.Anchor, lowerEdge, 1+c.Count%64)
	case "uppers":
		return lattice(c.Anchor, upperEdge<<r.IntN(19), 1+c.Count%12)
	default:
		return scatter(r, c.Anchor, 6, c.Count)
	}
}

func drawVoxels(t *rapid.T) (voxels []model.Voxel) {
	for _, c := range rapid.SliceOfN(drawCluster, 0, 3).Draw(t, "clusters") {
		voxels = append(voxels, c.voxels()...)
	}
	if rapid.Bool().Draw(t, "shuffled") {
		shuffled(seeded(0), voxels)
	}
	return voxels
}

func drawVec3(t *rapid.T, label string, values ...float64) grid.Vec3 {
	return grid.Vec3(rapid.SliceOfN(rapid.SampledFrom(values), 3, 3).Draw(t, label))
}

func drawFrame(t *rapid.T) frame {
	size := drawVec3(t, "voxel size", 1, 0.1, 0.05, 0.5, 0.007, 0.001, 3, 1.0/3)
	origin := drawVec3(t, "origin", 0, 0.05, -1.3, 7, 1000.5, 6543210.123)
	switch rapid.SampledFrom([]string{"uniform", "per axis", "affine"}).Draw(t, "transform") {
	case "uniform":
		return uniformFrame(size[0], origin)
	case "per axis":
		return scaleFrame(size, origin)
	}
	// A dominant entry in each row and column keeps the matrix invertible.
	var matrix [3][3]float64
	for row, column := range rapid.Permutation([]int{0, 1, 2}).Draw(t, "axes") {
		entries := drawVec3(t, "shear", 0, 0.1, -0.3, 0.45)
		entries[column] = rapid.SampledFrom([]float64{1, -1, 1.7}).Draw(t, "scale")
		matrix[row] = [3]float64{entries[0] * size[0], entries[1] * size[0], entries[2] * size[0]}
	}
	return affineFrame(matrix, origin)
}

// pointNear returns a point in or at a voxel: often on a face, or one step of
// its precision away from one.
func pointNear(r *rand.Rand, j *job, v model.Voxel) [3]float64 {
	var index grid.Vec3
	for axis := range index {
		index[axis] = float64(v[axis]) + [...]float64{0, 0.5, -0.5, r.Float64() - 0.5}[r.IntN(4)]
	}
	point := j.transform.ToWorld(index)
	for axis, p := range point {
		towards := [...]float64{p, p, math.Inf(1), math.Inf(-1)}[r.IntN(4)]
		point[axis] = math.Nextafter(p, towards)
		if j.Kind == model.Float32 {
			point[axis] = float64(math.Nextafter32(float32(p), float32(towards)))
		}
	}
	return point
}

// roughen moves each row to a point near its voxel, and spoils some.
func (j *job) roughen(r *rand.Rand, voxels []model.Voxel, bad int) {
	for i, v := range voxels {
		j.Rows[i] = pointNear(r, j, v)
	}
	for range min(bad, len(voxels)) {
		j.Rows[r.IntN(len(voxels))][r.IntN(3)] = [...]float64{math.NaN(), math.Inf(1), math.Inf(-1), 0x1p70, -math.MaxFloat32}[r.IntN(5)]
	}
}

// usually is true in most cases, and when shrunk.
func usually(t *rapid.T, label string) bool {
	return rapid.SampledFrom([]bool{true, true, true, false}).Draw(t, label)
}

func drawJob(t *rapid.T) job {
	voxels := drawVoxels(t)
	j := jobAt(model.Int32, drawFrame(t), voxels)
	j.Kind = rapid.SampledFrom(allKinds).Draw(t, "kind")
	j.name = rapid.StringMatching(`[a-zé ]{0,20}`).Draw(t, "name")
	j.checksum = rapid.Bool().Draw(t, "checksum")
	r := seeded(rapid.Uint64Range(0, 999).Draw(t, "seed"))
	if greatestFlag := rapid.SampledFrom([]int{0, 1, 0, 255}).Draw(t, "greatest flag of the mask"); greatestFlag > 0 {
		j.Mask = randomMask(r, len(voxels), greatestFlag)
	}
	if j.Kind == model.Int32 || len(voxels) == 0 {
		return j
	}
	j.roughen(r, voxels, oneOf(t, "bad values", 0, 1, 0, 30))
	j.SkipNonFinite, j.SkipOutOfRange = usually(t, "skip non-finite"), usually(t, "skip out of range")
	return j
}

func drawLayout(t *rapid.T, rows int) layout {
	small := func(label string) int { return rapid.SampledFrom([]int{0, 1, 0, 2, 3, 4}).Draw(t, label) }
	l := layout{
		Uploaded: rapid.Bool().Draw(t, "uploaded"), Chunked: rapid.Bool().Draw(t, "chunked"),
		ExtraColumns: small("extra columns"), Gap: small("gap"), Lead: small("lead"), MaskGap: small("mask gap"), MaskLead: small("mask lead"),
	}
	if l.Chunked {
		l.Cuts = slices.Sorted(slices.Values(rapid.SliceOfN(rapid.IntRange(0, rows), 0, 4).Draw(t, "cuts")))
		l.BuildAtCuts = !usually(t, "build only at the end")
	}
	return l
}

// drawTable draws an array of any type and shape, full of random bytes.
func drawTable(t *rapid.T) table {
	shape := grid.Shape{
		Scalar: rapid.SampledFrom(allScalars).Draw(t, "scalar"),
		Rows:   rapid.IntRange(0, 3000).Draw(t, "rows"), Width: rapid.IntRange(1, 9).Draw(t, "width"),
	}
	shape.Stride = shape.Width + rapid.IntRange(0, 5).Draw(t, "gap")
	return randomTable(shape, rapid.IntRange(0, 5).Draw(t, "lead"))
}

func randomTable(shape grid.Shape, leadElements int) table {
	tb := newTable(shape, leadElements)
	_, _ = rand.NewChaCha8([32]byte{}).Read(tb.memory) // it never fails
	return tb
}
