// convert.cu takes grids of any type, and dense arrays, apart into topologies and
// sidecars. Go twin: backend.Converter.
//
// As a source of the assembler, list_uppers finds the upper nodes, mark_any goes
// down from them, and write_any looks each leaf of the result up in the input.
#include "anygrid.cuh"
#include "finish.cuh"
#include "inputs.cuh"

struct Member {
  const u8* start;
  u64 firstUpper;  // over all members before it
};

struct Members {
  const Member* at;
  Format format;

  DEVICE AnyGrid operator[](u32 grid) const { return {at[grid].start, format}; }
};

struct FoundUpper {
  const u8* node;
  Coord origin;
  u32 grid;
};

struct MarkAny {
  Members members;
  FoundUpper* uppers;
  u64 upperCount;
  Topology topology;
};

// A warp takes a grid.
KERNEL(list_uppers, 256, MarkAny) {
  for (u32 member = warpRank(); member < args.topology.grids; member += warpCount()) {
    AnyGrid grid = args.members[member];
    FoundUpper* next = args.uppers + args.members.at[member].firstUpper;
    for (u64 i = lane(), tiles = grid.tileCount(); i - lane() < tiles; i += 32) {
      i64 child = i < tiles ? grid.tile(i)->child : 0;
      u32 children = __ballot_sync(kAllLanes, child != 0);
      if (child != 0) {
        u64 key = grid.tile(i)->key;
        Coord origin{int(u32(key >> 42) << kUpperShift), int(u32(key >> 21) << kUpperShift), int(u32(key) << kUpperShift)};
        next[bitsBelow(children, lane())] = {grid.root() + child, origin, member};
      }
      next += __popc(children);
    }
  }
}

// markLower marks the leaves under one slot of an upper node, which is a child or
// an active tile. A warp calls it, and each lane keeps four words of the result.
DEVICE void markLower(const MarkAny& args, const FoundUpper& upper, u32 slot) {
  AnyGrid grid = args.members[upper.grid];
  Spot tile;
  const u8* lower = grid.descend<Upper>(upper.node, grid.format.upper, slot, &tile);
  const Lower* masks = reinterpret_cast<const Lower*>(lower);
  u32 active[kLowerWords / 32], any = 0;
#pragma unroll
  for (u32 i = 0; i < kLowerWords / 32; i++) {
    u32 own = 32 * i + lane(), children = lower ? masks->childMask[own] : 0;
    active[i] = lower ? masks->valueMask[own] : ~0u;
    for (u32 left = __ballot_sync(kAllLanes, children != 0); left; left &= left - 1) {
      u32 owner = __ffs(left) - 1;
      const Leaf* leaf = reinterpret_cast<const Leaf*>(grid.descend<Lower>(lower, grid.format.lower, (32 * i + owner) * 32 + lane(), &tile));
      u32 filled = __ballot_sync(kAllLanes, leaf && !isEmpty(leaf->mask));
      if (lane() == owner) active[i] |= filled;
    }
    any |= active[i];
  }
  if (!__ballot_sync(kAllLanes, any != 0)) return;
  u32 id = __shfl_sync(kAllLanes, lane() == 0 ? args.topology.addLower(upper.grid, lowerAt(upper.origin, slot)) : 0, 0);
  if (id == kNoId) return;
  // Nobody else has this node.
#pragma unroll
  for (u32 i = 0; i < kLowerWords / 32; i++) args.topology.childMasks[id * kLowerWords + 32 * i + lane()] = active[i];
}

// A warp takes 32 slots of an upper node. They lie far apart, so that a solid
// region is shared among many warps.
KERNEL(mark_any, 256, MarkAny) {
  constexpr u32 kScatter = 20251;  // odd, which makes it a permutation
  for (u64 item = warpRank(); item < args.upperCount * kUpperWords; item += warpCount()) {
    FoundUpper upper = args.uppers[item / kUpperWords];
    const Upper* masks = reinterpret_cast<const Upper*>(upper.node);
    u32 slot = (u32(item) * 32 + lane()) * kScatter % kUpperSlots;
    bool used = (masks->childMask[slot >> 5] | masks->valueMask[slot >> 5]) >> (slot & 31) & 1;
    for (u32 left = __ballot_sync(kAllLanes, used); left; left &= left - 1) {
      markLower(args, upper, __shfl_sync(kAllLanes, slot, __ffs(left) - 1));
    }
  }
}

struct WriteAny {
  Members members;
  Assembly assembly;
};

KERNEL(write_any, kLeafTile, WriteAny) {
  finishLeaves(args.assembly, [&](u32 grid, Coord origin, Leaf* leaf) {
    const Leaf* source = args.members[grid].find(origin).leaf;
    return leaf->mask = source ? source->mask : ~Mask{};
  });
}

DEVICE void readValue(const Format& format, const Spot& spot, Coord c, u8* row) {
  u32 size = format.readNumberSize();
  for (u32 column = 0; column < format.width; column++) storeWord(row + column * size, size, format.numberAt(spot, c, column));
}

// forEachVoxel calls visit(voxel, index) for the active voxels of a leaf. A warp calls it.
template <class Visit>
DEVICE void forEachVoxel(const Leaf* leaf, Visit visit) {
  Mask mask = leaf->mask;
  for (u32 n = lane(), count = mask.count(); n < count; n += 32) visit(voxelAt(originOf(leaf), nthSlot(mask, n)), leaf->indexes.first - 1 + n);
}

struct ReadValues {
  Inputs inputs;
  Array values;
  Members members;
};

KERNEL(read_values, 256, ReadValues) {
  args.inputs.forEachLeaf(warpRank(), warpCount(), [&](u32 grid, const Leaf* leaf) {
    Spot spot = args.members[grid].find(originOf(leaf));
    u64 firstRow = args.inputs.grids[grid].firstRow;
    forEachVoxel(leaf, [&](Coord c, u64 index) { readValue(args.members.format, spot, c, args.values.row<u8>(firstRow + index)); });
  });
}

struct Dense {
  Coord low;
  u32 unused;
  u64 sides[3];
  Array rows;

  DEVICE u64 count() const { return sides[0] * sides[1] * sides[2]; }
  DEVICE Coord voxelOf(u64 row) const {
    u64 line = row / sides[2];
    return low + Coord{int(line / sides[1]), int(line % sides[1]), int(row % sides[2])};
  }

  // rowOf returns null for a voxel outside the box.
  DEVICE u8* rowOf(Coord c) const {
    u64 x = i64(c.x) - low.x, y = i64(c.y) - low.y, z = i64(c.z) - low.z;
    return x < sides[0] && y < sides[1] && z < sides[2] ? rows.row<u8>((x * sides[1] + y) * sides[2] + z) : nullptr;
  }
};

struct ReadDense {
  Dense dense;
  AnyGrid grid;
};

KERNEL(read_dense, 256, ReadDense) {
  for (u64 row = threadRank(); row < args.dense.count(); row += threadCount()) {
    Coord c = args.dense.voxelOf(row);
    readValue(args.grid.format, args.grid.find(c), c, args.dense.rows.row<u8>(row));
  }
}

struct CopyDense {
  Dense dense;
  Array sidecar;
  const Leaf* leaves;
  u64 leafCount, numberSize, rowSize, toDense;
};

KERNEL(copy_dense, 256, CopyDense) {
  for (u64 rank = warpRank(); rank < args.leafCount; rank += warpCount()) {
    forEachVoxel(&args.leaves[rank], [&](Coord c, u64 index) {
      u8 *dense = args.dense.rowOf(c), *sparse = args.sidecar.row<u8>(index);
      u8 *to = args.toDense ? dense : sparse, *from = args.toDense ? sparse : dense;
      for (u64 at = 0; dense && at < args.rowSize; at += args.numberSize) storeWord(to + at, args.numberSize, loadWord(from + at, args.numberSize));
    });
  }
}

struct FlagOthers {
  u64 row[4];
  Array values, mask, flags;
  u64 rows, numberSize, rowSize;
};

KERNEL(flag_others, 256, FlagOthers) {
  for (u64 i = threadRank(); i < args.rows; i += threadCount()) {
    bool wanted = !args.mask.start || *args.mask.row<u8>(i), differs = false;
    for (u64 at = 0; wanted && at < args.rowSize; at += args.numberSize) {
      differs |= loadWord(args.values.row<u8>(i) + at, args.numberSize) != loadWord(reinterpret_cast<const u8*>(args.row) + at, args.numberSize);
    }
    *args.flags.row<u8>(i) = differs;
  }
}
