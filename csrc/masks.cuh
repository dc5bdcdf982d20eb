// masks.cuh is arithmetic on the 512 bits of a leaf.
#pragma once
#include "layout.cuh"

constexpr u64 kLowBitOfEachByte = 0x0101010101010101;

// Sides is a set of voxels of a leaf that is a product: a byte of coordinates for each axis.
struct Sides {
  u32 x, y, z;
};

// bitsToBytes moves bit i of a byte to the low bit of byte i.
DEVICE u64 bitsToBytes(u32 bits) {
  return u64(((bits & 15) * 0x00204081) & 0x01010101) | u64(((bits >> 4 & 15) * 0x00204081) & 0x01010101) << 32;
}

// run returns the bits of a byte from first through last, which may lie far outside it.
DEVICE u32 run(i64 first, i64 last) {
  return 0xFFu << min(max(first, 0ll), 8ll) & 0xFFu >> min(max(7 - last, 0ll), 8ll);
}

DEVICE Mask maskOf(Sides sides) {
  Mask mask;
  u64 plane = bitsToBytes(sides.y) * sides.z;
#pragma unroll
  for (int x = 0; x < 8; x++) mask.words[x] = sides.x >> x & 1 ? plane : 0;
  return mask;
}

// maskOfBox returns the part of a box that lies in the leaf at origin.
DEVICE Mask maskOfBox(Box box, Coord origin) {
  return maskOf({run(i64(box.low.x) - origin.x, i64(box.high.x) - origin.x), run(i64(box.low.y) - origin.y, i64(box.high.y) - origin.y),
                 run(i64(box.low.z) - origin.z, i64(box.high.z) - origin.z)});
}

DEVICE Mask operator&(Mask a, const Mask& b) {
#pragma unroll
  for (int x = 0; x < 8; x++) a.words[x] &= b.words[x];
  return a;
}

DEVICE Mask operator~(Mask mask) {
#pragma unroll
  for (u64& word : mask.words) word = ~word;
  return mask;
}

// flatten returns the union of a mask's eight planes.
DEVICE u64 flatten(const Mask& mask) {
  u64 plane = 0;
#pragma unroll
  for (u64 word : mask.words) plane |= word;
  return plane;
}

DEVICE bool isEmpty(const Mask& mask) { return flatten(mask) == 0; }

// boundsOf returns the box of a mask that is not empty, within its leaf.
DEVICE Box boundsOf(const Mask& mask) {
  u64 yz = flatten(mask);
  u32 xs = 0, zs = u32(yz) | u32(yz >> 32);
#pragma unroll
  for (int x = 0; x < 8; x++) xs |= u32(mask.words[x] != 0) << x;
  zs |= zs >> 16;
  zs = (zs | zs >> 8) & 0xFF;
  return {{__ffs(xs) - 1, (__ffsll(yz) - 1) >> 3, __ffs(zs) - 1}, {31 - __clz(xs), (63 - __clzll(yz)) >> 3, 31 - __clz(zs)}};
}

// packCounts returns nine bits for each word but the last: the set bits through that word.
DEVICE u64 packCounts(const Mask& mask) {
  u64 counts = 0, count = 0;
#pragma unroll
  for (int x = 0; x < 7; x++) counts |= (count += __popcll(mask.words[x])) << 9 * x;
  return counts;
}

// nthSlot returns the slot of set bit n, from 0, which must exist.
DEVICE u32 nthSlot(const Mask& mask, u32 n) {
  u64 word = mask.words[0];
  u32 slot = 0;
#pragma unroll
  for (u32 x = 1; x < 8; x++) {
    if (slot == (x - 1) * 64 && n >= u32(__popcll(word))) n -= __popcll(word), word = mask.words[x], slot += 64;
  }
#pragma unroll
  for (u32 half = 32; half > 0; half >>= 1) {
    u32 below = __popc(u32(word) & (0xFFFFFFFF >> (32 - half)));
    if (n >= below) n -= below, word >>= half, slot += half;
  }
  return slot;
}

// orInto adds a mask to one that other threads add to as well.
DEVICE void orInto(Mask* shared, const Mask& mask) {
#pragma unroll
  for (int x = 0; x < 8; x++) {
    if (mask.words[x]) atomicOr(&shared->words[x], mask.words[x]);
  }
}
