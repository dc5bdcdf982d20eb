// window.cuh saves millions of points of one grid a trip to the L2 cache each. A block,
// which is as large as can be, keeps the ids of the lower nodes of a box in shared memory.
//
// Order: in a first pass, threads race to enter an id. All write the same, and one that misses it searches.
#pragma once
#include "voxels.cuh"

constexpr u32 kBulkThreads = 1024;

// Window is the box around a sample of the points, or no box if that would be too large.
struct Window {
  // An entry is an id + 1, or 0 until someone has looked it up. The last stays 0.
  static constexpr u32 kEntries = 31 << 9, kOutside = kEntries - 1;
  using Entries = u16[kEntries];

  u16* entries;
  Coord low, size;  // in lower nodes

  // The whole block calls this.
  DEVICE Window(Entries& shared, const Voxels& sample) : entries(shared) {
    __shared__ Box ofWarps[kBulkThreads / 32];
    for (u32 i = threadIdx.x; i < kEntries; i += kBulkThreads) shared[i] = 0;
    Box box = Box::empty();
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) {
      if (sample.has(i)) box.include({nodeOf(sample.at[i]), nodeOf(sample.at[i])});
    }
    box = box.overWarp();
    if (lane() == 0) ofWarps[threadIdx.x >> 5] = box;
    __syncthreads();
    box = ofWarps[lane()].overWarp();
    low = box.low, size = box.high + Coord{1 - low.x, 1 - low.y, 1 - low.z};
    if (box.low.x > box.high.x || volume(size) > kOutside) size = {};
    // A sample misses the outermost points.
    if (size.x != 0 && volume(size + Coord{2, 2, 2}) <= kOutside) low = low + Coord{-1, -1, -1}, size = size + Coord{2, 2, 2};
  }

  // takeAll enters the lower nodes of an assembly, which spares each block their first
  // searches. The whole block calls it.
  DEVICE void takeAll(const Assembly& assembly) const {
    u32 count = size.x != 0 ? min(assembly.topology.lowerCount(), 2 * kEntries) : 0;
#pragma unroll 4
    for (u32 rank = threadIdx.x; rank < count; rank += kBulkThreads) {
      u32 place = placeOf(assembly.lowerPlaces[rank].origin);
      if (place != kOutside) entries[place] = rank + 1;
    }
    __syncthreads();
  }

  // find is findLowers.
  template <class Search>
  DEVICE void find(const Topology& topology, const Voxels& voxels, Ids& ids, Search search) const {
    if (size.x == 0) {
#pragma unroll
      for (u32 i = 0; i < kRowsPerThread; i++) ids[i] = topology.peekLower(0, voxels.at[i]);
    } else {
#pragma unroll
      for (u32 i = 0; i < kRowsPerThread; i++) ids[i] = fresh(&entries[placeOf(voxels.at[i])]) - 1;
    }
    searchMissing(voxels, ids, [&](Coord voxel) {
      u32 id = search(voxel), place = placeOf(voxel);
      if (place != kOutside && id < 0xFFFF) publish<u16>(&entries[place], id + 1);
      return id;
    });
  }

 private:
  DEVICE static Coord nodeOf(Coord c) { return {c.x >> kLowerShift, c.y >> kLowerShift, c.z >> kLowerShift}; }
  DEVICE static float volume(Coord size) { return float(size.x) * size.y * size.z; }

  DEVICE u32 placeOf(Coord voxel) const {
    Coord node = nodeOf(voxel);
    u32 x = node.x - low.x, y = node.y - low.y, z = node.z - low.z;
    return (x < u32(size.x)) & (y < u32(size.y)) & (z < u32(size.z)) ? (x * size.y + y) * size.z + z : kOutside;
  }
};
