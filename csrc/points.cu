// points.cu is the assembler's source for points that can be read twice.
//
// In:    rows in any order; duplicates are allowed.
// Out:   mark_points marks their leaves, and fill_points sets their bits.
// Order: threads meet only in the tables and in atomicOr, so every schedule
//        gives the same bytes.
#include "binning.cuh"

struct MarkPoints {
  Points points;
  Topology topology;
};

template <class T>
DEVICE void markPoints(const MarkPoints& args) {
  forEachVoxels<T, true>(args.points, [&](u32 grid, const Voxels& voxels) {
    u32 lower = kNoId;
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) {
      if (!voxels.has(i) || voxels.follows(i, kLeafShift)) continue;
      if (!voxels.follows(i, kLowerShift)) lower = args.topology.addLower(grid, voxels.at[i]);
      if (lower == kNoId) return false;
      args.topology.markLeaf(lower, voxels.at[i]);
    }
    return true;
  });
}

POINT_KERNELS(mark_points, markPoints, MarkPoints)

struct FillPoints {
  Points points;
  Assembly assembly;
  u64 mostlyDuplicates;
};

template <class T>
DEVICE void fillPoints(const FillPoints& args) {
  const Assembly& assembly = args.assembly;
  if (assembly.topology.status->overflow) return;
  forEachVoxels<T, false>(args.points, [&](u32 grid, const Voxels& voxels) {
    Leaf* leaves = assembly.leaves(grid);
    u32 lower = kNoId, leaf[kRowsPerThread];
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) {
      if (!voxels.has(i)) {
        leaf[i] = kNoId;
      } else if (voxels.follows(i, kLeafShift)) {
        leaf[i] = leaf[i > 0 ? i - 1 : 0];
      } else {
        if (!voxels.follows(i, kLowerShift)) lower = assembly.topology.findLower(grid, voxels.at[i]);
        leaf[i] = assembly.findLeaf(lower, voxels.at[i]);
      }
    }
    BitSetter setter{args.mostlyDuplicates != 0};
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) {
      if (leaf[i] != kNoId) setter.set(&leaves[leaf[i]].mask, voxels.at[i]);
    }
    setter.flush();
    return true;
  });
}

POINT_KERNELS(fill_points, fillPoints, FillPoints)
