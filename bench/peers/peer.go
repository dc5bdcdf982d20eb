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

// timePeer runs the peer, which times itself. Its protocol is in openvdb/peer.cc.
func timePeer(ctx context.Context, op operation, xyz []int32) (result sample, err error) {
	peer := exec.CommandContext(ctx, *peerPath, op.name, strconv.Itoa(*threads), strconv.Itoa(len(xyz)/3))
	peer.Stderr = os.Stderr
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
