package resourcetest

import (
	"errors"
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/alloctest"
)

// flawed is a sound resource with one of its calls replaced.
type flawed struct {
	alloc.Resource
	allocate func(alloc.Resource, alloc.Request) (alloc.Block, error)
	free     func(alloc.Resource, alloc.Block) error
}

func (f flawed) Allocate(r alloc.Request) (alloc.Block, error) {
	if f.allocate == nil {
		return f.Resource.Allocate(r)
	}
	return f.allocate(f.Resource, r)
}

func (f flawed) Free(b alloc.Block, s alloc.Stream) error {
	if f.free == nil {
		return f.Resource.Free(b, s)
	}
	return f.free(f.Resource, b)
}

func TestEachRuleCatchesItsFlaw(t *testing.T) {
	altered := func(alter func(*alloc.Request)) flawed {
		return flawed{allocate: func(sound alloc.Resource, r alloc.Request) (alloc.Block, error) {
			alter(&r)
			return sound.Allocate(r)
		}}
	}
	flaws := map[string]flawed{
		"zero bytes give the null block":            altered(func(r *alloc.Request) { r.Size = max(r.Size, 1) }),
		"invalid requests are errors":               altered(func(r *alloc.Request) { r.Size = max(r.Size, 0) }),
		"blocks are aligned and hold their size":    altered(func(r *alloc.Request) { r.Size &^= 1 }),
		"a large alignment is met or refused":       altered(func(r *alloc.Request) { r.Align = 0 }),
		"a refusal gives the size and does no harm": altered(func(r *alloc.Request) { r.Size = (r.Size + 255) &^ 255 }),
		"freed memory can be had again":             {free: func(alloc.Resource, alloc.Block) error { return nil }},
		"reuse waits for queued work":               {free: func(sound alloc.Resource, b alloc.Block) error { return sound.Free(b, nil) }},
		"blocks never overlap under concurrent use": {
			allocate: func(sound alloc.Resource, r alloc.Request) (alloc.Block, error) {
				b, err := sound.Allocate(r)
				return b, errors.Join(err, sound.Free(b, nil))
			},
			free: func(alloc.Resource, alloc.Block) error { return nil },
		},
	}
	streams := []alloc.Stream{alloctest.NewStream(), alloctest.NewStream()}
	for _, rule := range rules {
		flaw := flaws[rule.name]
		flaw.Resource = alloctest.NewDevice(0, 16<<20)
		if err := rule.check(subject{flaw.Resource, streams}); err != nil {
			t.Errorf("%s: a sound resource fails: %v", rule.name, err)
		}
		if rule.check(subject{flaw, streams}) == nil {
			t.Errorf("%s: a flawed resource passes", rule.name)
		}
	}
}
