// expand.cu copies index grids into grids of another type. Go twin: backend.Expander.
//
// Out:   every byte but the tails, once each, in pieces of 16 bytes.
// Order: none between threads. Counts come from the inputs' own headers, and the
//        host's only bound them, so that a rebuild needs no wait.
#include "anygrid.cuh"
#include "inputs.cuh"

constexpr u32 kThreads = 256, kUpperParts = kUpperSlots / kLowerSlots;

struct alignas(16) Value {
  u8 bytes[32];
};

struct Target {
  u64 offset;     // in the result
  u64 firstItem;  // of expand_nodes
};

struct Expand {
  Value active, background;
  Inputs inputs;
  const Target* targets;
  const Header* headers;
  u8* result;
  const u32* refused;  // null, or a Status's overflow
  Array values;
  u64 tail, items;
  Format format;
};

// Pair is one grid before and after.
struct Pair {
  Input in;
  u8* out;

  DEVICE Pair(const Expand& args, u32 grid) : in(args.inputs.grids[grid]), out(args.result + args.targets[grid].offset) {
    const Header* header = reinterpret_cast<const Header*>(in.start);
    in.counts = {__ldg(&header->upperCount), __ldg(&header->lowerCount), __ldg(&header->leafCount)};
  }
};

DEVICE void store(u8* node, u32 piece, uint4 value) { __stcs(reinterpret_cast<uint4*>(node) + piece, value); }

// Children of a level lie at first + rank * size from their parent.
struct Level {
  i64 first;
  u32 size;
};

// expandSlots writes kLowerSlots entries of a table, of EntryWords 8-byte words each.
template <u32 EntryWords, u32 InSize, class Node>
DEVICE void expandSlots(const Expand& args, const Node* in, u8* table, u32 from, i64 inFirst, Level children) {
#pragma unroll 4
  for (u32 piece = from * EntryWords / 2 + threadIdx.x; piece < (from + kLowerSlots) * EntryWords / 2; piece += kThreads) {
    u64 words[2];
#pragma unroll
    for (u32 half = 0; half < 2; half++) {
      u32 slot = (2 * piece + half) / EntryWords, part = (2 * piece + half) % EntryWords;
      words[half] = reinterpret_cast<const u64*>(args.background.bytes)[part];
      if (__ldg(&in->childMask[slot >> 5]) >> (slot & 31) & 1) {
        words[half] = part ? 0 : children.first + u64(__ldg(&in->table[slot]) - inFirst) / InSize * children.size;
      }
    }
    __stcs(reinterpret_cast<ulonglong2*>(table) + piece, ulonglong2{words[0], words[1]});
  }
}

template <u32 InSize, class Node>
DEVICE void expandNode(const Expand& args, const Node* in, u8* out, const NodeFormat& format, u32 part, i64 inFirst, Level children) {
  constexpr u32 kCopied = (sizeof(NodeStart) + 2 * sizeof(in->childMask)) / sizeof(uint4);
  for (u32 piece = threadIdx.x; part == 0 && piece < format.values / sizeof(uint4); piece += kThreads) {
    store(out, piece, piece < kCopied ? __ldg(reinterpret_cast<const uint4*>(in) + piece) : uint4{});
  }
  u8* table = out + format.values;
  switch (args.format.entrySize / 8) {
    case 1: return expandSlots<1, InSize>(args, in, table, part * kLowerSlots, inFirst, children);
    case 2: return expandSlots<2, InSize>(args, in, table, part * kLowerSlots, inFirst, children);
    case 3: return expandSlots<3, InSize>(args, in, table, part * kLowerSlots, inFirst, children);
    default: return expandSlots<4, InSize>(args, in, table, part * kLowerSlots, inFirst, children);
  }
}

// expandStart writes a grid's header, root and root tiles.
DEVICE void expandStart(const Expand& args, u32 grid, const Pair& pair) {
  const Format& format = args.format;
  Counts counts = pair.in.counts;
  const Header* in = reinterpret_cast<const Header*>(pair.in.start);
  const Root* inRoot = reinterpret_cast<const Root*>(in + 1);
  constexpr u32 kHeaderPieces = sizeof(Header) / sizeof(uint4);
  for (u64 piece = threadIdx.x; piece < format.firstUpper(counts) / sizeof(uint4); piece += kThreads) {
    reinterpret_cast<uint4*>(pair.out)[piece] = piece < kHeaderPieces ? reinterpret_cast<const uint4*>(&args.headers[grid])[piece] : uint4{};
  }
  __syncthreads();
  u8* root = pair.out + sizeof(Header);
  for (u64 i = threadIdx.x; i < counts.uppers; i += kThreads) {
    RootTile* tile = reinterpret_cast<RootTile*>(root + format.root.size + i * format.tileSize);
    tile->key = reinterpret_cast<const RootTile*>(inRoot + 1)[i].key;
    tile->child = format.firstUpper(counts) + i * format.upper.size - sizeof(Header);
  }
  if (threadIdx.x < format.valueSize()) root[format.root.values + threadIdx.x] = args.background.bytes[threadIdx.x];
  if (threadIdx.x != 0) return;
  reinterpret_cast<Root*>(root)->box = inRoot->box;
  reinterpret_cast<Root*>(root)->tileCount = counts.uppers;
  Header* header = reinterpret_cast<Header*>(pair.out);
  header->place(counts, format.firstUpper(counts), format.firstLower(counts), format.firstLeaf(counts), format.endOfLeaves(counts));
  header->size += args.tail;
  header->gridIndex = grid, header->gridCount = args.inputs.count, header->gridType = format.type;
  header->voxels = in->voxels;
  if (format.encoding == kAllIndexed) header->valueCount = 1 + 512 * counts.leaves;
  for (int axis = 0; axis < 3; axis++) header->boundWorldAxis(args.headers[grid].map.f64, inRoot->box, axis);
}

// A block writes a grid's start, a part of an upper node, or a lower node.
KERNEL(expand_nodes, kThreads, Expand) {
  if (args.refused && *args.refused) return;
  const Format& format = args.format;
  for (u64 item = blockIdx.x; item < args.items; item += gridDim.x) {
    u32 grid = lastAtMost(args.inputs.count, item, [&](u32 i) { return args.targets[i].firstItem; });
    Pair pair(args, grid);
    Counts counts = pair.in.counts;
    u64 own = item - args.targets[grid].firstItem, lower = own - 1 - counts.uppers * kUpperParts;
    if (own == 0) {
      expandStart(args, grid, pair);
    } else if (own <= counts.uppers * kUpperParts) {
      u64 upper = (own - 1) / kUpperParts;
      i64 from = counts.firstUpper() + upper * sizeof(Upper), to = format.firstUpper(counts) + upper * format.upper.size;
      expandNode<sizeof(Lower)>(args, reinterpret_cast<const Upper*>(pair.in.start + from), pair.out + to, format.upper, (own - 1) % kUpperParts,
                                counts.firstLower() - from, {i64(format.firstLower(counts) - to), format.lower.size});
    } else if (lower < counts.lowers) {
      i64 from = counts.firstLower() + lower * sizeof(Lower), to = format.firstLower(counts) + lower * format.lower.size;
      expandNode<sizeof(Leaf)>(args, reinterpret_cast<const Lower*>(pair.in.start + from), pair.out + to, format.lower, 0,
                               counts.firstLeaf() - from, {i64(format.firstLeaf(counts) - to), format.leaf.size});
    }
  }
}

// Sidecar is the rows of one leaf's voxels. Lane i < 16 holds word i of its mask.
struct Sidecar {
  u32 word, before, count;
  u64 firstRow;

  DEVICE Sidecar(const Leaf* leaf, u64 gridsFirstRow) {
    word = lane() < 16 ? __ldg(reinterpret_cast<const u32*>(&leaf->mask) + lane()) : 0;
    firstRow = gridsFirstRow + __ldg(&leaf->indexes.first) - 1;
    u32 through = warpScan(__popc(word));
    before = through - __popc(word), count = __shfl_sync(kAllLanes, through, 31);
  }

  // around returns the 32 slots that include slot. The whole warp calls it.
  DEVICE Children around(u32 slot) const { return {__shfl_sync(kAllLanes, word, slot >> 5), __shfl_sync(kAllLanes, before, slot >> 5)}; }
};

// expandPlain takes a value as perValue Units.
template <class Unit>
DEVICE void expandPlain(const Expand& args, const Sidecar& sidecar, u8* values, u32 perValue) {
  constexpr u32 kPerPiece = sizeof(uint4) / sizeof(Unit);
#pragma unroll 4
  for (u32 piece = lane(); piece < 512 * perValue / kPerPiece; piece += 32) {
    u32 slot = piece * kPerPiece / perValue, part = piece * kPerPiece % perValue;
    Children slots = sidecar.around(slot);
    u32 words[4] = {};
#pragma unroll
    for (u32 i = 0; i < kPerPiece; i++) {
      u32 unit = reinterpret_cast<const Unit*>(slots.has(slot) ? args.active.bytes : args.background.bytes)[part];
      if (slots.has(slot) && args.values.start) unit = __ldg(args.values.row<Unit>(sidecar.firstRow + slots.rank(slot)) + part);
      words[i * sizeof(Unit) / 4] |= unit << i * sizeof(Unit) % 4 * 8;
      if (++part == perValue) slot++, part = 0;
    }
    store(values, piece, {words[0], words[1], words[2], words[3]});
  }
}

DEVICE void expandBits(const Expand& args, const Sidecar& sidecar, u8* values) {
  u32 own = 0;
  for (u32 word = 0; word < 16; word++) {
    Children slots = sidecar.around(32 * word);
    bool value = (slots.has(lane()) ? args.active : args.background).bytes[0];
    if (slots.has(lane()) && args.values.start) value = *args.values.row<u8>(sidecar.firstRow + slots.rank(lane()));
    u32 bits = __ballot_sync(kAllLanes, value);
    if (lane() == word) own = bits;
  }
  if (lane() < 20) reinterpret_cast<u32*>(values)[lane()] = own;  // the mask, and its padding
}

DEVICE void expandPointCounts(const Expand& args, const Sidecar& sidecar, u8* leaf) {
  auto pointsBefore = [&](u32 rank) { return sidecar.firstRow + rank ? __ldg(args.values.row<u32>(sidecar.firstRow + rank - 1)) : 0; };
  u32 first = pointsBefore(0);
  if (lane() == 0) reinterpret_cast<Leaf*>(leaf)->indexes = {first, pointsBefore(sidecar.count) - first};
#pragma unroll
  for (u32 piece = lane(); piece < 64; piece += 32) {
    Children slots = sidecar.around(8 * piece);
    u32 pairs[4] = {};
#pragma unroll
    for (u32 i = 0; i < 8; i++) {
      u32 slot = 8 * piece + i;
      pairs[i / 2] |= (pointsBefore(slots.rank(slot) + slots.has(slot)) - first) << 16 * (i % 2);
    }
    store(leaf + args.format.leaf.values, piece, {pairs[0], pairs[1], pairs[2], pairs[3]});
  }
}

// A warp writes a leaf.
KERNEL(expand_leaves, kThreads, Expand) {
  if (args.refused && *args.refused) return;
  const Format& format = args.format;
  bool inWords = (format.valueSize() | reinterpret_cast<u64>(args.values.start) | args.values.pitch) % sizeof(u32) == 0;
  for (u64 rank = warpRank(); rank < args.inputs.leaves; rank += warpCount()) {
    u32 grid = args.inputs.holding(rank);
    Pair pair(args, grid);
    u64 own = rank - pair.in.firstLeaf;
    if (own >= pair.in.counts.leaves) continue;
    const Leaf* in = pair.in.leaves() + own;
    u8* out = pair.out + format.firstLeaf(pair.in.counts) + own * format.leaf.size;
    constexpr u32 kCopied = (sizeof(LeafStart) + sizeof(Mask)) / sizeof(uint4);
    uint4 head = lane() < kCopied ? __ldg(reinterpret_cast<const uint4*>(in) + lane()) : uint4{};
    Sidecar sidecar(in, pair.in.firstRow);
    u32 headPieces = format.encoding == kPlain ? format.leaf.values / sizeof(uint4) : kCopied + (format.encoding == kActiveBits);
    if (lane() < headPieces) store(out, lane(), head);

    u8* values = out + format.leaf.values;
    if (format.encoding == kBits) expandBits(args, sidecar, values);
    if (format.encoding == kPointCounts) expandPointCounts(args, sidecar, out);
    if (format.encoding == kAllIndexed && lane() == 0) reinterpret_cast<Leaf*>(out)->indexes = {1 + 512 * own, 0};
    if (format.encoding != kPlain) continue;
    if (!inWords) {
      expandPlain<u8>(args, sidecar, values, format.valueSize());
    } else if (format.valueSize() == sizeof(u32)) {
      expandPlain<u32>(args, sidecar, values, 1);  // the common case, without its divisions
    } else {
      expandPlain<u32>(args, sidecar, values, format.valueSize() / sizeof(u32));
    }
  }
}
