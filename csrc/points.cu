// points.cu is the assembler's source for points that can be read twice.
//
// In:    rows in any order; duplicates are allowed.
// Out:   mark_points marks their leaves, and fill_points sets their bits.
// Order: threads meet only in the tables and in atomicOr, so every schedule
//        gives the same bytes.
#include "voxels.cuh"

template <class T>
DEVICE void markPoints(const MarkPoints& args) {
  if (args.points.isSampled && blockIdx.x == 0) sampleOrder(args.points, sampleOf<T>(args.points));
  forEachVoxels<T, kFirstPass>(args.points, [&](u32 grid, const Voxels& voxels) {
    return markLeaves(args.topology, grid, voxels, [&](auto& ids, auto search) { findLowers(args.topology, grid, voxels, ids, search); });
  });
}

POINT_KERNELS(mark_points, markPoints, MarkPoints)

template <class T>
DEVICE void fillPoints(const FillPoints& args) {
  const Assembly& assembly = args.assembly;
  if (assembly.topology.lowerCount() == 0) return;
  forEachVoxels<T, kSecondPass>(args.points, [&](u32 grid, const Voxels& voxels) {
    Leaf* leaves = assembly.leaves(grid);
    Ids lowers;
    findLowers(assembly.topology, grid, voxels, lowers, [&](Coord voxel) { return assembly.topology.findLower(grid, voxel); });
    leafUpdates(args, leaves, voxels, lowers).apply();
    return true;
  });
}

POINT_KERNELS(fill_points, fillPoints, FillPoints)
