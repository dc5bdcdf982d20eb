package solid

import (
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/backend"
)

func TestAKnownPointTakesNoMemory(t *testing.T) {
	var l lattice
	memory := &backend.Memory{Resource: alloc.Heap()}
	defer l.release(memory)
	at := func(i int) key { return key{}.plus(-16*i, i%5, 3*i) } // each in a brick of its own
	for i := range 300 {
		if _, err := l.point(memory, at(i)); err != nil {
			t.Fatal(err)
		}
		if got := l.known(at(i / 2)); got != &l.points.rows[i/2] {
			t.Fatalf("among %d points, number %d is found as %+v", i+1, i/2, got)
		}
	}
}
