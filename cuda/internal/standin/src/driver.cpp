// driver.cpp stands in for libcuda.so.1. Work runs on the CPU as it is queued,
// and device memory is host memory. STANDIN_FAULT names a failure to act out.
#include <dlfcn.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "fibers.h"

namespace {

enum Result { kOk = 0, kInvalidValue = 1, kOutOfMemory = 2, kInvalidContext = 201, kIllegalAddress = 700, kNotSupported = 801 };

constexpr size_t kDeviceMemory = size_t(8) << 30, kGuard = 256;
constexpr uintptr_t kContext = 0xC0, kPool = 0xB0;

std::mutex launchMutex, memoryMutex;
std::map<void*, size_t> blocks;
std::map<const void*, uintptr_t> owners;  // the context of each block
size_t allocated;
std::atomic<int> retained;
std::atomic<uintptr_t> nextHandle{0x1000};
thread_local std::vector<uintptr_t> contexts;

struct Launch {
  const standin::Kernel* kernel;
  unsigned blocks, sharedSize;
  alignas(16) char args[4096];

  void run() const {
    std::lock_guard lock(launchMutex);
    standin::run(*kernel, blocks, sharedSize, args);
  }
};

using Graph = std::vector<Launch>;
thread_local Graph* capture;

bool fault(const char* name) {
  const char* wanted = std::getenv("STANDIN_FAULT");
  return wanted && std::strcmp(wanted, name) == 0;
}

int mostShared() { return fault("little-shared") ? 64 << 10 : 99 << 10; }
int target() { return fault("little-shared") ? 75 : 90; }

// ready is the result of any call that needs a context.
int ready() {
  if (contexts.empty() || retained == 0) return kInvalidContext;
  return fault("sticky") ? kIllegalAddress : kOk;
}

template <class T, class V>
int answer(T* to, V value) {
  *to = T(value);
  return kOk;
}

// Blocks come full of junk, and with a guard that release checks.
int allocate(void** address, size_t size) {
  if (int result = ready()) return result;
  if (size == 0) return kInvalidValue;
  std::lock_guard lock(memoryMutex);
  if (size > kDeviceMemory - allocated || posix_memalign(address, 256, size + kGuard)) return kOutOfMemory;
  std::memset(*address, 0xA5, size + kGuard);
  blocks[*address] = size, owners[*address] = contexts.back(), allocated += size;
  return kOk;
}

int release(void* address) {
  if (int result = ready()) return result;
  std::lock_guard lock(memoryMutex);
  auto block = blocks.find(address);
  if (block == blocks.end()) return kInvalidValue;
  for (size_t i = 0; i < kGuard; i++) {
    if (static_cast<unsigned char*>(address)[block->second + i] != 0xA5) return kIllegalAddress;
  }
  allocated -= block->second;
  blocks.erase(block), owners.erase(address);
  std::free(address);
  return kOk;
}

int copy(void* to, const void* from, size_t size) {
  if (int result = ready()) return result;
  std::memcpy(to, from, size);
  return kOk;
}

// ownerOf returns the context of the block that holds an address, or 0.
uintptr_t ownerOf(const void* address) {
  std::lock_guard lock(memoryMutex);
  auto owner = owners.upper_bound(address);
  if (owner-- == owners.begin()) return 0;
  size_t offset = static_cast<const char*>(address) - static_cast<const char*>(owner->first);
  return offset < blocks[const_cast<void*>(owner->first)] ? owner->second : 0;
}

// within refuses an address in a block of another context than the given one, or else the current one.
int within(const void* address, uintptr_t context = 0) {
  if (int result = ready()) return result;
  uintptr_t owner = ownerOf(address);
  return owner && owner != (context ?: contexts.back()) ? kInvalidValue : kOk;
}

int newHandle(uintptr_t* handle) { return ready() ?: answer(handle, nextHandle += 16); }

}  // namespace

extern "C" {

int cuDriverGetVersion(int* version) { return answer(version, fault("old-driver") ? 11040 : 12090); }
int cuInit(unsigned) { return fault("stub") ? 34 : fault("no-device") ? 100 : fault("mismatch") ? 803 : kOk; }
int cuGetErrorName(int, const char** name) { return answer(name, "CUDA_ERROR_OF_THE_STAND_IN"); }
int cuDeviceGetCount(int* count) { return answer(count, fault("peers") || fault("no-peers") ? 2 : 1); }
int cuDeviceCanAccessPeer(int* can, int from, int to) { return answer(can, from != to && fault("peers")); }
int cuDeviceGet(int* device, int index) { return answer(device, index); }
int cuDeviceGetName(char* name, int size, int) { return std::snprintf(name, size, "Stand-in GPU") < 0; }
int cuDeviceTotalMem_v2(size_t* total, int) { return answer(total, kDeviceMemory); }
int cuDeviceGetAttribute(int* value, int attribute, int) {
  enum { kMultiprocessors = 16, kCacheSize = 38, kMajor = 75, kMinor = 76, kMostShared = 97, kMemoryPools = 115 };
  std::map<int, int> values{
      {kMultiprocessors, 2}, {kCacheSize, 128 << 10}, {kMajor, fault("old-gpu") ? 6 : 9}, {kMinor, 0},
      {kMostShared, mostShared()}, {kMemoryPools, !fault("no-pools")}};
  return values.count(attribute) ? answer(value, values[attribute]) : kInvalidValue;
}

int cuDevicePrimaryCtxRetain(uintptr_t* context, int device) { return retained++, answer(context, kContext + device); }
int cuDevicePrimaryCtxRelease_v2(int) { return retained-- > 0 ? kOk : kInvalidContext; }
int cuCtxGetCurrent(uintptr_t* context) { return answer(context, contexts.empty() ? 0 : contexts.back()); }
int cuCtxPushCurrent_v2(uintptr_t context) { return contexts.push_back(context), kOk; }
int cuCtxEnablePeerAccess(uintptr_t, unsigned) {
  constexpr int kAlreadyEnabled = 704;
  static std::atomic<bool> enabled[2];
  return ready() ?: !fault("peers") ? kInvalidValue : enabled[contexts.back() - kContext].exchange(true) ? kAlreadyEnabled : kOk;
}
int cuCtxPopCurrent_v2(uintptr_t*) { return contexts.empty() ? kInvalidContext : (contexts.pop_back(), kOk); }

int cuMemAlloc_v2(void** address, size_t size) { return allocate(address, size); }
int cuMemFree_v2(void* address) { return release(address); }
int cuMemHostAlloc(void** address, size_t size, unsigned) { return allocate(address, size); }
int cuMemHostGetDevicePointer_v2(void** address, void* host, unsigned) {
  return ready() ?: ownerOf(host) ? answer(address, host) : kInvalidValue;
}
int cuMemFreeHost(void* address) { return release(address); }
int cuMemGetInfo_v2(size_t* free, size_t* total) {
  std::lock_guard lock(memoryMutex);
  return ready() ?: answer(total, kDeviceMemory) ?: answer(free, kDeviceMemory - allocated);
}
int cuMemPoolCreate(uintptr_t* pool, const void*) { return fault("no-pools") ? kNotSupported : ready() ?: answer(pool, kPool); }
int cuMemPoolDestroy(uintptr_t) { return ready(); }
int cuMemPoolSetAttribute(uintptr_t, int, void*) { return ready(); }
int cuMemPoolTrimTo(uintptr_t, size_t) { return ready(); }
int cuMemAllocFromPoolAsync(void** address, size_t size, uintptr_t, uintptr_t) {
  return fault("no-pools") ? kNotSupported : allocate(address, size);
}
int cuMemFreeAsync(void* address, uintptr_t) { return fault("no-pools") ? kNotSupported : release(address); }
int cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t size, uintptr_t) { return within(to) ?: copy(to, from, size); }
int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t size, uintptr_t) { return within(from) ?: copy(to, from, size); }
int cuMemcpyDtoDAsync_v2(void* to, const void* from, size_t size, uintptr_t) { return within(to) ?: within(from) ?: copy(to, from, size); }
int cuMemcpyPeerAsync(void* to, uintptr_t toContext, const void* from, uintptr_t fromContext, size_t size, uintptr_t) {
  return fault("no-peers") ? kNotSupported : within(to, toContext) ?: within(from, fromContext) ?: copy(to, from, size);
}
int cuMemsetD8Async(void* to, unsigned char value, size_t size, uintptr_t) { return ready() ?: (std::memset(to, value, size), kOk); }

int cuStreamCreate(uintptr_t* stream, unsigned) { return newHandle(stream); }
int cuStreamDestroy_v2(uintptr_t) { return ready(); }
int cuStreamGetId(uintptr_t stream, uint64_t* id) { return ready() ?: answer(id, stream); }
int cuStreamGetCtx(uintptr_t, uintptr_t* context) { return ready() ?: answer(context, contexts.back()); }
int cuStreamQuery(uintptr_t) { return ready(); }
int cuStreamSynchronize(uintptr_t) { return ready(); }
int cuStreamIsCapturing(uintptr_t, int* status) { return ready() ?: answer(status, capture || fault("capturing")); }
int cuStreamWaitEvent(uintptr_t, uintptr_t, unsigned) { return ready(); }
int cuEventCreate(uintptr_t* event, unsigned) { return newHandle(event); }
int cuEventDestroy_v2(uintptr_t) { return ready(); }
int cuEventRecord(uintptr_t, uintptr_t) { return ready(); }
int cuEventQuery(uintptr_t) { return ready(); }
int cuEventSynchronize(uintptr_t) { return ready(); }

// Every module is this library, into which the kernels are compiled.
int cuModuleLoadDataEx(void** module, const void*, unsigned, void*, void*) {
  constexpr int kNoBinaryForGpu = 209;
  Dl_info self;
  dladdr(&kGuard, &self);
  return fault("old-gpu") ? kNoBinaryForGpu : ready() ?: answer(module, dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD));
}
int cuModuleUnload(void*) { return kOk; }
int cuModuleGetFunction(void** kernel, void* module, const char* name) {
  constexpr int kNotFound = 500;
  return (*kernel = dlsym(module, name)) ? kOk : kNotFound;
}
int cuFuncGetAttribute(int* value, int attribute, const standin::Kernel* kernel) {
  constexpr int kPtxVersion = 5;
  return answer(value, attribute == kPtxVersion ? target() : kernel->threads);
}
int cuFuncSetAttribute(const void*, int, int sharedSize) { return sharedSize <= mostShared() ? kOk : kInvalidValue; }
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int, size_t) { return answer(blocks, 1); }

struct LaunchConfig {
  unsigned blocks[3], threads[3], sharedSize;
  uintptr_t stream;
  const void* attributes;
  unsigned attributeCount;
};

int cuLaunchKernelEx(const LaunchConfig* config, const standin::Kernel* kernel, void**, void** extra) {
  if (int result = ready()) return result;
  size_t size = *static_cast<size_t*>(extra[3]);
  if (size != kernel->argsSize || config->threads[0] != kernel->threads || config->blocks[0] == 0) return kInvalidValue;
  // Code for an earlier target does not wait for its turn.
  if (config->attributeCount != 0 && target() < 90) return kInvalidValue;
  Launch launch{kernel, config->blocks[0], config->sharedSize};
  std::memcpy(launch.args, extra[1], size);
  capture ? capture->push_back(launch) : launch.run();
  return kOk;
}

int cuStreamBeginCapture_v2(uintptr_t, int) { return answer(&capture, new Graph); }
int cuStreamEndCapture(uintptr_t, Graph** graph) { return *graph = capture, answer(&capture, nullptr); }
int cuGraphInstantiateWithFlags(Graph** copy, const Graph* graph, uint64_t) { return answer(copy, new Graph(*graph)); }
int cuGraphDestroy(Graph* graph) { return delete graph, kOk; }
int cuGraphExecDestroy(Graph* graph) { return delete graph, kOk; }
int cuGraphLaunch(const Graph* graph, uintptr_t) {
  for (const Launch& launch : *graph) launch.run();
  return kOk;
}

}  // extern "C"
