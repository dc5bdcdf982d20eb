"""Building from a stream of chunks, and building again and again in place."""

import ctypes
from copy import copy
from dataclasses import dataclass
from typing import Any, Unpack

from ._base import Closable
from ._building import BuildOptions, ChunkOptions, build_options, place, transform_of
from ._call import Call
from ._device import device_name
from ._frameworks import ArrayLike
from ._grid import Grid
from ._header import checked, new
from ._library import invoke
from ._tables import Role, int64s
from ._transform import Vector


class _Stateful(Closable):
    """It stays with the device, stream and allocator that were current when it was made."""

    _placement: Call

    def _create(self, name: str, voxel_size: Vector, origin: Vector, options: BuildOptions, *arguments: Any) -> None:
        call = self._placement = place(options)
        fields = build_options(call, options)
        if fields is not None:
            fields.skipped = None
        self._owned = call.handle(name, transform_of(voxel_size, origin, options), *arguments, fields)

    def _feed(self, name: str, rows: ArrayLike, role: Role, options: ChunkOptions, from_host: bool) -> None:
        call = copy(self._placement)
        table = call.table(rows, "points" if role is Role.POINTS else "ijk", role, from_host)
        call.run(name, self._handle, table, build_options(call, options, ChunkOptions))

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied; its grids can")

    def __repr__(self) -> str:
        state = "closed" if self.closed else f"device={device_name(self._placement.device)!r}"
        return f"{type(self).__name__}({state})"


class Builder(_Stateful):
    """Builds a grid from chunks that are seen only once, and keeps no points.

    It takes the keywords of `BuildOptions`, except that a mask or a pose comes with its chunk.
    """

    def __init__(self, voxel_size: Vector = 1.0, origin: Vector = 0.0, **options: Unpack[BuildOptions]) -> None:
        self._create("builder_create", voxel_size, origin, options)

    def add_points(self, points: ArrayLike, **options: Unpack[ChunkOptions]) -> None:
        """Adds world points, from the host or from the builder's device."""
        self._feed("builder_add_points", points, Role.POINTS, options, from_host=True)

    def add_ijk(self, ijk: ArrayLike, **options: Unpack[ChunkOptions]) -> None:
        """Adds integer voxel coordinates."""
        self._feed("builder_add_voxels", ijk, Role.VOXELS, options, from_host=True)

    def build(self) -> Grid:
        """Returns the grid of all chunks so far. More may follow."""
        call, skipped = copy(self._placement), int64s((0, 0))
        grid = Grid._made(call, call.handle("builder_build", self._handle, skipped))
        grid.skipped = skipped[0], skipped[1]
        return grid


@dataclass(frozen=True)
class RebuildStatus:
    """What became of a rebuild. It replaced the grid, unless it overflowed or met a bad point.

    Attributes:
        needed: the leaves, lower nodes and upper nodes of the input's grid.
        needed_at_least: counting stopped early, so `needed` is a lower bound and the rest is not reliable.
        bad_point: the first row that has no voxel and may not be skipped.
        skipped: the points left out as not finite, and as out of range.
    """

    overflow: bool
    needed: tuple[int, ...]
    needed_at_least: bool
    bad_point: int | None
    skipped: tuple[int, ...]


class Rebuilder(_Stateful):
    """Builds one grid again and again at one address, in memory that it takes when it is made.

    On a GPU a rebuild only queues kernels on the stream that was current then, so a CUDA graph can capture it.

    Args:
        capacity: the most leaves, lower nodes and upper nodes; `Grid.info` tells how many a grid has.
    """

    def __init__(
        self,
        capacity: tuple[int, int, int],
        voxel_size: Vector = 1.0,
        origin: Vector = 0.0,
        **options: Unpack[BuildOptions],
    ) -> None:
        if len(capacity) != 3:
            raise ValueError("the capacity is three numbers: leaves, lower nodes and upper nodes")
        self._create(
            "rebuilder_create", voxel_size, origin, options, int64s([checked(nodes, 64) for nodes in capacity])
        )

    def from_points(self, points: ArrayLike, **options: Unpack[ChunkOptions]) -> None:
        """Replaces the grid. If the points pass the capacity or one is bad, the old grid stays: ask `status`."""
        self._feed("rebuilder_from_points", points, Role.POINTS, options, from_host=False)

    def from_ijk(self, ijk: ArrayLike, **options: Unpack[ChunkOptions]) -> None:
        """`from_points` for integer voxel coordinates. Only int32 is read without a wait."""
        self._feed("rebuilder_from_voxels", ijk, Role.VOXELS, options, from_host=False)

    def status(self) -> RebuildStatus:
        """Waits for the latest rebuild, and says what became of it."""
        found = new.rebuild_status()
        copy(self._placement).run("rebuilder_get_status", self._handle, found)
        bad_point = found.bad_point if found.bad_point >= 0 else None
        return RebuildStatus(
            bool(found.overflow), tuple(found.needed), bool(found.needed_at_least), bad_point, tuple(found.skipped)
        )

    def grid(self) -> Grid:
        """Waits for the latest rebuild and lends its grid, which the next rebuild ends."""
        call, owner = copy(self._placement), self._handle
        grid = Grid._made(call, call.handle("rebuilder_get_grid", owner))
        # The grid's buffer can be exported, and must then outlast the rebuilder's close.
        owner.is_shared = True
        grid._handle.keep(owner)
        return grid

    @property
    def address(self) -> int:
        """Where the current grid starts, for your kernels. It stays the same until the rebuilder is closed."""
        data = ctypes.c_void_p()
        invoke("rebuilder_get_buffer", self._handle, data, ctypes.c_int64())
        return data.value or 0
