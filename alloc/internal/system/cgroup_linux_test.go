package system

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCgroupLimit(t *testing.T) {
	const (
		groups, mounts = "proc/self/cgroup", "proc/self/mountinfo"
		v2             = "30 25 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n"
	)
	for _, c := range []struct {
		name  string
		files map[string]string
		want  uint64
	}{
		{"no cgroups", nil, math.MaxUint64},
		{"version 2 without a limit", map[string]string{groups: "0::/a\n", mounts: v2, "cg/a/memory.max": "max\n"}, math.MaxUint64},
		{"version 2 in a namespace", map[string]string{groups: "0::/\n", mounts: v2, "cg/memory.max": "4096\n"}, 4096},
		{"an ancestor is tighter", map[string]string{
			groups: "0::/a/b\n", mounts: v2, "cg/a/b/memory.max": "900\n", "cg/a/memory.max": "500\n", "cg/c/memory.max": "1\n",
		}, 500},
		{"version 1 with only its subtree mounted", map[string]string{
			groups: "5:cpu:/other\n4:blkio,memory:/docker/x/job\n0::/\n",
			mounts: v2 + "31 25 0:27 / /cpu rw - cgroup cgroup rw,cpu\n32 25 0:28 /docker/x /mem ro - cgroup cgroup rw,blkio,memory\n",

			"mem/memory.limit_in_bytes": "9223372036854771712\n", "mem/job/memory.limit_in_bytes": "700\n", "cpu/memory.limit_in_bytes": "1\n",
		}, 700},
	} {
		root := make(fstest.MapFS)
		for name, text := range c.files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupLimit(root); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}
