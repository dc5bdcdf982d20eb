"""Where grids, results and scratch get their memory. Each allocator is an instance, for one device."""

import importlib
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from . import _shim
from ._device import HOST, DeviceLike, device_index, device_name
from ._header import checked, choice, new
from ._library import Handle, filled, invoke


@dataclass(frozen=True)
class Usage:
    """What voxtree has asked of an allocator, unrounded: live now, the most at once, and in all."""

    bytes: int
    peak_bytes: int
    total_bytes: int
    blocks: int
    peak_blocks: int
    total_blocks: int


class Allocator:
    """The base of all allocators. One lives on while any of its memory is in use, and needs no closing."""

    _handle: Handle
    _device: int
    # The context by which the shim files this allocator's exceptions.
    _callbacks: object = None

    @property
    def device(self) -> str:
        """Where the memory is: "cpu" or "cuda:N"."""
        return device_name(self._device)

    @property
    def usage(self) -> Usage:
        """What voxtree has asked of this allocator."""
        usage = filled("allocator_get_usage", new.usage(), self._handle)
        return Usage(*(getattr(usage, field) for field in Usage.__dataclass_fields__))

    def reset_peaks(self) -> None:
        """Lowers the peaks of `usage` to what is live now."""
        invoke("allocator_reset_peaks", self._handle)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("an allocator belongs to its process; make one in each")

    def __repr__(self) -> str:
        return f"{type(self).__name__}(device={self.device!r})"


class PoolAllocator(Allocator):
    """One of voxtree's own pools.

    Args:
        kind: "default" is mapped pages on the host, and a driver pool on a GPU. "best_fit" carves blocks from large
            chunks, and works on a GPU without driver pools. "pinned" is that over page-locked host memory, which
            `device` allocates. "none" is a driver call for each block.
        limit: the most bytes that may be live at once; 0 for no limit.
        upstream: for "best_fit", where the chunks come from.
        initial_size, max_size: for "best_fit" and "pinned", the bytes to take at once, and the most to hold.
        release_threshold: for a driver pool, idle bytes above this go back at each synchronization; 0 keeps all.
        driver_pool: a CUmemoryPool of yours, to use in place of a new one.
    """

    def __init__(
        self,
        device: DeviceLike = "cpu",
        kind: Literal["default", "best_fit", "pinned", "none"] = "default",
        *,
        limit: int = 0,
        upstream: Allocator | None = None,
        initial_size: int = 0,
        max_size: int = 0,
        release_threshold: int = 0,
        driver_pool: int = 0,
    ) -> None:
        options = new.pool_allocator_options(
            kind=choice("kind", kind, ("default", "best_fit", "pinned", "none"), "POOL_"),
            limit=checked(limit, 64),
            upstream=upstream._handle.value if upstream else 0,
            initial_size=checked(initial_size, 64),
            max_size=checked(max_size, 64),
            release_threshold=checked(release_threshold, 64),
            driver_pool=driver_pool,
        )
        self._device = HOST if kind == "pinned" else device_index(device)
        self._callbacks = upstream and upstream._callbacks
        self._handle = filled("pool_allocator_create", Handle(), device_index(device), options)

    def trim(self) -> None:
        """Gives idle memory back."""
        invoke("allocator_trim", self._handle)


class CallbackAllocator(Allocator):
    """Any pair of callables. They may be called from several threads, and what they raise reaches the caller.

    Args:
        allocate: `allocate(size, stream)` returns an address. A stream is an integer, and 0 the default one or none.
        free: `free(address, size, stream)`.
        ordering: "synchronous" if a block is good on every stream at once and must be idle when freed, as with
            malloc. "stream_ordered" if it is freed behind the work on the stream given, as with cudaMallocAsync.
            "allocation_stream" if it is reusable at once on the stream that it came from, as with PyTorch.
        alignment: the power of two that every address is a multiple of. Below 256, voxtree asks for bytes to spare.
        limit: the most bytes that may be live at once; 0 for no limit.
        shortage: the exceptions of `allocate` that mean a lack of memory. A pool on top then tries a smaller chunk.
    """

    def __init__(
        self,
        allocate: Callable[[int, int], int],
        free: Callable[[int, int, int], object],
        device: DeviceLike = "cpu",
        *,
        ordering: Literal["synchronous", "stream_ordered", "allocation_stream"] = "synchronous",
        alignment: int = 1,
        limit: int = 0,
        shortage: type[BaseException] | tuple[type[BaseException], ...] = MemoryError,
    ) -> None:
        if not (callable(allocate) and callable(free)):
            raise TypeError("allocate and free must be callable")
        self._device = device_index(device)
        self._callbacks = (allocate, free, shortage)
        self._handle = Handle()
        fields = new.allocator_callbacks(
            alignment=checked(alignment),
            limit=checked(limit, 64),
            device=self._device,
            ordering=choice("ordering", ordering, ("synchronous", "stream_ordered", "allocation_stream")),
        )
        fields.context, fields.allocate, fields.deallocate, fields.release = _shim.retain(self._callbacks)
        try:
            invoke("allocator_create", fields, self._handle)
        finally:
            if not self._handle.value:
                _shim.release(self._callbacks)


def _gpu(device: DeviceLike, current: int, library: str) -> int:
    index = device_index(device, current)
    if index == HOST:
        raise ValueError(f'{library}\'s allocator is for a GPU; give a device such as "cuda:0"')
    return index


class TorchAllocator(CallbackAllocator):
    """PyTorch's active CUDA allocator: native, cudaMallocAsync or pluggable. It is the default for CUDA tensors."""

    def __init__(self, device: DeviceLike = "cuda", *, limit: int = 0) -> None:
        torch = importlib.import_module("torch")
        cuda = torch.cuda
        index = _gpu(device, cuda.current_device(), "PyTorch")

        def allocate(size: int, stream: int) -> int:
            return int(cuda.caching_allocator_alloc(size, index, stream))

        # The public call spends most of its time on making the device current.
        direct = getattr(torch._C, "_cuda_cudaCachingAllocator_raw_alloc", None) if cuda.device_count() == 1 else None
        super().__init__(
            direct or allocate,
            lambda address, size, stream: cuda.caching_allocator_delete(address),
            index,
            ordering="allocation_stream",
            alignment=256,
            limit=limit,
            shortage=cuda.OutOfMemoryError,
        )


class _Stream(NamedTuple):
    """A borrowed stream, by the CUDA stream protocol."""

    handle: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle


class CupyAllocator(CallbackAllocator):
    """A cupy.cuda.MemoryPool, or else CuPy's current allocator, which is the default for CuPy arrays."""

    def __init__(self, pool: Any = None, device: DeviceLike = "cuda", *, limit: int = 0) -> None:
        cuda = importlib.import_module("cupy").cuda
        index = _gpu(device, cuda.runtime.getDevice(), "CuPy")
        malloc = cuda.alloc if pool is None else pool.malloc
        blocks = {}

        def on_stream(stream: int) -> Any:
            if stream == cuda.get_current_stream().ptr:
                return nullcontext()
            if hasattr(cuda.Stream, "from_external"):
                return cuda.Stream.from_external(_Stream(stream))
            return cuda.ExternalStream(stream)

        def allocate(size: int, stream: int) -> int:
            # The library has made the device current.
            with on_stream(stream):
                block = malloc(size)
            blocks[block.ptr] = block
            return int(block.ptr)

        def free(address: int, size: int, stream: int) -> None:
            del blocks[address]

        super().__init__(allocate, free, index, ordering="allocation_stream", alignment=256, limit=limit)


class RmmAllocator(CallbackAllocator):
    """A memory resource of RMM, or else the one that is current for the device now."""

    def __init__(self, resource: Any = None, device: DeviceLike = "cuda", *, limit: int = 0) -> None:
        index = _gpu(device, 0, "RMM")
        stream_of = importlib.import_module("rmm.pylibrmm.stream").Stream
        if resource is None:
            resource = importlib.import_module("rmm.mr").get_per_device_resource(index)
        super().__init__(
            lambda size, stream: resource.allocate(size, stream_of(_Stream(stream))),
            lambda address, size, stream: resource.deallocate(address, size, stream_of(_Stream(stream))),
            index,
            ordering="stream_ordered",
            alignment=256,
            limit=limit,
        )


class CAllocator(Allocator):
    """Takes over a `voxtree_allocator` that C code has made, such as the adapter for ONNX Runtime's allocators.

    That code must use this package's copy of the library: see `library_path`. Its callbacks take no GIL.
    """

    def __init__(self, handle: int, device: DeviceLike = "cpu") -> None:
        self._device = device_index(device)
        invoke("allocator_get_usage", handle, new.usage())
        self._handle = Handle(handle)
