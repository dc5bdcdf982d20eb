package alloc_test

import (
	"errors"
	"math"
	"testing"

	"github.com/voxtree/voxtree/alloc"
)

func TestHostResourcesRefuseMoreThanTheMachineHas(t *testing.T) {
	for _, r := range []alloc.Resource{alloc.Heap(), closing(t, alloc.NewMapped())} {
		// The address space could hold this, so it is the ledger that must refuse.
		refused(t, r, min(64<<40, math.MaxInt))
	}
}

func TestHostResourcesShareOneLimit(t *testing.T) {
	machine := alloc.NewMachine(100*mib, 20*mib)
	first, second, heap := closing(t, machine.NewMapped()), closing(t, machine.NewMapped()), machine.Heap()
	a, b := get(t, first, 40*mib, nil), get(t, heap, 30*mib, nil)
	for _, r := range []alloc.Resource{first, second, heap} {
		refused(t, r, 12*mib, "limit of 100 MiB")
	}
	must(t, errors.Join(first.Free(a, nil), heap.Free(b, nil), first.Free(get(t, first, 1, nil), nil)))

	// Each of these fits only once the others' idle memory has gone.
	must(t, second.Free(get(t, second, 80*mib, nil), nil))
	must(t, second.Free(get(t, second, 40*mib, nil), nil))
	must(t, heap.Free(get(t, heap, 60*mib, nil), nil))
	if held := machine.Held(); held != 0 {
		t.Errorf("%d bytes are still held", held)
	}
}

func TestMappedSharesAndReusesMappings(t *testing.T) {
	machine := alloc.NewMachine(1<<30, 0)
	m := closing(t, machine.NewMapped())
	for range 1000 {
		defer m.Free(get(t, m, 4*kib, nil), nil) //nolint:errcheck // Close would report a fault
	}
	if held := machine.Held(); held != 8*mib {
		t.Errorf("4 MiB of small blocks hold %d bytes", held)
	}
	first := get(t, m, 100*mib, nil)
	must(t, m.Free(first, nil))
	for _, size := range []int{100 * mib, 104 * mib, 80 * mib} {
		b := get(t, m, size, nil)
		if b.Host != first.Host || b.Address()%(2*mib) != 0 {
			t.Errorf("%d bytes are at %p, and the idle mapping at %p", size, b.Host, first.Host)
		}
		must(t, m.Free(b, nil))
	}
	small := get(t, m, 3*mib, nil)
	if must(t, m.Trim()); machine.Held() != 12*mib {
		t.Errorf("a small block pins a large mapping: %d bytes are held", machine.Held())
	}
	must(t, m.Free(small, nil))
}

func TestMappedBoundsIdleMemory(t *testing.T) {
	machine := alloc.NewMachine(1<<30, 0)
	m := closing(t, machine.NewMapped())
	for size := 2 * mib; size <= 64*mib; size += 2 * mib {
		must(t, m.Free(get(t, m, size, nil), nil))
	}
	if held := machine.Held(); held > 64*mib+3*72*mib {
		t.Errorf("%d bytes are idle after blocks of at most 64 MiB", held)
	}
	var blocks []alloc.Block
	for range 800 {
		blocks = append(blocks, get(t, m, mib, nil))
	}
	for _, b := range blocks {
		must(t, m.Free(b, nil))
	}
	if held := machine.Held(); held > (512+32)*mib {
		t.Errorf("%d bytes are idle on a machine of 1 GiB", held)
	}
}

func TestMappedBlocksOutliveClose(t *testing.T) {
	machine := alloc.NewMachine(1<<30, 0)
	m := machine.NewMapped()
	blocks := []alloc.Block{get(t, m, 100, nil), get(t, m, 5*mib, nil)}
	must(t, errors.Join(m.Close(), m.Close()))
	for _, b := range blocks {
		_, err := m.Allocate(alloc.Request{Size: b.Size})
		mentions(t, err, "closed")
		clear(b.Bytes())
		must(t, m.Free(b, nil))
	}
	if held := machine.Held(); held != 0 {
		t.Errorf("%d bytes are still held", held)
	}
}
