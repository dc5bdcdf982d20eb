// sort.cu is a stable radix sort of 64-bit items, for point grids. A pass orders
// the items by one digit: count_digits, offset_digits, then move_items.
//
// The items are cut into ranges, which one block each goes through in order.
#include "common.cuh"

constexpr u32 kDigits = 256, kThreads = kDigits, kWarps = kThreads / 32;
constexpr u32 kPerThread = 16, kTile = kThreads * kPerThread;

struct Pass {
  const u64* from;
  u64* to;
  u32* counts;  // ranges + 1 for each digit; the last is its total
  u64 items, itemsPerRange;  // the latter a multiple of kTile
  u32 ranges, shift;

  DEVICE u32 digitOf(u64 item) const { return item >> shift & (kDigits - 1); }
  DEVICE u32* countsOf(u32 digit) const { return counts + digit * (ranges + 1); }
  DEVICE u64 end(u32 range) const { return min(items, (range + 1) * itemsPerRange); }
};

KERNEL(count_digits, kThreads, Pass) {
  __shared__ u32 counts[kDigits];
  for (u32 range = blockIdx.x; range < args.ranges; range += gridDim.x) {
    counts[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll 8
    for (u64 i = range * args.itemsPerRange + threadIdx.x, end = args.end(range); i < end; i += kThreads) {
      atomicAdd(&counts[args.digitOf(__ldg(&args.from[i]))], 1);
    }
    __syncthreads();
    args.countsOf(threadIdx.x)[range] = counts[threadIdx.x];
  }
}

// A warp turns a digit's counts into sums over the ranges before.
KERNEL(offset_digits, kThreads, Pass) {
  for (u32 digit = warpRank(); digit < kDigits; digit += warpCount()) {
    u32 *counts = args.countsOf(digit), total = 0;
    for (u32 range = lane(); range - lane() < args.ranges; range += 32) {
      u32 own = range < args.ranges ? counts[range] : 0, through = warpScan(own);
      if (range < args.ranges) counts[range] = total + through - own;
      total += __shfl_sync(kAllLanes, through, 31);
    }
    if (lane() == 0) counts[args.ranges] = total;
  }
}

// lanesWith returns the lanes that have the same digit.
DEVICE u32 lanesWith(u32 digit) {
  u32 peers = kAllLanes;
#pragma unroll
  for (u32 bit = 1; bit < kDigits; bit <<= 1) {
    u32 set = __ballot_sync(kAllLanes, digit & bit);
    peers &= digit & bit ? set : ~set;
  }
  return peers;
}

// A tile is ordered in shared memory first, so that each digit's items leave side by side.
KERNEL(move_items, kThreads, Pass) {
  __shared__ u64 ordered[kTile];
  __shared__ u16 places[kWarps][kDigits];
  __shared__ u32 shifts[kDigits];  // from a place in the tile to one in the result
  u32 warp = threadIdx.x >> 5, digitStart = blockScan(args.countsOf(threadIdx.x)[args.ranges]).before;
  for (u32 range = blockIdx.x; range < args.ranges; range += gridDim.x) {
    u32 next = digitStart + args.countsOf(threadIdx.x)[range];
    for (u64 tile = range * args.itemsPerRange, end = args.end(range); tile < end; tile += kTile) {
      // What lies past the end gets the last digit, and so stays past the end.
      u64 items[kPerThread];
      u32 ranks[kPerThread], count = min(end - tile, u64(kTile));
#pragma unroll
      for (u32 i = 0; i < kPerThread; i++) {
        u32 at = (warp * kPerThread + i) * 32 + lane();
        items[i] = at < count ? __ldcs(&args.from[tile + at]) : ~0ull;
      }
      for (u32 digit = lane(); digit < kDigits; digit += 32) places[warp][digit] = 0;
      __syncwarp();
#pragma unroll
      for (u32 i = 0; i < kPerThread; i++) {
        u32 digit = args.digitOf(items[i]), peers = lanesWith(digit), seen = places[warp][digit];
        ranks[i] = seen + bitsBelow(peers, lane());
        __syncwarp();
        if (ranks[i] == seen) places[warp][digit] = seen + __popc(peers);
        __syncwarp();
      }
      __syncthreads();

      u32 total = 0;
      for (u32 w = 0; w < kWarps; w++) total += places[w][threadIdx.x];
      u32 place = blockScan(total).before;
      shifts[threadIdx.x] = next - place, next += total;
      for (u32 w = 0; w < kWarps; w++) {
        u32 own = places[w][threadIdx.x];
        places[w][threadIdx.x] = place, place += own;
      }
      __syncthreads();
#pragma unroll
      for (u32 i = 0; i < kPerThread; i++) ordered[places[warp][args.digitOf(items[i])] + ranks[i]] = items[i];
      __syncthreads();
#pragma unroll 4
      for (u32 at = threadIdx.x; at < count; at += kThreads) args.to[u32(at + shifts[args.digitOf(ordered[at])])] = ordered[at];
    }
  }
}
