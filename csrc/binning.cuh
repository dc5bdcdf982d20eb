// binning.cuh turns rows of points into voxels, four rows for each thread.
// Go twin: layout.Map and layout.Round.
//
// Every float step is an intrinsic, which the compiler may not fuse with another.
#pragma once
#include "topology.cuh"

constexpr u32 kPointThreads = 256, kRowsPerThread = 4;
// A tile is the rows that a block takes at once. It never spans two grids.
constexpr u32 kTileRows = kPointThreads * kRowsPerThread;

// Span says where a grid's rows and tiles start. A last one says where they end.
struct Span {
  u64 firstRow, firstTile;
};

struct Points {
  const void* xyz;
  const u8* mask;  // or null
  u64 stride, maskStride;
  u64 firstRow;  // the row at xyz and mask, when the input comes in chunks
  u64 firstTile, endTile;
  const Span* spans;
  const Header* headers;
  Status* status;
  u32 grids;
  u8 skipNonFinite, skipOutOfRange, allDiagonal, unused;
};

// Voxels is what a thread got from its rows.
struct Voxels {
  Coord at[kRowsPerThread];
  u32 valid;  // a bit for each

  DEVICE bool has(int i) const { return valid >> i & 1; }
  // follows reports whether voxel i shares a node with the one before it.
  DEVICE bool follows(int i, int shift) const { return i > 0 && has(i - 1) && sameNode(at[i], at[i > 0 ? i - 1 : 0], shift); }
};

template <class T>
union Rows {
  T values[kRowsPerThread][3];
  uint4 packed[kRowsPerThread * 3 * sizeof(T) / sizeof(uint4)];
};

// loadRows reads count rows. With isLast, nothing may be read after the last z.
// Points pass through once, so they are the first to leave the cache.
template <class T>
DEVICE Rows<T> loadRows(const T* first, u64 stride, u32 count, bool isLast) {
  Rows<T> rows;
  const uint4* wide = reinterpret_cast<const uint4*>(first);
  bool whole = count == kRowsPerThread && reinterpret_cast<u64>(first) % sizeof(uint4) == 0;
  if (whole && stride == 3) {
#pragma unroll
    for (u32 i = 0; i < sizeof(rows) / sizeof(uint4); i++) rows.packed[i] = __ldcs(wide + i);
  } else if (whole && stride * sizeof(T) == sizeof(uint4) && !isLast) {
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) {
      Rows<T> row;
      row.packed[0] = __ldcs(wide + i);
      for (int axis = 0; axis < 3; axis++) rows.values[i][axis] = row.values[0][axis];
    }
  } else {
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) {
      for (int axis = 0; axis < 3; axis++) rows.values[i][axis] = i < count ? __ldcs(first + i * stride + axis) : T(0);
    }
  }
  return rows;
}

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

// toVoxel reports false for a point that is not finite or lies outside int32.
template <class T>
DEVICE bool toVoxel(const Map& both, bool diagonal, const T (&p)[3], Coord* voxel) {
  const Affine<T>& map = halfFor(both, T());
  T d[3];
  int index[3];
  bool inside = true;
#pragma unroll
  for (int axis = 0; axis < 3; axis++) d[axis] = plus(p[axis], -__ldg(&map.translation[axis]));
#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    const T* row = &map.inverse[3 * axis];
    T u = diagonal ? times(d[axis], __ldg(row + axis))
                   : fused(d[0], __ldg(row), fused(d[1], __ldg(row + 1), times(d[2], __ldg(row + 2))));
    u = plus(u, T(0.5));
    inside &= u >= T(-2147483648.0) && u < T(2147483648.0);
    index[axis] = floorToInt(u);
  }
  *voxel = {index[0], index[1], index[2]};
  return inside;
}

DEVICE bool toVoxel(const Map&, bool, const int (&p)[3], Coord* voxel) {
  *voxel = {p[0], p[1], p[2]};
  return true;
}

// Rejects counts a thread's points that have no voxel.
struct Rejects {
  u32 nonFinite = 0, outOfRange = 0;

  template <class T>
  DEVICE void add(const Points& points, const T (&p)[3], u64 row) {
    bool finite = p[0] - p[0] == 0 && p[1] - p[1] == 0 && p[2] - p[2] == 0;
    nonFinite += !finite, outOfRange += finite;
    bool skipped = finite ? points.skipOutOfRange : points.skipNonFinite;
    if (!skipped && fresh(&points.status->firstBadRow) < ~row) atomicMax(&points.status->firstBadRow, ~row);
  }

  DEVICE void report(Status* status) const {
    if (nonFinite) atomicAdd(&status->nonFinite, u64(nonFinite));
    if (outOfRange) atomicAdd(&status->outOfRange, u64(outOfRange));
  }
};

// forEachVoxels calls visit(grid, voxels) until it returns false. A first pass
// reports the points that have no voxel; a second passes over them.
template <class T, bool Report, class Visit>
DEVICE void forEachVoxels(const Points& points, Visit visit) {
  Rejects rejects;
  for (u64 tile = points.firstTile + blockIdx.x; tile < points.endTile; tile += gridDim.x) {
    u32 grid = lastAtMost(points.grids, tile, [&](u32 i) { return __ldg(&points.spans[i].firstTile); });
    const Span* span = &points.spans[grid];
    u64 tileRow = __ldg(&span->firstRow) + (tile - __ldg(&span->firstTile)) * kTileRows;
    u64 row = tileRow + threadIdx.x * kRowsPerThread, end = __ldg(&span[1].firstRow);
    if (row >= end) continue;
    u32 count = min(end - row, u64(kRowsPerThread));
    u64 local = row - points.firstRow;
    Rows<T> rows = loadRows(static_cast<const T*>(points.xyz) + local * points.stride, points.stride, count, row + count == end);

    Voxels voxels;
    voxels.valid = (1u << count) - 1;
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) {
      if (points.mask && i < count && !points.mask[(local + i) * points.maskStride]) voxels.valid &= ~(1u << i);
      if (!toVoxel(points.headers[grid].map, points.allDiagonal, rows.values[i], &voxels.at[i]) && voxels.has(i)) {
        voxels.valid &= ~(1u << i);
        if (Report) rejects.add(points, rows.values[i], row + i);
      }
    }
    if (!visit(grid, voxels)) break;
  }
  rejects.report(points.status);
}

// BitSetter sets voxels' bits in masks, with one atomic for a run in one word.
struct BitSetter {
  // testFirst reads before writing, which pays when most points are duplicates.
  bool testFirst;
  u32* word = nullptr;
  u32 bits = 0;

  DEVICE void set(Mask* mask, Coord voxel) {
    u32 slot = leafSlot(voxel);
    u32* next = reinterpret_cast<u32*>(mask) + (slot >> 5);
    if (next != word) flush();
    word = next, bits |= 1u << (slot & 31);
  }

  DEVICE void flush() {
    if (bits && !(testFirst && (__ldca(word) & bits) == bits)) atomicOr(word, bits);
    bits = 0;
  }
};

// POINT_KERNELS declares name_int32, name_float32 and name_float64 from a template.
#define POINT_KERNELS(name, body, Args)                              \
  KERNEL(name##_int32, kPointThreads, Args) { body<int>(args); }     \
  KERNEL(name##_float32, kPointThreads, Args) { body<float>(args); } \
  KERNEL(name##_float64, kPointThreads, Args) { body<double>(args); }
