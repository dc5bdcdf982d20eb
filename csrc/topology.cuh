// topology.cuh is how a source of voxels talks to the assembler.
//
// A source runs twice. First it marks the leaves that exist in a Topology. Once
// the assembler has given each node its place, it writes their masks through
// an Assembly. Ids are handed out in order of arrival, and never reach the
// result: places depend on the set of leaves alone.
#pragma once
#include "layout.cuh"
#include "tables.cuh"

// Status starts zeroed. The host reads it back, with the Counts that follow it.
struct Status {
  u32 roots, lowers;
  u32 overflow;  // the tables were too small; mark again with larger ones
  u32 blocksCounted;
  u64 firstBadRow;  // inverted, so that 0 means none
  u64 nonFinite, outOfRange;
  u32 lowersTaken, unused;
};

struct alignas(16) RootRecord {
  Coord origin;
  u32 grid;
  u64 lowersAndLeaves;  // lowers << 32 | leaves, once counted
  u64 unused;
};

struct LowerRecord {
  u32 root;
  u16 slot, leaves;
};

struct Topology {
  Status* status;
  Counts* counts;  // of each grid
  const Header* headers;
  WideTable rootTable;     // (tile, grid) to root id
  NarrowTable lowerTable;  // (root id, slot) to lower id
  RootRecord* roots;
  LowerRecord* lowers;
  u32* childMasks;  // kLowerWords for each lower id
  u32 capacity;     // of roots and of lowers
  u32 grids;

  // These are 0 after an overflow, so that later kernels do nothing.
  DEVICE u32 rootCount() const { return status->overflow ? 0 : status->roots; }
  DEVICE u32 lowerCount() const { return status->overflow ? 0 : status->lowers; }

  // findLower returns the id of the lower node that holds c, or kNoId.
  DEVICE u32 findLower(u32 grid, Coord c) const {
    u32 root = rootTable.find(keyOfRoot(grid, c), &status->overflow);
    return root == kNoId ? kNoId : findChild(root, upperSlot(c));
  }

  DEVICE u32 findChild(u32 root, u32 slot) const {
    return lowerTable.find(keyOfLower(root, slot), hashOfLower(root, slot), &status->overflow);
  }

  // addLower is findLower that adds what is missing. kNoId means overflow.
  DEVICE u32 addLower(u32 grid, Coord c) const {
    WideKey key = keyOfRoot(grid, c);
    u32 root = rootTable.find(key, &status->overflow);
    if (root == kNoId) root = insertRoot(key, grid, c);
    if (root == kNoId) return kNoId;
    u32 lower = findChild(root, upperSlot(c));
    return lower != kNoId ? lower : insertLower(root, upperSlot(c));
  }

  // markLeaf says that the leaf that holds c exists, in the given lower node.
  DEVICE void markLeaf(u32 lower, Coord c) const {
    u32 slot = lowerSlot(c), bit = 1u << (slot & 31);
    u32* word = &childMasks[lower * kLowerWords + (slot >> 5)];
    if (!(__ldca(word) & bit)) atomicOr(word, bit);
  }

 private:
  DEVICE static WideKey keyOfRoot(u32 grid, Coord c) {
    return {rootKey(c), grid, mix(c.x >> kUpperShift, c.y >> kUpperShift, c.z >> kUpperShift) + grid * 0x9E3779B9u};
  }
  DEVICE static u64 keyOfLower(u32 root, u32 slot) { return u64(root) << 15 | slot; }
  DEVICE static u32 hashOfLower(u32 root, u32 slot) { return slot * 0x9E3779B9u + root * 0xC13FA9A9u; }

  DEVICE u32 takeId(u32* counter) const {
    u32 id = atomicAdd(counter, 1);
    if (id < capacity) return id;
    publish(&status->overflow, 1u);
    return kNoId;
  }

  DEVICE u32 insertRoot(WideKey key, u32 grid, Coord c) const {
    return oncePerKey(key.low, key.high, [&] {
      return rootTable.insert(key, &status->overflow, [&] {
        u32 id = takeId(&status->roots);
        if (id != kNoId) roots[id] = {{c.x & -4096, c.y & -4096, c.z & -4096}, grid, 0, 0};
        return id;
      });
    });
  }

  DEVICE u32 insertLower(u32 root, u32 slot) const {
    return oncePerKey(keyOfLower(root, slot), 0, [&] {
      return lowerTable.insert(keyOfLower(root, slot), hashOfLower(root, slot), &status->overflow, [&] {
        u32 id = takeId(&status->lowers);
        if (id != kNoId) lowers[id] = {root, u16(slot), 0};
        return id;
      });
    });
  }
};

// A place says where a node goes. Ranks count through the whole batch.
struct GridPlace {
  u64 offset;  // in the result
  u64 voxels;
  u32 firstRoot, firstLower, firstLeaf, unused;
};

struct RootPlace {
  u32 id, firstLower, firstLeaf, unused;
  Box box;
};

struct alignas(16) LowerPlace {
  Coord origin;
  u32 grid;
  u32 id, rootRank;
  u32 firstLeaf, leaves;  // firstLeaf counts within the grid
};

// Children is 32 slots of a child mask, and how many children come before them.
struct alignas(8) Children {
  u32 mask, before;

  DEVICE bool has(u32 slot) const { return mask >> (slot & 31) & 1; }
  DEVICE u32 rank(u32 slot) const { return before + bitsBelow(mask, slot & 31); }
};

struct Assembly {
  Topology topology;
  u8* result;
  GridPlace* gridPlaces;
  RootPlace* rootPlaces;    // by rank
  LowerPlace* lowerPlaces;  // by rank
  Children* upperChildren;  // kUpperWords for each root id; before counts within the node
  Children* lowerChildren;  // kLowerWords for each lower id; before counts within the grid
  u64* voxelSums;           // by lower rank, for the scan in write.cu

  DEVICE u8* start(u32 grid) const { return result + gridPlaces[grid].offset; }
  DEVICE Leaf* leaves(u32 grid) const { return reinterpret_cast<Leaf*>(start(grid) + topology.counts[grid].firstLeaf()); }

  // findLeaf returns the position among its grid's leaves of the leaf that holds
  // c in the given lower node, or kNoId if nobody marked it.
  DEVICE u32 findLeaf(u32 lower, Coord c) const {
    if (lower == kNoId) return kNoId;
    u32 slot = lowerSlot(c);
    Children children = lowerChildren[lower * kLowerWords + (slot >> 5)];
    return children.has(slot) ? children.rank(slot) : kNoId;
  }
};
