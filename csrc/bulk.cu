// bulk.cu is points.cu for millions of points of one grid.
#include "window.cuh"

template <class T>
DEVICE void markBulk(const MarkPoints& args) {
  sampleOrder<T>(args.points);
  __shared__ Window::Entries entries;
  Window window(entries, sampleOf<T>(args.points));
  forEachVoxels<T, kFirstPass>(args.points, [&](u32, const Voxels& voxels) {
    return markLeaves(args.topology, 0, voxels, [&](auto& ids, auto search) { window.find(args.topology, voxels, ids, search); });
  });
}

POINT_KERNELS_OF(kBulkThreads, mark_bulk, markBulk, MarkPoints)

template <class T>
DEVICE void fillBulk(const FillPoints& args) {
  __shared__ Window::Entries entries;
  const Topology& topology = args.assembly.topology;
  if (topology.lowerCount() == 0) return;
  Window window(entries, sampleOf<T>(args.points));
  window.takeAll(args.assembly);
  Leaf* leaves = args.assembly.leaves(0);
  forEachVoxels<T, kSecondPass>(args.points, [&](u32, const Voxels& voxels) {
    Ids lowers;
    window.find(topology, voxels, lowers, [&](Coord voxel) { return topology.findLower(0, voxel); });
    fillLeaves(args, leaves, voxels, lowers);
    return true;
  });
}

POINT_KERNELS_OF(kBulkThreads, fill_bulk, fillBulk, FillPoints)
