// order.cu gives each marked node its place in the result, by population counts
// and sums. Nothing is sorted but the root tiles.
//
// In:    a Topology that a source has marked.
// Out:   count_nodes fills in the Counts, from which the result is sized. The
//        others, in the order below, fill in an Assembly.
#include "topology.cuh"

DEVICE u32 addRoot(const Topology& topology, u32 grid, Coord c) {
  Key key = keyOf(grid, c, kUpperShift);
  return topology.rootTable.add(key, key.hash(), [&] {
    u32 id = atomicAdd(&topology.status->roots, 1);
    topology.roots[id].origin = originOf(c, kUpperShift), topology.roots[id].grid = grid;
    return id;
  });
}

// countNodes gives a thread to each lower node, which counts its leaves and adds it to its
// root, whose sums start at 0. The last block sums up each grid, and returns true.
DEVICE bool countNodes(const Topology& topology) {
  for (u32 id = threadRank(), count = topology.lowerCount(); id < count; id += threadCount()) {
    u32 leaves = 0;
    const uint4* mask = reinterpret_cast<const uint4*>(topology.childMasks + id * kLowerWords);
#pragma unroll
    for (u32 i = 0; i < kLowerWords / 4; i++) leaves += __popc(mask[i].x) + __popc(mask[i].y) + __popc(mask[i].z) + __popc(mask[i].w);
    LowerRecord* lower = &topology.lowers[id];
    u32 root = addRoot(topology, lower->grid, lower->origin);
    lower->root = root, lower->leaves = leaves;
    // Most nodes share their root with others of the warp, which then sends one sum.
    u32 peers = __match_any_sync(__activemask(), root), sum = 0;
    for (u32 left = peers; left; left &= left - 1) sum += __shfl_sync(peers, leaves, __ffs(left) - 1);
    if (bitsBelow(peers, lane()) == 0) atomicAdd(&topology.roots[root].lowersAndLeaves, u64(__popc(peers)) << 32 | sum);
  }
  if (!isLastBlock(&topology.status->blocksCounted)) return false;

  Counts sum{};
  for (u32 id = threadIdx.x, count = topology.lowerCount() ? fresh(&topology.status->roots) : 0; id < count; id += blockDim.x) {
    u64 both = fresh(&topology.roots[id].lowersAndLeaves);
    sum = {sum.uppers + 1, sum.lowers + (both >> 32), sum.leaves + u32(both)};
    u32 grid = fresh(&topology.roots[id].grid), next = id + blockDim.x;
    if (next < count && fresh(&topology.roots[next].grid) == grid) continue;
    atomicAdd(&topology.counts[grid].uppers, sum.uppers);
    atomicAdd(&topology.counts[grid].lowers, sum.lowers);
    atomicAdd(&topology.counts[grid].leaves, sum.leaves);
    sum = {};
  }
  __threadfence();
  __syncthreads();
  return true;
}

DEVICE void refuseExcess(const Topology& topology) {
  bool fits = fresh(&topology.counts->uppers) <= topology.room.uppers && fresh(&topology.counts->lowers) <= topology.room.lowers &&
              fresh(&topology.counts->leaves) <= topology.room.leaves;
  if (!topology.status->overflow && (!fits || topology.status->firstBadRow)) topology.status->overflow = kResultRefused;
}

struct CountNodes {
  Topology topology;
  u64* mailbox;  // host memory for the status and the counts, or null
};

KERNEL(count_nodes, 256, CountNodes) {
  const Topology& topology = args.topology;
  if (!countNodes(topology)) return;
  if (topology.hasRoom && threadIdx.x == 0) refuseExcess(topology);
  if (!args.mailbox) return;
  u32 words = (sizeof(Status) + topology.grids * sizeof(Counts)) / sizeof(u64);
  for (u32 i = threadIdx.x; i < words; i += blockDim.x) publish(&args.mailbox[i], fresh(reinterpret_cast<const u64*>(topology.status) + i));
}

DEVICE bool precedes(const RootRecord& root, u32 grid, Coord origin) {
  if (root.grid != grid) return root.grid < grid;
  if (root.origin.x != origin.x) return root.origin.x < origin.x;
  if (root.origin.y != origin.y) return root.origin.y < origin.y;
  return root.origin.z < origin.z;
}

// A warp places a root tile, or a grid, by summing over the tiles before it.
// That is quadratic, but each tile brings 270 KB to write, which costs more
// for as many tiles as a GPU can hold.
KERNEL(place_roots, 256, Assembly) {
  const Topology& topology = args.topology;
  if (args.lacksRoots()) return;
  u32 roots = topology.rootCount();
  for (u32 item = warpRank(); item < roots + topology.grids; item += warpCount()) {
    bool isRoot = item < roots;
    u32 grid = isRoot ? topology.roots[item].grid : item - roots;
    Coord origin = isRoot ? topology.roots[item].origin : Coord{kIntMin, kIntMin, kIntMin};
    u32 rank = 0;
    u64 both = 0;
    for (u32 other = lane(); other < roots; other += 32) {
      RootRecord root = topology.roots[other];
      if (precedes(root, grid, origin)) rank++, both += root.lowersAndLeaves;
    }
    rank = warpSum(rank), both = warpSum(both);
    u32 lowers = both >> 32, leaves = u32(both);
    if (isRoot) {
      if (lane() == 0) args.rootPlaces[rank] = {item, lowers, leaves, u32(topology.roots[item].lowersAndLeaves >> 32)};
      for (u32 word = lane(); word < kUpperWords; word += 32) args.upperChildren[u64(item) * kUpperWords + word] = {};
    } else if (lane() == 0) {
      u64 offset = Counts{rank, lowers, leaves}.size() + (grid - 1ull) * Counts{}.size();
      args.gridPlaces[grid] = {offset, rank, lowers, leaves, 0};
    }
  }
}

// A thread sets a lower node's bit in its parent, and clears its box.
KERNEL(link_lowers, 256, Assembly) {
  if (args.lacksRoots()) return;
  for (u64 id = threadRank(), count = args.topology.lowerCount(); id < count; id += threadCount()) {
    LowerRecord lower = args.topology.lowers[id];
    u32 slot = upperSlot(lower.origin);
    atomicOr(&args.upperChildren[u64(lower.root) * kUpperWords + (slot >> 5)].mask, 1u << (slot & 31));
    args.lowerBoxes[id] = Box::empty();
  }
}

// A block places the children of an upper node, with a thread for each word of its mask.
KERNEL(place_lowers, kUpperWords, Assembly) {
  __shared__ Children children[kUpperWords];
  const Topology& topology = args.topology;
  if (args.lacksRoots()) return;
  for (u32 rank = blockIdx.x, roots = topology.rootCount(); rank < roots; rank += gridDim.x) {
    RootPlace place = args.rootPlaces[rank];
    RootRecord root = topology.roots[place.id];
    Children* own = &args.upperChildren[u64(place.id) * kUpperWords + threadIdx.x];
    u32 mask = own->mask;
    Scan lowers = blockScan(__popc(mask));
    *own = children[threadIdx.x] = {mask, lowers.before};
    __syncthreads();

    u32 firstLeaf = place.firstLeaf - args.gridPlaces[root.grid].firstLeaf;
    for (u32 first = 0; first < lowers.total; first += blockDim.x) {
      u32 child = first + threadIdx.x, slot = 0, id = 0, leaves = 0;
      if (child < lowers.total) {
        u32 word = lastAtMost(kUpperWords, child, [&](u32 i) { return children[i].before; });
        slot = word * 32 + __fns(children[word].mask, 0, child - children[word].before + 1);
        Key key = keyOf(root.grid, lowerAt(root.origin, slot), kLowerShift);
        id = topology.lowerTable.relabel(key, key.hash(), place.firstLower + child);
        leaves = topology.lowers[id].leaves;
      }
      Scan scan = blockScan(leaves);
      if (child < lowers.total) {
        args.lowerPlaces[place.firstLower + child] = {lowerAt(root.origin, slot), root.grid, id, firstLeaf + scan.before, leaves, 0};
      }
      firstLeaf += scan.total;
    }
  }
}

// A block numbers the leaves of a lower node, with a thread for each word of
// its mask. Each leaf gets its origin, its parent's rank and an empty mask.
KERNEL(place_leaves, kLowerWords, Assembly) {
  __shared__ u16 slots[kLowerSlots];
  constexpr u32 kPieces = sizeof(Leaf) / sizeof(int4);
  for (u32 rank = blockIdx.x, lowers = args.topology.lowerCount(); rank < lowers; rank += gridDim.x) {
    LowerPlace place = args.lowerPlaces[rank];
    int4* pieces = reinterpret_cast<int4*>(args.leaves(place.grid) + place.firstLeaf);
    u32 mask = args.topology.childMasks[place.id * kLowerWords + threadIdx.x], leaf = blockScan(__popc(mask)).before;
    args.lowerChildren[rank * kLowerWords + threadIdx.x] = {mask, place.firstLeaf + leaf};
    for (; mask; mask &= mask - 1) slots[leaf++] = threadIdx.x * 32 + __ffs(mask) - 1;
    __syncthreads();
    for (u32 i = threadIdx.x; i < place.leaves * kPieces; i += blockDim.x) {
      Coord origin = leafAt(place.origin, slots[i / kPieces]);
      pieces[i] = i % kPieces == 0 ? int4{origin.x, origin.y, origin.z, int(rank)} : int4{};
    }
  }
  args.clearVoxelSums();
}
