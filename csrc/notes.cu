// notes.cu makes the leaves of one grid from many points in no helpful order.
//
// Each such point would cost trips to memory to find its leaf and to set its bit. So
// write_notes only turns points into notes of 4 bytes, and groups each batch of them by
// bucket, a range of the tree. Then a block gathers a tile of leaves in shared memory,
// from its buckets' part of each batch. If the notes outgrow their room, settle_notes
// stores the leaves unfinished, for another round.
//
// In:    an Assembly whose lower nodes are placed.
// Out:   what place_leaves, fill_points and write_leaves would give.
// Order: notes meet only in atomicOr, so every schedule gives the same bytes.
#include "finish.cuh"
#include "window.cuh"

constexpr u32 kNotesEach = 16, kBatchNotes = kNotesEach * kBulkThreads, kMostBuckets = 8 * kBulkThreads;
constexpr u32 kNoteTile = 640;  // leaves

// A leaf's key is the rank of its lower node, and then 12 bits for its slot. A note is the
// key and 9 bits for the voxel. It loses its top bits, which its bucket makes up for.
struct Notes {
  u32* keys;    // of each leaf
  u32* notes;   // kBatchNotes for each batch
  u16* starts;  // for each batch, where each bucket starts; the one at `buckets` has the notes of no voxel
  u32 buckets, bucketShift, startsEach;
  u32 batches;  // in this round
  u64 firstBatch;
};

struct NotesArgs {
  Points points;
  Assembly assembly;
  Notes notes;
};

// A warp numbers the leaves of a lower node.
KERNEL(number_leaves, 256, NotesArgs) {
  const Assembly& assembly = args.assembly;
  for (u32 rank = warpRank(), lowers = assembly.topology.lowerCount(); rank < lowers; rank += warpCount()) {
    LowerPlace place = assembly.lowerPlaces[rank];
    u32 masks[kLowerWords / 32], leaf = place.firstLeaf;
#pragma unroll
    for (u32 i = 0; i < kLowerWords / 32; i++) masks[i] = assembly.topology.childMasks[place.id * kLowerWords + 32 * i + lane()];
#pragma unroll
    for (u32 i = 0; i < kLowerWords / 32; i++) {
      u32 word = rank * kLowerWords + 32 * i + lane(), through = leaf + warpScan(__popc(masks[i])), before = through - __popc(masks[i]);
      assembly.lowerChildren[word] = {masks[i], before};
      for (u32 left = masks[i]; left; left &= left - 1) args.notes.keys[before++] = word * 32 + __ffs(left) - 1;
      leaf = __shfl_sync(kAllLanes, through, 31);
    }
  }
  assembly.clearVoxelSums();
}

struct Grouping {
  Window::Entries lowers;
  union alignas(16) {
    u32 counts[kMostBuckets];
    u32 notes[kBatchNotes];
  };
};

// Held is a thread's notes. Each has a tag of 16 bits: first its bucket, then its place in the batch.
struct Held {
  u32 notes[kNotesEach], tags[kNotesEach / 2];

  DEVICE u32 tag(u32 i) const { return i % 2 ? tags[i / 2] >> 16 : tags[i / 2] & 0xFFFF; }
  DEVICE void setTag(u32 i, u32 tag) { tags[i / 2] = i % 2 ? (tags[i / 2] & 0xFFFF) | tag << 16 : (tags[i / 2] & ~0xFFFF) | tag; }
};

// takeNotes reads a batch, and counts the notes of each bucket. With eight voxels to a
// point, a tile of rows is taken eight times.
template <class T>
DEVICE Held takeNotes(const NotesArgs& args, const RowReader<T>& reader, const Window& window, u32 batch, u32* counts) {
  const Topology& topology = args.assembly.topology;
  u32 cornerBits = kIsFloat<T> && args.points.rounding.down ? 3 : 0;
  Held held{};
#pragma unroll
  for (u32 first = 0; first < kNotesEach; first += kRowsPerThread) {
    u32 tile = batch * (kBatchNotes / kTileRows) + first * kBulkThreads / kTileRows + threadIdx.x / kPointThreads;
    int corner = tile & ((1 << cornerBits) - 1);
    Voxels voxels = reader.read(args.points, tile >> cornerBits, nullptr);
#pragma unroll
    for (Coord& c : voxels.at) c = c + Coord{corner >> 2, corner >> 1 & 1, corner & 1};
    Ids lowers;
    window.find(topology, voxels, lowers, [&](Coord voxel) { return topology.findLower(0, voxel); });
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) {
      u32 key = lowers[i] * kLowerSlots + lowerSlot(voxels.at[i]);
      u32 bucket = foundBit(voxels, lowers, i) ? key >> args.notes.bucketShift : args.notes.buckets;
      atomicAdd(&counts[bucket], 1);
      held.notes[first + i] = key << 9 | leafSlot(voxels.at[i]), held.setTag(first + i, bucket);
    }
  }
  return held;
}

// sumCounts replaces each count by the sum of those before it, and copies that to starts.
// The whole block calls it.
DEVICE void sumCounts(u32* counts, u16* starts, u32 length) {
  uint4* own = reinterpret_cast<uint4*>(counts) + 2 * threadIdx.x;
  bool inUse = 8 * threadIdx.x < length;
  uint4 low = inUse ? own[0] : uint4{}, high = inUse ? own[1] : uint4{};
  u32 values[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}, sums[9] = {};
#pragma unroll
  for (u32 i = 0; i < 8; i++) sums[i + 1] = sums[i] + values[i];
  u32 before = blockScan(sums[8]).before;
#pragma unroll
  for (u32& sum : sums) sum += before;
  if (!inUse) return;
  own[0] = {sums[0], sums[1], sums[2], sums[3]}, own[1] = {sums[4], sums[5], sums[6], sums[7]};
  reinterpret_cast<uint4*>(starts)[threadIdx.x] = {sums[0] | sums[1] << 16, sums[2] | sums[3] << 16, sums[4] | sums[5] << 16, sums[6] | sums[7] << 16};
}

template <class T>
DEVICE void writeNotes(const NotesArgs& args) {
  Grouping& shared = wideShared<Grouping>();
  const Notes& notes = args.notes;
  RowReader<T> reader(args.points, 0);
  Window window(shared.lowers, sampleOf<T>(args.points));
  window.takeAll(args.assembly);
  for (u32 batch = blockIdx.x; batch < notes.batches; batch += gridDim.x) {
    for (u32 i = threadIdx.x; i < notes.startsEach; i += kBulkThreads) shared.counts[i] = 0;
    __syncthreads();
    Held held = takeNotes<T>(args, reader, window, notes.firstBatch + batch, shared.counts);
    __syncthreads();
    sumCounts(shared.counts, notes.starts + u64(batch) * notes.startsEach, notes.startsEach);
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < kNotesEach; i++) held.setTag(i, atomicAdd(&shared.counts[held.tag(i)], 1));
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < kNotesEach; i++) shared.notes[held.tag(i)] = held.notes[i];
    __syncthreads();
    uint4* to = reinterpret_cast<uint4*>(notes.notes + u64(batch) * kBatchNotes);
#pragma unroll
    for (u32 i = 0; i < kNotesEach / 4; i++) to[i * kBulkThreads + threadIdx.x] = reinterpret_cast<uint4*>(shared.notes)[i * kBulkThreads + threadIdx.x];
    __syncthreads();
  }
}

POINT_KERNELS_OF(kBulkThreads, write_notes, writeNotes, NotesArgs)

// forEachNote calls visit(four, wanted) for the notes of some buckets in every batch, with a bit
// for each of the four that belongs to them. The whole block calls it. Each lane looks a batch
// up. Their parts are short and uneven, so the warp then reads them as one list.
template <class Visit>
DEVICE void forEachNote(const Notes& notes, u32 firstBucket, u32 lastBucket, Visit visit) {
  constexpr u32 kWarps = kNoteTile / 32, kAhead = 2;
  for (u32 firstBatch = threadIdx.x >> 5; firstBatch < notes.batches; firstBatch += kNoteTile) {
    u32 batch = firstBatch + lane() * kWarps, start = 0, end = 0;
    const u16* starts = notes.starts + u64(batch) * notes.startsEach;
    if (batch < notes.batches) start = starts[firstBucket], end = starts[lastBucket + 1];
    u32 length = start < end ? (end + 3) / 4 - start / 4 : 0, through = warpScan(length), total = __shfl_sync(kAllLanes, through, 31);
    const u32* lists = notes.notes + u64(firstBatch) * kBatchNotes;
    for (u32 first = 0; first < total; first += 32 * kAhead) {
      uint4 fours[kAhead];
      u32 wanted[kAhead];
#pragma unroll
      for (u32 i = 0; i < kAhead; i++) {
        if (first + 32 * i >= total) break;
        u32 item = first + 32 * i + lane(), owner = 0;
#pragma unroll
        for (u32 step = 16; step > 0; step >>= 1) owner += __shfl_sync(kAllLanes, through, owner + step - 1) <= item ? step : 0;
        u32 part = __shfl_sync(kAllLanes, start | end << 16, owner);
        int from = part & 0xFFFF, to = part >> 16, at = 4 * ((to + 3) / 4 - (__shfl_sync(kAllLanes, through, owner) - item));
        wanted[i] = item < total ? 15u << max(from - at, 0) & 15u >> max(at + 4 - to, 0) : 0;
        fours[i] = __ldcg(reinterpret_cast<const uint4*>(lists + (item < total ? owner * kWarps * kBatchNotes + at : 0)));
      }
#pragma unroll
      for (u32 i = 0; i < kAhead; i++) {
        if (first + 32 * i >= total) break;
        visit(fours[i], wanted[i]);
      }
    }
  }
}

// A thread's own 16 bytes of a leaf would be half a sector, and cost the cache as much as
// a whole one. So a warp moves its 32 leaves between shared memory and the result together.
constexpr u32 kLeafPieces = sizeof(Leaf) / sizeof(uint4);

struct Gathering {
  static constexpr u32 kWords = (kWideShared - kNoteTile * sizeof(Leaf)) / sizeof(Children);

  Leaf leaves[kNoteTile];
  Children children[kWords];  // of the tile's lower nodes, if they fit

  // move copies a warp's leaves from or to the result. Home is the lane's leaf there, or null.
  template <bool In>
  DEVICE void move(Leaf* home) {
    __syncwarp();
    u32 pieces = __popc(__ballot_sync(kAllLanes, home != nullptr)) * kLeafPieces;
    uint4* there = reinterpret_cast<uint4*>(__shfl_sync(kAllLanes, reinterpret_cast<u64>(home), 0)) + lane();
    uint4 *here = reinterpret_cast<uint4*>(&leaves[threadIdx.x & ~31]) + lane(), held[kLeafPieces] = {};
#pragma unroll
    for (u32 i = 0; i < kLeafPieces; i++) {
      if (32 * i + lane() < pieces) held[i] = In ? __ldcs(&there[32 * i]) : here[32 * i];
    }
#pragma unroll
    for (u32 i = 0; i < kLeafPieces; i++) {
      if (32 * i + lane() < pieces) (In ? here : there)[32 * i] = held[i];
    }
  }

  // gather gives each thread its leaf of a tile, with the bits of this round and those
  // before. The whole block calls it.
  DEVICE Leaf* gather(const NotesArgs& args, u32 tile, Leaf* home) {
    const Notes& notes = args.notes;
    u32 firstLeaf = tile * kNoteTile, lastLeaf = min(u64(firstLeaf) + kNoteTile, args.assembly.leafCount()) - 1;
    u32 firstKey = notes.keys[firstLeaf], lastKey = notes.keys[lastLeaf], firstWord = firstKey / 32, words = lastKey / 32 - firstWord + 1;
    Leaf* leaf = &leaves[threadIdx.x];
    if (notes.firstBatch != 0) {
      move<true>(home);
    } else if (home) {
      u32 key = notes.keys[firstLeaf + threadIdx.x];
      *leaf = {{leafAt(args.assembly.lowerPlaces[key / kLowerSlots].origin, key % kLowerSlots), key / kLowerSlots}};
    }
    auto addNotes = [&](const Children* ofTile) {
      __syncthreads();
      forEachNote(notes, firstKey >> notes.bucketShift, lastKey >> notes.bucketShift, [&](uint4 four, u32 wanted) {
        u32 given[] = {four.x, four.y, four.z, four.w}, at[4];
#pragma unroll
        for (u32 i = 0; i < 4; i++) {
          u32 key = (given[i] - (firstWord * 32 << 9)) >> 9;
          // A leaf that nobody marked, as when the input has changed, passes for the next one.
          at[i] = ofTile[min(key / 32, words - 1)].rank(key) - firstLeaf;
          if (key / 32 >= words) at[i] = kNoId;
        }
#pragma unroll
        for (u32 i = 0; i < 4; i++) {
          if (wanted >> i & 1 && at[i] < kNoteTile) atomicOr(reinterpret_cast<u32*>(&leaves[at[i]].mask) + (given[i] >> 5 & 15), 1u << (given[i] & 31));
        }
      });
      __syncthreads();
    };
    const Children* inMemory = args.assembly.lowerChildren + firstWord;
    if (words > kWords) return addNotes(inMemory), leaf;
#pragma unroll 4
    for (u32 i = threadIdx.x; i < words; i += kNoteTile) children[i] = inMemory[i];
    return addNotes(children), leaf;
  }
};

// Two blocks hide each other's waits, where a multiprocessor has the threads for them.
#if __CUDA_ARCH__ >= 800
#define TILE_BOUNDS kNoteTile, 2
#else
#define TILE_BOUNDS kNoteTile
#endif

KERNEL(settle_notes, TILE_BOUNDS, NotesArgs) {
  Gathering& shared = wideShared<Gathering>();
  for (u64 tile = blockIdx.x, leaves = args.assembly.leafCount(); tile * kNoteTile < leaves; tile += gridDim.x) {
    u64 rank = tile * kNoteTile + threadIdx.x;
    Leaf* home = rank < leaves ? args.assembly.leaves(0) + rank : nullptr;
    shared.gather(args, tile, home);
    shared.move<false>(home);
    __syncthreads();
  }
}

KERNEL(finish_notes, TILE_BOUNDS, NotesArgs) {
  Gathering& shared = wideShared<Gathering>();
  finishTiles<kNoteTile, kAtOnce>(
      args.assembly, [&](u32 tile, Leaf* home) { return shared.gather(args, tile, home); }, [](u32, Coord, const Leaf* leaf) { return leaf->mask; },
      [&](Leaf* home) { shared.move<false>(home); });
}
