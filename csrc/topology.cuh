// topology.cuh is how a source of voxels talks to the assembler.
//
// A source runs twice. First it marks the leaves that exist in a Topology. Once
// the assembler has given each node its place, it writes their masks through
// an Assembly. Ids are handed out in order of arrival, and never reach the
// result: places depend on the set of leaves alone. In an Assembly, the table of
// lower nodes gives each one's rank in place of its id.
#pragma once
#include "table.cuh"

enum Overflow : u32 {
  kTablesTooSmall = 1,  // mark again with larger ones
  kResultRefused,       // by count_nodes, for a result that has its memory already
};

// Status starts zeroed. The host reads it back, with the Counts that follow it.
struct Status {
  u32 roots, lowers;
  u32 overflow;  // an Overflow, or 0
  u32 blocksCounted;
  u64 firstBadRow;  // inverted, so that 0 means none
  u64 nonFinite, outOfRange;
  u32 leafTilesTaken;
  int scatter;  // positive if sampleOrder found that points leap between lower nodes
};

struct alignas(16) RootRecord {
  Coord origin;
  u32 grid;
  u64 lowersAndLeaves;  // lowers << 32 | leaves, once counted
  u64 unused;
};

struct alignas(16) LowerRecord {
  Coord origin;
  u32 grid;
  u32 root, leaves;  // once counted
  u64 unused;
};

struct Topology {
  Status* status;
  Counts* counts;  // of each grid
  const Header* headers;
  // Sources look lower nodes up by their whole key, which takes half the loads
  // of going through the root. Roots are found afterwards, once for each lower node.
  Table lowerTable, rootTable;
  RootRecord* roots;
  LowerRecord* lowers;
  u32* childMasks;  // kLowerWords for each lower id
  u32 capacity;     // of roots and of lowers
  u32 grids;
  // If the host is not going to look at the status, the most nodes that the one grid may have.
  Counts room;
  u64 hasRoom;

  // These are 0 after an overflow, so that later kernels do nothing.
  DEVICE u32 rootCount() const { return status->overflow ? 0 : status->roots; }
  DEVICE u32 lowerCount() const { return status->overflow ? 0 : status->lowers; }

  // peekLower is findLower, but answers kNoId for the few nodes that need a search.
  DEVICE u32 peekLower(u32 grid, Coord c) const {
    Key key = keyOf(grid, c, kLowerShift);
    return lowerTable.peek(key, key.hash());
  }

  // findLower returns the id of the lower node that holds c, or kNoId.
  DEVICE u32 findLower(u32 grid, Coord c) const {
    Key key = keyOf(grid, c, kLowerShift);
    return lowerTable.find(key, key.hash());
  }

  // addLower is findLower that adds what is missing. kNoId means overflow.
  DEVICE u32 addLower(u32 grid, Coord c) const {
    Key key = keyOf(grid, c, kLowerShift);
    return lowerTable.add(key, key.hash(), [&] {
      u32 id = atomicAdd(&status->lowers, 1);
      if (id >= capacity) return publish<u32>(&status->overflow, kTablesTooSmall), kNoId;
      lowers[id].origin = originOf(c, kLowerShift), lowers[id].grid = grid;
      return id;
    });
  }

  DEVICE u32* childWord(u32 lower, Coord c) const { return &childMasks[lower * kLowerWords + (lowerSlot(c) >> 5)]; }
  DEVICE static u32 childBit(Coord c) { return 1u << (lowerSlot(c) & 31); }

  // markLeaf says that the leaf that holds c exists, in the given lower node.
  DEVICE void markLeaf(u32 lower, Coord c) const {
    if (lower != kNoId && !(__ldca(childWord(lower, c)) & childBit(c))) atomicOr(childWord(lower, c), childBit(c));
  }

  // addLeaf is addLower and markLeaf. False means overflow.
  DEVICE bool addLeaf(u32 grid, Coord c) const {
    u32 lower = addLower(grid, c);
    markLeaf(lower, c);
    return lower != kNoId;
  }

  DEVICE void reportOutOfRange() const { publish(&status->outOfRange, 1ull); }
};

// A place says where a node goes. Ranks count through the whole batch.
struct GridPlace {
  u64 offset;  // in the result
  u32 firstRoot, firstLower, firstLeaf, unused;
};

struct alignas(16) RootPlace {
  u32 id, firstLower, firstLeaf, lowers;
};

struct alignas(16) LowerPlace {
  Coord origin;
  u32 grid;
  u32 id, firstLeaf, leaves, unused;  // firstLeaf counts within the grid
};

constexpr u32 kLeafTile = 256;

struct Assembly {
  Topology topology;
  u8* result;
  GridPlace* gridPlaces;
  RootPlace* rootPlaces;    // by rank
  LowerPlace* lowerPlaces;  // by rank
  Children* upperChildren;  // kUpperWords for each root id; before counts within the node
  Children* lowerChildren;  // kLowerWords for each lower rank; before counts within the grid
  Box* lowerBoxes;          // by rank
  u64* voxelSums;           // for each kLeafTile leaves
  u64 rootRoom;             // in rootPlaces and upperChildren

  // Inner nodes are placed before the host has the counts. If it guessed too few roots, it asks again.
  DEVICE bool lacksRoots() const { return topology.rootCount() > rootRoom; }

  DEVICE u8* start(u32 grid) const { return result + gridPlaces[grid].offset; }
  DEVICE Leaf* leaves(u32 grid) const { return reinterpret_cast<Leaf*>(start(grid) + topology.counts[grid].firstLeaf()); }

  DEVICE u64 leafCount() const {
    u32 last = topology.grids - 1;
    return topology.status->overflow ? 0 : gridPlaces[last].firstLeaf + topology.counts[last].leaves;
  }

  // The whole launch calls this.
  DEVICE void clearVoxelSums() const {
    for (u64 tile = threadRank(), leaves = leafCount(); tile * kLeafTile < leaves; tile += threadCount()) voxelSums[tile] = 0;
  }

  // findLeaf returns the position among its grid's leaves of the leaf that holds
  // c in the given lower node, or kNoId if nobody marked it.
  DEVICE u32 findLeaf(u32 lower, Coord c) const {
    u32 slot = lowerSlot(c);
    Children children = lowerChildren[(lower != kNoId ? lower : 0) * kLowerWords + (slot >> 5)];  // no branch, so that loads overlap
    return lower != kNoId && children.has(slot) ? children.rank(slot) : kNoId;
  }

  // findMask returns the mask of the leaf that holds c, or null if nobody marked it.
  DEVICE Mask* findMask(u32 grid, Coord c) const {
    u32 leaf = findLeaf(topology.findLower(grid, c), c);
    return leaf != kNoId ? &leaves(grid)[leaf].mask : nullptr;
  }
};
