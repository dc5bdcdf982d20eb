// accumulate.cu keeps a mask for each leaf of input that is seen only once, and
// is the assembler's source for those leaves.
//
// In:    chunks of points. The host leaves room for a new leaf for each point.
// Out:   a table from leaf to id, and the masks by id, in zeroed slabs.
#include "binning.cuh"

constexpr u32 kSlabShift = 13;

struct LeafTable {
  WideTable table;
  Mask* const* slabs;
  u32* count;
  const u32* neverFull;  // a zero, for the table's overflow flag

  DEVICE Mask* mask(u32 id) const { return slabs[id >> kSlabShift] + (id & ((1 << kSlabShift) - 1)); }
  DEVICE u64 entries() const { return 1ull << table.bits; }

  // A leaf's key is 29 bits for each axis.
  DEVICE static WideKey keyOf(Coord c) {
    u32 x = u32(c.x) >> 3, y = u32(c.y) >> 3, z = u32(c.z) >> 3, hash = mix(x, y, z);
    return {u64(x) << 34 | u64(y) << 5 | z >> 24, z & 0xFFFFFF, (hash ^ hash >> 15) * 0x2C1B3C6Du};
  }

  // read returns the id in an entry, or kNoId, and that leaf's origin.
  DEVICE u32 read(u64 entry, Coord* origin) const {
    WideKey key;
    u32 id = table.read(entry, &key);
    *origin = {int(key.low >> 34 << 3), int(key.low >> 5 << 3), int((key.low << 24 | key.high) << 3)};
    return id;
  }

  DEVICE Mask* add(Coord c) const {
    WideKey key = keyOf(c);
    u32 id = table.find(key, neverFull);
    if (id == kNoId) {
      id = oncePerKey(key.low, key.high, [&] { return table.insert(key, neverFull, [&] { return atomicAdd(count, 1); }); });
    }
    return mask(id);
  }
};

struct AddPoints {
  Points points;
  LeafTable leaves;
};

template <class T>
DEVICE void addPoints(const AddPoints& args) {
  forEachVoxels<T, true>(args.points, [&](u32, const Voxels& voxels) {
    BitSetter setter{false};
    Mask* mask = nullptr;
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) {
      if (!voxels.has(i)) continue;
      if (!voxels.follows(i, kLeafShift)) mask = args.leaves.add(voxels.at[i]);
      setter.set(mask, voxels.at[i]);
    }
    setter.flush();
    return true;
  });
}

POINT_KERNELS(add_points, addPoints, AddPoints)

// forEachLeaf gives each thread a share of the leaves.
template <class Visit>
DEVICE void forEachLeaf(const LeafTable& leaves, Visit visit) {
  for (u64 entry = threadRank(); entry < leaves.entries(); entry += threadCount()) {
    Coord origin;
    u32 id = leaves.read(entry, &origin);
    if (id != kNoId) visit(origin, id);
  }
}

struct GrowLeafTable {
  LeafTable leaves;
  WideTable larger;
};

KERNEL(grow_leaf_table, 256, GrowLeafTable) {
  forEachLeaf(args.leaves, [&](Coord origin, u32 id) {
    args.larger.insert(LeafTable::keyOf(origin), args.leaves.neverFull, [&] { return id; });
  });
}

struct MarkLeafTable {
  LeafTable leaves;
  Topology topology;
};

KERNEL(mark_leaf_table, 256, MarkLeafTable) {
  forEachLeaf(args.leaves, [&](Coord origin, u32) {
    u32 lower = args.topology.addLower(0, origin);
    if (lower != kNoId) args.topology.markLeaf(lower, origin);
  });
}

struct FillLeafTable {
  LeafTable leaves;
  Assembly assembly;
};

KERNEL(fill_leaf_table, 256, FillLeafTable) {
  forEachLeaf(args.leaves, [&](Coord origin, u32 id) {
    u32 leaf = args.assembly.findLeaf(args.assembly.topology.findLower(0, origin), origin);
    args.assembly.leaves(0)[leaf].mask = *args.leaves.mask(id);
  });
}
