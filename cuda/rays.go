package cuda

import "github.com/voxtree/voxtree/internal/backend"

// The host side of csrc/rays.cu.

var (
	countHitsKernel     = declare("rays", "count_hits")
	listHitsKernel      = declare("rays", "list_hits")
	zeroCrossingsKernel = declare("rays", "zero_crossings")
	sumChunksKernel     = declare("rays", "sum_chunks")
	addChunksKernel     = declare("rays", "add_chunks")
)

type rayArgs struct {
	directions                              positions
	origins                                 array
	epsilon                                 float64
	limit                                   int
	originScalar, join, global, valueScalar uint32
	offsets                                 uintptr
	times, voxels, indexes                  array
}

// march runs a kernel with a thread for each ray, and at least one.
func (g *gpu) march(call *backend.Call, k kernel, f *backend.Field, rays *backend.Rays, hits backend.Hits) error {
	directions := backend.Positions{XYZ: rays.Directions, Offsets: rays.Offsets, Maps: rays.Maps}
	return g.onField(call, f, positionBytes(directions), func(j *job, placed field) error {
		return launchWith(j, k, threads(max(1, rays.Directions.Rows)), placed, &rayArgs{
			directions: positionsAfter(placed.inputs, directions), origins: arrayOf(rays.Origins), epsilon: rays.Epsilon, limit: rays.Limit,
			originScalar: uint32(rays.Origins.Scalar), join: uint32(boolWord(rays.Join)), global: uint32(boolWord(hits.Global)), valueScalar: uint32(f.Values.Scalar),
			offsets: hits.Offsets.Device, times: arrayOf(hits.Times), voxels: arrayOf(hits.Voxels), indexes: arrayOf(hits.Indexes),
		})
	})
}

func (g *gpu) CountHits(call *backend.Call, f backend.Field, rays backend.Rays, offsets backend.Array) (int, error) {
	if err := g.march(call, countHitsKernel, &f, &rays, backend.Hits{Offsets: offsets}); err != nil {
		return 0, err
	}
	total := make([]int, 1)
	err := g.run(call, func(j *job) error {
		if err := j.sumCounts(offsets.Device, offsets.Rows); err != nil {
			return err
		}
		return j.download(hostArray(bytesOf(total...)), offsets.Slice(offsets.Rows-1, offsets.Rows).Device)
	})
	return total[0], err
}

// sumCounts replaces each of some 64-bit counts by the sum of those through it.
func (j *job) sumCounts(counts uintptr, length int) error {
	const chunk = 1024
	chunks := (length + chunk - 1) / chunk
	totals, err := j.Alloc(8 * chunks)
	if err != nil {
		return err
	}
	args := struct {
		counts, totals uintptr
		length         int
	}{counts, totals.Device, length}
	if launch(j, sumChunksKernel, warps(chunks), &args); chunks > 1 {
		if err := j.sumCounts(totals.Device, chunks); err != nil {
			return err
		}
		launch(j, addChunksKernel, threads(length-chunk), &args)
	}
	return j.err
}

func (g *gpu) ListHits(call *backend.Call, f backend.Field, rays backend.Rays, hits backend.Hits) error {
	return g.march(call, listHitsKernel, &f, &rays, hits)
}

func (g *gpu) ZeroCrossings(call *backend.Call, f backend.Field, rays backend.Rays, times backend.Array) error {
	return g.march(call, zeroCrossingsKernel, &f, &rays, backend.Hits{Times: times})
}
