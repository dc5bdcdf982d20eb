// device.h lets g++ compile the kernels of csrc for the stand-in driver.
#pragma once
#include <cmath>
#include <cstddef>

#include "fibers.h"

#define __device__
#define __forceinline__ inline
// One block runs at a time.
#define __shared__ static

// Launch bounds may go on to name a number of blocks.
constexpr unsigned threadsOf(unsigned threads, unsigned = 0) { return threads; }

#define KERNEL(name, bounds, Args)                                                                              \
  static void name##_body(const Args& args);                                                                    \
  extern "C" const standin::Kernel name = {                                                                     \
      [](const void* args) { name##_body(*static_cast<const Args*>(args)); }, threadsOf(bounds), sizeof(Args)}; \
  static void name##_body(const Args& args)

struct alignas(16) uint4 { unsigned x, y, z, w; };
struct alignas(16) int4 { int x, y, z, w; };
struct alignas(16) ulonglong2 { unsigned long long x, y; };
struct alignas(16) longlong2 { long long x, y; };

inline void* launchShared() { return standin::launchShared; }

using std::floor;
using standin::blockDim, standin::blockIdx, standin::gridDim, standin::threadIdx;

template <class T> T min(T a, T b) { return b < a ? b : a; }
template <class T> T max(T a, T b) { return a < b ? b : a; }

template <class T> T __ldg(const T* p) { return *p; }
template <class T> T __ldca(const T* p) { return *p; }
template <class T> T __ldcg(const T* p) { return *p; }
template <class T> T __ldcs(const T* p) { return *p; }
template <class T> void __stcs(T* p, T value) { *p = value; }

inline int __popc(unsigned v) { return __builtin_popcount(v); }
inline int __popcll(unsigned long long v) { return __builtin_popcountll(v); }
inline int __ffs(int v) { return __builtin_ffs(v); }
inline int __ffsll(long long v) { return __builtin_ffsll(v); }
inline int __clz(int v) { return v ? __builtin_clz(v) : 32; }
inline int __clzll(long long v) { return v ? __builtin_clzll(v) : 64; }
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  for (unsigned bit = base; bit < 32; bit++) {
    if (mask >> bit & 1 && --offset == 0) return bit;
  }
  return ~0u;
}

inline float __fadd_rn(float a, float b) { return a + b; }
inline double __dadd_rn(double a, double b) { return a + b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline float __fmaf_rn(float a, float b, float c) { return std::fma(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return std::fma(a, b, c); }
inline int __double2int_rd(double v) { return v != v ? 0 : int(std::fmax(-2147483648.0, std::fmin(2147483647.0, std::floor(v)))); }
inline long long __double_as_longlong(double v) { return __builtin_bit_cast(long long, v); }
inline double __longlong_as_double(long long v) { return __builtin_bit_cast(double, v); }
inline unsigned __float_as_uint(float v) { return __builtin_bit_cast(unsigned, v); }
inline float __uint_as_float(unsigned v) { return __builtin_bit_cast(float, v); }
inline double __ddiv_rn(double a, double b) { return a / b; }
inline float rsqrtf(float v) { return 1 / std::sqrt(v); }
inline int __float2int_rd(float v) { return __double2int_rd(v); }

// Threads take turns only where they wait, so a plain update is atomic.
#define STANDIN_ATOMIC(name, updated) \
  template <class T, class V> T name(T* p, V given) { T old = *p, v = given; *p = updated; return old; }
STANDIN_ATOMIC(atomicAdd, old + v)
STANDIN_ATOMIC(atomicOr, old | v)
STANDIN_ATOMIC(atomicAnd, old & v)
STANDIN_ATOMIC(atomicXor, old ^ v)
STANDIN_ATOMIC(atomicMin, min(old, v))
STANDIN_ATOMIC(atomicMax, max(old, v))

// A compare-and-swap lets the others run afterwards, so that they meet entries
// that are only half claimed.
template <class T, class C, class V> T atomicCAS(T* p, C expected, V value) {
  T old = *p;
  if (old == T(expected)) *p = value;
  standin::yield();
  return old;
}

inline void __threadfence() {}
inline void __nanosleep(unsigned) { standin::yield(); }
inline void __syncthreads() { standin::barrier(false); }
inline int __syncthreads_or(int any) { return standin::barrier(any); }

inline unsigned __activemask() { return 1u << (threadIdx.x & 31); }
template <class T> T __shfl_sync(unsigned lanes, T value, int from) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  bits = standin::exchange(standin::kShuffle, lanes, bits, from & 31);
  __builtin_memcpy(&value, &bits, sizeof(T));
  return value;
}
template <class T> T __shfl_xor_sync(unsigned lanes, T value, int flip) { return __shfl_sync(lanes, value, threadIdx.x ^ flip); }
template <class T> T __shfl_up_sync(unsigned lanes, T value, unsigned step) {
  return __shfl_sync(lanes, value, (threadIdx.x & 31) >= step ? threadIdx.x - step : threadIdx.x);
}
inline unsigned __ballot_sync(unsigned lanes, bool vote) { return standin::exchange(standin::kBallot, lanes, vote, 0); }
inline bool __any_sync(unsigned lanes, bool vote) { return __ballot_sync(lanes, vote); }
template <class T> unsigned __match_any_sync(unsigned lanes, T value) { return standin::exchange(standin::kMatch, lanes, value, 0); }
inline void __syncwarp(unsigned lanes = ~0u) { __ballot_sync(lanes, false); }
