// binning.cuh turns rows of points into voxels, four rows for each thread.
#pragma once
#include "rounding.cuh"
#include "topology.cuh"

constexpr u32 kPointThreads = 256, kRowsPerThread = 4;
// A tile is the rows that a group of kPointThreads takes at once. It never spans two
// grids. A block is one group, or several.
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
  const Map* maps;
  Status* status;
  u32 grids;
  bool skipNonFinite, skipOutOfRange;
  Rounding rounding;  // down also makes each point stand for its eight nearest voxels
  u64 isSampled;

  // rowOf returns the first of a thread's rows in a tile.
  DEVICE u64 rowOf(u32 grid, u32 tile) const {
    return spans[grid].firstRow + (tile - spans[grid].firstTile) * kTileRows + threadIdx.x % kPointThreads * kRowsPerThread;
  }
};

// Voxels is what a thread got from its rows.
struct Voxels {
  Coord at[kRowsPerThread];
  u32 valid;  // a bit for each
  u32 tile;

  DEVICE bool has(int i) const { return valid >> i & 1; }

  // firsts returns the voxels that do not share a node with the one before.
  DEVICE u32 firsts(int shift) const {
    u32 same = 0;
#pragma unroll
    for (u32 i = 1; i < kRowsPerThread; i++) same |= u32(sameNode(at[i], at[i - 1], shift)) << i;
    return valid & ~(same & valid << 1);
  }
};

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

// RowReader reads a thread's rows of one grid. Points pass through once, so they are the
// first to leave the cache.
template <class T>
struct RowReader {
  const T* first;  // as if the grid started at tile 0
  // Tiles before this one are whole, aligned, and not the last, after whose z nothing may be read.
  u32 wideEnd;
  u32 grid;

  DEVICE RowReader(const Points& points, u32 grid) : grid(grid) {
    first = static_cast<const T*>(points.xyz) + (points.rowOf(grid, 0) - points.firstRow) * points.stride;
    bool isWide = reinterpret_cast<u64>(first) % sizeof(uint4) == 0 && (points.stride == 3 || points.stride * sizeof(T) == sizeof(uint4));
    wideEnd = isWide ? max(points.spans[grid + 1].firstTile, 1ull) - 1 : 0;
  }

  // read returns the voxels of a tile, which may lie past the grid's end. Rejects may be null.
  DEVICE Voxels read(const Points& points, u32 tile, Rejects* rejects) const {
    Rows rows;
    Voxels voxels;
    voxels.valid = load(points, tile, &rows), voxels.tile = tile;
    if (points.mask) {
      const u8* mask = points.mask + (points.rowOf(grid, tile) - points.firstRow) * points.maskStride;
#pragma unroll 1
      for (u32 i = 0; voxels.valid >> i; i++) voxels.valid ^= u32(!mask[i * points.maskStride]) << i;
    }
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) {
      if (!toVoxel(points.maps[grid], points.rounding, rows.values[i], &voxels.at[i]) && voxels.has(i)) {
        voxels.valid &= ~(1u << i);
        if (rejects) rejects->add(points, rows.values[i], points.rowOf(grid, tile) + i);
      }
    }
    return voxels;
  }

 private:
  union Rows {
    T values[kRowsPerThread][3];
    uint4 packed[kRowsPerThread * 3 * sizeof(T) / sizeof(uint4)];
  };

  // load returns a bit for each row that exists.
  DEVICE u32 load(const Points& points, u32 tile, Rows* rows) const {
    if (tile < wideEnd && points.stride == 3) {
      const uint4* wide = reinterpret_cast<const uint4*>(first + u64(tile) * (3 * kTileRows));
#pragma unroll
      for (u32 i = 0; i < sizeof(Rows) / sizeof(uint4); i++) rows->packed[i] = __ldcs(wide + i);
      return (1 << kRowsPerThread) - 1;
    }
    if (sizeof(T) == 4 && tile < wideEnd) {
#pragma unroll
      for (u32 i = 0; i < kRowsPerThread; i++) {
        Rows row;
        row.packed[0] = __ldcs(reinterpret_cast<const uint4*>(first) + u64(tile) * kTileRows + i);
        for (int axis = 0; axis < 3; axis++) rows->values[i][axis] = row.values[0][axis];
      }
      return (1 << kRowsPerThread) - 1;
    }
    u64 row = points.rowOf(grid, tile), end = points.spans[grid + 1].firstRow;
    u32 count = row < end ? min(end - row, u64(kRowsPerThread)) : 0;
    const T* values = first + u64(tile) * kTileRows * points.stride;
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++, values += points.stride) {
      for (int axis = 0; axis < 3; axis++) rows->values[i][axis] = i < count ? __ldcs(values + axis) : T(0);
    }
    return (1u << count) - 1;
  }
};

// sampleOf gives the threads of a block rows from all over the one grid.
template <class T>
DEVICE Voxels sampleOf(const Points& points) {
  return RowReader<T>(points, 0).read(points, points.endTile * threadIdx.x / blockDim.x, nullptr);
}

// sampleOrder lets the first block vote on whether points leap between lower nodes. It takes
// four to one, since points that crowd into a few nodes would leave their notes to a few blocks.
DEVICE void sampleOrder(const Points& points, const Voxels& voxels) {
  bool hasPair = voxels.valid & voxels.valid << 1;
  int votes = warpSum(!hasPair ? 0 : voxels.firsts(kLowerShift) == voxels.valid ? 1 : -4);
  if (lane() == 0) atomicAdd(&points.status->scatter, votes);
}

// A first pass reports the points that have no voxel. It gives each group one run
// of tiles, so that groups seldom meet a new node together. A second pass deals
// tiles out in turn, so that groups share the leaves that are in the cache.
enum Pass { kFirstPass, kSecondPass };

// forEachVoxels calls visit(grid, voxels), in whole warps, until it returns false for a lane.
template <class T, Pass pass, class Visit>
DEVICE void forEachVoxels(const Points& points, Visit visit) {
  u32 group = threadRank() / kPointThreads, groups = threadCount() / kPointThreads;
  u32 tile = points.firstTile + group, endTile = points.endTile;
  if (pass == kFirstPass) {
    u64 tiles = points.endTile - points.firstTile;
    tile = points.firstTile + tiles * group / groups, endTile = points.firstTile + tiles * (group + 1) / groups;
  }
  Rejects rejects;
  for (bool goesOn = true; goesOn && tile < endTile;) {
    RowReader<T> reader(points, lastAtMost(points.grids, tile, [&](u32 i) { return points.spans[i].firstTile; }));
    for (u32 end = min(endTile, u32(points.spans[reader.grid + 1].firstTile)); goesOn && tile < end; tile += pass == kFirstPass ? 1 : groups) {
      Voxels voxels = reader.read(points, tile, pass == kFirstPass ? &rejects : nullptr);
#pragma unroll 1
      for (int corner = 0;; corner++) {
        goesOn = !__any_sync(kAllLanes, !visit(reader.grid, voxels));
        if (!goesOn || !kIsFloat<T> || !points.rounding.down || corner == 7) break;
        int next = corner + 1;
#pragma unroll
        for (Coord& c : voxels.at) c = c + Coord{(next >> 2) - (corner >> 2), (next >> 1 & 1) - (corner >> 1 & 1), (next & 1) - (corner & 1)};
      }
    }
  }
  rejects.report(points.status);
}

// POINT_KERNELS declares name_int32, name_float32 and name_float64 from a template.
#define POINT_KERNELS(name, body, Args) POINT_KERNELS_OF(kPointThreads, name, body, Args)
#define POINT_KERNELS_OF(threads, name, body, Args)            \
  KERNEL(name##_int32, threads, Args) { body<int>(args); }     \
  KERNEL(name##_float32, threads, Args) { body<float>(args); } \
  KERNEL(name##_float64, threads, Args) { body<double>(args); }
