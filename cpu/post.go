package cpu

import (
	"github.com/voxtree/voxtree/cpu/internal/kernel"
	"github.com/voxtree/voxtree/internal/layout"
)

// update sets bits in the mask word that holds a voxel.
type update struct {
	voxel layout.Coord
	hash  uint32 // of its leaf
	bits  uint64
}

const outboxSize = 125 // with n, just short of a whole number of cache lines

// outbox is the updates that a worker has gathered for a shard.
type outbox struct {
	n       int
	updates [outboxSize]update
}

// post carries updates from workers to an accumulator's shards, in batches that
// pay for the lock and let their cache misses overlap.
type post struct {
	to *accumulator
	// A lone worker needs no locks, and so sorts nothing by shard: shards is 1.
	shards   int
	outboxes []outbox // by worker, then shard
}

func (c *accumulator) newPost(s *scratch, workers int) (p post, err error) {
	p = post{to: c, shards: len(c.shards)}
	if workers == 1 {
		p.shards = 1
	}
	p.outboxes, err = take[outbox](s, workers*p.shards)
	for i := range p.outboxes {
		p.outboxes[i].n = 0
	}
	return p, err
}

func (p *post) send(worker int, b *kernel.Block) error {
	outboxes := p.outboxes[worker*p.shards:][:p.shards]
	for i, hash := range b.Hash[:b.N] {
		shard := shardOf(hash, len(outboxes))
		o := &outboxes[shard]
		u := &o.updates[o.n]
		u.voxel[0], u.voxel[1], u.voxel[2], u.hash, u.bits = b.X[i], b.Y[i], b.Z[i], hash, b.Bits[i]
		o.n++
		if o.n < outboxSize*3/4 {
			continue
		}
		// Waiting for a busy shard is put off for as long as there is room.
		lock := &p.to.shards[shard].mu
		if o.n == outboxSize {
			lock.Lock()
		} else if !lock.TryLock() {
			continue
		}
		err := p.deliver(o)
		lock.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

// drain delivers what is left for a shard, once all sending is over.
func (p *post) drain(shard int) (err error) {
	for i := shard; i < len(p.outboxes) && err == nil; i += p.shards {
		err = p.deliver(&p.outboxes[i])
	}
	return err
}

func (p *post) deliver(o *outbox) error {
	updates := o.updates[:o.n]
	o.n = 0
	return p.to.apply(updates)
}
