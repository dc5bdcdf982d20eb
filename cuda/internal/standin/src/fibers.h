// fibers.h runs a kernel on the CPU: one block after another, each thread a fiber.
#pragma once
#include <cstddef>

namespace standin {

struct Kernel {
  void (*body)(const void* args);
  unsigned threads;
  size_t argsSize;
};

struct Index {
  unsigned x;
};

extern __attribute__((visibility("hidden"))) Index threadIdx, blockIdx, blockDim, gridDim;

// launchShared is the dynamic shared memory of the running block.
extern __attribute__((visibility("hidden"))) void* launchShared;

void run(const Kernel& kernel, unsigned blocks, size_t sharedSize, const void* args);

void yield();

// barrier waits for the block's live threads, and reports whether any voted yes.
bool barrier(bool vote);

enum Exchange { kShuffle, kBallot, kMatch };

// exchange waits for the named lanes of the warp, and combines their values.
unsigned long long exchange(Exchange kind, unsigned lanes, unsigned long long value, unsigned from);

}  // namespace standin
