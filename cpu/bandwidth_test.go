package cpu_test

import (
	"runtime"
	"slices"
	"sync"
	"testing"
)

// BenchmarkMemory gives the ceiling of a build: bytes read plus bytes written by a copy on all threads.
func BenchmarkMemory(b *testing.B) {
	const size = 1 << 30
	from, to, threads := slices.Repeat([]byte{1}, size), slices.Repeat([]byte{2}, size), runtime.GOMAXPROCS(0)
	b.SetBytes(2 * size)
	for b.Loop() {
		var running sync.WaitGroup
		for i := range threads {
			running.Go(func() { copy(to[i*size/threads:(i+1)*size/threads], from[i*size/threads:]) })
		}
		running.Wait()
	}
}
