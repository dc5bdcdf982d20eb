// inputs.cuh reads the grids that operators and queries are given.
// Go twin: backend.Grid, which says what they can rely on.
#pragma once
#include "masks.cuh"

struct Input {
  const u8* start;
  Counts counts;
  u64 firstLeaf;  // over all inputs before it
  u64 firstRow;   // likewise, in an array with rows for each input
  u64 target;     // the grid that an operator makes of it

  DEVICE const Leaf* leaves() const { return reinterpret_cast<const Leaf*>(start + counts.firstLeaf()); }

  // findLower returns the lower node that holds c, or null.
  DEVICE const Lower* findLower(Coord c) const {
    const RootTile* tiles = reinterpret_cast<const RootTile*>(start + sizeof(Header) + sizeof(Root));
    u32 tile = lastAtMost(counts.uppers, inTileOrder(rootKey(c)), [&](u32 i) { return inTileOrder(__ldg(&tiles[i].key)); });
    if (counts.uppers == 0 || __ldg(&tiles[tile].key) != rootKey(c)) return nullptr;
    return childOf<Lower>(reinterpret_cast<const Upper*>(start + counts.firstUpper()) + tile, upperSlot(c));
  }

  DEVICE static const Leaf* leafIn(const Lower* lower, Coord c) { return lower ? childOf<Leaf>(lower, lowerSlot(c)) : nullptr; }
  DEVICE const Leaf* findLeaf(Coord c) const { return leafIn(findLower(c), c); }

 private:
  template <class Child, class Node>
  DEVICE static const Child* childOf(const Node* node, u32 slot) {
    if (!(__ldg(&node->childMask[slot >> 5]) >> (slot & 31) & 1)) return nullptr;
    return reinterpret_cast<const Child*>(reinterpret_cast<const u8*>(node) + __ldg(&node->table[slot]));
  }
};

struct Inputs {
  const Input* grids;
  u64 count, leaves;

  // holding returns the input that has a leaf, counted over all of them.
  DEVICE u32 holding(u64 leaf) const {
    return lastAtMost(count, leaf, [&](u32 i) { return grids[i].firstLeaf; });
  }

  // forEachLeaf calls visit(grid, leaf) for leaves first, first + step and so on.
  template <class Visit>
  DEVICE void forEachLeaf(u64 first, u64 step, Visit visit) const {
    for (u64 rank = first; rank < leaves; rank += step) {
      u32 grid = holding(rank);
      visit(grid, grids[grid].leaves() + (rank - grids[grid].firstLeaf));
    }
  }
};

DEVICE Coord originOf(const Leaf* leaf) { return originOf(leaf->start.low, kLeafShift); }

// indexIn returns the index of a slot within its grid, or -1. The leaf may be null.
DEVICE i64 indexIn(const Leaf* leaf, u32 slot) {
  if (!leaf) return -1;
  u32 x = slot >> 6;
  u64 word = __ldg(&leaf->mask.words[x]), bit = 1ull << (slot & 63);
  if (!(word & bit)) return -1;
  LeafIndexes indexes = leaf->indexes;
  return indexes.first - 1 + (x ? indexes.counts >> 9 * (x - 1) & 511 : 0) + __popcll(word & (bit - 1));
}

// Array is a caller's table.
struct Array {
  u8* start;
  u64 pitch;  // in bytes

  template <class T>
  DEVICE T* row(u64 index) const {
    return reinterpret_cast<T*>(start + index * pitch);
  }

  DEVICE Mask maskAt(u64 index) const {
    Mask mask;
#pragma unroll
    for (int x = 0; x < 8; x++) mask.words[x] = row<u64>(index)[x];
    return mask;
  }

  DEVICE Coord coordAt(u64 index) const { return {row<int>(index)[0], row<int>(index)[1], row<int>(index)[2]}; }
  DEVICE void setCoord(u64 index, Coord c) const { row<int>(index)[0] = c.x, row<int>(index)[1] = c.y, row<int>(index)[2] = c.z; }
};
