// modes.cuh says how values combine. Go twin: backend.Mode.
#pragma once
#include "common.cuh"

enum Mode : u32 { kReplace, kSum, kMin, kMax, kMean, kCount };

template <class T>
constexpr bool kIsSigned = T(-1) < T(1);
constexpr u64 kSignBit = 1ull << 63;

// rankOf maps values to words of which the greater wins a kMin or a kMax. A NaN beats all.
template <class T>
DEVICE u64 rankOf(T value, Mode mode) {
  u64 ascending;
  if constexpr (kIsFloat<T>) {
    if (value != value) return ~0ull;
    u64 bits = __double_as_longlong(value);
    ascending = bits & kSignBit ? ~bits : bits | kSignBit;
  } else {
    ascending = u64(value) ^ (kIsSigned<T> ? kSignBit : 0);
  }
  return mode == kMax ? ascending : ~ascending;
}

template <class T>
DEVICE T valueOf(u64 rank, Mode mode) {
  u64 ascending = mode == kMax ? rank : ~rank;
  if constexpr (kIsFloat<T>) {
    return __longlong_as_double(rank == ~0ull ? 0x7FF8ull << 48 : ascending & kSignBit ? ascending ^ kSignBit : ~ascending);
  } else {
    return T(ascending ^ (kIsSigned<T> ? kSignBit : 0));
  }
}
