package resourcetest

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/streamorder"
)

var rules = []struct {
	name  string
	check func(subject) error
}{
	{"zero bytes give the null block", subject.checkEmpty},
	{"invalid requests are errors", subject.checkInvalid},
	{"blocks are aligned and hold their size", subject.checkSizes},
	{"a large alignment is met or refused", subject.checkAlignments},
	{"a refusal gives the size and does no harm", subject.checkRefusals},
	{"freed memory can be had again", subject.checkReuse},
	{"reuse waits for queued work", subject.checkStreamOrder},
	{"blocks never overlap under concurrent use", subject.checkConcurrency},
}

// subject is the resource under test, and the streams to try it on.
type subject struct {
	alloc.Resource
	streams []alloc.Stream
}

// onEachStream calls check with the nil stream and then with every other.
func (r subject) onEachStream(check func(alloc.Stream) error) error {
	for i, s := range append([]alloc.Stream{nil}, r.streams...) {
		if err := errors.Join(check(s), streamorder.Chain(s, nil)); err != nil {
			return fmt.Errorf("on stream %d (0 is nil): %w", i, err)
		}
	}
	return nil
}

// roundTrip allocates a block and inspects it.
func (r subject) roundTrip(request alloc.Request) error {
	b, err := r.Allocate(request)
	if err != nil {
		return fmt.Errorf("allocating %d bytes: %w", request.Size, err)
	}
	return r.inspect(b, request)
}

// inspect checks b, writes all of it if it is host memory, and frees it.
func (r subject) inspect(b alloc.Block, request alloc.Request) error {
	err := alloctest.CheckBlock(b, r.Space(), request)
	if err == nil && b.Host != nil {
		if err = streamorder.Chain(request.Stream, nil); err == nil {
			clear(b.Bytes())
		}
	}
	return errors.Join(err, r.Free(b, request.Stream))
}

func (r subject) checkEmpty() error {
	return r.onEachStream(func(s alloc.Stream) error {
		return errors.Join(r.roundTrip(alloc.Request{Stream: s}), r.roundTrip(alloc.Request{Align: 4096, Stream: s}))
	})
}

func (r subject) checkInvalid() error {
	for _, bad := range []alloc.Request{{Size: -1}, {Size: math.MinInt}, {Size: 64, Align: 3}, {Size: 64, Align: 768}, {Size: 64, Align: -256}} {
		b, err := r.Allocate(bad)
		if err == nil {
			return errors.Join(fmt.Errorf("size %d with alignment %d was accepted", bad.Size, bad.Align), r.Free(b, nil))
		}
		if errors.Is(err, alloc.ErrOutOfMemory) {
			return fmt.Errorf("size %d with alignment %d is invalid, but was reported as a shortage: %w", bad.Size, bad.Align, err)
		}
	}
	return nil
}

func (r subject) checkSizes() error {
	return r.onEachStream(func(s alloc.Stream) error {
		for i, size := range []int{1, 255, 256, 257, 4095, 4097, 1 << 16, 1<<20 + 1, 2 << 20, 3<<20 - 1} {
			align := []int{0, 1, 32, alloc.MinAlign}[i%4]
			if err := r.roundTrip(alloc.Request{Size: size, Align: align, Stream: s, Op: "conformance"}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r subject) checkAlignments() (err error) {
	// Every block stays live, so that luck with one address cannot pass them all.
	for align := 2 * alloc.MinAlign; align <= 4<<20; align *= 2 {
		for _, request := range []alloc.Request{{Size: 1}, {Size: 300, Align: align}} {
			if b, refusal := r.Allocate(request); refusal == nil {
				defer func() { err = errors.Join(err, r.inspect(b, request)) }()
			}
		}
	}
	return nil
}

func (r subject) checkRefusals() error {
	return r.onEachStream(func(s alloc.Stream) error {
		// The first two wrap around when they are rounded or padded.
		for _, size := range []int{math.MaxInt, math.MaxInt - alloc.MinAlign + 1, math.MaxInt/2 + 1, min(math.MaxInt, 1<<58) - 1} {
			b, err := r.Allocate(alloc.Request{Size: size, Stream: s})
			if err == nil {
				return errors.Join(fmt.Errorf("%d bytes were granted", size), r.Free(b, s))
			}
			if err := alloctest.CheckRefusal(err, r.Space(), size); err != nil {
				return err
			}
		}
		return r.roundTrip(alloc.Request{Size: 1 << 20, Stream: s})
	})
}

// checkReuse passes more through the resource than it is asked to hold.
func (r subject) checkReuse() error {
	for range 6 {
		if err := r.onEachStream(func(s alloc.Stream) error { return r.roundTrip(alloc.Request{Size: 4 << 20, Stream: s}) }); err != nil {
			return err
		}
	}
	return nil
}

// checkStreamOrder frees on one stream and at once allocates on another, which
// then runs first. It takes many blocks, to be likely to get the freed one.
func (r subject) checkStreamOrder() error {
	const blocks = 8
	for from := range len(r.streams) + 1 {
		for to := range len(r.streams) + 1 {
			var script []alloctest.Step
			for _, step := range []alloctest.Step{
				{Verb: alloctest.Allocate, Stream: from, Size: 512 << 10},
				{Verb: alloctest.Free, Stream: from},
				{Verb: alloctest.Allocate, Stream: to, Size: 512 << 10},
				{Verb: alloctest.Drain, Stream: to},
			} {
				for range blocks {
					script = append(script, step)
				}
			}
			if err := alloctest.Play(r, r.streams, script); err != nil {
				return fmt.Errorf("freeing on stream %d and allocating on stream %d (0 is nil): %w", from, to, err)
			}
		}
	}
	return nil
}

func (r subject) checkConcurrency() error {
	random := rand.New(rand.NewPCG(1, 2))
	verbs := []alloctest.Verb{alloctest.Allocate, alloctest.Allocate, alloctest.Free, alloctest.Free, alloctest.Drain}
	scripts := make([][]alloctest.Step, 8)
	for i := range scripts {
		for range 300 {
			scripts[i] = append(scripts[i], alloctest.Step{
				Verb: verbs[random.IntN(len(verbs))], Stream: random.IntN(len(r.streams) + 1),
				Size: 1 + random.IntN(64<<random.IntN(11)), Block: random.IntN(64),
			})
		}
	}
	return alloctest.Play(r, r.streams, scripts...)
}
