// layout.cuh is the bytes of an OnIndex grid. Go twin: internal/layout.
#pragma once
#include "common.cuh"

struct Coord {
  int x, y, z;
};

DEVICE Coord operator+(Coord a, Coord b) { return {int(u32(a.x) + b.x), int(u32(a.y) + b.y), int(u32(a.z) + b.z)}; }

constexpr int kLeafShift = 3, kLowerShift = 7, kUpperShift = 12;
constexpr u32 kLowerSlots = 4096, kUpperSlots = 32768;
// Kernels take child masks in 32-bit words.
constexpr u32 kLowerWords = kLowerSlots / 32, kUpperWords = kUpperSlots / 32;
constexpr u32 kNodeHasBox = 2, kGridHasBoxes = 2, kGridBreadthFirst = 32;
constexpr u32 kTreeOffset = 672;

// sameNode reports whether one node of 1<<shift voxels a side holds both.
DEVICE bool sameNode(Coord a, Coord b, int shift) { return ((a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z)) >> shift == 0; }

DEVICE Coord originOf(Coord c, int shift) { return {c.x >> shift << shift, c.y >> shift << shift, c.z >> shift << shift}; }

DEVICE u32 leafSlot(Coord c) { return ((c.x & 7) * 8 + (c.y & 7)) * 8 + (c.z & 7); }
DEVICE u32 lowerSlot(Coord c) { return (((c.x & 120u) * 16 + (c.y & 120u)) * 16 + (c.z & 120u)) >> 3; }
DEVICE u32 upperSlot(Coord c) { return (c.x >> 7 & 31) << 10 | (c.y >> 7 & 31) << 5 | (c.z >> 7 & 31); }

DEVICE Coord voxelAt(Coord leaf, int slot) { return leaf + Coord{slot >> 6, slot >> 3 & 7, slot & 7}; }
DEVICE Coord leafAt(Coord lower, int slot) { return lower + Coord{slot >> 8 << 3, (slot >> 4 & 15) << 3, (slot & 15) << 3}; }
DEVICE Coord lowerAt(Coord upper, int slot) { return upper + Coord{slot >> 10 << 7, (slot >> 5 & 31) << 7, (slot & 31) << 7}; }

DEVICE u64 rootKey(Coord c) { return u64(u32(c.x) >> 12) << 42 | u64(u32(c.y) >> 12) << 21 | u32(c.z) >> 12; }

// inTileOrder makes root keys compare as the tiles' signed origins do.
DEVICE u64 inTileOrder(u64 key) { return key ^ (1ull << 61 | 1ull << 40 | 1ull << 19); }

struct Box {
  Coord low, high;

  DEVICE static Box empty() { return {{kIntMax, kIntMax, kIntMax}, {kIntMin, kIntMin, kIntMin}}; }

  DEVICE void include(Box b) {
    low = {min(low.x, b.low.x), min(low.y, b.low.y), min(low.z, b.low.z)};
    high = {max(high.x, b.high.x), max(high.y, b.high.y), max(high.z, b.high.z)};
  }

  DEVICE Box overWarp() const {
    return {{warpMin(low.x), warpMin(low.y), warpMin(low.z)}, {warpMax(high.x), warpMax(high.y), warpMax(high.z)}};
  }
};

template <class T>
struct Affine {
  T matrix[9], inverse[9], translation[3], taper;
};

struct Map {
  Affine<float> f32;
  Affine<double> f64;
};

struct Counts;

struct alignas(16) Header {
  u64 magic;
  u32 checksumHead, checksumTail, version, flags, gridIndex, gridCount;
  u64 size;
  char name[256];
  Map map;
  double worldBox[2][3], voxelSize[3];
  u32 gridClass, gridType;
  i64 blindOffset;
  u32 blindCount, unused0;
  u64 valueCount, unused1;
  i64 leafOffset, lowerOffset, upperOffset, rootOffset;
  u32 leafCount, lowerCount, upperCount, tileCount[3];
  u64 voxels;

  // place records a packed layout, by where its levels start and its leaves end.
  DEVICE void place(const Counts& counts, u64 uppers, u64 lowers, u64 leaves, u64 end);

  // boundWorldAxis bounds one world axis over the corners of [low, high + 1].
  DEVICE void boundWorldAxis(const Affine<double>& by, Box box, int axis) {
    double least = 1.7976931348623157e308, greatest = -least;
    const double* row = &by.matrix[3 * axis];
    for (int corner = 0; corner < 8 && box.low.x <= box.high.x; corner++) {
      // The + 1 wraps at the end of int32, as in NanoVDB.
      double x = corner & 1 ? int(box.high.x + 1u) : box.low.x;
      double y = corner & 2 ? int(box.high.y + 1u) : box.low.y;
      double z = corner & 4 ? int(box.high.z + 1u) : box.low.z;
      double world = __fma_rn(x, row[0], __fma_rn(y, row[1], __fma_rn(z, row[2], by.translation[axis])));
      if (world < least) least = world;
      if (world > greatest) greatest = world;
    }
    worldBox[0][axis] = least, worldBox[1][axis] = greatest;
  }
};

struct alignas(16) Root {
  Box box;
  u32 tileCount, unused0;
  u64 background, statistics[4], unused1[3];
};

struct alignas(16) RootTile {
  u64 key;
  i64 child;
  u32 active, unused;
  u64 value;
};

struct alignas(16) NodeStart {
  Box box;
  u64 flags;
};

template <u32 Slots>
struct alignas(16) InnerNode {
  NodeStart start;
  u32 valueMask[Slots / 32], childMask[Slots / 32];
  u64 statistics[4];
  i64 table[Slots];
};

using Upper = InnerNode<kUpperSlots>;
using Lower = InnerNode<kLowerSlots>;

// Children is 32 slots of a mask, and how many set ones come before them.
struct alignas(8) Children {
  u32 mask, before;

  DEVICE bool has(u32 slot) const { return mask >> (slot & 31) & 1; }
  DEVICE u32 rank(u32 slot) const { return before + bitsBelow(mask, slot & 31); }
};

// Mask has bit 8y+z of word x set for each active voxel of a leaf.
struct alignas(16) Mask {
  u64 words[8];

  DEVICE u32 count() const {
    u32 sum = 0;
#pragma unroll
    for (u64 word : words) sum += __popcll(word);
    return sum;
  }
};

struct alignas(16) LeafStart {
  Coord low;
  // A byte for each of x, y, z, and the flags. Until the leaf is finished, low
  // is its origin and this is the rank of its lower node.
  u32 extentAndFlags;
};

struct alignas(16) LeafIndexes {
  u64 first, counts;
};

struct Leaf {
  LeafStart start;
  Mask mask;
  LeafIndexes indexes;
};

static_assert(sizeof(Map) == 264 && sizeof(Header) == 736 && sizeof(Root) == 96 && sizeof(RootTile) == 32);
static_assert(sizeof(Upper) == 270400 && sizeof(Lower) == 33856 && sizeof(Leaf) == 96);

// Counts is a grid's numbers of nodes, which fix its packed layout.
struct Counts {
  u64 uppers, lowers, leaves;

  DEVICE u64 firstUpper() const { return sizeof(Header) + sizeof(Root) + uppers * sizeof(RootTile); }
  DEVICE u64 firstLower() const { return firstUpper() + uppers * sizeof(Upper); }
  DEVICE u64 firstLeaf() const { return firstLower() + lowers * sizeof(Lower); }
  DEVICE u64 size() const { return firstLeaf() + leaves * sizeof(Leaf); }
};

DEVICE void Header::place(const Counts& counts, u64 uppers, u64 lowers, u64 leaves, u64 end) {
  bool empty = counts.uppers == 0;
  flags = kGridBreadthFirst | (empty ? 0 : kGridHasBoxes);
  size = blindOffset = end;
  rootOffset = sizeof(Header) - kTreeOffset;
  upperOffset = empty ? 0 : uppers - kTreeOffset, upperCount = counts.uppers;
  lowerOffset = empty ? 0 : lowers - kTreeOffset, lowerCount = counts.lowers;
  leafOffset = empty ? 0 : leaves - kTreeOffset, leafCount = counts.leaves;
}
