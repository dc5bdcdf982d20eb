// write.cu writes every byte of the result but the leaves' masks, once each.
//
// In:    an Assembly whose leaves have their masks.
// Out:   write_lowers finishes leaves and lower nodes, and sums boxes and voxels
//        for write_uppers, which finishes upper nodes, roots and headers.
// Order: a lower node's first index is a sum over all before it. Blocks take
//        nodes in order and pass sums on through voxelSums, so one only ever
//        waits for a block that is already running.
#include "topology.cuh"

constexpr u32 kThreads = 256;

// A voxel sum is empty, or covers one node, or all of its grid through that node.
constexpr u64 kSumOfOne = 1ull << 62, kSumThrough = 1ull << 63, kSumValue = kSumOfOne - 1;

// voxelsBefore sums over lower nodes [first, rank). A warp calls it.
DEVICE u64 voxelsBefore(const u64* sums, u32 first, u32 rank) {
  u64 total = 0;
  for (i64 other = i64(rank) - 1 - lane();; other -= 32) {
    u64 sum = other >= first ? fresh(&sums[other]) : kSumThrough;
    while (sum == 0) {
      __nanosleep(20);
      sum = fresh(&sums[other]);
    }
    u32 through = __ballot_sync(kAllLanes, sum >= kSumThrough);
    if (bitsBelow(through, lane()) == 0) total += sum & kSumValue;
    if (through) return warpSum(total);
  }
}

DEVICE u32 countVoxels(const Mask& mask) {
  u32 count = 0;
#pragma unroll
  for (u64 word : mask.words) count += __popcll(word);
  return count;
}

// finishLeaf writes what surrounds a leaf's mask, and returns its box.
DEVICE Box finishLeaf(Leaf* leaf, const Mask& mask, Coord origin, u64 firstIndex) {
  u64 yz = 0, counts = 0;
  u32 xs = 0, count = 0;
#pragma unroll
  for (int x = 0; x < 8; x++) {
    yz |= mask.words[x];
    xs |= u32(mask.words[x] != 0) << x;
    count += __popcll(mask.words[x]);
    if (x < 7) counts |= u64(count) << 9 * x;
  }
  u32 zs = u32(yz) | u32(yz >> 32);
  zs |= zs >> 16;
  zs = (zs | zs >> 8) & 0xFF;
  Coord low{__ffs(xs) - 1, (__ffsll(yz) - 1) >> 3, __ffs(zs) - 1};
  Coord high{31 - __clz(xs), (63 - __clzll(yz)) >> 3, 31 - __clz(zs)};
  // Only points that changed between the two passes leave a mask empty.
  if (xs == 0) low = high = {};
  leaf->start = {origin + low, u32(high.x - low.x) | (high.y - low.y) << 8 | (high.z - low.z) << 16 | kNodeHasBox << 24};
  leaf->indexes = {firstIndex, counts};
  return {origin + low, origin + high};
}

// writeSlots writes slots [from, to) of a node's masks and table. The child of
// rank r lies at firstChild + r * childSize from the node.
template <u32 Slots>
DEVICE void writeSlots(InnerNode<Slots>* node, const Children* children, u32 from, u32 to, i64 firstChild, u32 childSize) {
  for (u32 word = from / 32 + threadIdx.x; word < to / 32; word += kThreads) {
    node->valueMask[word] = 0;
    node->childMask[word] = children[word].mask;
  }
  if (from == 0 && threadIdx.x < 4) node->statistics[threadIdx.x] = 0;
#pragma unroll 4
  for (u32 slot = from + 2 * threadIdx.x; slot < to; slot += 2 * kThreads) {
    Children word = children[slot >> 5];
    i64 offset = firstChild + i64(word.rank(slot)) * childSize;
    i64 even = word.has(slot) ? offset : 0, odd = word.has(slot + 1) ? offset + (even ? childSize : 0) : 0;
    __stcs(reinterpret_cast<longlong2*>(&node->table[slot]), longlong2{even, odd});
  }
}

// growShared adds a box to one that other blocks grow too. Few change it.
DEVICE void growShared(Box* shared, Box box) {
  Box seen{{fresh(&shared->low.x), fresh(&shared->low.y), fresh(&shared->low.z)},
           {fresh(&shared->high.x), fresh(&shared->high.y), fresh(&shared->high.z)}};
  if (box.low.x < seen.low.x) atomicMin(&shared->low.x, box.low.x);
  if (box.low.y < seen.low.y) atomicMin(&shared->low.y, box.low.y);
  if (box.low.z < seen.low.z) atomicMin(&shared->low.z, box.low.z);
  if (box.high.x > seen.high.x) atomicMax(&shared->high.x, box.high.x);
  if (box.high.y > seen.high.y) atomicMax(&shared->high.y, box.high.y);
  if (box.high.z > seen.high.z) atomicMax(&shared->high.z, box.high.z);
}

// A block writes a lower node and its leaves.
KERNEL(write_lowers, kThreads, Assembly) {
  __shared__ Children children[kLowerWords];
  __shared__ u16 leafSlots[kLowerSlots];
  __shared__ Box warpBoxes[kThreads / 32];
  __shared__ u64 firstIndex;
  __shared__ u32 taken;
  for (u32 lowers = args.topology.lowerCount();;) {
    if (threadIdx.x == 0) taken = atomicAdd(&args.topology.status->lowersTaken, 1);
    __syncthreads();
    u32 rank = taken;
    if (rank >= lowers) return;
    LowerPlace place = args.lowerPlaces[rank];
    Counts counts = args.topology.counts[place.grid];
    u32 firstLower = args.gridPlaces[place.grid].firstLower;
    Lower* node = reinterpret_cast<Lower*>(args.start(place.grid) + counts.firstLower()) + (rank - firstLower);
    Leaf* gridLeaves = args.leaves(place.grid);
    Leaf* leaves = gridLeaves + place.firstLeaf;

    if (threadIdx.x < kLowerWords) {
      Children word = children[threadIdx.x] = args.lowerChildren[place.id * kLowerWords + threadIdx.x];
      for (u32 leaf = word.before - place.firstLeaf; word.mask; word.mask &= word.mask - 1) {
        leafSlots[leaf++] = threadIdx.x * 32 + __ffs(word.mask) - 1;
      }
    }
    u32 voxels = 0;
    for (u32 leaf = threadIdx.x; leaf < place.leaves; leaf += kThreads) voxels += countVoxels(Mask(leaves[leaf].mask));
    voxels = blockScan(voxels).total;
    if (threadIdx.x == 0) publish(&args.voxelSums[rank], kSumOfOne | voxels);

    // The table needs no sum, and writing it gives the nodes before time to publish theirs.
    writeSlots(node, children, 0, kLowerSlots, reinterpret_cast<u8*>(gridLeaves) - reinterpret_cast<u8*>(node), sizeof(Leaf));
    if (threadIdx.x < 32) {
      u64 before = voxelsBefore(args.voxelSums, firstLower, rank);
      if (threadIdx.x == 0) {
        publish(&args.voxelSums[rank], kSumThrough | (before + voxels));
        if (rank + 1 == firstLower + counts.lowers) args.gridPlaces[place.grid].voxels = before + voxels;
        firstIndex = before + 1;
      }
    }

    Box box = Box::empty();
    for (u32 first = 0, passed = 0; first < place.leaves; first += kThreads) {
      u32 leaf = first + threadIdx.x;
      Mask mask = leaf < place.leaves ? leaves[leaf].mask : Mask{};
      Scan scan = blockScan(countVoxels(mask));
      if (leaf < place.leaves) {
        box.include(finishLeaf(&leaves[leaf], mask, leafAt(place.origin, leafSlots[leaf]), firstIndex + passed + scan.before));
      }
      passed += scan.total;
    }
    box = box.overWarp();
    if (lane() == 0) warpBoxes[threadIdx.x >> 5] = box;
    __syncthreads();
    if (threadIdx.x == kThreads - 1) {  // thread 0 is already taking the next node
      for (Box other : warpBoxes) box.include(other);
      node->start = {box, kNodeHasBox};
      growShared(&args.rootPlaces[place.rootRank].box, box);
    }
  }
}

// An upper node is too large for one block, so each writes this many of its slots.
constexpr u32 kUpperPart = 2048, kUpperParts = kUpperSlots / kUpperPart;

DEVICE void writeUpperPart(const Assembly& assembly, u32 rank, u32 part) {
  RootPlace place = assembly.rootPlaces[rank];
  RootRecord root = assembly.topology.roots[place.id];
  GridPlace grid = assembly.gridPlaces[root.grid];
  Counts counts = assembly.topology.counts[root.grid];
  u8* start = assembly.result + grid.offset;
  u64 offset = counts.firstUpper() + (rank - grid.firstRoot) * sizeof(Upper);
  u64 firstChild = counts.firstLower() + (place.firstLower - grid.firstLower) * sizeof(Lower);
  Upper* node = reinterpret_cast<Upper*>(start + offset);
  writeSlots(node, assembly.upperChildren + u64(place.id) * kUpperWords, part * kUpperPart, (part + 1) * kUpperPart,
             firstChild - offset, sizeof(Lower));
  if (part == 0 && threadIdx.x == 0) {
    node->start = {place.box, kNodeHasBox};
    RootTile* tiles = reinterpret_cast<RootTile*>(start + sizeof(Header) + sizeof(Root));
    tiles[rank - grid.firstRoot] = {rootKey(root.origin), i64(offset - sizeof(Header)), 0, 0, 0};
  }
}

// boundWorldAxis bounds one world axis over the corners of [low, high + 1].
DEVICE void boundWorldAxis(Header* header, const Affine<double>& map, Box box, int axis) {
  double least = 1.7976931348623157e308, greatest = -least;
  const double* row = &map.matrix[3 * axis];
  for (int corner = 0; corner < 8 && box.low.x <= box.high.x; corner++) {
    // The + 1 wraps at the end of int32, as in NanoVDB.
    double x = corner & 1 ? int(box.high.x + 1u) : box.low.x;
    double y = corner & 2 ? int(box.high.y + 1u) : box.low.y;
    double z = corner & 4 ? int(box.high.z + 1u) : box.low.z;
    double world = __fma_rn(x, row[0], __fma_rn(y, row[1], __fma_rn(z, row[2], map.translation[axis])));
    if (world < least) least = world;
    if (world > greatest) greatest = world;
  }
  header->worldBox[0][axis] = least;
  header->worldBox[1][axis] = greatest;
}

// writeHeader writes a grid's header and root. A warp calls it.
DEVICE void writeHeader(const Assembly& assembly, u32 grid) {
  GridPlace place = assembly.gridPlaces[grid];
  Counts counts = assembly.topology.counts[grid];
  const Header* given = &assembly.topology.headers[grid];
  Header* header = reinterpret_cast<Header*>(assembly.result + place.offset);
  for (u32 i = lane(); i < sizeof(Header) / sizeof(uint4); i += 32) {
    reinterpret_cast<uint4*>(header)[i] = reinterpret_cast<const uint4*>(given)[i];
  }
  Box box = Box::empty();
  for (u32 i = lane(); i < counts.uppers; i += 32) box.include(assembly.rootPlaces[place.firstRoot + i].box);
  box = box.overWarp();
  __syncwarp();
  if (lane() < 3) boundWorldAxis(header, given->map.f64, box, lane());
  if (lane() != 0) return;

  bool empty = counts.uppers == 0;
  header->flags = kGridBreadthFirst | (empty ? 0 : kGridHasBoxes);
  header->gridIndex = grid;
  header->gridCount = assembly.topology.grids;
  header->size = header->blindOffset = counts.size();
  header->valueCount = place.voxels + 1;
  header->leafOffset = empty ? 0 : counts.firstLeaf() - kTreeOffset;
  header->lowerOffset = empty ? 0 : counts.firstLower() - kTreeOffset;
  header->upperOffset = empty ? 0 : counts.firstUpper() - kTreeOffset;
  header->rootOffset = sizeof(Header) - kTreeOffset;
  header->leafCount = counts.leaves;
  header->lowerCount = counts.lowers;
  header->upperCount = counts.uppers;
  header->voxels = place.voxels;
  *reinterpret_cast<Root*>(header + 1) = {box, u32(counts.uppers)};
}

// A block writes a grid's header, or a part of an upper node.
KERNEL(write_uppers, kThreads, Assembly) {
  if (args.topology.status->overflow) return;
  u32 grids = args.topology.grids, items = grids + args.topology.rootCount() * kUpperParts;
  for (u32 item = blockIdx.x; item < items; item += gridDim.x) {
    if (item >= grids) {
      writeUpperPart(args, (item - grids) / kUpperParts, (item - grids) % kUpperParts);
    } else if (threadIdx.x < 32) {
      writeHeader(args, item);
    }
  }
}
