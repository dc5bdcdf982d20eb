// dilate.cu is the assembler's source for a dilation by one step.
//
// Out:   mark_dilated marks, from each input leaf, the neighbours that its voxels
//        reach. write_dilated gathers each result leaf's mask and finishes it.
#include "finish.cuh"
#include "stencil.cuh"

struct MarkDilated {
  Inputs inputs;
  Stencil stencil;
  Topology topology;
};

// touched returns the neighbour leaves whose face, edge or corner a mask has a voxel on.
DEVICE u32 touched(const Mask& mask) {
  u64 planes[] = {mask.words[0], flatten(mask), mask.words[7]};
  u64 ys[] = {0xFF, ~0ull, 0xFFull << 56}, zs[] = {kLowBitOfEachByte, ~0ull, kLowBitOfEachByte << 7};
  u32 offsets = 0;
#pragma unroll
  for (int offset = 0; offset < 27; offset++) offsets |= u32((planes[offset / 9] & ys[offset / 3 % 3] & zs[offset % 3]) != 0) << offset;
  return offsets;
}

KERNEL(mark_dilated, 256, MarkDilated) {
  args.inputs.forEachLeaf(threadRank(), threadCount(), [&](u32 grid, const Leaf* leaf) {
    Coord origin = originOf(leaf), c;
    u32 own = args.topology.addLower(grid, origin);
    for (u32 left = touched(Mask(leaf->mask)) & args.stencil; left && own != kNoId; left &= left - 1) {
      if (!neighbourLeaf(origin, __ffs(left) - 1, &c)) {
        args.topology.reportOutOfRange();
      } else {
        args.topology.markLeaf(sameNode(c, origin, kLowerShift) ? own : args.topology.addLower(grid, c), c);
      }
    }
  });
}

struct WriteDilated {
  Inputs inputs;
  Stencil mirrored;  // a voxel gathers from the opposite of where it would spread to
  Assembly assembly;
};

KERNEL(write_dilated, kLeafTile, WriteDilated) {
  finishLeaves<kOneTileLater>(args.assembly, [&](u32 grid, Coord origin, Leaf* leaf) {
    return leaf->mask = gather<false>(args.inputs.grids[grid], origin, args.mirrored);
  });
}
