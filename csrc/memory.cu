// memory.cu prepares and moves plain bytes.
#include "common.cuh"

constexpr u32 kInlineWords = 64;

// Prepare zeroes one range and fills another from the launch's own arguments,
// which saves a small build a copy and a staging buffer. Counts are of 16 bytes.
struct Prepare {
  uint4* zeroed;
  u64 zeroedCount;
  uint4* filled;
  u64 filledCount;
  uint4 contents[kInlineWords];
};

KERNEL(prepare, 256, Prepare) {
  if (threadRank() < args.filledCount) args.filled[threadRank()] = args.contents[threadRank()];
  for (u64 i = threadRank(); i < args.zeroedCount; i += threadCount()) args.zeroed[i] = {};
}

// PackRows copies rows that have gaps between them to rows that have none.
struct PackRows {
  u8* to;
  const u8* from;
  u64 rows, rowSize, pitch;
};

template <class Word>
DEVICE void packWords(const PackRows& args) {
  u64 width = args.rowSize / sizeof(Word);
  for (u64 i = threadRank(); i < args.rows * width; i += threadCount()) {
    reinterpret_cast<Word*>(args.to)[i] = reinterpret_cast<const Word*>(args.from + i / width * args.pitch)[i % width];
  }
}

KERNEL(pack_rows, 256, PackRows) {
  if ((reinterpret_cast<u64>(args.to) | reinterpret_cast<u64>(args.from) | args.rowSize | args.pitch) % sizeof(u32) == 0) {
    packWords<u32>(args);
  } else {
    packWords<u8>(args);
  }
}
