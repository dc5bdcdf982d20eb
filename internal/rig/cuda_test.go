package rig

import (
	"fmt"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/cuda"
)

func TestChooseAllocator(t *testing.T) {
	for _, c := range []struct {
		wanted   string
		hasPools bool
		want     string
	}{
		{Auto, true, "async [chose --allocator async, since the GPU has memory pools] <nil>"},
		{Auto, false, "pool [chose --allocator pool, since the GPU has no memory pools] <nil>"},
		{Sync, false, "sync [] <nil>"},
		{Async, true, "async [] <nil>"},
		{Async, false, "(a slice) has no memory pools, which --allocator async needs; use --allocator pool or sync"},
	} {
		var r Rig
		err := r.chooseAllocator(c.wanted, cuda.DeviceInfo{Name: "a slice", HasMemoryPools: c.hasPools})
		if got := fmt.Sprintf("%s %v %v", r.Allocator, r.Notes, err); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s with pools %v: got %q, want %q", c.wanted, c.hasPools, got, c.want)
		}
	}
}
