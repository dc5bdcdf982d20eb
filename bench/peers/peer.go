package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"unsafe"
)

// allocator is a way for the peer to get memory, set by its environment.
type allocator struct {
	name string
	env  []string
}

// allocators returns those worth trying. Each asks for huge pages, as voxtree does.
// OpenVDB recommends TBB's, which suits many threads but returns freed nodes to
// the system, so that each run faults them in again. glibc's can be told not to.
func allocators() []allocator {
	const tunables = "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.top_pad=0x4000000:glibc.malloc.trim_threshold=0xffffffffffff"
	list := []allocator{{"glibc", []string{"GLIBC_TUNABLES=" + tunables}}}
	if *tbbMalloc != "" {
		list = append(list, allocator{"tbb", []string{"LD_PRELOAD=" + *tbbMalloc, "TBB_MALLOC_USE_HUGE_PAGES=1"}})
	}
	return list
}

// timePeer returns the peer's median with the allocator that serves it best.
func timePeer(ctx context.Context, op operation, xyz []int32) (best sample, err error) {
	for i, a := range allocators() {
		s, err := timePeerWith(ctx, a, op, xyz)
		if err != nil {
			return sample{}, err
		}
		if s.allocator = a.name; i == 0 || s.elapsed < best.elapsed {
			best = s
		}
	}
	return best, nil
}

// timePeerWith runs the peer, which times itself. Its protocol is in openvdb/peer.cc.
func timePeerWith(ctx context.Context, a allocator, op operation, xyz []int32) (result sample, err error) {
	peer := exec.CommandContext(ctx, *peerPath, op.name, strconv.Itoa(*threads), strconv.Itoa(len(xyz)/3))
	peer.Env, peer.Stderr = append(os.Environ(), a.env...), os.Stderr
	requests, err := peer.StdinPipe()
	if err != nil {
		return result, err
	}
	output, err := peer.StdoutPipe()
	if err != nil {
		return result, err
	}
	if err := peer.Start(); err != nil {
		return result, err
	}
	defer func() {
		requests.Close()
		if exit := peer.Wait(); exit != nil {
			err = fmt.Errorf("the OpenVDB peer failed, perhaps for lack of memory; try fewer -threads: %w", exit)
		}
	}()

	if _, err := requests.Write(unsafe.Slice((*byte)(unsafe.Pointer(&xyz[0])), 4*len(xyz))); err != nil {
		return result, err
	}
	answers := bufio.NewReader(output)
	return median(func() (s sample, err error) {
		if _, err = fmt.Fprintln(requests); err == nil {
			_, err = fmt.Fscanln(answers, &s.elapsed, &s.voxels)
		}
		return s, err
	})
}
