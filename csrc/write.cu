// write.cu writes what remains of the result once the leaves have their masks.
//
// Out:   write_leaves finishes leaves whose source set bits in them. After it, or
//        a source's own finishLeaves, write_nodes writes every other byte, once.
//
// A few reads among many writes cost the memory a fifth of its speed. So write_nodes
// reads in bursts. Where tables are many and nearly empty, clear_nodes zeroes them
// without reading, and write_cleared_nodes writes only what is not zero.
#include "finish.cuh"

KERNEL(write_leaves, kLeafTile, Assembly) {
  finishLeaves(args, [](u32, Coord, const Leaf* leaf) { return leaf->mask; });
}

constexpr u32 kThreads = 256;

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
  const Leaf* last = assembly.leaves(grid) + counts.leaves - 1;
  u64 voxels = counts.leaves ? last->indexes.first - 1 + last->mask.count() : 0;
  Box box = unite(assembly.lowerBoxes + place.firstLower, counts.lowers);
  if (threadIdx.x < 3) header->boundWorldAxis(given->map.f64, box, threadIdx.x);
  if (threadIdx.x != 0) return;

  header->place(counts, counts.firstUpper(), counts.firstLower(), counts.firstLeaf(), counts.size());
  header->gridIndex = grid, header->gridCount = assembly.topology.grids;
  header->voxels = voxels, header->valueCount = voxels + 1;
  *reinterpret_cast<Root*>(header + 1) = {box, u32(counts.uppers)};
}

// Part is kLowerSlots slots of an inner node: a lower node, or a part of an upper one.
struct Part {
  const Children* children;
  u32 *valueMask, *childMask;
  i64* table;
  i64 firstChild;  // from the node
  u64 childSize;

  // entry returns the table's entry for a slot of a word.
  DEVICE i64 entry(Children word, u32 slot) const { return word.has(slot) ? firstChild + u64(word.rank(slot)) * u32(childSize) : 0; }
};

template <u32 Slots>
DEVICE Part beginPart(InnerNode<Slots>* node, u32 part, const Children* children, i64 firstChild, u32 childSize) {
  if (part == 0) reinterpret_cast<uint4*>(node->statistics)[0] = reinterpret_cast<uint4*>(node->statistics)[1] = uint4{};
  u32 word = part * kLowerWords;
  return {children + word, node->valueMask + word, node->childMask + word, node->table + 32 * word, firstChild, childSize};
}

// beginPart finds one of the parts of all upper and then all lower nodes, and writes what is not masks or table.
DEVICE Part beginPart(const Assembly& assembly, u32 item) {
  u32 upperParts = assembly.topology.rootCount() * kUpperParts, rank = item - upperParts;
  if (item < upperParts) {
    UpperSite site(assembly, item / kUpperParts);
    const Children* children = assembly.upperChildren + u64(site.place.id) * kUpperWords;
    return beginPart(site.node(), item % kUpperParts, children, site.firstChild - site.offset, sizeof(Lower));
  }
  u32 grid = assembly.lowerPlaces[rank].grid;
  Counts counts = assembly.topology.counts[grid];
  u64 offset = counts.firstLower() + (rank - assembly.gridPlaces[grid].firstLower) * sizeof(Lower);
  Lower* node = reinterpret_cast<Lower*>(assembly.start(grid) + offset);
  node->start = {assembly.lowerBoxes[rank], kNodeHasBox};
  return beginPart(node, 0, assembly.lowerChildren + rank * kLowerWords, counts.firstLeaf() - offset, sizeof(Leaf));
}

// writeStarts writes headers and the starts of upper nodes, with the last blocks, which have
// the fewest parts. It returns the number of parts.
DEVICE u32 writeStarts(const Assembly& assembly) {
  if (assembly.topology.status->overflow) return 0;
  u32 grids = assembly.topology.grids, roots = assembly.topology.rootCount();
  for (u32 item = gridDim.x - 1 - blockIdx.x; item < grids + roots; item += gridDim.x) {
    item < grids ? writeHeader(assembly, item) : writeUpperStart(assembly, item - grids);
  }
  return roots * kUpperParts + assembly.topology.lowerCount();
}

// A block reads all that many parts need, and then only writes.
KERNEL(write_nodes, kThreads, Assembly) {
  constexpr u32 kHeld = 40;
  __shared__ Part parts[kHeld];
  __shared__ Children children[kHeld][kLowerWords];
  for (u32 first = blockIdx.x, end = writeStarts(args); first < end; first += kHeld * gridDim.x) {
    u32 count = min((end - first - 1) / gridDim.x + 1, kHeld);
    if (threadIdx.x < count) parts[threadIdx.x] = beginPart(args, first + threadIdx.x * gridDim.x);
    __syncthreads();
#pragma unroll 4
    for (u32 i = threadIdx.x; i < count * kLowerWords; i += kThreads) children[i / kLowerWords][i % kLowerWords] = parts[i / kLowerWords].children[i % kLowerWords];
    __syncthreads();
    for (u32 held = 0; held < count; held++) {
      Part part = parts[held];
      u32 word = threadIdx.x % kLowerWords;
      (threadIdx.x < kLowerWords ? part.valueMask : part.childMask)[word] = threadIdx.x < kLowerWords ? 0 : children[held][word].mask;
#pragma unroll
      for (u32 step = 0; step < kLowerSlots; step += 2 * kThreads) {
        u32 slot = step + 2 * threadIdx.x;
        Children of = children[held][slot / 32];
        __stcs(reinterpret_cast<longlong2*>(&part.table[slot]), longlong2{part.entry(of, slot), part.entry(of, slot + 1)});
      }
    }
    __syncthreads();
  }
}

// A warp takes a part of a cleared node. It writes whole sectors of 32 bytes, which the memory need not read first.
KERNEL(write_cleared_nodes, kThreads, Assembly) {
  for (u32 item = (threadIdx.x >> 5) * gridDim.x + blockIdx.x, end = writeStarts(args); item < end; item += warpCount()) {
    Part part = beginPart(args, item);
    Children words[kLowerWords / 32];
#pragma unroll
    for (u32 i = 0; i < kLowerWords / 32; i++) words[i] = part.children[32 * i + lane()];
#pragma unroll
    for (u32 i = 0; i < kLowerWords / 32; i++) {
      u32 index = 32 * i + lane();
      Children word = words[i];
      if (__any_sync(kAllLanes, word.mask)) part.childMask[index] = word.mask;
      for (u32 left = word.mask, slot; left; left &= ~(15u << slot)) {
        slot = (__ffs(left) - 1) & ~3;
        longlong2* sector = reinterpret_cast<longlong2*>(&part.table[32 * index + slot]);
        sector[0] = {part.entry(word, slot), part.entry(word, slot + 1)}, sector[1] = {part.entry(word, slot + 2), part.entry(word, slot + 3)};
      }
    }
  }
}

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
