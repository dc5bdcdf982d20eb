// statistics.cu gives value grids their statistics. Go twin: cpu/statistics.go.
//
// In:      packed grids of plain values, without tiles or empty nodes.
// Out:     the statistics of one level's nodes; at the root, the header's flags too.
// Launch:  once for each level, from the leaves up; a warp takes a node.
// Order:   a lane takes every 32nd item, and lanes meet in a fixed pattern, so
//          every schedule gives the same bytes.
#include "anygrid.cuh"
#include "rounding.cuh"

constexpr u32 kLeafLevel = 0, kLowerLevel = 1, kUpperLevel = 2, kRootLevel = 3;
constexpr i64 kLastRank = 0x7FFFFFFFFFFFFFFF;

// Moments describes the keys below a node: squares is the sum of their squared
// distances from the mean.
struct Moments {
  double count, mean, squares;
};

struct MeasuredGrid {
  u8* start;
  Counts counts;
  u64 firsts[4];  // for each level, its nodes in the grids before this one
};

struct Measure {
  const MeasuredGrid* grids;
  Moments *moments, *childMoments;  // for each node of the level, and of the one below
  u64 nodes;
  u32 gridCount, level, flags, withMoments;
  Format format;

  DEVICE NodeFormat nodeFormat(u32 of) const {
    return of == kLeafLevel ? format.leaf : of == kLowerLevel ? format.lower : of == kUpperLevel ? format.upper : format.root;
  }

  DEVICE u64 offsetOf(u32 of, Counts c) const {
    return of == kLeafLevel ? format.firstLeaf(c) : of == kLowerLevel ? format.firstLower(c) : of == kUpperLevel ? format.firstUpper(c) : sizeof(Header);
  }
};

// keyOf returns the number by which a value compares.
template <class T>
DEVICE T keyOf(const u8* value, u32 width) {
  const T* parts = reinterpret_cast<const T*>(value);
  if constexpr (kIsFloat<T>) {
    if (width > 1) {
      T key = 0;
      for (u32 i = 0; i < width; i++) key = plus(key, times(parts[i], parts[i]));
      return key;
    }
  }
  return parts[0];
}

// rankOf puts keys in ascending order, or with a flip of -1 in descending order.
// Either way a NaN comes last, and the two zeros are equal.
template <class T>
DEVICE i64 rankOf(T key, i64 flip) {
  if constexpr (kIsFloat<T>) {
    i64 bits = key == 0 ? 0 : __double_as_longlong(double(key));
    return key != key ? kLastRank : (bits < 0 ? bits ^ kLastRank : bits) ^ flip;
  } else {
    return i64(key) ^ flip;
  }
}

// Best is the first item of the least rank.
struct Best {
  i64 rank = kLastRank;
  u32 item = ~0u;

  DEVICE void offer(i64 otherRank, u32 other) {
    if (otherRank < rank || (otherRank == rank && other < item)) rank = otherRank, item = other;
  }

  DEVICE u32 overWarp() {
    for (int step = 16; step > 0; step >>= 1) {
      i64 otherRank = __shfl_xor_sync(kAllLanes, rank, step);
      offer(otherRank, __shfl_xor_sync(kAllLanes, item, step));
    }
    return item;
  }
};

DEVICE double sumOverWarp(double value) {
  for (int step = 16; step > 0; step >>= 1) value += __longlong_as_double(__shfl_xor_sync(kAllLanes, __double_as_longlong(value), step));
  return value;
}

// Items is what a node's statistics come from: a leaf's slots, or an inner node's children.
struct Items {
  const u8 *lows, *highs;  // the extremes of item 0
  u32 pitch, count;
  const u32* mask;         // of a leaf: which items count
  const Moments* moments;  // of children

  DEVICE bool has(u32 i) const { return !mask || (mask[i >> 5] >> (i & 31) & 1); }
  DEVICE const u8* low(u32 i) const { return lows + u64(i) * pitch; }
  DEVICE const u8* high(u32 i) const { return highs + u64(i) * pitch; }

  template <class T>
  DEVICE Moments momentsOf(u32 i, u32 width) const {
    return mask ? Moments{1, double(keyOf<T>(low(i), width)), 0} : moments[i];
  }
};

// childrenOf returns the place of a node's first child in its level, and sets their count.
template <class Node>
DEVICE u64 childrenOf(const Measure& args, const u8* node, const u8* level, u32* count) {
  const Node* masks = reinterpret_cast<const Node*>(node);
  int firstSlot = kIntMax;
  u32 own = 0;
  for (u32 i = lane(); i < sizeof(masks->childMask) / sizeof(u32); i += 32) {
    u32 word = masks->childMask[i];
    own += __popc(word);
    if (word) firstSlot = min(firstSlot, int(32 * i) + __ffs(word) - 1);
  }
  *count = warpSum(own);
  const u8* entry = node + args.nodeFormat(args.level).values + warpMin(firstSlot) * args.format.entrySize;
  return u64(node + *reinterpret_cast<const i64*>(entry) - level) / args.nodeFormat(args.level - 1).size;
}

DEVICE Items itemsOf(const Measure& args, const MeasuredGrid* grid, const u8* node) {
  if (args.level == kLeafLevel) {
    const u8* values = node + args.format.leaf.values;
    return {values, values, args.format.valueSize(), 512, reinterpret_cast<const u32*>(node + sizeof(LeafStart)), nullptr};
  }
  NodeFormat below = args.nodeFormat(args.level - 1);
  const u8* level = grid->start + args.offsetOf(args.level - 1, grid->counts);
  u32 count = grid->counts.uppers;
  u64 first = 0;
  if (args.level == kLowerLevel) first = childrenOf<Lower>(args, node, level, &count);
  if (args.level == kUpperLevel) first = childrenOf<Upper>(args, node, level, &count);
  const u8* child = level + first * below.size;
  return {child + below.min, child + below.max, below.size, count, nullptr, args.childMoments + grid->firsts[args.level - 1] + first};
}

// Summing distances from one item's mean keeps the mean of equal keys exact.
template <class T>
DEVICE Moments merge(const Items& items, u32 width, u32 any) {
  double pivot = items.momentsOf<T>(any, width).mean, count = 0, sum = 0, squares = 0;
  for (u32 i = lane(); i < items.count; i += 32) {
    if (!items.has(i)) continue;
    Moments part = items.momentsOf<T>(i, width);
    count += part.count, sum += part.count * (part.mean - pivot);
  }
  count = sumOverWarp(count);
  double mean = pivot + sumOverWarp(sum) / count;
  for (u32 i = lane(); i < items.count; i += 32) {
    if (!items.has(i)) continue;
    Moments part = items.momentsOf<T>(i, width);
    squares += part.squares + part.count * (part.mean - mean) * (part.mean - mean);
  }
  return {count, mean, sumOverWarp(squares)};
}

DEVICE void store(u8* to, u32 size, double statistic) {
  if (size == sizeof(float)) {
    *reinterpret_cast<float*>(to) = float(statistic);
  } else {
    *reinterpret_cast<double*>(to) = statistic;
  }
}

template <class T>
DEVICE void measureLevel(const Measure& args) {
  NodeFormat own = args.nodeFormat(args.level);
  u32 width = args.format.width;
  for (u64 rank = warpRank(); rank < args.nodes; rank += warpCount()) {
    const MeasuredGrid* grid = args.grids + lastAtMost(args.gridCount, rank, [&](u32 i) { return args.grids[i].firsts[args.level]; });
    u8* node = grid->start + args.offsetOf(args.level, grid->counts) + (rank - grid->firsts[args.level]) * own.size;
    Items items = itemsOf(args, grid, node);
    Best least, greatest;
    int first = kIntMax;
    for (u32 i = lane(); i < items.count; i += 32) {
      if (!items.has(i)) continue;
      first = min(first, int(i));
      least.offer(rankOf(keyOf<T>(items.low(i), width), 0), i);
      greatest.offer(rankOf(keyOf<T>(items.high(i), width), -1), i);
    }
    const u8 *low = node + own.values, *high = low;  // an empty root's background
    if (items.count > 0) low = items.low(least.overWarp()), high = items.high(greatest.overWarp());
    if (lane() < args.format.valueSize()) node[own.min + lane()] = low[lane()], node[own.max + lane()] = high[lane()];
    if (args.level == kRootLevel && lane() == 0) reinterpret_cast<Header*>(grid->start)->flags |= args.flags;
    if (!args.withMoments || items.count == 0) continue;

    Moments whole = merge<T>(items, width, warpMin(first));
    if (lane() != 0) continue;
    args.moments[rank] = whole;
    store(node + own.average, args.format.statisticSize, whole.mean);
    store(node + own.deviation, args.format.statisticSize, sqrt(whole.squares / whole.count));
  }
}

KERNEL(measure, 128, Measure) {
  u32 size = args.format.numberSize;
  if (args.format.number == kFloatNumber) return size == 4 ? measureLevel<float>(args) : measureLevel<double>(args);
  if (args.format.number == kUnsignedNumber) return size == 1 ? measureLevel<u8>(args) : measureLevel<u32>(args);
  return size == 2 ? measureLevel<short>(args) : size == 4 ? measureLevel<int>(args) : measureLevel<i64>(args);
}
