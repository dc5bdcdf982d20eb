// rounding.cuh finds the voxel of a point. Go twin: layout.Map and layout.Round.
//
// Every float step is an intrinsic, which the compiler may not fuse with another.
#pragma once
#include "layout.cuh"

DEVICE float plus(float a, float b) { return __fadd_rn(a, b); }
DEVICE double plus(double a, double b) { return __dadd_rn(a, b); }
DEVICE float times(float a, float b) { return __fmul_rn(a, b); }
DEVICE double times(double a, double b) { return __dmul_rn(a, b); }
DEVICE float fused(float a, float b, float c) { return __fmaf_rn(a, b, c); }
DEVICE double fused(double a, double b, double c) { return __fma_rn(a, b, c); }
DEVICE int floorToInt(float v) { return __float2int_rd(v); }
DEVICE int floorToInt(double v) { return __double2int_rd(v); }
DEVICE const Affine<float>& halfFor(const Map& map, float) { return map.f32; }
DEVICE const Affine<double>& halfFor(const Map& map, double) { return map.f64; }

struct Rounding {
  bool diagonal;  // the inverse only scales, so one product gives the same result
  bool down;      // to the least of the eight nearest voxels, all of which must lie in int32
};

// toVoxel reports false for a point that is not finite or lies outside int32.
template <class T>
DEVICE bool toVoxel(const Map& both, Rounding rounding, const T (&p)[3], Coord* voxel) {
  const Affine<T>& map = halfFor(both, T());
  T d[3];
  int index[3];
  bool inside = true;
#pragma unroll
  for (int axis = 0; axis < 3; axis++) d[axis] = plus(p[axis], -__ldg(&map.translation[axis]));
#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    const T* row = &map.inverse[3 * axis];
    T u = rounding.diagonal ? times(d[axis], __ldg(row + axis))
                            : fused(d[0], __ldg(row), fused(d[1], __ldg(row + 1), times(d[2], __ldg(row + 2))));
    u = plus(u, rounding.down ? T(0) : T(0.5));
    inside &= u >= T(-2147483648.0) && u < (rounding.down ? T(2147483647.0) : T(2147483648.0));
    index[axis] = floorToInt(u);
  }
  *voxel = {index[0], index[1], index[2]};
  return inside;
}

DEVICE bool toVoxel(const Map&, Rounding, const int (&p)[3], Coord* voxel) {
  *voxel = {p[0], p[1], p[2]};
  return true;
}
