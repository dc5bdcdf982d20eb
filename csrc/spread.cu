// spread.cu is the assembler's source for every operator that treats the three
// axes apart: merge, pad, refine, coarsen and the grids of convolutions.
// Go twin: backend.Rule.
//
// An input leaf and a result leaf are related, on each axis, by 8 × 8 bits. Each
// thread takes an input leaf through the result leaves that its box reaches.
//
// Where each result leaf has one input leaf, as in a refinement, write_refined
// takes the place of fill_spread and needs no atomics.
//
// Order: threads meet only in the tables and in atomicOr.
#include "finish.cuh"
#include "inputs.cuh"

DEVICE i64 floorDivide(i64 value, i64 divisor) {
  if ((divisor & (divisor - 1)) == 0) return value >> (63 - __clzll(divisor));
  return value / divisor - (value % divisor < 0);
}

// A Relation has bit c of byte i set if input coordinate i gives result coordinate c.
using Relation = u64;

DEVICE u32 byteOf(u64 word, int index) { return word >> 8 * index & 0xFF; }

DEVICE u64 transpose(u64 bits) {
  u64 swap = (bits ^ bits >> 7) & 0x00AA00AA00AA00AA;
  bits ^= swap ^ swap << 7;
  swap = (bits ^ bits >> 14) & 0x0000CCCC0000CCCC;
  bits ^= swap ^ swap << 14;
  swap = (bits ^ bits >> 28) & 0x00000000F0F0F0F0;
  return bits ^ swap ^ swap << 28;
}

// inputsOf returns the input coordinates that give anything.
DEVICE u32 inputsOf(Relation relation) {
  u64 columns = transpose(relation);
  u32 folded = u32(columns) | u32(columns >> 32);
  folded |= folded >> 16;
  return (folded | folded >> 8) & 0xFF;
}

struct Rule {
  i64 up, down, low, high;
  // With 8, a leaf is taken one coordinate at a time: their results lie so far
  // apart that most leaves in between would be empty. Otherwise 1.
  u64 slices;

  DEVICE i64 first(i64 input) const { return -floorDivide(-(up * input + low), down); }
  DEVICE i64 last(i64 input) const { return floorDivide(up * input + high, down); }

  // live returns the coordinates of one slice of a leaf that give a result: a
  // kernel narrower than its stride drops the others.
  DEVICE u32 live(int origin, u32 slice) const {
    u32 coordinates = slices == 1 ? 0xFF : 1 << slice;
#pragma unroll 1
    for (int i = 0; i < 8 && high - low + 1 < down; i++) {
      if (first(origin + i) > last(origin + i)) coordinates &= ~(1 << i);
    }
    return coordinates;
  }

  DEVICE Relation relate(int inputOrigin, int resultOrigin) const {
    i64 start = down == 1 ? up * inputOrigin + low - resultOrigin : down * resultOrigin - high - inputOrigin;
    u64 runs = 0;
#pragma unroll
    for (int i = 0; i < 8; i++, start += up * down) runs |= u64(run(start, start + high - low)) << 8 * i;
    return down == 1 ? runs : transpose(runs);
  }
};

// mapPlanes applies the relations of y and z to each plane of a mask.
DEVICE Mask mapPlanes(const Mask& mask, Relation alongY, Relation alongZ) {
  Mask rows{}, planes{};
#pragma unroll
  for (int z = 0; z < 8; z++) {
#pragma unroll
    for (int x = 0; x < 8; x++) {
      // No product carries, so the halves can be multiplied apart.
      u32 low = u32(mask.words[x]) >> z & 0x01010101, high = u32(mask.words[x] >> 32) >> z & 0x01010101;
      rows.words[x] |= u64(high * byteOf(alongZ, z)) << 32 | low * byteOf(alongZ, z);
    }
  }
#pragma unroll
  for (int y = 0; y < 8; y++) {
    u64 targets = bitsToBytes(byteOf(alongY, y));
#pragma unroll
    for (int x = 0; x < 8; x++) {
      u32 row = byteOf(rows.words[x], y);
      planes.words[x] |= u64(u32(targets >> 32) * row) << 32 | u32(targets) * row;
    }
  }
  return planes;
}

DEVICE Mask mixPlanes(const Mask& planes, Relation alongX) {
  Mask mask{};
#pragma unroll
  for (int bit = 0; bit < 64; bit++) {
    if (alongX >> bit & 1) mask.words[bit & 7] |= planes.words[bit >> 3];
  }
  return mask;
}

struct Spread {
  Inputs inputs;
  Rule x, y, z;
  u64 parts;  // threads that share the result leaves of one slice
  u64 isIdentity;
};

// Reach is a share of the result leaves that one slice of an input leaf may give.
struct Reach {
  u32 grid;
  Coord origin;  // of the input leaf
  Mask mask;
  Coord low;  // of the first result leaf
  u32 xs, ys, zs;
  u64 from, to;  // the share, with x fastest

  // forEachRow calls visit(first, count) for runs of leaves along x, until it returns false.
  template <class Visit>
  DEVICE void forEachRow(Visit visit) const {
    u32 x = 0, y = 0, z = 0;
    if (from != 0) x = from % xs, y = from / xs % ys, z = from / xs / ys;
    for (u64 left = to - from; left > 0; x = 0) {
      u32 count = min(left, u64(xs - x));
      if (!visit(Coord{int(low.x + 8 * x), int(low.y + 8 * y), int(low.z + 8 * z)}, count)) return;
      left -= count;
      if (++y == ys) y = 0, z++;
    }
  }
};

template <class Visit>
DEVICE void forEachReach(const Spread& spread, const Topology& topology, Visit visit) {
  u64 perLeaf = spread.x.slices * spread.y.slices * spread.z.slices * spread.parts;
  for (u64 item = threadRank(); item < spread.inputs.leaves * perLeaf; item += threadCount()) {
    u64 rank = item;
    u32 part = 0, slice = 0;
    if (perLeaf > 1) rank = item / perLeaf, part = item % perLeaf % spread.parts, slice = item % perLeaf / spread.parts;
    const Input& input = spread.inputs.grids[spread.inputs.holding(rank)];
    const Leaf* leaf = input.leaves() + (rank - input.firstLeaf);
    Coord origin = originOf(leaf);
    u32 xSlices = spread.x.slices, ySlices = spread.y.slices;
    Mask mask = leaf->mask & maskOf({spread.x.live(origin.x, slice % xSlices), spread.y.live(origin.y, slice / xSlices % ySlices),
                                     spread.z.live(origin.z, slice / xSlices / ySlices)});
    if (isEmpty(mask)) continue;

    Box box = boundsOf(mask);
    i64 x0 = spread.x.first(origin.x + box.low.x), x1 = spread.x.last(origin.x + box.high.x);
    i64 y0 = spread.y.first(origin.y + box.low.y), y1 = spread.y.last(origin.y + box.high.y);
    i64 z0 = spread.z.first(origin.z + box.low.z), z1 = spread.z.last(origin.z + box.high.z);
    if (min(x0, min(y0, z0)) < kIntMin || max(x1, max(y1, z1)) > kIntMax) return topology.reportOutOfRange();
    Reach reach{u32(input.target), origin, mask, originOf({int(x0), int(y0), int(z0)}, kLeafShift),
                u32((x1 >> 3) - (x0 >> 3) + 1), u32((y1 >> 3) - (y0 >> 3) + 1), u32((z1 >> 3) - (z0 >> 3) + 1)};
    reach.to = u64(reach.xs) * reach.ys * reach.zs;
    if (spread.parts > 1) reach.from = reach.to * part / spread.parts, reach.to = reach.to * (part + 1) / spread.parts;
    if (!visit(reach)) return;
  }
}

struct MarkSpread {
  Spread spread;
  Topology topology;
};

KERNEL(mark_spread, 256, MarkSpread) {
  const Spread& spread = args.spread;
  if (spread.isIdentity) {
    return spread.inputs.forEachLeaf(threadRank(), threadCount(), [&](u32 input, const Leaf* leaf) {
      args.topology.addLeaf(spread.inputs.grids[input].target, originOf(leaf));
    });
  }
  forEachReach(spread, args.topology, [&](const Reach& reach) {
    bool fits = true;
    reach.forEachRow([&](Coord c, u32 count) {
      Sides sides{0, inputsOf(spread.y.relate(reach.origin.y, c.y)), inputsOf(spread.z.relate(reach.origin.z, c.z))};
      for (; count > 0 && fits; count--, c.x += 8u) {
        sides.x = inputsOf(spread.x.relate(reach.origin.x, c.x));
        if (!isEmpty(reach.mask & maskOf(sides))) fits = args.topology.addLeaf(reach.grid, c);
      }
      return fits;
    });
    return fits;
  });
}

struct FillSpread {
  Spread spread;
  Assembly assembly;
};

KERNEL(fill_spread, 128, FillSpread) {
  const Spread& spread = args.spread;
  if (spread.isIdentity) {
    return spread.inputs.forEachLeaf(threadRank(), threadCount(), [&](u32 input, const Leaf* leaf) {
      orInto(args.assembly.findMask(spread.inputs.grids[input].target, originOf(leaf)), Mask(leaf->mask));
    });
  }
  forEachReach(spread, args.assembly.topology, [&](const Reach& reach) {
    reach.forEachRow([&](Coord c, u32 count) {
      Mask planes = mapPlanes(reach.mask, spread.y.relate(reach.origin.y, c.y), spread.z.relate(reach.origin.z, c.z));
      for (; count > 0 && !isEmpty(planes); count--, c.x += 8u) {
        Mask mask = mixPlanes(planes, spread.x.relate(reach.origin.x, c.x));
        if (!isEmpty(mask)) orInto(args.assembly.findMask(reach.grid, c), mask);
      }
      return true;
    });
    return true;
  });
}

KERNEL(write_refined, kLeafTile, FillSpread) {
  const Spread& spread = args.spread;
  finishLeaves<kOneTileLater>(args.assembly, [&](u32 grid, Coord c, Leaf* leaf) {
    Coord source{int(floorDivide(c.x, spread.x.up)), int(floorDivide(c.y, spread.y.up)), int(floorDivide(c.z, spread.z.up))};
    Coord origin = originOf(source, kLeafShift);
    Mask mask = spread.inputs.grids[grid].findLeaf(origin)->mask;
    mask = mapPlanes(mask, spread.y.relate(origin.y, c.y), spread.z.relate(origin.z, c.z));
    return leaf->mask = mixPlanes(mask, spread.x.relate(origin.x, c.x));
  });
}
