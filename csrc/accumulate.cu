// accumulate.cu keeps a mask for each leaf of input that is seen only once, and
// is the assembler's source for those leaves.
//
// In:    chunks of points. The host leaves room for a new leaf for each point.
// Out:   a table from leaf to id, and the masks by id, in zeroed slabs.
#include "voxels.cuh"
#include "masks.cuh"

constexpr u32 kSlabShift = 13;

struct LeafTable {
  Table table;
  Mask* const* slabs;
  u32* count;

  DEVICE Mask* mask(u32 id) const { return slabs[id >> kSlabShift] + (id & ((1 << kSlabShift) - 1)); }

  // Leaves are too many and too close for Key::hash alone.
  DEVICE static u32 hash(Key key) {
    u32 mixed = key.x * 0xD1B54A33u + key.y * 0xABC98389u + key.z * 0x8CB92BA7u;
    return (mixed ^ mixed >> 15) * 0x2C1B3C6Du;
  }

  DEVICE Mask* add(Coord c) const {
    Key key = keyOfLeaf(c);
    return mask(table.add(key, hash(key), [&] { return atomicAdd(count, 1); }));
  }
};

struct AddPoints {
  Points points;
  LeafTable leaves;
  u64 wholeLeaves;
};

template <class T>
DEVICE void addPoints(const AddPoints& args) {
  forEachVoxels<T, kFirstPass>(args.points, [&](u32, const Voxels& voxels) {
    u32 firsts = voxels.firsts(kLeafShift);
    Mask* mask = nullptr;
    Updates updates;
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) {
      if (firsts >> i & 1) {
        mask = args.leaves.add(voxels.at[i]);
        if (args.wholeLeaves && !isEmpty(~*mask)) orInto(mask, ~Mask{});
      }
      updates.setVoxel(i, mask, voxels.at[i], mask && voxels.has(i));
    }
    updates.apply();
    return true;
  });
}

POINT_KERNELS(add_points, addPoints, AddPoints)

// forEachLeaf gives each thread a share of the leaves.
template <class Visit>
DEVICE void forEachLeaf(const LeafTable& leaves, Visit visit) {
  for (u64 entry = threadRank(); entry < leaves.table.size(); entry += threadCount()) {
    Key key;
    u32 id = leaves.table.read(entry, &key);
    if (id != kNoId) visit(originOf({int(key.x), int(key.y), int(key.z)}, kLeafShift), id);
  }
}

struct GrowLeafTable {
  LeafTable leaves;
  Table larger;
};

KERNEL(grow_leaf_table, 256, GrowLeafTable) {
  forEachLeaf(args.leaves, [&](Coord origin, u32 id) {
    Key key = keyOfLeaf(origin);
    args.larger.add(key, LeafTable::hash(key), [&] { return id; });
  });
}

struct MarkLeafTable {
  LeafTable leaves;
  Topology topology;
};

KERNEL(mark_leaf_table, 256, MarkLeafTable) {
  forEachLeaf(args.leaves, [&](Coord origin, u32) {
    args.topology.addLeaf(0, origin);
  });
}

struct FillLeafTable {
  LeafTable leaves;
  Assembly assembly;
};

KERNEL(fill_leaf_table, 256, FillLeafTable) {
  forEachLeaf(args.leaves, [&](Coord origin, u32 id) {
    *args.assembly.findMask(0, origin) = *args.leaves.mask(id);
  });
}
