"""Memory of voxtree's, as other libraries take it."""

from typing import Any

import numpy as np

from . import _shim
from ._device import HOST, device_name
from ._engines import synchronize
from ._library import Handle
from ._views import DLPACK_CPU, DLPACK_CUDA, DLPACK_TYPES, LEGACY_STREAM


class Array:
    """A packed array that NumPy, PyTorch, CuPy, JAX or Warp can use in place, and that lives while any of them does.

    It is what a grid's `buffer` is, and what a GPU gives to a caller who has only NumPy. Only voxtree makes one.

    Attributes:
        address: where the first element is.
        dtype: NumPy's name of the scalar type, or "bfloat16".
    """

    address: int
    dtype: str
    shape: tuple[int, ...]

    def __init__(
        self,
        owner: Handle,
        address: int,
        device: int,
        stream: int,
        dtype: str,
        shape: tuple[int, ...],
        read_only: bool = False,
    ) -> None:
        self._owner, self._device, self._stream, self._read_only = owner, device, stream, read_only
        self.address, self.dtype, self.shape = address, dtype, shape

    @property
    def device(self) -> str:
        """Where the array is: "cpu" or "cuda:N"."""
        return device_name(self._device)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DLPACK_CPU, 0) if self._device == HOST else (DLPACK_CUDA, self._device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        device = self.__dlpack_device__()
        if copy or dl_device not in (None, device):
            raise BufferError("voxtree exports an array only in place; copy it afterwards, or with voxtree.copy_to")
        # The host waits, since nothing says how long the consumer's stream lives.
        if self._device != HOST and stream != -1 and (stream or LEGACY_STREAM) != (self._stream or LEGACY_STREAM):
            synchronize(self._device, self._stream)
        versioned = max_version is not None and max_version[0] >= 1
        return _shim.to_capsule(
            self, self.address, device, DLPACK_TYPES[self.dtype], self.shape, versioned, self._read_only
        )

    def _interface(self, on_host: bool) -> dict[str, Any]:
        if on_host != (self._device == HOST) or self.dtype == "bfloat16":
            raise AttributeError(f"an array of {self.dtype} on {self.device} does not have this interface")
        data = self.address, self._read_only
        return {"version": 3, "shape": self.shape, "typestr": np.dtype(self.dtype).str, "data": data, "strides": None}

    @property
    def __array_interface__(self) -> dict[str, Any]:
        interface = self._interface(on_host=True)
        # NumPy takes a null address for a missing one, even if there are no elements.
        return interface if self.address else interface | {"data": bytearray()}

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        # PyTorch refuses a read-only array here, and CuPy ignores the flag.
        return self._interface(on_host=False) | {"stream": self._stream or LEGACY_STREAM, "data": (self.address, False)}

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        # NumPy comes here only if __array_interface__ has refused.
        raise TypeError(
            f'NumPy cannot use {self.dtype} on {self.device}; a GPU array needs voxtree.copy_to(array, "cpu")'
        )

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"voxtree.Array(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"
