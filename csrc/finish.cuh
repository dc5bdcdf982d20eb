// finish.cuh completes the leaves of an Assembly around their masks.
//
// Out:   every byte of each leaf, and the box of each lower node.
// Order: a leaf's first index is a sum over all before it. Blocks take tiles of
//        leaves in order and pass sums on through voxelSums, so one only ever
//        waits for a block that is already running.
#pragma once
#include "masks.cuh"
#include "topology.cuh"

// A voxel sum is empty, or covers one tile, or the grid that the tile ends in
// from that grid's start.
constexpr u64 kSumOfOne = 1ull << 62, kSumThrough = 1ull << 63, kSumValue = kSumOfOne - 1;

// sumBack adds the lanes' sums up to the first that reaches a grid's start, and says whether one did.
DEVICE u64 sumBack(u64 sum) {
  u32 through = __ballot_sync(kAllLanes, sum >= kSumThrough);
  return warpSum(bitsBelow(through, lane()) == 0 ? sum & kSumValue : 0) | (through ? kSumThrough : 0);
}

// voxelsBefore sums back from a tile to the start of a grid, and passes that on if the tile's last leaf
// continues the grid. The whole block calls it, since hundreds of tiles are under way at once.
template <u32 Threads>
DEVICE u64 voxelsBefore(u64* sums, u32 tile, bool continues) {
  __shared__ u64 ofWarps[Threads / 32];
  u64 total = 0;
  for (i64 other = i64(tile) - 1 - threadIdx.x; total < kSumThrough; other -= Threads) {
    u64 sum = other >= 0 ? fresh(&sums[other]) : kSumThrough;
    while (sum == 0) {
      __nanosleep(20);
      sum = fresh(&sums[other]);
    }
    sum = sumBack(sum);
    __syncthreads();  // an earlier step may still be reading
    if (lane() == 0) ofWarps[threadIdx.x >> 5] = sum;
    __syncthreads();
    total += sumBack(lane() < Threads / 32 ? ofWarps[lane()] : 0);
  }
  if (continues && threadIdx.x == Threads - 1) atomicAdd(&sums[tile], total - kSumOfOne);
  return total & kSumValue;
}

// Unnumbered is a thread's leaf of a tile that still lacks the voxels of the tiles before it.
struct Unnumbered {
  u32 tile = kNoId, before;
  Leaf* leaf;  // null if its grid starts in the tile

  // The whole block calls this.
  template <u32 Tile>
  DEVICE void number(u64* sums) const {
    if (tile == kNoId) return;
    u64 carried = voxelsBefore<Tile>(sums, tile, leaf != nullptr);
    if (leaf) leaf->indexes.first = carried + before + 1;
  }
};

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

// Numbering a tile waits for the slowest of those before it. Where masks take long to work out, it
// pays to do another tile first, although the leaves may have left the cache by then.
enum Numbering { kAtOnce, kOneTileLater };

// finishTiles gives a thread to each leaf, in blocks of Tile, which is kLeafTile or more.
// The whole block calls open(tile, home), where home is the thread's leaf in the result or
// null. That returns the leaf to work on, with a start as from place_leaves. Its mask is
// fill(grid, origin, leaf), which leaves that mask in the leaf. Last comes close(home).
template <u32 Tile, Numbering numbering, class Open, class Fill, class Close>
DEVICE void finishTiles(const Assembly& assembly, Open open, Fill fill, Close close) {
  __shared__ u32 before[Tile], taken;
  Unnumbered earlier;
  for (u64 leaves = assembly.leafCount();;) {
    if (threadIdx.x == 0) taken = atomicAdd(&assembly.topology.status->leafTilesTaken, 1);
    __syncthreads();
    u32 tile = taken;
    u64 tileStart = u64(tile) * Tile;
    if (tileStart >= leaves) return earlier.number<Tile>(assembly.voxelSums);
    bool live = tileStart + threadIdx.x < leaves;
    u32 rank = min(tileStart + threadIdx.x, leaves - 1);
    u32 grid = lastAtMost(assembly.topology.grids, rank, [&](u32 i) { return assembly.gridPlaces[i].firstLeaf; });
    u32 gridStart = assembly.gridPlaces[grid].firstLeaf;
    Leaf *home = live ? assembly.leaves(grid) + (rank - gridStart) : nullptr, *leaf = open(tile, home);
    LeafStart stub{{}, kNoId};
    Mask mask{};
    if (live) stub = leaf->start, mask = fill(grid, stub.low, leaf);

    u64 counts = packCounts(mask);
    Box box = live ? startLeaf(leaf, mask, stub.low) : Box::empty();
    Scan scan = blockScan(mask.count());
    before[threadIdx.x] = scan.before;
    __syncthreads();
    bool startsHere = gridStart >= tileStart;
    u32 ofOtherGrids = startsHere ? before[gridStart - tileStart] : 0;
    if (threadIdx.x == Tile - 1) publish(&assembly.voxelSums[tile], (startsHere ? kSumThrough : kSumOfOne) | (scan.total - ofOtherGrids));

    // The boxes need no sum, which gives the tiles before time to publish theirs.
    growBoxes(assembly.lowerBoxes, stub.extentAndFlags, box);
    u64 carried = numbering == kAtOnce ? voxelsBefore<Tile>(assembly.voxelSums, tile, !startsHere) : 0;
    if (live) leaf->indexes = {(startsHere ? 0 : carried) + scan.before - ofOtherGrids + 1, counts};
    if (numbering == kOneTileLater) {
      earlier.number<Tile>(assembly.voxelSums);
      earlier = {tile, scan.before, startsHere ? nullptr : home};
    }
    close(home);
  }
}

// finishLeaves is finishTiles for leaves that are worked on in the result.
template <Numbering numbering = kAtOnce, class Fill>
DEVICE void finishLeaves(const Assembly& assembly, Fill fill) {
  finishTiles<kLeafTile, numbering>(assembly, [](u32, Leaf* home) { return home; }, fill, [](Leaf*) {});
}
