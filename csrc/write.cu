// write.cu writes what remains of the result once the leaves have their masks.
//
// Out:   write_leaves finishes leaves whose source set bits in them. After it, or
//        a source's own finishLeaves, write_nodes writes every other byte, once.
//
// A few reads among many writes cost the memory a fifth of its speed. So where
// tables are many and nearly empty, clear_nodes zeroes them without reading, and
// write_cleared_nodes writes only what is not zero.
#include "finish.cuh"

KERNEL(write_leaves, kLeafTile, Assembly) {
  finishLeaves(args, [](u32, Coord, const Leaf* leaf) { return leaf->mask; });
}

constexpr u32 kThreads = 256;

// writeSlots writes kLowerSlots slots of a node's masks and table. The child of
// rank r lies at firstChild + r * childSize from the node. A warp calls it: with
// a block to a node, too few stores would be in flight while its loads arrive.
template <u32 Slots>
DEVICE void writeSlots(InnerNode<Slots>* node, const Children* children, u32 from, i64 firstChild, u32 childSize) {
  Children held[kLowerWords / 32];
#pragma unroll
  for (u32 i = 0; i < kLowerWords / 32; i++) held[i] = children[from / 32 + 32 * i + lane()];
  if (from == 0 && lane() < 4) node->statistics[lane()] = 0;
#pragma unroll
  for (u32 i = 0; i < kLowerWords / 32; i++) {
    node->valueMask[from / 32 + 32 * i + lane()] = 0;
    node->childMask[from / 32 + 32 * i + lane()] = held[i].mask;
#pragma unroll 4
    for (u32 slot = 2 * lane(); slot < 32 * 32; slot += 64) {
      Children word{__shfl_sync(kAllLanes, held[i].mask, slot >> 5), __shfl_sync(kAllLanes, held[i].before, slot >> 5)};
      i64 offset = firstChild + u64(word.rank(slot)) * childSize;
      i64 even = word.has(slot) ? offset : 0, odd = word.has(slot + 1) ? offset + (even ? childSize : 0) : 0;
      __stcs(reinterpret_cast<longlong2*>(&node->table[from + 32 * 32 * i + slot]), longlong2{even, odd});
    }
  }
}

// writeChildren is writeSlots for a cleared node. It writes whole sectors of 32
// bytes, which the memory need not read first.
template <u32 Slots>
DEVICE void writeChildren(InnerNode<Slots>* node, const Children* children, u32 from, i64 firstChild, u32 childSize) {
#pragma unroll
  for (u32 index = from / 32 + lane(); index < from / 32 + kLowerWords; index += 32) {
    Children word = children[index];
    node->childMask[index] = word.mask;
    for (u32 left = word.mask, slot; left; left &= ~(15u << slot)) {
      slot = (__ffs(left) - 1) & ~3;
      auto entry = [&](u32 i) { return word.has(slot + i) ? firstChild + i64(word.rank(slot + i)) * childSize : 0; };
      longlong2* sector = reinterpret_cast<longlong2*>(&node->table[32 * index + slot]);
      sector[0] = {entry(0), entry(1)}, sector[1] = {entry(2), entry(3)};
    }
  }
}

template <bool Cleared, class... Args>
DEVICE void writeTable(Args... args) {
  Cleared ? writeChildren(args...) : writeSlots(args...);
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

template <bool Cleared>
DEVICE void writeLower(const Assembly& assembly, u32 rank) {
  LowerPlace place = assembly.lowerPlaces[rank];
  Counts counts = assembly.topology.counts[place.grid];
  u64 offset = counts.firstLower() + (rank - assembly.gridPlaces[place.grid].firstLower) * sizeof(Lower);
  Lower* node = reinterpret_cast<Lower*>(assembly.start(place.grid) + offset);
  writeTable<Cleared>(node, assembly.lowerChildren + place.id * kLowerWords, 0, counts.firstLeaf() - offset, sizeof(Leaf));
  if (lane() == 0) node->start = {assembly.lowerBoxes[rank], kNodeHasBox};
}

// An upper node is written in parts of the size of a lower node.
constexpr u32 kUpperParts = kUpperSlots / kLowerSlots;

struct UpperSite {
  RootPlace place;
  RootRecord root;
  u8* start;               // of the grid
  u64 tile;                // counted within the grid
  u64 offset, firstChild;  // from start

  DEVICE UpperSite(const Assembly& assembly, u32 rank) : place(assembly.rootPlaces[rank]), root(assembly.topology.roots[place.id]) {
    GridPlace grid = assembly.gridPlaces[root.grid];
    Counts counts = assembly.topology.counts[root.grid];
    start = assembly.result + grid.offset, tile = rank - grid.firstRoot;
    offset = counts.firstUpper() + tile * sizeof(Upper);
    firstChild = counts.firstLower() + (place.firstLower - grid.firstLower) * sizeof(Lower);
  }

  DEVICE Upper* node() const { return reinterpret_cast<Upper*>(start + offset); }
};

template <bool Cleared>
DEVICE void writeUpperPart(const Assembly& assembly, u32 rank, u32 part) {
  UpperSite site(assembly, rank);
  writeTable<Cleared>(site.node(), assembly.upperChildren + u64(site.place.id) * kUpperWords, part * kLowerSlots,
                      site.firstChild - site.offset, sizeof(Lower));
}

// writeUpperStart writes an upper node's box and its root tile.
DEVICE void writeUpperStart(const Assembly& assembly, u32 rank) {
  UpperSite site(assembly, rank);
  Box box = unite(assembly.lowerBoxes + site.place.firstLower, site.place.lowers);
  if (threadIdx.x != 0) return;
  site.node()->start = {box, kNodeHasBox};
  RootTile* tiles = reinterpret_cast<RootTile*>(site.start + sizeof(Header) + sizeof(Root));
  tiles[site.tile] = {rootKey(site.root.origin), i64(site.offset - sizeof(Header)), 0, 0, 0};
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

// Blocks write headers and the starts of upper nodes. Then warps write tables,
// dealt out across the blocks so that a few nodes still use many multiprocessors.
template <bool Cleared>
DEVICE void writeNodes(const Assembly& args) {
  if (args.topology.status->overflow) return;
  u32 grids = args.topology.grids, roots = args.topology.rootCount(), parts = roots * kUpperParts;
  for (u32 item = gridDim.x - 1 - blockIdx.x; item < grids + roots; item += gridDim.x) {
    item < grids ? writeHeader(args, item) : writeUpperStart(args, item - grids);
  }
  for (u32 item = (threadIdx.x >> 5) * gridDim.x + blockIdx.x, end = parts + args.topology.lowerCount(); item < end; item += warpCount()) {
    item < parts ? writeUpperPart<Cleared>(args, item / kUpperParts, item % kUpperParts) : writeLower<Cleared>(args, item - parts);
  }
}

KERNEL(write_nodes, kThreads, Assembly) { writeNodes<false>(args); }
KERNEL(write_cleared_nodes, kThreads, Assembly) { writeNodes<true>(args); }

// A warp clears as much as one lower node of a grid's upper and lower nodes.
KERNEL(clear_nodes, kThreads, Assembly) {
  auto firstItem = [&](u32 grid) { return args.gridPlaces[grid].firstRoot * kUpperParts + args.gridPlaces[grid].firstLower; };
  for (u32 item = warpRank(), end = args.topology.rootCount() * kUpperParts + args.topology.lowerCount(); item < end; item += warpCount()) {
    u32 grid = lastAtMost(args.topology.grids, item, firstItem);
    Counts counts = args.topology.counts[grid];
    u64 from = counts.firstUpper() + (item - firstItem(grid)) * sizeof(Lower), to = min(from + sizeof(Lower), counts.firstLeaf());
    u8* start = args.start(grid);
#pragma unroll 4
    for (u64 at = from + lane() * sizeof(uint4); at < to; at += 32 * sizeof(uint4)) __stcs(reinterpret_cast<uint4*>(start + at), uint4{});
  }
}
