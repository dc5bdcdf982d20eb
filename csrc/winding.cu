// winding.cu gives a band's distances their signs. Go twin: package winding, which explains
// the sums, and cpu/signs.go.
//
// Launch: a warp takes a leaf. A winding number is dear, so neighbours whose distances leave
//         no room for the surface between them share one, unless a hole is near.
#include "facet.cuh"
#include "inputs.cuh"

constexpr float kFarRadii = 2, kCarefulRadii = 5, kRoughError = 0.15f, kCloseCall = 0.25f, kTurn = 6.2831853f;
constexpr u64 kMaxExactRim = 8192;

struct WindingNode {
  Vector centre;
  float dipole[3], radius;
  u32 next, first;
  double hostOnly[7];
};

struct Face {
  Vector corners[3];
  u32 open, source;
};

static_assert(sizeof(WindingNode) == 104 && sizeof(Face) == 80);

DEVICE double lengthOf(Vector a) { return sqrt(dot(a, a)); }

struct WindingTree {
  const WindingNode* nodes;
  const Face* faces;
  const Vector* rim;  // two for each edge
  u64 end, rimEdges;

  // isInside also gives a margin, by which at least the winding number must change to pass a half.
  DEVICE bool isInside(Vector p, float* margin) const {
    float w = sum(p, kFarRadii);
    *margin = fabsf(w - floorf(w) - 0.5f) - kRoughError;
    if (rimEdges != 0 && fabsf(fabsf(w) - 0.5f) < kCloseCall) {
      if (rimEdges > kMaxExactRim) return fabsf(sum(p, kCarefulRadii)) >= 0.5f;
      double part = fraction(p);
      return fabs(part + floor(w - part + 0.5)) >= 0.5;
    }
    return fabsf(w) >= 0.5f;
  }

  // drift bounds how much the winding number changes within a ball, apart from its jumps
  // at faces. A warp calls it.
  DEVICE float drift(Vector centre, float radius) const {
    if (rimEdges > kMaxExactRim) return 1;
    float field = 0;
    for (u32 i = lane(); i < rimEdges; i += 32) {
      float length = lengthOf(rim[2 * i + 1] - rim[2 * i]);
      float gap = (lengthOf(rim[2 * i] - centre) + lengthOf(rim[2 * i + 1] - centre) - length) / 2 - radius;
      field += gap > 0 ? length / (gap * gap) : kTurn;
    }
    return warpSum(field) / kTurn * radius;
  }

 private:
  DEVICE float sum(Vector p, float radii) const {
    float w = 0;
    for (u32 i = 0; i < end;) {
      const WindingNode& node = nodes[i];
      Vector to = node.centre - p;
      float x = to.x, y = to.y, z = to.z, square = x * x + y * y + z * z, far = radii * node.radius;
      if (square > far * far) {
        float inverse = rsqrtf(square);
        w += (x * node.dipole[0] + y * node.dipole[1] + z * node.dipole[2]) * inverse * inverse * inverse, i = node.next;
      } else if (node.next == ++i) {
        for (u32 face = node.first; face < nodes[i].first; face++) w += share(faces[face].corners, p);
      }
    }
    return w;
  }

  DEVICE static float share(const Vector (&corners)[3], Vector p) {
    Vector a = corners[0] - p, b = corners[1] - p, c = corners[2] - p;
    double la = lengthOf(a), lb = lengthOf(b), lc = lengthOf(c);
    return atan2f(dot(a, cross(b, c)), la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb) / kTurn;
  }

  DEVICE double fraction(Vector p) const {
    double real = 1, imaginary = 0;
    for (u32 i = 0; i < rimEdges; i++) {
      Vector a = rim[2 * i] - p, b = rim[2 * i + 1] - p;
      double x = a.x * b.x + a.y * b.y + (lengthOf(a) + a.z) * (lengthOf(b) + b.z), y = a.x * b.y - a.y * b.x;
      double turned = real * x - imaginary * y;
      imaginary = real * y + imaginary * x, real = turned;
      if (i % 4 != 3) continue;
      double scale = 1 / (fabs(real) + fabs(imaginary) + 1e-300);
      real *= scale, imaginary *= scale;
    }
    return atan2(imaginary, real) / 6.283185307179586;
  }
};

// Links joins voxels of a leaf to the next along each axis. Like the sets that it works
// on, it is spread over a warp: lane x has plane x, and the lanes from 8 on have nothing.
struct Links {
  u64 x = 0, y = 0, z = 0;

  // add takes the links of the 32 slots from first on. Distances has one for each slot.
  DEVICE void add(u32 first, const float* distances, float apart) {
    u32 slot = first + lane();
    auto along = [&](bool hasNext, u32 step) {
      u64 bits = __ballot_sync(kAllLanes, hasNext && distances[slot] + distances[slot + step] >= apart);
      return lane() == first / 64 ? bits << first % 64 : 0;
    };
    x |= along(slot >> 6 != 7, 64), y |= along((slot >> 3 & 7) != 7, 8), z |= along((slot & 7) != 7, 1);
  }

  // beside returns the voxels that have a link to one of a set.
  DEVICE u64 beside(u64 set) const {
    u64 below = __shfl_sync(kAllLanes, set & x, (lane() - 1) & 31), above = __shfl_sync(kAllLanes, set, (lane() + 1) & 31);
    return below | (above & x) | (set & y) << 8 | (set >> 8 & y) | (set & z) << 1 | (set >> 1 & z);
  }

  DEVICE u64 flood(u64 set) const {
    for (u64 before = 0; __any_sync(kAllLanes, set != before); set |= beside(set)) before = set;
    return set;
  }

  // seeds returns one voxel of each linked part of a set.
  DEVICE u64 seeds(u64 set) const {
    u64 left = beside(set), seeds = set & ~left;
    while (u32 planes = __ballot_sync(kAllLanes, left != 0)) {
      u64 seed = lane() == __ffs(planes) - 1 ? left & -left : 0;
      seeds |= seed, left &= ~flood(seed);
    }
    return seeds;
  }
};

struct SignBand {
  const Leaf* leaves;
  u64 count;
  float* distances;
  WindingTree tree;
  double unit;
};

// Signer is the shared memory of a warp, whose lanes all call its methods.
struct Signer {
  float distances[512];  // by slot
  Mask asked, inside;

  // ask returns those of a set of voxels that are inside, and lowers margin to the least of this lane's.
  DEVICE u64 ask(const WindingTree& tree, Coord origin, u64 set, float* margin) {
    if (lane() < 8) asked.words[lane()] = set, inside.words[lane()] = 0;
    __syncwarp();
    for (u32 n = lane(), count = asked.count(); n < count; n += 32) {
      u32 slot = nthSlot(asked, n);
      Coord c = voxelAt(origin, slot);
      float own;
      bool isInside = tree.isInside({c.x + 3.1415927e-5, c.y + 1.7320508e-5, c.z + 2.2360680e-5}, &own);
      if (isInside) atomicOr(reinterpret_cast<u32*>(&inside) + slot / 32, 1u << slot % 32);
      *margin = min(*margin, own);
    }
    __syncwarp();
    return lane() < 8 ? inside.words[lane()] : 0;
  }

  DEVICE void sign(const SignBand& args, const Leaf* leaf) {
    // The distances are to the triangles as given, and the winding numbers to welded ones.
    constexpr float kRoom = 1.01f, kLeafRadius = 6.07f, kNoDistance = -3e38f;
    __syncwarp();
    for (u32 slot = lane(); slot < 512; slot += 32) {
      i64 index = indexIn(leaf, slot);
      distances[slot] = index < 0 ? kNoDistance : args.distances[index];
    }
    __syncwarp();
    Coord origin = originOf(leaf);
    float drift = args.tree.drift({origin.x + 3.5, origin.y + 3.5, origin.z + 3.5}, kLeafRadius), margin = 1;
    Links links;
    for (u32 first = 0; first < 512 && drift < 0.5f - kRoughError; first += 32) links.add(first, distances, kRoom * float(args.unit));
    u64 active = lane() < 8 ? leaf->mask.words[lane()] : 0, seeds = links.seeds(active), found = ask(args.tree, origin, seeds, &margin);
    bool isInDoubt = __any_sync(kAllLanes, drift > 0 && drift > margin);
    found = isInDoubt ? found | ask(args.tree, origin, active & ~seeds, &margin) : links.flood(found);
    for (u32 slot = lane(); slot < 512; slot += 32) {
      // Subtracting keeps a zero positive.
      if (__shfl_sync(kAllLanes, found, slot / 64) >> slot % 64 & 1) args.distances[indexIn(leaf, slot)] = plus(0.0f, -distances[slot]);
    }
  }
};

constexpr u32 kSignThreads = 128;

KERNEL(sign_band, kSignThreads, SignBand) {
  __shared__ Signer signers[kSignThreads / 32];
  for (u64 rank = warpRank(); rank < args.count; rank += warpCount()) signers[threadIdx.x / 32].sign(args, &args.leaves[rank]);
}
