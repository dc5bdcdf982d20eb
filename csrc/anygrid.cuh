// anygrid.cuh reads a grid of any type and from any writer, which the host has
// validated. Go twin: backend.AnyGrid, and layout.Format and Tree.
#pragma once
#include "inputs.cuh"

enum Number : u32 { kFloatNumber, kSignedNumber, kUnsignedNumber, kTruth };
enum Encoding : u32 { kPlain, kActiveBits, kBits, kQuantised, kAllIndexed, kActiveIndexed, kPointCounts };

constexpr u32 kTypeHalf = 9;

// halfToFloat gives the bits of the float32 that an IEEE binary16 stands for.
DEVICE u32 halfToFloat(u32 half) {
  u32 sign = half >> 15 << 31, exponent = half >> 10 & 31, fraction = half & 1023;
  if (exponent == 0) return sign | __float_as_uint(__fmul_rn(float(fraction), 1.0f / (1 << 24)));
  return sign | (exponent == 31 ? 255 : exponent + 127 - 15) << 23 | fraction << 13;
}

// loadWord and storeWord move 1, 2, 4 or 8 bytes that are aligned to their size.
DEVICE u64 loadWord(const u8* from, u32 size) {
  if (size == 4) return *reinterpret_cast<const u32*>(from);
  if (size == 8) return *reinterpret_cast<const u64*>(from);
  return size == 2 ? *reinterpret_cast<const u16*>(from) : *from;
}

DEVICE void storeWord(u8* to, u32 size, u64 word) {
  switch (size) {
    case 4: *reinterpret_cast<u32*>(to) = u32(word); break;
    case 8: *reinterpret_cast<u64*>(to) = word; break;
    case 2: *reinterpret_cast<u16*>(to) = u16(word); break;
    default: *to = u8(word);
  }
}

// Spot is where a voxel's value lies: in a leaf, or else at value, which is a
// tile's or the background. Every voxel of the node of 1<<shift a side shares it.
struct Spot {
  const Leaf* leaf;  // only its start and mask are laid out as a Leaf's
  const u8* value;
  int shift;
  bool tileIsActive;

  DEVICE bool isActive(Coord c) const { return leaf ? leaf->mask.words[c.x & 7] >> (leafSlot(c) & 63) & 1 : tileIsActive; }
};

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
  // A value reads as width numbers of this size. Only a Half's grow: to float32.
  DEVICE u32 readNumberSize() const { return type == kTypeHalf ? 4 : numberSize; }

  // storedNumber returns the bits, as they read, of a number of a tile's value or the background.
  DEVICE u64 storedNumber(const u8* value, u32 column) const {
    u64 bits = loadWord(value + column * numberSize, numberSize);
    return type == kTypeHalf ? halfToFloat(bits) : number == kTruth ? bits != 0 : bits;
  }

  // leafNumber is storedNumber for a voxel of a leaf, active or not.
  DEVICE u64 leafNumber(const Leaf* node, u32 slot, u32 column) const {
    const u8* values = reinterpret_cast<const u8*>(node) + leaf.values;
    switch (encoding) {
      case kPlain: return storedNumber(values + slot * valueSize(), column);
      case kActiveBits: return node->mask.words[slot >> 6] >> (slot & 63) & 1;
      case kBits: return values[slot >> 3] >> (slot & 7) & 1;
      case kAllIndexed: return node->indexes.first + slot;
      case kActiveIndexed: return indexIn(node, slot) + 1;
      case kPointCounts: return reinterpret_cast<const u16*>(values)[slot];
      default: break;
    }
    u32 bits = codeBits ? codeBits : 1 << (node->start.extentAndFlags >> 29);
    u32 code = reinterpret_cast<const u32*>(values)[slot * bits >> 5] >> (slot * bits & 31) & u32((1ull << bits) - 1);
    const float* baseAndStep = reinterpret_cast<const float*>(&node->indexes);
    return __float_as_uint(__fadd_rn(__fmul_rn(float(code), baseAndStep[1]), baseAndStep[0]));
  }

  // numberAt is either of them, for the spot that AnyGrid::find gave for c.
  DEVICE u64 numberAt(const Spot& spot, Coord c, u32 column) const {
    return spot.leaf ? leafNumber(spot.leaf, leafSlot(c), column) : storedNumber(spot.value, column);
  }

  // These place the levels of a packed grid.
  DEVICE u64 firstUpper(Counts c) const { return sizeof(Header) + root.size + c.uppers * tileSize; }
  DEVICE u64 firstLower(Counts c) const { return firstUpper(c) + c.uppers * upper.size; }
  DEVICE u64 firstLeaf(Counts c) const { return firstLower(c) + c.lowers * lower.size; }
  DEVICE u64 endOfLeaves(Counts c) const { return firstLeaf(c) + c.leaves * leaf.size; }
};

struct AnyGrid {
  const u8* start;
  Format format;

  DEVICE const u8* root() const { return start + kTreeOffset + reinterpret_cast<const Header*>(start)->rootOffset; }
  DEVICE const u8* background() const { return root() + format.root.values; }
  DEVICE u32 tileCount() const { return reinterpret_cast<const Root*>(root())->tileCount; }
  // Only a tile's key, child and active are laid out as a RootTile's.
  DEVICE const RootTile* tile(u32 i) const { return reinterpret_cast<const RootTile*>(root() + format.root.size + u64(i) * format.tileSize); }

  // A packed grid is one of the assembler's, whose tiles are sorted and never active.
  DEVICE Spot find(Coord c, bool isPacked = false) const {
    Spot spot;
    if (const u8* upper = findUpper(c, isPacked, &spot)) {
      if (const u8* lower = findLower(upper, c, isPacked, &spot)) findLeaf(lower, c, isPacked, &spot);
    }
    return spot;
  }

  // These are the steps of find. One that returns null has given the spot.
  DEVICE const u8* findUpper(Coord c, bool isPacked, Spot* spot) const {
    const RootTile* own = findTile(c, isPacked);
    if (own && own->child != 0) return root() + own->child;
    *spot = {nullptr, own ? reinterpret_cast<const u8*>(own) + format.tileValue : background(), kUpperShift, own && own->active != 0};
    return nullptr;
  }

  DEVICE const u8* findLower(const u8* upper, Coord c, bool isPacked, Spot* spot) const {
    *spot = {nullptr, nullptr, kLowerShift, false};
    return descend<Upper>(upper, format.upper, upperSlot(c), spot, isPacked);
  }

  DEVICE void findLeaf(const u8* lower, Coord c, bool isPacked, Spot* spot) const {
    *spot = {nullptr, nullptr, kLeafShift, false};
    spot->leaf = reinterpret_cast<const Leaf*>(descend<Lower>(lower, format.lower, lowerSlot(c), spot, isPacked));
  }

  // descend returns the child in a slot of an inner node, or null and that slot's tile.
  template <class Node>
  DEVICE const u8* descend(const u8* node, const NodeFormat& level, u32 slot, Spot* tile, bool isPacked = false) const {
    const Node* masks = reinterpret_cast<const Node*>(node);
    const u8* entry = node + level.values + slot * format.entrySize;
    if (masks->childMask[slot >> 5] >> (slot & 31) & 1) return node + *reinterpret_cast<const i64*>(entry);
    tile->value = entry, tile->tileIsActive = !isPacked && masks->valueMask[slot >> 5] >> (slot & 31) & 1;
    return nullptr;
  }

 private:
  // findTile searches by halves, as every known writer sorts its tiles. The
  // format promises no order, so a miss looks at them all.
  DEVICE const RootTile* findTile(Coord c, bool sorted) const {
    u32 count = tileCount();
    if (count == 0) return nullptr;
    u32 i = lastAtMost(count, inTileOrder(rootKey(c)), [&](u32 other) { return inTileOrder(tile(other)->key); });
    if (tile(i)->key == rootKey(c)) return tile(i);
    for (i = 0; i < count && !sorted; i++) {
      if (tile(i)->key == rootKey(c)) return tile(i);
    }
    return nullptr;
  }
};
