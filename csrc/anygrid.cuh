// anygrid.cuh reads a grid of any type and from any writer, which the host has
// validated. Go twin: backend.AnyGrid, and layout.Format and Tree.
#pragma once
#include "masks.cuh"

enum Number : u32 { kFloatNumber, kSignedNumber, kUnsignedNumber, kTruth };
enum Encoding : u32 { kPlain, kActiveBits, kBits, kQuantised, kAllIndexed, kActiveIndexed, kPointCounts };

struct NodeFormat {
  u32 values, min, max, average, deviation, size;
};

struct Format {
  u32 type;
  Encoding encoding;
  Number number;
  u32 numberSize, width, statisticSize, codeBits, entrySize, tileValue, tileSize;
  NodeFormat root, upper, lower, leaf;

  DEVICE u32 valueSize() const { return numberSize * width; }

  // These place the levels of a packed grid.
  DEVICE u64 firstUpper(Counts c) const { return sizeof(Header) + root.size + c.uppers * tileSize; }
  DEVICE u64 firstLower(Counts c) const { return firstUpper(c) + c.uppers * upper.size; }
  DEVICE u64 firstLeaf(Counts c) const { return firstLower(c) + c.lowers * lower.size; }
  DEVICE u64 endOfLeaves(Counts c) const { return firstLeaf(c) + c.leaves * leaf.size; }
};

// Spot is where a voxel's value lies: in a leaf, or else at value, which is a
// tile's or the background. Every voxel of the node of 1<<shift a side shares it.
struct Spot {
  const Leaf* leaf;  // only its start and mask are laid out as a Leaf's
  const u8* value;
  int shift;
  bool tileIsActive;

  DEVICE bool isActive(Coord c) const { return leaf ? leaf->mask.words[c.x & 7] >> (leafSlot(c) & 63) & 1 : tileIsActive; }
};

struct AnyGrid {
  const u8* start;
  Format format;

  DEVICE const u8* root() const { return start + kTreeOffset + reinterpret_cast<const Header*>(start)->rootOffset; }
  DEVICE u32 tileCount() const { return reinterpret_cast<const Root*>(root())->tileCount; }
  // Only a tile's key, child and active are laid out as a RootTile's.
  DEVICE const RootTile* tile(u32 i) const { return reinterpret_cast<const RootTile*>(root() + format.root.size + u64(i) * format.tileSize); }

  DEVICE Spot find(Coord c) const {
    const RootTile* own = findTile(c);
    if (!own) return {nullptr, root() + format.root.values, kUpperShift, false};
    if (own->child == 0) return {nullptr, reinterpret_cast<const u8*>(own) + format.tileValue, kUpperShift, own->active != 0};
    Spot spot{nullptr, nullptr, kLowerShift, false};
    const u8* lower = descend<Upper>(root() + own->child, format.upper, upperSlot(c), &spot);
    if (!lower) return spot;
    spot.shift = kLeafShift;
    spot.leaf = reinterpret_cast<const Leaf*>(descend<Lower>(lower, format.lower, lowerSlot(c), &spot));
    return spot;
  }

  // descend returns the child in a slot of an inner node, or null and that slot's tile.
  template <class Node>
  DEVICE const u8* descend(const u8* node, const NodeFormat& level, u32 slot, Spot* tile) const {
    const Node* masks = reinterpret_cast<const Node*>(node);
    const u8* entry = node + level.values + slot * format.entrySize;
    if (masks->childMask[slot >> 5] >> (slot & 31) & 1) return node + *reinterpret_cast<const i64*>(entry);
    tile->value = entry, tile->tileIsActive = masks->valueMask[slot >> 5] >> (slot & 31) & 1;
    return nullptr;
  }

 private:
  // findTile searches by halves, as every known writer sorts its tiles. The
  // format promises no order, so a miss looks at them all.
  DEVICE const RootTile* findTile(Coord c) const {
    u32 count = tileCount();
    if (count == 0) return nullptr;
    u32 i = lastAtMost(count, inTileOrder(rootKey(c)), [&](u32 other) { return inTileOrder(tile(other)->key); });
    if (tile(i)->key == rootKey(c)) return tile(i);
    for (i = 0; i < count; i++) {
      if (tile(i)->key == rootKey(c)) return tile(i);
    }
    return nullptr;
  }
};
