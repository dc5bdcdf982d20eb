// march.cuh lists the active voxels along a ray, as backend.Rays defines them.
// Go twin: cpu/march.go.
//
// Every float step that decides a voxel is an intrinsic, which the compiler may not fuse.
#pragma once
#include "field.cuh"

DEVICE bool isFinite(double v) { return fabs(v) <= 1.7976931348623157e308; }
DEVICE double never() { return __longlong_as_double(0x7FFll << 52); }

// Track is a ray's motion along one axis, mirrored if need be so that it never goes back.
struct Track {
  double start, speed;
  // The ray is in cell until next, and leaves last, and so the grid, at exit.
  double next, exit;
  int cell, last;
  int mirror;  // -1 if cell stands for the voxel ~cell, and else 0

  // time returns when the ray enters a cell.
  DEVICE double time(i64 entered) const { return __ddiv_rn(plus(double(entered), -start), speed); }

  // aim starts the track before some voxels, and returns when it enters them.
  DEVICE double aim(double from, double velocity, int low, int high) {
    mirror = velocity < 0 ? -1 : 0, speed = fabs(velocity);
    // A track that stands still is put off every plane, so that each time is infinite.
    start = mirror ? -from : velocity == 0 ? plus(floor(from), 0.5) : from;
    cell = mirror ? ~high : low, last = mirror ? ~low : high;
    next = time(i64(cell) + 1), exit = time(i64(last) + 1);
    return time(cell);
  }

  // seek goes to the last cell that the ray enters by t, where next <= t < exit.
  DEVICE void seek(double t) {
    next = time(i64(++cell) + 1);
    if (next > t) return;
    i64 low = i64(cell) + 1, high = i64(last) + 1, probe = floorToInt(start + t * speed);
    next = exit;
    for (int tries = 0; high - low > 1; tries++) {
      probe = min(max(tries > 2 ? (low + high) >> 1 : probe, low + 1), high - 1);
      double at = time(probe);
      if (at <= t) {
        low = probe;
      } else {
        high = probe, next = at;
      }
    }
    cell = int(low);
  }
};

struct March {
  const Field& field;
  u32 grid, misses;
  Track tracks[3];
  double t, end;
  // The voxel that the ray was last in. After a hit it was there from t0 to t.
  Coord voxel;
  Spot spot;
  double t0;

  DEVICE March(const Field& field, u32 grid, const double (&origin)[3], const double (&direction)[3], const Affine<double>& map)
      : field(field), grid(grid), misses(0), end(never()), voxel{}, spot{} {
    AnyGrid own = field.grid(grid);
    Box box{Box::empty().high, Box::empty().low};
    if (reinterpret_cast<const Header*>(own.start)->flags & kGridHasBoxes) box = reinterpret_cast<const Root*>(own.root())->box;
    int low[] = {box.low.x, box.low.y, box.low.z}, high[] = {box.high.x, box.high.y, box.high.z};
    double x = plus(origin[0], -map.translation[0]), y = plus(origin[1], -map.translation[1]), z = plus(origin[2], -map.translation[2]);
    double enter = 0;
    bool moves = false, valid = true;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      const double* r = &map.inverse[3 * axis];
      double start = plus(plus(plus(times(x, r[0]), times(y, r[1])), times(z, r[2])), 0.5);
      double speed = plus(plus(times(direction[0], r[0]), times(direction[1], r[1])), times(direction[2], r[2]));
      moves |= speed != 0, valid &= isFinite(start) && isFinite(speed) && low[axis] <= high[axis];
      double entered = tracks[axis].aim(start, speed, low[axis], high[axis]);
      if (entered > enter) enter = entered;
      end = fmin(end, tracks[axis].exit);
    }
    if (!moves || !valid) enter = end = 0;
    t = enter;
  }

  // next goes through the next active voxel, and reports whether there was one.
  DEVICE bool next() {
    while (t < end) {
#pragma unroll
      for (Track& track : tracks) {
        if (track.next <= t) track.seek(t);
      }
      Coord c{tracks[0].cell ^ tracks[0].mirror, tracks[1].cell ^ tracks[1].mirror, tracks[2].cell ^ tracks[2].mirror};
      if (!spot.leaf || !sameNode(c, voxel, kLeafShift)) spot = field.find(grid, c);
      voxel = c, t0 = t;
      t = spot.leaf || spot.tileIsActive ? fmin(fmin(tracks[0].next, tracks[1].next), tracks[2].next) : skip();
      if (spot.isActive(c)) return true;
    }
    return false;
  }

 private:
  // skip returns when the ray leaves the empty node that it is in. Once steps through
  // the root have cost as much as a look at each of its tiles, it takes that look.
  DEVICE double skip() {
    misses = spot.shift < kUpperShift ? 0 : misses + 1;
    if (misses > 0 && misses > field.grid(grid).tileCount()) return nextTile();
    double leave = never();
#pragma unroll
    for (const Track& track : tracks) leave = fmin(leave, track.time(i64(track.cell | ((1 << spot.shift) - 1)) + 1));
    return leave;
  }

  DEVICE double nextTile() {
    constexpr int kEdge = 1 << kUpperShift;
    AnyGrid own = field.grid(grid);
    double first = end;
    misses = 0;
    for (u32 i = 0; i < own.tileCount(); i++) {
      double enter = 0, leave = never();
#pragma unroll
      for (int axis = 0; axis < 3; axis++) {
        i64 cell = (int(u32(own.tile(i)->key >> 21 * (2 - axis)) << kUpperShift) ^ tracks[axis].mirror) & -kEdge;
        enter = fmax(enter, tracks[axis].time(cell)), leave = fmin(leave, tracks[axis].time(cell + kEdge));
      }
      if (enter > t && enter < leave) first = fmin(first, enter);
    }
    return first;
  }
};
