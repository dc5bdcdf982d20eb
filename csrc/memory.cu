// memory.cu prepares and moves plain bytes.
#include "common.cuh"

constexpr u32 kInlineWords = 80;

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

// CopyRows copies between rows with any gaps. A pitch of 0 repeats one row.
struct CopyRows {
  u8* to;
  const u8* from;
  u64 rows, rowSize, toPitch, fromPitch;
};

template <class Word>
DEVICE void copyWords(const CopyRows& args) {
  u64 width = args.rowSize / sizeof(Word);
  for (u64 i = threadRank(); i < args.rows * width; i += threadCount()) {
    u64 row = i / width, column = i % width;
    reinterpret_cast<Word*>(args.to + row * args.toPitch)[column] = reinterpret_cast<const Word*>(args.from + row * args.fromPitch)[column];
  }
}

KERNEL(copy_rows, 256, CopyRows) {
  if ((reinterpret_cast<u64>(args.to) | reinterpret_cast<u64>(args.from) | args.rowSize | args.toPitch | args.fromPitch) % sizeof(u32) == 0) {
    copyWords<u32>(args);
  } else {
    copyWords<u8>(args);
  }
}
