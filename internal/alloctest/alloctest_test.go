package alloctest_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/streamorder"
)

func TestStreamsRunOnlyWhatIsWaitedFor(t *testing.T) {
	a, b := alloctest.NewStream(), alloctest.NewStream()
	ran := ""
	a.Enqueue(func() { ran += "1" })
	err := streamorder.Chain(a, b)
	a.Enqueue(func() { ran += "3" })
	b.Enqueue(func() { ran += "2" })
	a.Destroy()
	if err != nil || ran != "" {
		t.Fatalf("ran %q before any wait, error %v", ran, err)
	}
	if err := b.Synchronize(); err != nil || ran != "12" {
		t.Errorf("ran %q, error %v", ran, err)
	}
	if a.Advance(5); ran != "123" || !errors.Is(a.Synchronize(), alloctest.ErrDestroyed) {
		t.Errorf("ran %q, or a destroyed stream still works", ran)
	}
}

func TestPoisonAndRefusal(t *testing.T) {
	r := alloctest.RefuseNth(alloctest.Poison(alloc.Heap(), nil), 2)
	for _, size := range []int{0, 1001, 0, 77, 5} {
		b, err := r.Allocate(alloc.Request{Size: size})
		if _, refused := r.Refused(); refused != (size == 77 || size == 5) || errors.Is(err, alloc.ErrOutOfMemory) != (size == 77) {
			t.Errorf("%d bytes: refused so far %v, error %v", size, refused, err)
		}
		if bytes.Count(b.Bytes(), []byte{0xFF}) != b.Size {
			t.Errorf("%d bytes are not all poisoned", size)
		}
		if err := r.Free(b, nil); err != nil {
			t.Error(err)
		}
	}
	if size, _ := r.Refused(); size != 77 {
		t.Errorf("refused %d bytes", size)
	}
	device := alloc.NewTracker(alloctest.NewDevice(0, 1024))
	if _, err := alloctest.Poison(device, nil).Allocate(alloc.Request{Size: 1}); err == nil || device.Leaks() != nil {
		t.Errorf("the host poisoned device memory: %v, %v", err, device.Leaks())
	}
}
