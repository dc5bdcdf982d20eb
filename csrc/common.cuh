// common.cuh holds what every kernel file needs: integer names, the KERNEL
// macro, and sums over a warp or a block.
//
// The kernels use no header of the toolkit and no inline PTX, so that
// cuda/internal/standin can also compile them for a CPU.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

// KERNEL declares an entry point with one argument, args, whose Go twin has the
// same fields. The launcher reads the block size back from the launch bounds,
// and may start any number of blocks: kernels stride over their work, and take
// its amount from device memory.
#define DEVICE __device__ __forceinline__
#ifndef KERNEL
#define KERNEL(name, threads, Args)                                                                \
  DEVICE void name##_body(const Args& args);                                                       \
  extern "C" __global__ void __launch_bounds__(threads) name(const __grid_constant__ Args args) { \
    awaitTurn();                                                                                   \
    name##_body(args);                                                                             \
  }                                                                                                \
  DEVICE void name##_body(const Args& args)

// Code for compute capability 9.0 and later is launched while the kernel before it runs. awaitTurn
// waits until that has ended, and lets the next one be launched. Go twin: driver.Kernel.overlaps.
DEVICE void awaitTurn() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

DEVICE void* launchShared() {
  extern __shared__ uint4 given[];
  return given;
}
#endif

// wideShared is the shared memory of a kernel that needs more than 48 KB, which
// only those of notes.cu are given. Go twin: wideShared.
constexpr u32 kWideShared = 95 << 10;

template <class T>
DEVICE T& wideShared() {
  static_assert(sizeof(T) <= kWideShared);
  return *static_cast<T*>(launchShared());
}

constexpr u32 kAllLanes = 0xFFFFFFFF;
constexpr int kIntMax = 0x7FFFFFFF, kIntMin = -kIntMax - 1;

template <class T>
constexpr bool kIsFloat = T(0.5) != T(0);

DEVICE u32 lane() { return threadIdx.x & 31; }
DEVICE u64 threadRank() { return u64(blockIdx.x) * blockDim.x + threadIdx.x; }
DEVICE u64 threadCount() { return u64(gridDim.x) * blockDim.x; }
DEVICE u32 warpRank() { return threadRank() >> 5; }
DEVICE u32 warpCount() { return threadCount() >> 5; }

// fresh reads past this multiprocessor's cache, to see what other blocks wrote.
template <class T>
DEVICE T fresh(const T* p) {
  return *static_cast<const volatile T*>(p);
}

template <class T>
DEVICE void publish(T* p, T value) {
  *static_cast<volatile T*>(p) = value;
}

// bitsBelow counts the set bits of word under the given bit.
DEVICE u32 bitsBelow(u32 word, u32 bit) { return __popc(word & ((1u << bit) - 1)); }

template <class T>
DEVICE T warpSum(T value) {
  for (int step = 16; step > 0; step >>= 1) value += __shfl_xor_sync(kAllLanes, value, step);
  return value;
}

DEVICE int warpMin(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(kAllLanes, value);
#else
  for (int step = 16; step > 0; step >>= 1) value = min(value, __shfl_xor_sync(kAllLanes, value, step));
  return value;
#endif
}

DEVICE int warpMax(int value) { return ~warpMin(~value); }

// warpScan returns the sum of value over this lane and those before it.
DEVICE u32 warpScan(u32 value) {
  for (u32 step = 1; step < 32; step <<= 1) {
    u32 before = __shfl_up_sync(kAllLanes, value, step);
    if (lane() >= step) value += before;
  }
  return value;
}

struct Scan {
  u32 before, total;
};

// blockScan sums value over the threads before this one, and over all. The
// whole block calls it. It is a barrier.
DEVICE Scan blockScan(u32 value) {
  __shared__ u32 warpTotals[32];
  u32 through = warpScan(value), warp = threadIdx.x >> 5;
  __syncthreads();  // an earlier call may still be reading
  if (lane() == 31) warpTotals[warp] = through;
  __syncthreads();
  u32 own = lane() < blockDim.x >> 5 ? warpTotals[lane()] : 0, warpsThrough = warpScan(own);
  return {__shfl_sync(kAllLanes, warpsThrough - own, warp) + through - value, __shfl_sync(kAllLanes, warpsThrough, 31)};
}

// isLastBlock reports whether every other block has got here, its writes
// included. The whole block calls it, with a counter that starts at 0.
DEVICE bool isLastBlock(u32* arrived) {
  __threadfence();
  __syncthreads();
  bool last = threadIdx.x == 0 && atomicAdd(arrived, 1) == gridDim.x - 1;
  last = __syncthreads_or(last);
  __threadfence();
  return last;
}

// lastAtMost returns the last i < count with key(i) <= value, for ascending
// keys that start at or below it.
template <class Key>
DEVICE u32 lastAtMost(u32 count, u64 value, Key key) {
  u32 low = 0;
  while (count > 1) {
    u32 half = count >> 1;
    if (key(low + half) <= value) low += half;
    count -= half;
  }
  return low;
}
