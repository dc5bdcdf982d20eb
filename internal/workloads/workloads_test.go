package workloads

import (
	"slices"
	"testing"
)

func TestSplitMix64GivesItsPublishedOutput(t *testing.T) {
	if got := splitMix64(0); got != 0xE220A8397B1DCDAF {
		t.Errorf("first output is %#x", got)
	}
}

func TestFrameHasTheVoxelsThatNanoVDBFinds(t *testing.T) {
	frame, _ := Find("frame")
	voxels := map[[3]int32]bool{}
	for c := range slices.Chunk(frame.Generate(), 3) {
		voxels[[3]int32(c)] = true
	}
	if len(voxels) != 90076 {
		t.Errorf("%d voxels, want 90076", len(voxels))
	}
}

func TestEveryNameIsFoundAndCanBeResized(t *testing.T) {
	for _, name := range Names() {
		w, found := Find(name)
		if !found || len(w.Resized(7).Generate()) != 21 || len(w.Resized(0).Generate()) != 0 {
			t.Errorf("%s is missing or has the wrong length", name)
		}
	}
	if _, found := Find("nothing"); found {
		t.Error("found a workload that does not exist")
	}
}
