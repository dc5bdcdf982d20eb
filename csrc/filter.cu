// filter.cu is the assembler's source for a subset of a grid's voxels.
//
// Out:   mark_filtered marks the input leaves that keep a voxel; write_filtered
//        works each one's mask out again, which costs less than storing it, and
//        finishes the leaf. Erosion has kernels of its own, for its shared memory.
#include "finish.cuh"
#include "stencil.cuh"

enum FilterKind : u32 { kKeepShared, kKeepUnshared, kKeepFlagged, kKeepMasked, kKeepInBox, kKeepInterior };

struct Filter {
  Inputs inputs;
  const Input* others;
  Array rows;
  Box box;
  Stencil stencil;
  FilterKind kind;
};

// Flags hands out one leaf's flags, reading eight at a time where it can.
struct Flags {
  const u8* next;
  u64 pitch;
  u32 left, bits = 0, ready = 0;

  DEVICE bool take() {
    if (ready == 0) refill();
    bool flag = bits & 1;
    bits >>= 1, ready--;
    return flag;
  }

 private:
  DEVICE void refill() {
    if (pitch == 1 && left >= 8 && reinterpret_cast<u64>(next) % 8 == 0) {
      constexpr u64 kLowBits = 0x7F * kLowBitOfEachByte;
      u64 bytes = __ldg(reinterpret_cast<const u64*>(next));
      u64 nonZero = (((bytes & kLowBits) + kLowBits) | bytes) >> 7 & kLowBitOfEachByte;
      bits = nonZero * 0x0102040810204080 >> 56, ready = 8;
    } else {
      bits = __ldg(next) != 0, ready = 1;
    }
    next += ready * pitch, left -= ready;
  }
};

// keepFlagged may stop at the first voxel that it keeps.
template <bool OneIsEnough>
DEVICE Mask keepFlagged(Mask mask, const Array& rows, u64 firstRow) {
  Flags flags{rows.row<u8>(firstRow), rows.pitch, mask.count()};
#pragma unroll
  for (u64& word : mask.words) {
    for (u64 left = word; left; left &= left - 1) {
      if (!flags.take()) {
        word ^= left & -left;
      } else if (OneIsEnough) {
        return mask;
      }
    }
  }
  return mask;
}

template <bool OneIsEnough>
DEVICE Mask filtered(const Filter& filter, u32 grid, const Leaf* leaf) {
  const Input& input = filter.inputs.grids[grid];
  Mask mask = leaf->mask;
  switch (filter.kind) {
    case kKeepFlagged:
      return keepFlagged<OneIsEnough>(mask, filter.rows, input.firstRow + leaf->indexes.first - 1);
    case kKeepMasked:
      return mask & filter.rows.maskAt(input.firstLeaf + (leaf - input.leaves()));
    case kKeepInBox:
      return mask & maskOfBox(filter.box, originOf(leaf));
    default:
      const Leaf* other = filter.others[grid].findLeaf(originOf(leaf));
      Mask others = other ? other->mask : Mask{};
      return mask & (filter.kind == kKeepShared ? others : ~others);
  }
}

struct MarkFiltered {
  Filter filter;
  Topology topology;
};

struct WriteFiltered {
  Filter filter;
  Assembly assembly;
};

KERNEL(mark_filtered, 256, MarkFiltered) {
  args.filter.inputs.forEachLeaf(threadRank(), threadCount(), [&](u32 grid, const Leaf* leaf) {
    if (!isEmpty(filtered<true>(args.filter, grid, leaf))) args.topology.addLeaf(grid, originOf(leaf));
  });
}

KERNEL(write_filtered, kLeafTile, WriteFiltered) {
  finishLeaves<kOneTileLater>(args.assembly, [&](u32 grid, Coord origin, Leaf* leaf) {
    return leaf->mask = filtered<false>(args.filter, grid, args.filter.inputs.grids[grid].findLeaf(origin));
  });
}

KERNEL(mark_eroded, kLeafTile, MarkFiltered) {
  const Filter& filter = args.filter;
  filter.inputs.forEachLeaf(threadRank(), threadCount(), [&](u32 grid, const Leaf* leaf) {
    if (!isEmpty(gather<true>(filter.inputs.grids[grid], originOf(leaf), filter.stencil))) args.topology.addLeaf(grid, originOf(leaf));
  });
}

KERNEL(write_eroded, kLeafTile, WriteFiltered) {
  finishLeaves<kOneTileLater>(args.assembly, [&](u32 grid, Coord origin, Leaf* leaf) {
    return leaf->mask = gather<true>(args.filter.inputs.grids[grid], origin, args.filter.stencil);
  });
}
