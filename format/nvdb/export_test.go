package nvdb

import "testing"

// SetChunkSize stands in for a grid of gigabytes, until the test ends.
func SetChunkSize(t *testing.T, size int) {
	old := chunkSize
	chunkSize = size
	t.Cleanup(func() { chunkSize = old })
}
