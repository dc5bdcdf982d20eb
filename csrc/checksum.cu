// checksum.cu gives a finished grid its full checksum. Go twin: internal/layout.
//
// In:    a grid with no checksum, so that its tail word is all ones.
// Out:   both words. The tail is a CRC of the CRCs of pieces. A CRC is linear,
//        so each thread adds its piece's share straight into the header, and
//        the ones already there are the CRC's final inversion.
#include "layout.cuh"

constexpr u32 kPolynomial = 0xEDB88320;  // reflected: bit 31 is x^0
constexpr u64 kPiece = 4096, kHeadStart = 16;

DEVICE u32 timesX(u32 value) { return value >> 1 ^ (value & 1 ? kPolynomial : 0); }

DEVICE u32 multiply(u32 a, u32 b) {
  u32 product = 0;
  for (; a; a <<= 1, b = timesX(b)) product ^= a >> 31 ? b : 0;
  return product;
}

// advance returns the state of a CRC after that many more words of zeros.
DEVICE u32 advance(u32 state, u64 words) {
  for (u32 power = kPolynomial; words; words >>= 1, power = multiply(power, power)) {
    if (words & 1) state = multiply(state, power);
  }
  return state;
}

// crc takes a length that is a multiple of 16.
DEVICE u32 crc(const u32* table, const u8* bytes, u64 length) {
  u32 state = ~0u;
  for (u64 at = 0; at < length; at += sizeof(uint4)) {
    uint4 loaded = *reinterpret_cast<const uint4*>(bytes + at);
    u32 words[] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
    for (u32 word : words) {
      state ^= word;
      for (int byte = 0; byte < 4; byte++) state = table[state & 0xFF] ^ state >> 8;
    }
  }
  return ~state;
}

struct Checksum {
  u8* grid;
  u64 size;
};

KERNEL(checksum, 256, Checksum) {
  __shared__ u32 table[256];
  u32 entry = threadIdx.x;
  for (int bit = 0; bit < 8; bit++) entry = timesX(entry);
  table[threadIdx.x] = entry;
  __syncthreads();

  Header* header = reinterpret_cast<Header*>(args.grid);
  u64 rest = args.size - sizeof(Header), pieces = rest / kPiece;
  u32 share = 0;
  if (threadRank() == 0) {
    header->checksumHead = crc(table, args.grid + kHeadStart, sizeof(Header) - kHeadStart);
    share = advance(~0u, pieces);  // the CRC's initial state
  }
  for (u64 piece = threadRank(); piece < pieces; piece += threadCount()) {
    u64 length = piece + 1 == pieces ? rest - piece * kPiece : kPiece;
    share ^= advance(crc(table, args.grid + sizeof(Header) + piece * kPiece, length), pieces - piece);
  }
  if (share) atomicXor(&header->checksumTail, share);
}
