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
  int cell;    // one that the ray has entered
  int mirror;  // -1 if cell stands for the voxel ~cell, and else 0

  // time returns when the ray enters a cell.
  DEVICE double time(double entered) const { return __ddiv_rn(plus(entered, -start), speed); }

  // aim starts the track before some voxels. It returns when it enters them, and lowers exit to when it leaves.
  DEVICE double aim(double from, double velocity, int low, int high, double* exit) {
    mirror = velocity < 0 ? -1 : 0, speed = fabs(velocity);
    // A track that stands still is put off every plane, so that each time is infinite.
    start = mirror ? -from : velocity == 0 ? plus(floor(from), 0.5) : from;
    cell = mirror ? ~high : low;
    *exit = fmin(*exit, time((mirror ? ~low : high) + 1.0));
    return time(cell);
  }

  // seek goes to the last cell that the ray enters by t. The ray's place says which that is,
  // unless it lies closer to a plane than a bound on all rounding errors. Then times decide.
  DEVICE void seek(double t) {
    double place = start + t * speed, doubt = (fabs(start) + 0x1p31) * 0x1p-48;
    cell = max(cell, floorToInt(place - doubt));
    for (int last = floorToInt(place + doubt); cell < last;) {
      int middle = last - (u32(last) - cell) / 2;
      time(middle) <= t ? cell = middle : last = middle - 1;
    }
  }
};

// March takes one step for each voxel of a leaf, and one for each empty node. All steps run the
// same code, so that a warp stays together.
struct March {
  const Field& field;
  u32 grid, misses;
  Track tracks[3];
  double t, end;
  // The voxel that the last step started in, and what holds it. The step took from t0 to t.
  Coord voxel;
  const u8 *upper, *lower;
  Spot spot;
  double t0;

  DEVICE March(const Field& field, u32 grid, const double (&origin)[3], const double (&direction)[3], const Affine<double>& map)
      : field(field), grid(grid), misses(0), end(never()), voxel{}, upper(nullptr), lower(nullptr), spot{} {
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
      double entered = tracks[axis].aim(start, speed, low[axis], high[axis], &end);
      if (entered > enter) enter = entered;
    }
    if (!moves || !valid) enter = end = 0;
    t = enter;
  }

  DEVICE bool goesOn() const { return t < end; }

  // step reports whether it went through an active voxel.
  DEVICE bool step() {
#pragma unroll
    for (Track& track : tracks) track.seek(t);
    moveTo({tracks[0].cell ^ tracks[0].mirror, tracks[1].cell ^ tracks[1].mirror, tracks[2].cell ^ tracks[2].mirror});
    bool isActive = spot.isActive(voxel);
    t0 = t;
    int shift = spot.leaf || spot.tileIsActive ? 0 : spot.shift;
    // Once steps through the root have cost as much as a look at each of its tiles, take that look.
    misses = shift < kUpperShift ? 0 : misses + 1;
    t = misses > 0 && misses > field.grid(grid).tileCount() ? nextTile() : leave((1 << shift) - 1);
    return isActive;
  }

 private:
  // moveTo looks only at the nodes that differ from the last step's.
  DEVICE void moveTo(Coord c) {
    AnyGrid own = field.grid(grid);
    bool isFirst = spot.shift == 0;
    if (isFirst || !sameNode(c, voxel, kUpperShift)) upper = own.findUpper(c, field.hasSidecar(), &spot), lower = nullptr;
    if (upper && (isFirst || !sameNode(c, voxel, kLowerShift))) lower = own.findLower(upper, c, field.hasSidecar(), &spot);
    if (lower && (isFirst || !sameNode(c, voxel, kLeafShift))) own.findLeaf(lower, c, field.hasSidecar(), &spot);
    voxel = c;
  }

  // leave takes the ray out of its node, whose cells differ in the given bits, and returns when that is.
  DEVICE double leave(int within) {
    double exits[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) exits[axis] = tracks[axis].time((tracks[axis].cell | within) + 1.0);
    double first = fmin(fmin(exits[0], exits[1]), exits[2]);
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      if (exits[axis] == first) tracks[axis].cell = u32(tracks[axis].cell | within) + 1;
    }
    return first;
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
