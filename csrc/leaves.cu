// leaves.cu holds the assembler's sources for leaves that the caller describes:
// a list of them, or a box.
#include "finish.cuh"
#include "inputs.cuh"

struct LeafList {
  Array origins, masks;
  const u64* offsets;  // grids + 1 of them
  u64 grids;

  template <class Visit>
  DEVICE void forEach(Visit visit) const {
    for (u64 row = offsets[0] + threadRank(); row < offsets[grids]; row += threadCount()) {
      Mask mask = masks.maskAt(row);
      if (!isEmpty(mask)) visit(lastAtMost(grids, row, [&](u32 i) { return offsets[i]; }), origins.coordAt(row), mask);
    }
  }
};

struct MarkLeafList {
  LeafList list;
  Topology topology;
};

KERNEL(mark_leaf_list, 256, MarkLeafList) {
  args.list.forEach([&](u32 grid, Coord c, const Mask&) { args.topology.addLeaf(grid, c); });
}

struct FillLeafList {
  LeafList list;
  Assembly assembly;
};

KERNEL(fill_leaf_list, 256, FillLeafList) {
  args.list.forEach([&](u32 grid, Coord c, const Mask& mask) {
    // Only a list that changed between the two passes has leaves without a place.
    if (Mask* shared = args.assembly.findMask(grid, c)) orInto(shared, mask);
  });
}

struct DenseBox {
  Box box;
  Array flags;  // or null

  // maskAt may stop at the first voxel that it keeps.
  template <bool OneIsEnough>
  DEVICE Mask maskAt(Coord origin) const {
    Mask mask = maskOfBox(box, origin);
    if (!flags.start) return mask;
    i64 ys = i64(box.high.y) - box.low.y + 1, zs = i64(box.high.z) - box.low.z + 1;
    i64 corner = ((i64(origin.x) - box.low.x) * ys + origin.y - box.low.y) * zs + origin.z - box.low.z;
#pragma unroll
    for (int x = 0; x < 8; x++) {
      for (u64 left = mask.words[x]; left; left &= left - 1) {
        int yz = __ffsll(left) - 1;
        if (!*flags.row<u8>(corner + (x * ys + (yz >> 3)) * zs + (yz & 7))) {
          mask.words[x] ^= 1ull << yz;
        } else if (OneIsEnough) {
          return mask;
        }
      }
    }
    return mask;
  }
};

struct MarkBox {
  DenseBox dense;
  Topology topology;
};

KERNEL(mark_box, 256, MarkBox) {
  Box box = args.dense.box;
  Coord low = originOf(box.low, kLeafShift);
  u64 xs = (box.high.x >> 3) - (low.x >> 3) + 1, ys = (box.high.y >> 3) - (low.y >> 3) + 1, zs = (box.high.z >> 3) - (low.z >> 3) + 1;
  for (u64 leaf = threadRank(); leaf < xs * ys * zs; leaf += threadCount()) {
    Coord origin{int(low.x + 8 * (leaf / zs / ys)), int(low.y + 8 * (leaf / zs % ys)), int(low.z + 8 * (leaf % zs))};
    if (!isEmpty(args.dense.maskAt<true>(origin)) && !args.topology.addLeaf(0, origin)) return;
  }
}

struct WriteBox {
  DenseBox dense;
  Assembly assembly;
};

KERNEL(write_box, kLeafTile, WriteBox) {
  finishLeaves(args.assembly, [&](u32, Coord origin, Leaf* leaf) { return leaf->mask = args.dense.maskAt<false>(origin); });
}

// write_whole_leaves finishes a source whose leaves are all full.
KERNEL(write_whole_leaves, kLeafTile, Assembly) {
  finishLeaves(args, [](u32, Coord, Leaf* leaf) { return leaf->mask = ~Mask{}; });
}
