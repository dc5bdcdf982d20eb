"""The processors that voxtree runs on, and their settings."""

import ctypes
from dataclasses import dataclass
from functools import cache

from ._allocators import Allocator, PoolAllocator
from ._cancel import cancellable
from ._device import HOST, DeviceLike, device_index, device_name
from ._errors import DeviceError
from ._header import checked, new
from ._library import Handle, filled

_engines: dict[int, Handle] = {}


@dataclass(frozen=True)
class DeviceInfo:
    """A GPU. `driver_version` is the newest CUDA that its driver supports, and `memory` is in bytes."""

    name: str
    driver_version: str
    memory: int
    compute_capability: tuple[int, int]
    has_memory_pools: bool


def device_count() -> int:
    """Returns the number of usable GPUs. If it is 0, `device_info()` raises the reason."""
    try:
        return int(filled("count_devices", ctypes.c_int32()).value)
    except DeviceError:
        return 0


def device_info(device: DeviceLike = "cuda") -> DeviceInfo:
    """Describes a GPU, without taking any of its memory."""
    info = filled("device_get_info", new.device_info(), device_index(device))
    capability = info.major, info.minor
    return DeviceInfo(
        info.name.decode(), info.driver_version.decode(), info.memory, capability, bool(info.has_memory_pools)
    )


def default_pool(device: DeviceLike = "cpu") -> PoolAllocator:
    """Returns the pool that serves a device when neither the caller nor the arrays' library gives an allocator."""
    return pool_of(device_index(device))


@cache
def pool_of(device: int) -> PoolAllocator:
    return PoolAllocator(device_name(device))


def configure(
    device: DeviceLike = "cpu", *, threads: int = 0, budget: int = 0, staging: Allocator | None = None
) -> None:
    """Replaces the settings of a device, for the calls that start afterwards.

    Args:
        threads: on the CPU, the most that one call uses; 0 for all.
        budget: the most bytes that one call may hold, which it plans for; 0 for no cap.
        staging: on a GPU, a host allocator for the buffers through which copies pass.
    """
    index = device_index(device)
    _engines[index] = _new_engine(index, threads, budget, staging)


def _new_engine(device: int, threads: int = 0, budget: int = 0, staging: Allocator | None = None) -> Handle:
    options = new.engine_options(threads=checked(threads), budget=checked(budget, 64))
    options.staging_allocator = staging._handle.value if staging else 0
    # Every call names its allocator. This one is never used, and asks nothing of the device.
    unused = pool_of(HOST) if device == HOST else PoolAllocator(device, "none")
    options.allocator = unused._handle.value
    options.host_allocator = 0 if device == HOST else pool_of(HOST)._handle.value
    engine: Handle = filled("engine_create", Handle(), device, options)
    return engine


def engine_of(device: int) -> Handle:
    return _engines.get(device) or _engines.setdefault(device, _new_engine(device))


def synchronize(device: int, stream: int) -> None:
    engine = engine_of(device)
    cancellable("synchronize", new.call(engine.value, stream), ())
