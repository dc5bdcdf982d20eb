// Package workloads generates the point sets of the benchmarks. They are the
// same on every machine, so that results can be compared by digest.
package workloads

import (
	"math"
	"runtime"
	"slices"
	"sync"
)

// Workload is a named set of voxel coordinates.
type Workload struct {
	Name   string
	Points int

	point pointFunc
}

// pointFunc returns point i of n, given three random numbers of 20 bits.
type pointFunc func(i, n int, a, b, c int32) (x, y, z int32)

var all = []Workload{
	{"frame", 1e5, sphere(200)},
	{"shell", 1e7, sphere(1000)},
	{"cube", 1e8, cube(512)},
	{"terrain", 1e8, terrain},
	{"terrain-scan", 1e8, terrainScan},
	{"corridor", 1e7, corridor},
	{"scatter", 1e6, cube(4096)},
}

// Names returns the names of all workloads.
func Names() []string {
	names := make([]string, len(all))
	for i, w := range all {
		names[i] = w.Name
	}
	return names
}

// Find returns the workload of that name, if there is one.
func Find(name string) (Workload, bool) {
	i := slices.IndexFunc(all, func(w Workload) bool { return w.Name == name })
	if i < 0 {
		return Workload{}, false
	}
	return all[i], true
}

// Resized returns a workload of the same shape with another number of points.
func (w Workload) Resized(points int) Workload {
	w.Points = points
	return w
}

// Generate returns x, y and z of each point in turn.
func (w Workload) Generate() []int32 {
	xyz := make([]int32, 3*w.Points)
	parts := runtime.GOMAXPROCS(0)
	var running sync.WaitGroup
	for part := range parts {
		running.Go(func() {
			for i := part * w.Points / parts; i < (part+1)*w.Points/parts; i++ {
				const low20 = 1<<20 - 1
				h := splitMix64(i)
				xyz[3*i], xyz[3*i+1], xyz[3*i+2] = w.point(i, w.Points, int32(h&low20), int32(h>>20&low20), int32(h>>40&low20))
			}
		})
	}
	running.Wait()
	return xyz
}

// splitMix64 returns output i of that generator, seeded with 0.
func splitMix64(i int) uint64 {
	z := uint64(i+1) * 0x9E3779B97F4A7C15
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

// sphere projects random directions onto a sphere, like a scanned object.
func sphere(radius float64) pointFunc {
	return func(_, _ int, a, b, c int32) (x, y, z int32) {
		centred := func(v int32) float64 { return float64(2*v + 1 - 1<<20) }
		u, v, w := centred(a), centred(b), centred(c)
		length := math.Sqrt(u*u + v*v + w*w) // the sum is exact, fused or not
		project := func(t float64) int32 { return int32(math.Floor(t*radius/length + 0.5)) }
		return project(u), project(v), project(w)
	}
}

// cube fills a cube around the origin evenly.
func cube(side int32) pointFunc {
	return func(_, _ int, a, b, c int32) (x, y, z int32) {
		return a%side - side/2, b%side - side/2, c%side - side/2
	}
}

const terrainSide = 8192

// terrain samples rolling ground in random order.
func terrain(_, _ int, a, b, c int32) (x, y, z int32) {
	return onGround(a%terrainSide, b%terrainSide, c)
}

// terrainScan samples the same ground line by line.
func terrainScan(i, n int, _, _, c int32) (x, y, z int32) {
	k := int32(i * terrainSide * terrainSide / n)
	return onGround(k/terrainSide, k%terrainSide, c)
}

func onGround(line, column, noise int32) (x, y, z int32) {
	x, y = line-terrainSide/2, column-terrainSide/2
	return x, y, triangleWave(x, 1024)/4 + triangleWave(y, 2048)/8 + noise%3 - 128
}

func triangleWave(v, period int32) int32 {
	d := v&(period-1) - period/2
	return max(d, -d)
}

// corridor is a long, thin survey that crosses a thousand root tiles.
func corridor(_, _ int, a, b, c int32) (x, y, z int32) {
	return a - 1<<19, b%64 - 32, c%8 - 4
}
