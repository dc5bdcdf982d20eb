#include "fibers.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

// standin_switch saves the callee-saved registers and changes stacks. The C
// library's swapcontext would make a system call each time.
extern "C" void standin_switch(void** save, void* resume);
asm(R"(
  .text
  .hidden standin_switch
  .globl standin_switch
standin_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
)");

namespace standin {

Index threadIdx, blockIdx, blockDim, gridDim;
void* launchShared;

namespace {

constexpr unsigned kMostThreads = 1024;
// The odd size spreads the stacks' tops over the cache's sets.
constexpr size_t kStackSize = (64 << 10) + 320;

struct Fiber {
  void* stackPointer;
  bool done, waiting;
  unsigned lanes, from;  // of the exchange it waits in, if any
  unsigned long long value, result;
};

Fiber fibers[kMostThreads];
alignas(64) char stacks[kMostThreads][kStackSize];
unsigned lanesWaiting[kMostThreads / 32];
void* scheduler;
const Kernel* running;
const void* runningArgs;
unsigned live, atBarrier;
bool anyVote;

void openBarrierIfFull() {
  if (atBarrier != live) return;
  for (unsigned i = 0; i < blockDim.x; i++) fibers[i].waiting = false, fibers[i].result = anyVote;
  atBarrier = 0, anyVote = false;
}

void enter() {
  running->body(runningArgs);
  fibers[threadIdx.x].done = true;
  live--;
  openBarrierIfFull();
  yield();
}

void runBlock() {
  live = blockDim.x;
  for (unsigned i = 0; i < blockDim.x; i++) {
    void** top = reinterpret_cast<void**>(stacks[i] + kStackSize) - 2;  // aligned as after a call
    *top = reinterpret_cast<void*>(enter);
    fibers[i] = {top - 6};
  }
  // Odd blocks run their threads backwards, so that no kernel can lean on one order.
  while (live > 0) {
    bool stuck = true;
    for (unsigned turn = 0; turn < blockDim.x; turn++) {
      unsigned i = blockIdx.x & 1 ? blockDim.x - 1 - turn : turn;
      if (fibers[i].done || fibers[i].waiting) continue;
      threadIdx.x = i, stuck = false;
      standin_switch(&scheduler, fibers[i].stackPointer);
    }
    if (stuck) {
      std::fputs("stand-in driver: every thread of a block waits for another\n", stderr);
      std::abort();
    }
  }
}

unsigned long long combine(Exchange kind, const Fiber* warp, const Fiber& own) {
  if (kind == kShuffle) return warp[own.from].value;
  unsigned result = 0;
  for (unsigned rest = own.lanes; rest; rest &= rest - 1) {
    unsigned lane = __builtin_ctz(rest);
    if (kind == kBallot ? warp[lane].value != 0 : warp[lane].value == own.value) result |= 1u << lane;
  }
  return result;
}

}  // namespace

void run(const Kernel& kernel, unsigned blocks, size_t sharedSize, const void* args) {
  std::vector<char> shared(sharedSize, 0x5A);
  launchShared = sharedSize ? shared.data() : nullptr;
  running = &kernel, runningArgs = args;
  blockDim.x = kernel.threads, gridDim.x = blocks;
  for (blockIdx.x = blocks; blockIdx.x-- > 0;) runBlock();
}

void yield() { standin_switch(&fibers[threadIdx.x].stackPointer, scheduler); }

bool barrier(bool vote) {
  Fiber& own = fibers[threadIdx.x];
  own.waiting = true, own.lanes = 0;
  anyVote |= vote, atBarrier++;
  openBarrierIfFull();
  if (own.waiting) yield();
  return own.result;
}

unsigned long long exchange(Exchange kind, unsigned lanes, unsigned long long value, unsigned from) {
  Fiber &own = fibers[threadIdx.x], *warp = &fibers[threadIdx.x & ~31u];
  unsigned& waiting = lanesWaiting[threadIdx.x / 32];
  own.waiting = true, own.lanes = lanes, own.value = value, own.from = from;
  waiting |= 1u << (threadIdx.x & 31);
  bool complete = (waiting & lanes) == lanes;
  for (unsigned rest = lanes; rest && complete; rest &= rest - 1) complete = warp[__builtin_ctz(rest)].lanes == lanes;
  if (!complete) {
    yield();
    return own.result;
  }
  unsigned long long ballot = kind == kBallot ? combine(kind, warp, own) : 0;
  for (unsigned rest = lanes; rest; rest &= rest - 1) {
    Fiber& member = warp[__builtin_ctz(rest)];
    member.result = kind == kBallot ? ballot : combine(kind, warp, member), member.waiting = false;
  }
  waiting &= ~lanes;
  return own.result;
}

}  // namespace standin
