// write.cu writes what remains of the result once the leaves have their masks.
//
// Out:   write_leaves finishes leaves whose source set bits in them. After it, or
//        a source's own finishLeaves, write_nodes writes every other byte, once.
#include "finish.cuh"

KERNEL(write_leaves, kLeafTile, Assembly) {
  finishLeaves(args, [](u32, Coord, const Leaf* leaf) { return leaf->mask; });
}

constexpr u32 kThreads = 256;

// writeSlots writes kLowerSlots slots of a node's masks and table. The child of
// rank r lies at firstChild + r * childSize from the node.
template <u32 Slots>
DEVICE void writeSlots(InnerNode<Slots>* node, const Children* children, u32 from, i64 firstChild, u32 childSize) {
  constexpr u32 kRounds = kLowerSlots / (2 * kThreads);
  Children words[kRounds];
#pragma unroll
  for (u32 round = 0; round < kRounds; round++) words[round] = children[(from + 2 * (round * kThreads + threadIdx.x)) >> 5];
  if (threadIdx.x < kLowerWords) {
    u32 word = from / 32 + threadIdx.x;
    node->valueMask[word] = 0;
    node->childMask[word] = children[word].mask;
  }
  if (from == 0 && threadIdx.x < 4) node->statistics[threadIdx.x] = 0;
#pragma unroll
  for (u32 round = 0; round < kRounds; round++) {
    u32 slot = from + 2 * (round * kThreads + threadIdx.x);
    Children word = words[round];
    i64 offset = firstChild + i64(word.rank(slot)) * childSize;
    i64 even = word.has(slot) ? offset : 0, odd = word.has(slot + 1) ? offset + (even ? childSize : 0) : 0;
    __stcs(reinterpret_cast<longlong2*>(&node->table[slot]), longlong2{even, odd});
  }
}

// unite returns the union of boxes to the first warp. The whole block calls it.
DEVICE Box unite(const Box* boxes, u32 count) {
  __shared__ Box ofWarps[kThreads / 32];
  Box box = Box::empty();
#pragma unroll 4
  for (u32 i = threadIdx.x; i < count; i += kThreads) box.include(boxes[i]);
  box = box.overWarp();
  __syncthreads();  // an earlier call may still be reading
  if (lane() == 0) ofWarps[threadIdx.x >> 5] = box;
  __syncthreads();
  return ofWarps[lane() % (kThreads / 32)].overWarp();
}

DEVICE void writeLower(const Assembly& assembly, u32 rank) {
  LowerPlace place = assembly.lowerPlaces[rank];
  Counts counts = assembly.topology.counts[place.grid];
  u64 offset = counts.firstLower() + (rank - assembly.gridPlaces[place.grid].firstLower) * sizeof(Lower);
  Lower* node = reinterpret_cast<Lower*>(assembly.start(place.grid) + offset);
  writeSlots(node, assembly.lowerChildren + place.id * kLowerWords, 0, counts.firstLeaf() - offset, sizeof(Leaf));
  if (threadIdx.x == 0) node->start = {assembly.lowerBoxes[rank], kNodeHasBox};
}

// An upper node is written in parts of the size of a lower node.
constexpr u32 kUpperParts = kUpperSlots / kLowerSlots;

DEVICE void writeUpperPart(const Assembly& assembly, u32 rank, u32 part) {
  RootPlace place = assembly.rootPlaces[rank];
  RootRecord root = assembly.topology.roots[place.id];
  GridPlace grid = assembly.gridPlaces[root.grid];
  Counts counts = assembly.topology.counts[root.grid];
  u8* start = assembly.result + grid.offset;
  u64 offset = counts.firstUpper() + (rank - grid.firstRoot) * sizeof(Upper);
  u64 firstChild = counts.firstLower() + (place.firstLower - grid.firstLower) * sizeof(Lower);
  Upper* node = reinterpret_cast<Upper*>(start + offset);
  writeSlots(node, assembly.upperChildren + u64(place.id) * kUpperWords, part * kLowerSlots, firstChild - offset, sizeof(Lower));
  if (part != 0) return;
  Box box = unite(assembly.lowerBoxes + place.firstLower, place.lowers);
  if (threadIdx.x != 0) return;
  node->start = {box, kNodeHasBox};
  RootTile* tiles = reinterpret_cast<RootTile*>(start + sizeof(Header) + sizeof(Root));
  tiles[rank - grid.firstRoot] = {rootKey(root.origin), i64(offset - sizeof(Header)), 0, 0, 0};
}

// writeHeader writes a grid's header and root.
DEVICE void writeHeader(const Assembly& assembly, u32 grid) {
  GridPlace place = assembly.gridPlaces[grid];
  Counts counts = assembly.topology.counts[grid];
  const Header* given = &assembly.topology.headers[grid];
  Header* header = reinterpret_cast<Header*>(assembly.result + place.offset);
  if (threadIdx.x < sizeof(Header) / sizeof(uint4)) {
    reinterpret_cast<uint4*>(header)[threadIdx.x] = reinterpret_cast<const uint4*>(given)[threadIdx.x];
  }
  Box box = unite(assembly.lowerBoxes + place.firstLower, counts.lowers);
  if (threadIdx.x < 3) header->boundWorldAxis(given->map.f64, box, threadIdx.x);
  if (threadIdx.x != 0) return;

  header->place(counts, counts.firstUpper(), counts.firstLower(), counts.firstLeaf(), counts.size());
  header->gridIndex = grid, header->gridCount = assembly.topology.grids;
  header->voxels = place.voxels, header->valueCount = place.voxels + 1;
  *reinterpret_cast<Root*>(header + 1) = {box, u32(counts.uppers)};
}

// A block writes a header, a part of an upper node, or a lower node.
KERNEL(write_nodes, kThreads, Assembly) {
  if (args.topology.status->overflow) return;
  u32 firstUpper = args.topology.grids, firstLower = firstUpper + args.topology.rootCount() * kUpperParts;
  for (u32 item = blockIdx.x, end = firstLower + args.topology.lowerCount(); item < end; item += gridDim.x) {
    if (item >= firstLower) {
      writeLower(args, item - firstLower);
    } else if (item >= firstUpper) {
      writeUpperPart(args, (item - firstUpper) / kUpperParts, (item - firstUpper) % kUpperParts);
    } else {
      writeHeader(args, item);
    }
  }
}
