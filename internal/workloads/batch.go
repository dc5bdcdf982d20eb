package workloads

import "slices"

const (
	batchMembers = 256
	memberPoints = 10_000
	memberRadius = 64
)

// Batch is a workload cut into runs of equal length, one for each grid.
type Batch struct {
	Workload
	Members int
}

var batches = []Batch{
	{Workload{"batch", batchMembers * memberPoints, sphere(memberRadius)}, batchMembers},
	// A move by one lower node keeps the leaves and lower nodes, and puts a member,
	// dilated too, in one root tile where it had eight.
	{Workload{"batch-small", batchMembers * memberPoints, moved(sphere(memberRadius), 128)}, batchMembers},
}

// BatchNames returns the names of all batches, which Names leaves out.
func BatchNames() (names []string) {
	for _, b := range batches {
		names = append(names, b.Name)
	}
	return names
}

// FindBatch returns the batch of that name, if there is one.
func FindBatch(name string) (Batch, bool) {
	i := slices.Index(BatchNames(), name)
	if i < 0 {
		return Batch{}, false
	}
	return batches[i], true
}

// Offsets returns the first point of each member, and then the number of points.
func (b Batch) Offsets() []int {
	offsets := make([]int, b.Members+1)
	for i := range offsets {
		offsets[i] = i * b.Points / b.Members
	}
	return offsets
}

// Moved returns the workload with by added to every coordinate.
func (w Workload) Moved(by int32) Workload {
	w.point = moved(w.point, by)
	return w
}

func moved(point pointFunc, by int32) pointFunc {
	return func(i, n int, a, b, c int32) (x, y, z int32) {
		x, y, z = point(i, n, a, b, c)
		return x + by, y + by, z + by
	}
}
