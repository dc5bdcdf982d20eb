// bulk.cu is points.cu for millions of points of one grid.
#include "window.cuh"

template <class T>
DEVICE void markBulk(const MarkPoints& args) {
  __shared__ Window::Entries entries;
  Voxels sample = sampleOf<T>(args.points);
  if (args.points.isSampled && blockIdx.x == 0) sampleOrder(args.points, sample);
  Window window(entries, sample);
  forEachVoxels<T, kFirstPass>(args.points, [&](u32, const Voxels& voxels) {
    return markLeaves(args.topology, 0, voxels, [&](auto& ids, auto search) { window.find(args.topology, voxels, ids, search); });
  });
}

POINT_KERNELS_OF(kBulkThreads, mark_bulk, markBulk, MarkPoints)

// Merger joins a warp's updates of one 64-bit word, which then take one atomic in the L2 cache.
struct Merger {
  // Each lane empties a slot. Its key counts words from the first leaf, where 0 is no mask's.
  u32 keys[32];
  u64 bits[32];

  DEVICE void clear() { keys[lane()] = 0, bits[lane()] = 0; }

  DEVICE void apply(Updates& updates, Leaf* leaves) {
    u64* first = reinterpret_cast<u64*>(leaves);
    __syncwarp();
    updates.forEachWord([&](u32* word, u32 wanted) {
      u64 index = word - reinterpret_cast<u32*>(first);
      u32 key = index / 2, slot = key % 31, held = atomicCAS(&keys[slot], 0, key);
      if (held == 0 || held == key) {
        atomicOr(reinterpret_cast<u32*>(&bits[slot]) + index % 2, wanted);
      } else {
        atomicOr(word, wanted);
      }
    });
    __syncwarp();
    if (keys[lane()]) atomicOr(first + keys[lane()], bits[lane()]);
    clear();
  }
};

template <class T>
DEVICE void fillBulk(const FillPoints& args) {
  __shared__ Window::Entries entries;
  __shared__ Merger mergers[kBulkThreads / 32];
  Merger& merger = mergers[threadIdx.x >> 5];
  merger.clear();
  const Topology& topology = args.assembly.topology;
  if (topology.lowerCount() == 0) return;
  Window window(entries, sampleOf<T>(args.points));
  window.takeAll(args.assembly);
  Leaf* leaves = args.assembly.leaves(0);
  forEachVoxels<T, kSecondPass>(args.points, [&](u32, const Voxels& voxels) {
    Ids lowers;
    window.find(topology, voxels, lowers, [&](Coord voxel) { return topology.findLower(0, voxel); });
    Updates updates = leafUpdates(args, leaves, voxels, lowers);
    bool inRuns = args.mayMerge && __popc(__ballot_sync(kAllLanes, sameNode(voxels.at[0], voxels.at[kRowsPerThread - 1], kLeafShift))) >= 8;
    inRuns ? merger.apply(updates, leaves) : updates.apply();
    return true;
  });
}

POINT_KERNELS_OF(kBulkThreads, fill_bulk, fillBulk, FillPoints)
