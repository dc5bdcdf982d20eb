// positions.cuh reads the voxels or points that a query asks about.
#pragma once
#include "inputs.cuh"
#include "rounding.cuh"

// Go twin: backend.Scalar. Only Inject's plain copy has kSixteenBytes.
enum Scalar : u32 { kSixteenBytes, kBool, kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kInt64, kUint64, kFloat32, kFloat64 };

struct Positions {
  Array xyz;
  const u64* offsets;  // one more than there are grids
  const Map* maps;
  u64 rows;
  u32 grids;
  Scalar scalar;

  DEVICE u32 gridOf(u64 row) const {
    return lastAtMost(grids, row, [&](u32 i) { return offsets[i]; });
  }

  // voxelAt reports false for a point that has no voxel.
  DEVICE bool voxelAt(u64 row, u32 grid, Coord* voxel) const {
    if (scalar == kFloat32) return pointAt<float>(row, grid, voxel);
    if (scalar == kFloat64) return pointAt<double>(row, grid, voxel);
    return *voxel = xyz.coordAt(row), true;
  }

 private:
  template <class T>
  DEVICE bool pointAt(u64 row, u32 grid, Coord* voxel) const {
    T point[] = {xyz.row<T>(row)[0], xyz.row<T>(row)[1], xyz.row<T>(row)[2]};
    return toVoxel(maps[grid], {}, point, voxel);
  }
};
