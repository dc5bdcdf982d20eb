// queries.cu lists what grids hold, and looks voxels up. Go twin: backend.Queries.
//
// Out:   the caller's arrays, each element once. No scratch.
#include "positions.cuh"

struct Describe {
  Inputs inputs;
  uint4* summaries;
};

KERNEL(describe, 256, Describe) {
  constexpr u32 kPieces = (sizeof(Header) + sizeof(Root)) / sizeof(uint4);
  for (u64 i = threadRank(); i < args.inputs.count * kPieces; i += threadCount()) {
    args.summaries[i] = reinterpret_cast<const uint4*>(args.inputs.grids[i / kPieces].start)[i % kPieces];
  }
}

struct ListVoxels {
  Inputs inputs;
  Array voxels;
};

// A warp takes a leaf, so that its stores are side by side.
KERNEL(list_voxels, 256, ListVoxels) {
  args.inputs.forEachLeaf(warpRank(), warpCount(), [&](u32 grid, const Leaf* leaf) {
    Mask mask = leaf->mask;
    Coord origin = originOf(leaf);
    u64 firstRow = args.inputs.grids[grid].firstRow + leaf->indexes.first - 1;
    for (u32 n = lane(), count = mask.count(); n < count; n += 32) args.voxels.setCoord(firstRow + n, voxelAt(origin, nthSlot(mask, n)));
  });
}

struct ListLeaves {
  Inputs inputs;
  Array origins, masks;
};

KERNEL(list_leaves, 256, ListLeaves) {
  u32 x = threadIdx.x & 7;
  args.inputs.forEachLeaf(threadRank() / 8, threadCount() / 8, [&](u32 grid, const Leaf* leaf) {
    u64 row = args.inputs.grids[grid].firstLeaf + (leaf - args.inputs.grids[grid].leaves());
    args.masks.row<u64>(row)[x] = leaf->mask.words[x];
    if (x == 0) args.origins.setCoord(row, originOf(leaf));
  });
}

// VoxelBlocks wants jumps zeroed, and the inputs' rows counted in blocks.
struct VoxelBlocks {
  Inputs inputs;
  Array first, jumps;
  u64 shift;
};

KERNEL(voxel_blocks, 256, VoxelBlocks) {
  args.inputs.forEachLeaf(threadRank(), threadCount(), [&](u32 grid, const Leaf* leaf) {
    const Input& input = args.inputs.grids[grid];
    u64 start = leaf->indexes.first - 1, end = start + Mask(leaf->mask).count();
    u64 block = start >> args.shift, within = start - (block << args.shift);
    if (within != 0) atomicOr(args.jumps.row<u64>(input.firstRow + block++) + within / 64, 1ull << within % 64);
    for (; block << args.shift < end; block++) *args.first.row<u32>(input.firstRow + block) = leaf - input.leaves();
  });
}

struct TapAxis {
  int stride, low;
  u32 count;

  // at finds tap number tap of c. It reports false if there is no such voxel.
  DEVICE bool at(int c, u32 tap, bool transposed, int* found) const {
    i64 offset = i64(low) + tap, position = transposed ? c - offset : i64(stride) * c + offset;
    bool divides = true;
    if (transposed) {
      u32 size = position < 0 ? -position : position, quotient = size / stride;
      divides = quotient * stride == size;
      position = position < 0 ? -i64(quotient) : quotient;
    }
    *found = int(position);
    return divides && position == *found;
  }
};

struct Lookup {
  Inputs inputs;
  Positions positions;
  Array indexes;
  TapAxis x, y, z;
  u8 transposed, global, isInt64, unused;
};

constexpr u32 kLookupThreads = 256;

// A block takes a query for each thread, and finds the lower node in the middle of
// its taps. Then threads take taps in turn, so that their stores are side by side.
KERNEL(lookup, kLookupThreads, Lookup) {
  struct Query {
    Coord voxel, middle;
    u32 grid, hasVoxel;
    const Lower* lower;
  };
  __shared__ Query queries[kLookupThreads];
  u32 taps = args.x.count * args.y.count * args.z.count;
  for (u64 first = u64(blockIdx.x) * kLookupThreads; first < args.positions.rows; first += u64(gridDim.x) * kLookupThreads) {
    u32 rows = min(args.positions.rows - first, u64(kLookupThreads));
    if (threadIdx.x < rows) {
      Query query;
      query.grid = args.positions.gridOf(first + threadIdx.x);
      query.hasVoxel = args.positions.voxelAt(first + threadIdx.x, query.grid, &query.voxel);
      args.x.at(query.voxel.x, args.x.count / 2, args.transposed, &query.middle.x);
      args.y.at(query.voxel.y, args.y.count / 2, args.transposed, &query.middle.y);
      args.z.at(query.voxel.z, args.z.count / 2, args.transposed, &query.middle.z);
      query.lower = args.inputs.grids[query.grid].findLower(query.middle);
      queries[threadIdx.x] = query;
    }
    __syncthreads();
    u32 rowStep = kLookupThreads / taps, tapStep = kLookupThreads % taps;
    for (u32 row = threadIdx.x / taps, tap = threadIdx.x % taps; row < rows;) {
      const Query& query = queries[row];
      const Input& input = args.inputs.grids[query.grid];
      u32 xy = tap / args.z.count, x = xy / args.y.count;
      Coord c;
      i64 index = -1;
      if (query.hasVoxel && args.x.at(query.voxel.x, x, args.transposed, &c.x) &&
          args.y.at(query.voxel.y, xy - x * args.y.count, args.transposed, &c.y) &&
          args.z.at(query.voxel.z, tap - xy * args.z.count, args.transposed, &c.z)) {
        index = indexIn(Input::leafIn(sameNode(c, query.middle, kLowerShift) ? query.lower : input.findLower(c), c), leafSlot(c));
      }
      if (args.global && index >= 0) index += input.firstRow;
      if (args.isInt64) {
        __stcs(args.indexes.row<i64>(first + row) + tap, index);
      } else {
        __stcs(args.indexes.row<int>(first + row) + tap, int(index));
      }
      row += rowStep, tap += tapStep;
      if (tap >= taps) row++, tap -= taps;
    }
    __syncthreads();
  }
}
