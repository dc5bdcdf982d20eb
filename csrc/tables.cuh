// tables.cuh holds two hash tables that give each distinct key a small id.
//
// Both probe linearly, start zeroed, and have a power of two of entries. A word
// of an entry is claimed once, by compare-and-swap, and only its id changes
// afterwards, from kPending to its final value. So a cached read can miss an
// entry but never finds a wrong one: find reads through the cache, and insert
// past it.
#pragma once
#include "common.cuh"

constexpr u32 kNoId = 0xFFFFFFFF;
constexpr u64 kClaimed = 1ull << 63;

// claim sets an empty word to value. It returns what was there: 0 for the winner.
DEVICE u64 claim(u64* word, u64 value) {
  u64 seen = fresh(word);
  return seen != 0 ? seen : atomicCAS(word, 0, value);
}

// IdField is the low IdBits of a word, which hold an id + 2. In settle, the
// winner stores newId(), which may be kNoId, and everyone else waits for it.
template <int IdBits>
struct IdField {
  static constexpr u64 kMask = (1ull << IdBits) - 1, kPending = 0;

  DEVICE static u32 read(u64 word) { return (word & kMask) == kPending ? kNoId : u32(word & kMask) - 2; }

  template <class NewId>
  DEVICE static u32 settle(u64* word, u64 key, u64 seen, NewId newId) {
    if (seen == 0) {
      u32 id = newId();
      publish(word, key | u32(id + 2));
      return id;
    }
    while ((seen & kMask) == kPending) {
      __nanosleep(20);
      seen = fresh(word);
    }
    return read(seen);
  }
};

// Probe walks the entries in which a hash may lie. When a table is too small,
// someone sets *overflow, and the walk gives up soon after.
struct Probe {
  u32 index, last, steps = 0;

  DEVICE Probe(u32 hash, u32 bits) : index(hash >> (32 - bits)), last(0xFFFFFFFF >> (32 - bits)) {}

  DEVICE bool next(const u32* overflow) {
    index = (index + 1) & last;
    return ++steps % 16 != 0 || !fresh(overflow);
  }
};

// NarrowTable takes keys of up to 39 bits, and ids of up to 23.
struct NarrowTable {
  using Id = IdField<24>;
  u64* entries;
  u64 bits;

  DEVICE u32 find(u64 key, u32 hash, const u32* overflow) const {
    Probe probe(hash, bits);
    do {
      u64 seen = __ldca(&entries[probe.index]);
      if ((seen & ~Id::kMask) == (kClaimed | key << 24)) return Id::read(seen);
      if (seen == 0) break;
    } while (probe.next(overflow));
    return kNoId;
  }

  template <class NewId>
  DEVICE u32 insert(u64 key, u32 hash, const u32* overflow, NewId newId) const {
    u64 tagged = kClaimed | key << 24;
    Probe probe(hash, bits);
    do {
      u64 seen = claim(&entries[probe.index], tagged);
      if (seen == 0 || (seen & ~Id::kMask) == tagged) return Id::settle(&entries[probe.index], tagged, seen, newId);
    } while (probe.next(overflow));
    return kNoId;
  }
};

// WideKey is 63 bits and 31 more, too many for one atomic.
struct WideKey {
  u64 low;
  u32 high, hash;
};

// WideTable claims a key's halves one after the other. Keys that share the low
// half may race for the high one; the loser moves on to the next entry.
struct WideTable {
  using Id = IdField<32>;
  ulonglong2* entries;
  u64 bits;

  DEVICE u32 find(WideKey key, const u32* overflow) const {
    Probe probe(key.hash, bits);
    do {
      ulonglong2 seen = __ldca(&entries[probe.index]);
      if (seen.x == (kClaimed | key.low) && (seen.y & ~Id::kMask) == highWord(key)) return Id::read(seen.y);
      if (seen.x == 0) break;
    } while (probe.next(overflow));
    return kNoId;
  }

  template <class NewId>
  DEVICE u32 insert(WideKey key, const u32* overflow, NewId newId) const {
    Probe probe(key.hash, bits);
    do {
      ulonglong2* entry = &entries[probe.index];
      u64 low = claim(&entry->x, kClaimed | key.low);
      if (low != 0 && low != (kClaimed | key.low)) continue;
      u64 seen = claim(&entry->y, highWord(key));
      if (seen == 0 || (seen & ~Id::kMask) == highWord(key)) return Id::settle(&entry->y, highWord(key), seen, newId);
    } while (probe.next(overflow));
    return kNoId;
  }

  // read returns the id in an entry of a table that nobody is changing, and its
  // key without the hash.
  DEVICE u32 read(u64 index, WideKey* key) const {
    ulonglong2 entry = entries[index];
    *key = {entry.x & ~kClaimed, u32((entry.y & ~kClaimed) >> 32), 0};
    return Id::read(entry.y);
  }

 private:
  DEVICE static u64 highWord(WideKey key) { return kClaimed | u64(key.high) << 32; }
};

// oncePerKey lets one of the lanes that are here with the same key call insert,
// and gives its id to all. Thousands of threads often want one new node at once.
template <class Insert>
DEVICE u32 oncePerKey(u64 low, u32 high, Insert insert) {
  u32 here = __activemask();
  u32 peers = __match_any_sync(here, low) & __match_any_sync(here, high);
  u32 leader = __ffs(peers) - 1, id = 0;
  if (lane() == leader) id = insert();
  return __shfl_sync(peers, id, leader);
}

// mix hashes three coordinates. Tables use the top bits.
DEVICE u32 mix(u32 x, u32 y, u32 z) { return x * 0xD1B54A33u + y * 0xABC98389u + z * 0x8CB92BA7u; }
