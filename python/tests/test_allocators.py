"""Allocators that need no particular library."""

import ctypes
import gc
import os
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest
from support import Target, as_set, on_gpu, random_voxels

import voxtree
from voxtree import CallbackAllocator, Grid, PoolAllocator

VOXELS = random_voxels(2000, 200)


class Memory:
    """Hands out arrays, and can fail its nth call."""

    def __init__(self, device: str = "cpu") -> None:
        self.device, self.calls = device, 0
        self.live: dict[int, tuple[Any, int]] = {}
        self.fail_at: int | None = None
        self.exception: BaseException = MemoryError("no more")

    def allocate(self, size: int, stream: Any) -> int:
        self.calls += 1
        if self.calls == self.fail_at:
            raise self.exception
        block: Any = (
            np.empty(size, np.uint8) if self.device == "cpu" else voxtree.copy_to(np.empty(size, np.uint8), self.device)
        )
        address = int(block.ctypes.data if self.device == "cpu" else block.address)
        self.live[address] = block, size
        return address

    def free(self, address: int, size: int, stream: Any) -> None:
        assert self.live.pop(address)[1] == size

    def allocator(self, **options: Any) -> CallbackAllocator:
        return CallbackAllocator(self.allocate, self.free, self.device, **options)


def test_two_allocators_at_once(on: Target) -> None:
    memories = Memory(on.device), Memory(on.device)
    grids = [on.grid(VOXELS, allocator=memory.allocator()).dilated_grid() for memory in memories]
    for memory, grid in zip(memories, grids, strict=True):
        ((address, (_, size)),) = memory.live.items()
        assert address <= grid.address and grid.address + grid.num_bytes <= address + size
    ijk = grids[0].ijk
    assert [len(memory.live) for memory in memories] == [2, 1]
    del ijk, grid
    grids[0].close()
    assert [len(memory.live) for memory in memories] == [0, 1]
    grids.clear()
    assert not memories[1].live


@pytest.mark.parametrize("exception", [MemoryError("full"), KeyError("odd"), SystemExit(3)])
def test_an_exception_arrives_as_itself_and_nothing_leaks(on: Target, exception: BaseException) -> None:
    memory = Memory(on.device)
    allocator, memory.exception = memory.allocator(), exception
    on.grid(VOXELS[:50], allocator=allocator).close()
    for call in range(1, memory.calls + 1):
        memory.calls, memory.fail_at = 0, call
        with pytest.raises(type(exception)) as caught:
            on.grid(VOXELS[:50], allocator=allocator)
        assert caught.value is exception and not memory.live
    memory.fail_at = None
    assert on.voxels(on.grid(VOXELS[:50], allocator=allocator)) == as_set(VOXELS[:50])


@pytest.mark.parametrize(
    ("answer", "exception"), [(0, Exception), (None, TypeError), (-8, OverflowError), (1.0, TypeError)]
)
def test_an_answer_that_is_no_address(answer: Any, exception: type[Exception]) -> None:
    with pytest.raises(exception):
        Grid.from_ijk(VOXELS, allocator=CallbackAllocator(lambda size, stream: answer, print))


def test_a_free_that_fails(monkeypatch: pytest.MonkeyPatch) -> None:
    memory, reported = Memory(), list[Any]()
    closed, collected = (Grid.from_ijk(VOXELS, allocator=memory.allocator()) for _ in range(2))
    memory.live.clear()
    with pytest.raises(KeyError):
        closed.close()
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reported.append(report.exc_type))
    del collected
    assert closed.closed and reported == [KeyError]


def test_the_callables_live_until_the_last_free() -> None:
    memory = Memory()
    alive = weakref.ref(memory)
    buffer = Grid.from_ijk(VOXELS, allocator=memory.allocator()).buffer
    del memory
    gc.collect()
    assert alive() is not None
    del buffer
    assert alive() is None


def test_each_thread_gets_its_own_failure() -> None:
    def build(number: int) -> bool:
        memory = Memory()
        memory.fail_at, memory.exception = number % 3, MemoryError(number)
        try:
            return (
                Grid.from_ijk(VOXELS, allocator=memory.allocator()).num_voxels == len(as_set(VOXELS))
                and not memory.fail_at
            )
        except MemoryError as error:
            return error is memory.exception

    with ThreadPoolExecutor(6) as threads:
        assert all(threads.map(build, range(60)))


def test_limits_and_usage(on: Target) -> None:
    with pytest.raises(voxtree.OutOfMemoryError) as caught:
        on.grid(VOXELS, allocator=PoolAllocator(on.device, limit=100_000))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.limit, error.device) == (100_000, on.device) and error.size + error.in_use > error.limit
    memory = Memory(on.device)
    pool = PoolAllocator(on.device, "best_fit", upstream=memory.allocator())
    with on.grid(VOXELS, allocator=pool) as grid:
        assert pool.usage.peak_bytes > pool.usage.bytes == grid.num_bytes and grid.allocator is pool
    pool.reset_peaks()
    assert memory.live and pool.usage.peak_bytes == 0
    pool.trim()
    assert not memory.live


def test_a_budget() -> None:
    voxtree.configure(threads=1, budget=100_000)
    try:
        with pytest.raises(voxtree.OutOfMemoryError):
            Grid.from_ijk(VOXELS)
    finally:
        voxtree.configure()
    before = voxtree.default_pool().usage.bytes
    with Grid.from_ijk(VOXELS) as grid:
        assert voxtree.default_pool().usage.bytes - before == grid.num_bytes


def test_a_gpu_download_ends_in_the_given_allocator() -> None:
    on_gpu("numpy")
    memory = Memory()
    grid = Grid.from_ijk(VOXELS[:50], device="cuda").to("cpu", allocator=memory.allocator())
    assert len(memory.live) == 1 and as_set(grid.ijk) == as_set(VOXELS[:50])
    with pytest.raises(ValueError, match="allocator is for cpu"):
        grid.to("cuda", allocator=memory.allocator())


def test_rmm_by_a_stand_in_on_the_gpu(monkeypatch: pytest.MonkeyPatch) -> None:
    on_gpu("numpy")
    memory, streams = Memory("cuda:0"), set()

    def stream_of(borrowed: Any) -> str:
        streams.add(borrowed.__cuda_stream__())
        return "a stream"

    resource = SimpleNamespace(allocate=memory.allocate, deallocate=memory.free)
    monkeypatch.setitem(sys.modules, "rmm.pylibrmm.stream", SimpleNamespace(Stream=stream_of))
    monkeypatch.setitem(sys.modules, "rmm.mr", SimpleNamespace(get_per_device_resource={0: resource}.get))
    with Grid.from_ijk(VOXELS[:50], device="cuda", allocator=voxtree.RmmAllocator()) as grid:
        assert list(memory.live) == [grid.address]
    assert not memory.live and streams == {(0, 0)}
    memory.fail_at = memory.calls + 1
    with pytest.raises(MemoryError, match="no more"):
        Grid.from_ijk(VOXELS[:50], device="cuda", allocator=voxtree.RmmAllocator(resource))


ONNX_RUNTIME = """
#include <onnxruntime_c_api.h>
#include "voxtree_ort.h"

voxtree_allocator default_allocator(void) {
    const OrtApi *api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    OrtAllocator *source;
    voxtree_allocator allocator = 0;
    if (!api->GetAllocatorWithDefaultOptions(&source)) voxtree_ort_allocator_create(api, source, VOXTREE_HOST, 0, &allocator);
    return allocator;
}
"""


def test_onnx_runtime_through_the_c_adapter(tmp_path: Path) -> None:
    if not (prefix := os.environ.get("VOXTREE_ONNXRUNTIME")):
        pytest.skip("VOXTREE_ONNXRUNTIME does not name an installation of ONNX Runtime")
    adapter, library = Path(__file__).parents[2] / "capi/onnxruntime", voxtree.library_path()
    (tmp_path / "main.c").write_text(ONNX_RUNTIME)
    includes = [f"-I{folder}" for folder in (adapter, library.parent, f"{prefix}/include/onnxruntime/core/session")]
    links: list[Any] = [library, f"{prefix}/lib/libonnxruntime.so", f"-Wl,-rpath,{prefix}/lib:{library.parent}"]
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", "ort.so", "main.c", adapter / "voxtree_ort.c", *includes, *links],
        cwd=tmp_path,
        check=True,
    )
    make = ctypes.CDLL(str(tmp_path / "ort.so")).default_allocator
    make.restype = ctypes.c_uint64
    allocator = voxtree.CAllocator(make())
    with Grid.from_ijk(VOXELS, allocator=allocator) as grid:
        assert allocator.usage.bytes >= grid.num_bytes and as_set(grid.ijk) == as_set(VOXELS)
    assert allocator.usage.bytes == 0


def test_a_made_up_handle_is_no_allocator() -> None:
    with pytest.raises(voxtree.ClosedError):
        voxtree.CAllocator(2**60)
