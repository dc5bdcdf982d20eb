package alloc_test

import (
	"io"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/resourcetest"
)

type layer struct {
	name string
	over func(testing.TB, alloc.Resource) alloc.Resource
}

var layers = []layer{
	{"pool", func(t testing.TB, r alloc.Resource) alloc.Resource { return newPool(t, r) }},
	{"stats", func(_ testing.TB, r alloc.Resource) alloc.Resource { return alloc.NewStats(r) }},
	{"tracker", func(_ testing.TB, r alloc.Resource) alloc.Resource { return alloc.NewTracker(r) }},
	{"limit", func(_ testing.TB, r alloc.Resource) alloc.Resource { return alloc.Limit(r, 16*mib) }},
	{"logger", func(_ testing.TB, r alloc.Resource) alloc.Resource { return alloc.NewLogger(r, io.Discard) }},
	{"callback", func(_ testing.TB, r alloc.Resource) alloc.Resource {
		return alloc.Callback(r.Space(), r.Allocate, r.Free)
	}},
	{"adapters", func(_ testing.TB, r alloc.Resource) alloc.Resource {
		return alloc.StreamOrdered(alloc.Synchronous(r, alloctest.NewStream()))
	}},
}

func bases(t testing.TB) map[string]alloc.Resource {
	return map[string]alloc.Resource{
		"heap":       alloc.Heap(),
		"mapped":     closing(t, alloc.NewMapped()),
		"host pool":  newPool(t, closing(t, alloc.NewMapped())),
		"fixed pool": fixedPool(t, 16*mib),
	}
}

func conform(t *testing.T, r alloc.Resource) {
	resourcetest.Run(t, r, alloctest.NewStream(), alloctest.NewDurableStream())
}

func TestTheExampleConforms(t *testing.T) {
	conform(t, bySize{alloc.Heap(), closing(t, alloc.NewMapped())})
}

func TestResourcesConform(t *testing.T) {
	for name, r := range bases(t) {
		t.Run(name, func(t *testing.T) { conform(t, r) })
		t.Run(name+" made synchronous", func(t *testing.T) {
			resourcetest.RunSync(t, alloc.Synchronous(r, alloctest.NewStream()))
		})
	}
}

func TestAdaptorsConformInAnyOrder(t *testing.T) {
	run := func(name string, base alloc.Resource, stack ...layer) {
		t.Run(name, func(t *testing.T) {
			bottom := alloc.NewTracker(base)
			t.Cleanup(func() { must(t, bottom.Leaks()) })
			var r alloc.Resource = bottom
			for _, l := range stack {
				r = l.over(t, r)
			}
			conform(t, r)
		})
	}
	for _, lower := range layers {
		run(lower.name, newPool(t, device()), lower)
		for _, upper := range layers {
			run(upper.name+" over "+lower.name, newPool(t, device()), lower, upper)
		}
	}
	run("all over the heap", alloc.Heap(), layers...)
}

func TestMisuseIsAnError(t *testing.T) {
	checked := bases(t)
	checked["tracker"] = alloc.NewTracker(alloc.Callback(alloc.Device(0), device().Allocate, func(alloc.Block, alloc.Stream) error { return nil }))
	for name, r := range checked {
		t.Run(name, func(t *testing.T) {
			for _, size := range []int{1000, 3 * mib} {
				b := get(t, r, size, nil)
				for _, wrong := range []alloc.Block{
					{Host: b.Host, Device: b.Device, Size: size - 1},
					{Host: b.Host, Device: b.Device, Size: 8 * mib},
					{Host: b.Host, Device: b.Device, Size: size, Align: 512},
				} {
					mentions(t, r.Free(wrong, nil), "unchanged")
				}
				mentions(t, r.Free(alloc.Block{Device: 0x100, Size: size}, nil), "another resource")
				must(t, r.Free(b, nil))
				mentions(t, r.Free(b, nil), "freed before")
			}
		})
	}
}

func TestEmptyBlocksReachNeitherUpstreamNorStream(t *testing.T) {
	untouchable := alloc.Callback(alloc.Host(), nil, nil)
	all := bases(t)
	for _, l := range layers {
		all[l.name] = l.over(t, untouchable)
	}
	for name, r := range all {
		s := alloctest.NewStream()
		must(t, r.Free(get(t, r, 0, s), s))
		if s.Counts() != (alloctest.Counts{}) {
			t.Errorf("%s used the stream: %+v", name, s.Counts())
		}
	}
}

func BenchmarkPair(b *testing.B) {
	run := func(name string, r alloc.Resource, size int, s alloc.Stream) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				block, err := r.Allocate(alloc.Request{Size: size, Stream: s})
				must(b, err)
				must(b, r.Free(block, s))
			}
		})
	}
	run("heap/4KiB", alloc.Heap(), 4*kib, nil)
	run("heap/16MiB", alloc.Heap(), 16*mib, nil)
	run("mapped/4KiB", closing(b, alloc.NewMapped()), 4*kib, nil)
	run("mapped/16MiB", closing(b, alloc.NewMapped()), 16*mib, nil)
	durable := alloctest.NewDurableStream()
	run("pool/nil stream", newPool(b, device()), 4*kib, nil)
	run("pool/durable stream", newPool(b, device()), 4*kib, durable)
	run("pool/recording stream", newPool(b, device()), 4*kib, alloctest.NewStream())

	holed := newPool(b, device())
	var holes []alloc.Block
	for i := range 1000 {
		holes = append(holes, get(b, holed, (i+1)*512, durable))
		get(b, holed, 1, durable)
	}
	for _, hole := range holes {
		must(b, holed.Free(hole, durable))
	}
	run("pool/1000 holes", holed, 100*kib+1, durable)
	for _, l := range layers[1:] {
		run(l.name+" over pool", l.over(b, newPool(b, device())), 4*kib, durable)
	}
}
