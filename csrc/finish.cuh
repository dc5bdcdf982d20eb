// finish.cuh completes the leaves of an Assembly around their masks.
//
// Out:   every byte of each leaf, the box of each lower node, and each grid's
//        number of voxels.
// Order: a leaf's first index is a sum over all before it. Blocks take tiles of
//        leaves in order and pass sums on through voxelSums, so one only ever
//        waits for a block that is already running.
#pragma once
#include "masks.cuh"
#include "topology.cuh"

// A voxel sum is empty, or covers one tile, or the grid that the tile ends in
// from that grid's start.
constexpr u64 kSumOfOne = 1ull << 62, kSumThrough = 1ull << 63, kSumValue = kSumOfOne - 1;

// voxelsBefore sums back from a tile to the start of a grid. A warp calls it.
DEVICE u64 voxelsBefore(const u64* sums, u32 tile) {
  u64 total = 0;
  for (i64 other = i64(tile) - 1 - lane();; other -= 32) {
    u64 sum = other >= 0 ? fresh(&sums[other]) : kSumThrough;
    while (sum == 0) {
      __nanosleep(20);
      sum = fresh(&sums[other]);
    }
    u32 through = __ballot_sync(kAllLanes, sum >= kSumThrough);
    if (bitsBelow(through, lane()) == 0) total += sum & kSumValue;
    if (through) return warpSum(total);
  }
}

// startLeaf writes a leaf's box and flags, and returns the box.
DEVICE Box startLeaf(Leaf* leaf, const Mask& mask, Coord origin) {
  // Only input that changed between the two passes leaves a mask empty.
  auto [low, high] = isEmpty(mask) ? Box{} : boundsOf(mask);
  leaf->start = {origin + low, u32(high.x - low.x) | (high.y - low.y) << 8 | (high.z - low.z) << 16 | kNodeHasBox << 24};
  return {origin + low, origin + high};
}

// growBoxes adds each lane's box to boxes[index], unless that is kNoId. A warp
// calls it, and its lanes mostly agree.
DEVICE void growBoxes(Box* boxes, u32 index, Box box) {
  for (u32 left = __ballot_sync(kAllLanes, index != kNoId); left;) {
    u32 leader = __ffs(left) - 1;
    bool joins = index == __shfl_sync(kAllLanes, index, leader);
    Box joint = (joins ? box : Box::empty()).overWarp();
    left &= ~__ballot_sync(kAllLanes, joins);
    if (lane() != leader) continue;
    Box* to = &boxes[index];
    atomicMin(&to->low.x, joint.low.x), atomicMin(&to->low.y, joint.low.y), atomicMin(&to->low.z, joint.low.z);
    atomicMax(&to->high.x, joint.high.x), atomicMax(&to->high.y, joint.high.y), atomicMax(&to->high.z, joint.high.z);
  }
}

// finishTiles gives a thread to each leaf, in blocks of Tile, which is kLeafTile or more.
// The whole block calls open(tile, home), where home is the thread's leaf in the result or
// null. That returns the leaf to work on, with a start as from place_leaves. Its mask is
// fill(grid, origin, leaf), which leaves that mask in the leaf. Last comes close(home).
template <u32 Tile, class Open, class Fill, class Close>
DEVICE void finishTiles(const Assembly& assembly, Open open, Fill fill, Close close) {
  __shared__ u32 before[Tile], taken;
  __shared__ u64 carried;
  for (u64 leaves = assembly.leafCount();;) {
    if (threadIdx.x == 0) taken = atomicAdd(&assembly.topology.status->leafTilesTaken, 1);
    __syncthreads();
    u32 tile = taken;
    u64 tileStart = u64(tile) * Tile;
    if (tileStart >= leaves) return;
    bool live = tileStart + threadIdx.x < leaves;
    u32 rank = min(tileStart + threadIdx.x, leaves - 1);
    u32 grid = lastAtMost(assembly.topology.grids, rank, [&](u32 i) { return assembly.gridPlaces[i].firstLeaf; });
    u32 gridStart = assembly.gridPlaces[grid].firstLeaf;
    Leaf *home = live ? assembly.leaves(grid) + (rank - gridStart) : nullptr, *leaf = open(tile, home);
    LeafStart stub{{}, kNoId};
    Mask mask{};
    if (live) stub = leaf->start, mask = fill(grid, stub.low, leaf);

    u32 voxels = mask.count();
    u64 counts = packCounts(mask);
    Box box = live ? startLeaf(leaf, mask, stub.low) : Box::empty();
    Scan scan = blockScan(voxels);
    before[threadIdx.x] = scan.before;
    __syncthreads();
    bool startsHere = gridStart >= tileStart, isLast = threadIdx.x == Tile - 1;
    u32 ofOtherGrids = startsHere ? before[gridStart - tileStart] : 0;
    if (isLast) publish(&assembly.voxelSums[tile], (startsHere ? kSumThrough : kSumOfOne) | (scan.total - ofOtherGrids));

    // The boxes need no sum, which gives the tiles before time to publish theirs.
    growBoxes(assembly.lowerBoxes, stub.extentAndFlags, box);
    if (threadIdx.x >= Tile - 32) {
      u64 sum = voxelsBefore(assembly.voxelSums, tile);
      if (isLast) carried = sum;
      if (isLast && !startsHere) publish(&assembly.voxelSums[tile], kSumThrough | (sum + scan.total));
    }
    __syncthreads();
    u64 first = (startsHere ? 0 : carried) + scan.before - ofOtherGrids;
    if (live) leaf->indexes = {first + 1, counts};
    close(home);
    if (live && rank + 1 == gridStart + assembly.topology.counts[grid].leaves) assembly.gridPlaces[grid].voxels = first + voxels;
  }
}

// finishLeaves is finishTiles for leaves that are worked on in the result.
template <class Fill>
DEVICE void finishLeaves(const Assembly& assembly, Fill fill) {
  finishTiles<kLeafTile>(assembly, [](u32, Leaf* home) { return home; }, fill, [](Leaf*) {});
}
