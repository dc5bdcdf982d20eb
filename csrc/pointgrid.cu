// pointgrid.cu is the assembler's source for points that are also to be put in
// order, and encodes them. Go twin: backend.PointSorter.
//
// After mark_points, key_points makes an item of each point: its leaf, its slot
// and its row. Once sort.cu has ordered the items, fill_sorted sets the masks,
// which is cheap in that order. With the leaves finished, list_sorted and
// weigh_leaves give the rest.
#include "voxels.cuh"
#include "inputs.cuh"

// Items has a point's voxel above rowBits, as leaf << 9 | slot. A point without
// one is in a leaf after the last.
struct Items {
  u64* at;
  u64 count, leaves, rowBits;

  DEVICE u64 voxel(u64 i) const { return at[i] >> rowBits; }
  // endsVoxel reports whether an item is the last of its voxel.
  DEVICE bool endsVoxel(u64 i) const { return voxel(i) >> 9 < leaves && (i + 1 == count || voxel(i + 1) != voxel(i)); }
};

struct KeyPoints {
  Points points;
  Assembly assembly;
  Items items;
};

template <class T>
DEVICE void keyPoints(const KeyPoints& args) {
  const Assembly& assembly = args.assembly;
  forEachVoxels<T, kSecondPass>(args.points, [&](u32, const Voxels& voxels) {
    Ids lowers;
    findLowers(assembly.topology, 0, voxels, lowers, [&](Coord voxel) { return assembly.topology.findLower(0, voxel); });
    u64 items[kRowsPerThread], row = args.points.rowOf(0, voxels.tile);
#pragma unroll
    for (u32 i = 0; i < kRowsPerThread; i++) {
      u32 leaf = assembly.findLeaf(lowers[i], voxels.at[i]);
      u64 voxel = voxels.has(i) && leaf != kNoId ? u64(leaf) << 9 | leafSlot(voxels.at[i]) : args.items.leaves << 9;
      items[i] = voxel << args.items.rowBits | (row + i);
    }
    // The host leaves room for whole threads.
    ulonglong2* to = reinterpret_cast<ulonglong2*>(args.items.at + row);
    if (row < args.items.count) to[0] = {items[0], items[1]}, to[1] = {items[2], items[3]};
    return true;
  });
}

POINT_KERNELS(key_points, keyPoints, KeyPoints)

// Figures starts zeroed.
struct Figures {
  u32 points, voxels, fullestVoxel, fullestLeaf;
};

struct Sorted {
  Items items;
  Leaf* leaves;
  u32 *order, *ends;
  Figures* figures;
};

KERNEL(fill_sorted, 256, Sorted) {
  for (u64 i = threadRank(); i < args.items.count; i += threadCount()) {
    u64 voxel = args.items.voxel(i);
    if (args.items.endsVoxel(i)) atomicOr(reinterpret_cast<u32*>(&args.leaves[voxel >> 9].mask) + (voxel >> 5 & 15), 1u << (voxel & 31));
  }
}

KERNEL(list_sorted, 256, Sorted) {
  for (u64 i = threadRank(); i < args.items.count; i += threadCount()) {
    u64 voxel = args.items.voxel(i);
    args.order[i] = args.items.at[i] ^ voxel << args.items.rowBits;
    if (args.items.endsVoxel(i)) args.ends[indexIn(&args.leaves[voxel >> 9], voxel & 511)] = i + 1;
  }
}

// A warp takes a leaf.
KERNEL(weigh_leaves, 256, Sorted) {
  auto pointsBefore = [&](u64 index) { return index ? args.ends[index - 1] : 0; };
  u32 fullestVoxel = 0, fullestLeaf = 0;
  for (u64 rank = warpRank(); rank < args.items.leaves; rank += warpCount()) {
    u64 first = args.leaves[rank].indexes.first - 1, end = first + Mask(args.leaves[rank].mask).count();
    for (u64 index = first + lane(); index < end; index += 32) fullestVoxel = max(fullestVoxel, args.ends[index] - pointsBefore(index));
    fullestLeaf = max(fullestLeaf, pointsBefore(end) - pointsBefore(first));
    if (rank + 1 == args.items.leaves && lane() == 0) args.figures->points = pointsBefore(end), args.figures->voxels = end;
  }
  if (fullestVoxel > fresh(&args.figures->fullestVoxel)) atomicMax(&args.figures->fullestVoxel, fullestVoxel);
  if (lane() == 0 && fullestLeaf > fresh(&args.figures->fullestLeaf)) atomicMax(&args.figures->fullestLeaf, fullestLeaf);
}

enum PointEncoding : u32 { kPointId = 1, kWorld64, kWorld32, kGrid64, kGrid32, kVoxel32, kVoxel16, kVoxel8 };

struct EncodePoints {
  Array points, order, encoded;
  u64 count;
  PointEncoding encoding;
  u32 isFloat64;
  Map map;
};

// toIndex applies one half of a map to a point of either precision. NanoVDB takes
// the difference in the wider of the two, and rounds it and the result to the narrower.
template <class M, class T>
DEVICE double toIndex(const Affine<M>& map, const T (&p)[3], int axis) {
  constexpr bool kAllWide = sizeof(M) == 8 && sizeof(T) == 8;
  M d[3];
#pragma unroll
  for (int i = 0; i < 3; i++) {
    auto difference = p[i] - map.translation[i];
    d[i] = kAllWide ? M(difference) : M(float(difference));
  }
  const M* row = &map.inverse[3 * axis];
  M index = fused(d[0], row[0], fused(d[1], row[1], times(d[2], row[2])));
  return kAllWide ? index : float(index);
}

template <class T>
DEVICE void encodePoint(const EncodePoints& args, u64 i, u32 row) {
  T p[] = {args.points.row<T>(row)[0], args.points.row<T>(row)[1], args.points.row<T>(row)[2]};
#pragma unroll
  for (int axis = 0; axis < 3; axis++) {
    double index = toIndex(args.map.f64, p, axis), within = plus(index, -floor(plus(index, 0.5)));
    switch (args.encoding) {
      case kWorld64: args.encoded.row<double>(i)[axis] = p[axis]; break;
      case kWorld32: args.encoded.row<float>(i)[axis] = p[axis]; break;
      case kGrid64: args.encoded.row<double>(i)[axis] = index; break;
      case kGrid32: args.encoded.row<float>(i)[axis] = toIndex(args.map.f32, p, axis); break;
      case kVoxel32: args.encoded.row<float>(i)[axis] = within; break;
      case kVoxel16: args.encoded.row<u16>(i)[axis] = int(times(65535.0, plus(within, 0.5))); break;
      default: args.encoded.row<u8>(i)[axis] = int(times(255.0, plus(within, 0.5)));
    }
  }
}

KERNEL(encode_points, 256, EncodePoints) {
  for (u64 i = threadRank(); i < args.count; i += threadCount()) {
    u32 row = *args.order.row<u32>(i);
    if (args.encoding == kPointId) {
      *args.encoded.row<u32>(i) = row;
    } else if (args.isFloat64) {
      encodePoint<double>(args, i, row);
    } else {
      encodePoint<float>(args, i, row);
    }
  }
}
