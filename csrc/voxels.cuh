// voxels.cuh takes a thread's voxels to their nodes: it finds, marks and fills them.
//
// Instructions limit these loops as much as memory does, so each has a short way
// without branches, in which the loads of all four voxels overlap.
#pragma once
#include "binning.cuh"

using Ids = u32[kRowsPerThread];

// searchMissing replaces each kNoId of a valid voxel by search(voxel).
template <class Search>
DEVICE void searchMissing(const Voxels& voxels, Ids& ids, Search search) {
  if (int(ids[0] | ids[1] | ids[2] | ids[3]) < 0) {
    u32 missing = 0;
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) missing |= u32(ids[i] == kNoId) << i;
    // The inner loops keep the arrays in registers.
    for (missing &= voxels.valid; missing; missing &= missing - 1) {
      u32 next = __ffs(missing) - 1;
      Coord voxel = voxels.at[0];
#pragma unroll
      for (u32 i = 1; i < kRowsPerThread; i++) voxel = i == next ? voxels.at[i] : voxel;
      u32 id = search(voxel);
#pragma unroll
      for (u32 i = 0; i < kRowsPerThread; i++) ids[i] = i == next ? id : ids[i];
    }
  }
  __syncwarp();
}

// findLowers gives each voxel the id of its lower node, or kNoId. Search takes those that a peek misses.
template <class Search>
DEVICE void findLowers(const Topology& topology, u32 grid, const Voxels& voxels, Ids& ids, Search search) {
#pragma unroll
  for (u32 i = 0; i < kRowsPerThread; i++) ids[i] = topology.peekLower(grid, voxels.at[i]);
  searchMissing(voxels, ids, search);
}

// Updates is bits to set in words. A word without bits is never touched.
struct Updates {
  u32 *words[kRowsPerThread], bits[kRowsPerThread];

  // dropSet reads the words, which pays when most bits are set already.
  DEVICE void dropSet() {
    u32 old[kRowsPerThread];
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) old[i] = bits[i] ? *words[i] : 0;
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) bits[i] &= ~old[i];
  }

  DEVICE void apply() {
    forEachWord([](u32* word, u32 bits) { atomicOr(word, bits); });
  }

  // forEachWord calls visit(word, bits) once for those that share a word.
  template <class Visit>
  DEVICE void forEachWord(Visit visit) {
    if ((bits[0] | bits[1] | bits[2] | bits[3]) == 0) return;
#pragma unroll
    for (u32 i = 1; i < kRowsPerThread; i++) {
#pragma unroll
      for (u32 earlier = 0; earlier < i; earlier++) {
        if (words[earlier] == words[i]) bits[earlier] |= bits[i], bits[i] = 0;
      }
    }
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) {
      if (bits[i]) visit(words[i], bits[i]);
    }
  }

  // setVoxel makes update i that of a voxel in its leaf's mask. Wanted is 1 or 0.
  DEVICE void setVoxel(u32 i, Mask* mask, Coord voxel, u32 wanted) {
    u32 slot = leafSlot(voxel);
    words[i] = reinterpret_cast<u32*>(mask) + (slot >> 5), bits[i] = wanted << (slot & 31);
  }
};

// foundBit is 1 if voxel i is valid and has a lower node, or else 0.
DEVICE u32 foundBit(const Voxels& voxels, const Ids& lowers, u32 i) { return voxels.valid >> i & ~lowers[i] >> 31; }

// slotWord returns where a voxel's slot lies among the words of all lower nodes. For kNoId it takes the first.
DEVICE u32 slotWord(u32 lower, u32 slot) { return max(int(lower), 0) * kLowerWords + (slot >> 5); }

struct MarkPoints {
  Points points;
  Topology topology;
};

// markLeaves marks the leaf of each voxel. Its lower nodes come from find(ids, search),
// as from findLowers. False means overflow.
template <class Find>
DEVICE bool markLeaves(const Topology& topology, u32 grid, const Voxels& voxels, Find find) {
  Ids lowers;
  bool fits = true;
  find(lowers, [&](Coord voxel) {
    u32 id = fits ? topology.addLower(grid, voxel) : kNoId;
    fits = id != kNoId;
    return id;
  });
  Updates updates;
#pragma unroll
  for (u32 i = 0; i < kRowsPerThread; i++) {
    u32 slot = lowerSlot(voxels.at[i]);
    updates.words[i] = &topology.childMasks[slotWord(lowers[i], slot)], updates.bits[i] = foundBit(voxels, lowers, i) << (slot & 31);
  }
  updates.dropSet();
  updates.apply();
  return fits;
}

struct FillPoints {
  Points points;
  Assembly assembly;
  u32 mostlyDuplicates, mayMerge;
};

// leafUpdates returns the bit of each voxel, which lies in the given lower node, among its grid's leaves.
DEVICE Updates leafUpdates(const FillPoints& fill, Leaf* leaves, const Voxels& voxels, const Ids& lowers) {
  Updates updates;
#pragma unroll
  for (u32 i = 0; i < kRowsPerThread; i++) {
    u32 slot = lowerSlot(voxels.at[i]);
    Children children = fill.assembly.lowerChildren[slotWord(lowers[i], slot)];
    u32 wanted = foundBit(voxels, lowers, i) & children.mask >> (slot & 31);
    updates.setVoxel(i, &leaves[children.rank(slot)].mask, voxels.at[i], wanted);
  }
  if (fill.mostlyDuplicates) updates.dropSet();
  return updates;
}
