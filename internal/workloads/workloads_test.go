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

func TestTheSmallBatchIsTheBatchInOneRootTile(t *testing.T) {
	batch, _ := FindBatch("batch")
	small, _ := FindBatch("batch-small")
	if offsets := small.Offsets(); len(offsets) != 257 || offsets[1] != 10_000 || offsets[256] != small.Points {
		t.Errorf("the offsets are %v, want 256 runs of 10000", offsets)
	}
	xyz := small.Resized(10_000).Generate()
	if low, high := slices.Min(xyz), slices.Max(xyz); low != 64 || high != 192 {
		t.Errorf("the coordinates span %d to %d, want 64 to 192", low, high)
	}
	if !slices.Equal(xyz, batch.Resized(10_000).Moved(128).Generate()) {
		t.Error("the two batches differ in shape")
	}
}
