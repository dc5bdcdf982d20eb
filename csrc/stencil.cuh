// stencil.cuh combines each voxel of a leaf with its neighbours in [-1, 1]³.
#pragma once
#include "inputs.cuh"
#include "topology.cuh"

// Go twin: backend.Stencil. Since it has, with each offset, those with a part
// zeroed, its voxels reach just the leaves at the same offsets.
using Stencil = u32;

// neighbourLeaf moves an origin by one leaf. It reports false past the end of int32.
DEVICE bool neighbourLeaf(Coord origin, int offset, Coord* moved) {
  i64 x = origin.x + 8ll * (offset / 9 - 1), y = origin.y + 8ll * (offset / 3 % 3 - 1), z = origin.z + 8ll * (offset % 3 - 1);
  *moved = {int(x), int(y), int(z)};
  return x == moved->x && y == moved->y && z == moved->z;
}

// gather returns, for each voxel p of the leaf at origin, whether p + s is active
// for any offset s or, with All, for every one. Blocks have at most kLeafTile threads.
template <bool All>
DEVICE Mask gather(const Input& input, Coord origin, Stencil stencil) {
  // A thread's 27 leaves are too many for registers.
  __shared__ u32 found[27][kLeafTile];
  const Leaf* leaves = input.leaves();
  const Lower* own = input.findLower(origin);
#pragma unroll 3
  for (int offset = 0; offset < 27; offset++) {
    Coord c;
    const Leaf* leaf = nullptr;
    if (stencil >> offset & 1 && neighbourLeaf(origin, offset, &c)) {
      leaf = Input::leafIn(sameNode(c, origin, kLowerShift) ? own : input.findLower(c), c);
    }
    found[offset][threadIdx.x] = leaf ? u32(leaf - leaves) : kNoId;
  }

  Mask result = All ? ~Mask{} : Mask{};
#pragma unroll
  for (int x = -1; x <= 8; x++) {
    // near[ny][dz] is plane x of the leaves at y offset ny - 1, moved by dz - 1.
    u64 near[3][3];
#pragma unroll
    for (int ny = 0; ny < 3; ny++) {
      u64 words[3];
#pragma unroll
      for (int nz = 0; nz < 3; nz++) {
        u32 leaf = found[9 * ((x + 8) >> 3) + 3 * ny + nz][threadIdx.x];
        words[nz] = leaf != kNoId ? __ldg(&leaves[leaf].mask.words[x & 7]) : 0;
      }
      near[ny][0] = (words[1] << 1 & ~kLowBitOfEachByte) | (words[0] >> 7 & kLowBitOfEachByte);
      near[ny][1] = words[1];
      near[ny][2] = (words[1] & ~kLowBitOfEachByte) >> 1 | (words[2] & kLowBitOfEachByte) << 7;
    }
#pragma unroll
    for (int dz = 0; dz < 3; dz++) {
      u64 moved[] = {near[1][dz] << 8 | near[0][dz] >> 56, near[1][dz], near[1][dz] >> 8 | near[2][dz] << 56};
#pragma unroll
      for (int dxy = 0; dxy < 9; dxy++) {
        int target = x - (dxy / 3 - 1);
        if (target < 0 || target > 7 || !(stencil >> (3 * dxy + dz) & 1)) continue;
        u64& word = result.words[target & 7];
        word = All ? word & moved[dxy % 3] : word | moved[dxy % 3];
      }
    }
  }
  return result;
}
