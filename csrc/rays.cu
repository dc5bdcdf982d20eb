// rays.cu follows rays through a field. Go twin: cpu/rays.go.
//
// Launch: a thread takes a ray. Hits are counted, summed and then listed by a second march.
// Order:  none; each ray has rows of its own.
#include "march.cuh"

struct Rays {
  Field field;
  Positions directions;
  Array origins;
  double epsilon;
  u64 limit;
  Scalar originScalar;
  u32 join, global;
  Scalar valueScalar;
  // Offsets and the arrays of hits are packed. A zero crossing goes to times.
  u64* offsets;
  Array times, voxels, indexes;

  DEVICE March march(u64 ray) const {
    double origin[3], direction[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      origin[axis] = widened(origins.row<u8>(ray), originScalar, axis);
      direction[axis] = widened(directions.xyz.row<u8>(ray), directions.scalar, axis);
    }
    u32 grid = directions.gridOf(ray);
    return March(field, grid, origin, direction, directions.maps[grid].f64);
  }

  DEVICE static double widened(const u8* row, Scalar scalar, int column) {
    return scalar == kFloat32 ? reinterpret_cast<const float*>(row)[column] : reinterpret_cast<const double*>(row)[column];
  }

  // follow calls keep(n, t0, t1) for at most so many hits, and returns their number.
  template <class Keep>
  DEVICE u64 follow(March& m, u64 most, Keep keep) const {
    u64 n = 0;
    auto offer = [&](double t0, double t1) {
      if (plus(t1, -t0) >= epsilon) keep(n++, t0, t1);
    };
    double t0 = 0, t1 = -1;  // the segment that may yet grow, if t1 is a time
    while (n < most && m.goesOn()) {
      if (!m.step()) continue;
      if (!join) {
        offer(m.t0, m.t);
        continue;
      }
      if (m.t0 != t1) offer(t0, t1), t0 = m.t0;
      t1 = m.t;
    }
    if (n < most) offer(t0, t1);
    return n;
  }
};

// A march waits for memory, so more threads gain more than their spilled registers cost.
#define RAY_BOUNDS 128, 8

// count_hits writes 0, and then each ray's count.
KERNEL(count_hits, RAY_BOUNDS, Rays) {
  if (threadRank() == 0) args.offsets[0] = 0;
  for (u64 ray = threadRank(); ray < args.directions.rows; ray += threadCount()) {
    March m = args.march(ray);
    args.offsets[ray + 1] = args.follow(m, args.limit, [](u64, double, double) {});
  }
}

KERNEL(list_hits, RAY_BOUNDS, Rays) {
  for (u64 ray = threadRank(); ray < args.directions.rows; ray += threadCount()) {
    u64 first = args.offsets[ray], count = args.offsets[ray + 1] - first;
    if (count == 0) continue;
    March m = args.march(ray);
    u64 base = args.global ? args.field.inputs.grids[m.grid].firstRow : 0;
    args.follow(m, count, [&](u64 n, double t0, double t1) {
      args.times.row<double>(first + n)[0] = t0, args.times.row<double>(first + n)[1] = t1;
      if (args.join) return;
      args.voxels.setCoord(first + n, m.voxel);
      *args.indexes.row<i64>(first + n) = base + indexIn(m.spot.leaf, leafSlot(m.voxel));
    });
  }
}

DEVICE double zeroCrossing(const Rays& rays, March& m) {
  // sign is the first value that has one. The rest describe the hit before this one.
  double sign = 0, before = 0, middleBefore = 0, endBefore = -1;
  while (m.goesOn()) {
    if (!m.step() || plus(m.t, -m.t0) < rays.epsilon) continue;
    u64 room;
    double value = Rays::widened(rays.field.row(m.grid, m.spot, m.voxel, &room), rays.valueScalar, 0), middle = times(plus(m.t0, m.t), 0.5);
    if ((sign > 0 && value < 0) || (sign < 0 && value > 0)) {
      double t = plus(middleBefore, times(__ddiv_rn(before, plus(before, -value)), plus(middle, -middleBefore)));
      return endBefore == m.t0 && isFinite(t) ? t : m.t0;
    }
    if (sign == 0 && value == value) sign = value;
    before = value, middleBefore = middle, endBefore = m.t;
  }
  return -1;
}

KERNEL(zero_crossings, RAY_BOUNDS, Rays) {
  for (u64 ray = threadRank(); ray < args.directions.rows; ray += threadCount()) {
    March m = args.march(ray);
    *args.times.row<double>(ray) = zeroCrossing(args, m);
  }
}

// Sums turns counts into running sums. A warp takes a chunk, and totals has a word for each.
struct Sums {
  u64 *counts, *totals;
  u64 length;
};

constexpr u32 kSumChunk = 1024;

KERNEL(sum_chunks, 256, Sums) {
  for (u64 chunk = warpRank(); chunk * kSumChunk < args.length; chunk += warpCount()) {
    u64 total = 0;
    for (u64 first = chunk * kSumChunk; first < min(args.length, (chunk + 1) * kSumChunk); first += 32) {
      u64 i = first + lane(), sum = i < args.length ? args.counts[i] : 0;
      for (u32 step = 1; step < 32; step <<= 1) {
        u64 before = __shfl_up_sync(kAllLanes, sum, step);
        if (lane() >= step) sum += before;
      }
      if (i < args.length) args.counts[i] = total + sum;
      total += __shfl_sync(kAllLanes, sum, 31);
    }
    if (lane() == 0) args.totals[chunk] = total;
  }
}

// add_chunks follows once the totals are running sums themselves.
KERNEL(add_chunks, 256, Sums) {
  for (u64 i = kSumChunk + threadRank(); i < args.length; i += threadCount()) args.counts[i] += args.totals[i / kSumChunk - 1];
}
