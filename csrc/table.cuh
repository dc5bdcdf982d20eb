// table.cuh is a hash table that gives each distinct node a small id.
//
// It probes linearly and starts zeroed. A key is 96 bits, too many for one
// atomic, so an entry's two words are claimed one after the other. Keys that
// share the first word may race for the second; the loser moves on. After that
// only the id changes, once until relabel. So a cached read can miss an entry but never finds
// a wrong one: peek and find read through the cache, and insert past it.
#pragma once
#include "layout.cuh"

constexpr u32 kNoId = 0xFFFFFFFF;

// Key is a node's origin. The low bits, which an origin has spare, hold the grid
// and keep both words from being 0.
struct Key {
  u32 x, y, z;

  // One collision slows a whole warp. These constants, found by a search, spread the lower
  // nodes of boxes of all shapes over the top bits: in a table up to a quarter full, few have to move.
  DEVICE u32 hash() const { return x * 0x01C90645u + y * 0x005E9005u + z * 0x01D4BC13u; }
};

// keyOf takes nodes of at least 128 voxels a side, and grids below 2^19.
DEVICE Key keyOf(u32 grid, Coord c, int shift) {
  u32 high = ~0u << shift;
  return {(c.x & high) | (grid >> 7 & 63) << 1 | 1, (c.y & high) | (grid & 127), (c.z & high) | grid >> 13 << 1 | 1};
}

DEVICE Key keyOfLeaf(Coord c) { return {u32(c.x & ~7) | 1, u32(c.y & ~7), u32(c.z & ~7) | 1}; }

struct Table {
  // An entry is a Key, then its id + 2: 1 for kNoId, and 0 until it has one.
  uint4* entries;
  u32 bits, unused;
  // When the table is too small someone sets this, and searches give up.
  const u32* overflow;

  DEVICE u64 size() const { return 1ull << bits; }
  DEVICE u32 home(u32 hash) const { return hash >> (32 - bits); }

  // peek is find for the first entry alone. Having no loop, several can overlap.
  DEVICE u32 peek(Key key, u32 hash) const { return idIn(entries[home(hash)], key); }

  DEVICE u32 find(Key key, u32 hash) const {
    for (u32 index = home(hash), steps = 1;; steps++) {
      uint4 entry = __ldca(&entries[index]);
      u32 id = idIn(entry, key);
      if (id != kNoId || entry.x == 0 || !advance(&index, steps)) return id;
    }
  }

  // add returns a key's id, which is newId() if the key is new.
  template <class NewId>
  DEVICE u32 add(Key key, u32 hash, NewId newId) const {
    u32 id = find(key, hash);
    if (id != kNoId) return id;
    // Thousands of threads often want one new node at once, so a warp sends one.
    u32 here = __activemask();
    u32 peers = __match_any_sync(here, u64(key.y) << 32 | key.x) & __match_any_sync(here, key.z), leader = __ffs(peers) - 1;
    if (lane() == leader) id = insert(key, hash, newId);
    return __shfl_sync(peers, id, leader);
  }

  // relabel gives a key that is in the table another id, and returns its old one.
  // No other thread may be asking for that key.
  DEVICE u32 relabel(Key key, u32 hash, u32 id) const {
    for (u32 index = home(hash);; index = (index + 1) & (size() - 1)) {
      u32 old = idIn(entries[index], key);
      if (old != kNoId) return entries[index].w = id + 2, old;
    }
  }

  // read returns the id and key in an entry of a table that nobody is changing.
  DEVICE u32 read(u64 index, Key* key) const {
    uint4 entry = entries[index];
    *key = {entry.x, entry.y, entry.z};
    return idIn(entry, *key);
  }

 private:
  DEVICE static u32 idIn(uint4 entry, Key key) {
    return ((entry.x ^ key.x) | (entry.y ^ key.y) | (entry.z ^ key.z)) == 0 ? max(entry.w, 1u) - 2 : kNoId;
  }

  DEVICE bool advance(u32* index, u32 steps) const {
    *index = (*index + 1) & (0xFFFFFFFF >> (32 - bits));
    return steps % 16 != 0 || !fresh(overflow);
  }

  // claim sets an empty word to value. It returns what was there: 0 for the winner.
  DEVICE static u64 claim(u64* word, u64 value) {
    u64 seen = fresh(word);
    return seen != 0 ? seen : atomicCAS(word, 0, value);
  }

  template <class NewId>
  DEVICE u32 insert(Key key, u32 hash, NewId newId) const {
    u64 xy = u64(key.y) << 32 | key.x;
    for (u32 index = home(hash), steps = 1;; steps++) {
      u64* words = reinterpret_cast<u64*>(&entries[index]);
      u64 seen = claim(&words[0], xy);
      if (seen == 0 || seen == xy) {
        seen = claim(&words[1], key.z);
        if (seen == 0) {
          u32 id = newId();
          publish(&words[1], u64(id + 2) << 32 | key.z);
          return id;
        }
        if (u32(seen) == key.z) return awaitId(&words[1], seen);
      }
      if (!advance(&index, steps)) return kNoId;
    }
  }

  DEVICE static u32 awaitId(const u64* word, u64 seen) {
    for (; seen >> 32 == 0; seen = fresh(word)) __nanosleep(20);
    return u32(seen >> 32) - 2;
  }
};
