"""What the maps from depth frames and range scans have in common."""

import ctypes
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self, TypedDict

from ._allocators import Allocator
from ._base import Placed
from ._building import poses_of, refuse_unknown
from ._call import Call, Result
from ._device import HOST, DeviceLike
from ._files import Codec, load, save
from ._frameworks import NUMPY, ArrayLike, Framework, framework_for
from ._grid import Grid
from ._header import CONSTANTS, new, refuse_zeros
from ._library import Handle, filled
from ._tables import Role
from ._transform import Transform, Vector, transform_fields


class MapOptions(TypedDict, total=False):
    """The keywords of every map. Lengths are in world units.

    Attributes:
        device, allocator, framework: as in `BuildOptions`. For PyTorch's memory, give a `torch.device`.
        min_range, max_range: other measurements are ignored, by depth in a frame and by distance in a scan. They are
            by default 0 and 16,384 voxels. To an Occupancy, a point beyond the range shows the way to be free.
        window: after each frame or scan, drop the blocks that lie further than this from the sensor along an axis.
        skip_non_finite: leave such points of a scan out and count them, in place of PointError.
    """

    device: DeviceLike
    allocator: Allocator | None
    framework: str
    min_range: float
    max_range: float
    window: float
    skip_non_finite: bool


@dataclass(frozen=True)
class FusionReport:
    """What became of some frames or a scan.

    Attributes:
        fused: the frames or scans that are now in the map.
        used: the pixels or points that were taken for a surface.
        ignored: those that were out of range, masked, or without a measurement.
        non_finite: the points that `skip_non_finite` left out.
    """

    fused: int
    used: int
    ignored: int
    non_finite: int


class Snapshot(NamedTuple):
    """A map's observed voxels at one moment, with a row of float32 for each. Any number of threads may read it.

    Attributes:
        values: the distances of a TSDF, or the log-odds of an Occupancy.
        weights, colors: None if the map has none.
    """

    grid: Grid
    values: ArrayLike
    weights: ArrayLike | None = None
    colors: ArrayLike | None = None


_PLACEMENT = ("device", "allocator", "framework")
_FLAGS = {name.removeprefix("MAP_").lower(): bit for name, bit in CONSTANTS.items() if name.startswith("MAP_")}
# The options that a map's grids record.
_SAVED = ("truncation", "colors")


class Map(Placed):
    _kind: ClassVar[str]
    _keywords: ClassVar[Any]

    def _create(self, voxel_size: Vector, origin: Vector, options: Any) -> None:
        call = Call.on(*map(options.get, _PLACEMENT))
        self._open(call, "create", (transform_fields(voxel_size, origin),), options)

    def _open(self, call: Call, verb: str, arguments: tuple[Any, ...], options: Any, **read: Any) -> None:
        refuse_unknown(options, self._keywords)
        settings = {name: value for name, value in options.items() if name not in _PLACEMENT and value is not None}
        self._owned = call.handle(f"{self._kind}_{verb}", *arguments, _map_options(settings), **read)
        self._device, self._framework, self._allocator = call.device, call.framework, call.chosen
        self._stream_owner = call._stream_owner
        self._settings = {name: value for name, value in settings.items() if name not in _SAVED}

    @classmethod
    def from_grids(cls, grids: Iterable[Grid], **options: Any) -> Self:
        """Returns a map that goes on exactly where the one that gave `to_grids` was; by default on their device.

        The grids fix the voxels, the truncation and whether there are colours. Give the other keywords again.
        """
        given = list(grids)
        if not given or not all(isinstance(grid, Grid) for grid in given):
            raise TypeError("a map is restored from grids; give the list that its to_grids returned")
        device, allocator, framework = map(options.get, _PLACEMENT)
        if device is None and allocator is None:
            device = given[0].device
        call = Call.on(device, allocator, framework, given[0]._framework)
        handles = tuple((grid if grid._device in (HOST, call.device) else grid.cpu())._handle for grid in given)
        restored = cls.__new__(cls)
        restored._open(call, "load", ((ctypes.c_uint64 * len(handles))(*handles), len(handles)), options, grids=handles)
        return restored

    @classmethod
    def load(cls, source: str | os.PathLike[str] | bytes, **options: Any) -> Self:
        """`from_grids` for a file that `save` or the command's `fuse` wrote."""
        return cls.from_grids(load(source), **options)

    def save(self, path: str | os.PathLike[str], *, codec: Codec = "none") -> None:
        """Writes `to_grids` to a .nvdb or .vdb file."""
        save(path, self.to_grids(), codec=codec)

    def to(self, device: DeviceLike, *, allocator: Allocator | None = None, framework: str | None = None) -> Self:
        """Returns a copy on a device, with the same keywords. The two change apart from then on."""
        library = framework_for(framework, device, self._framework)
        if allocator is None and library.device(device) == self._device:
            allocator = self._allocator
        return self.from_grids(
            self.to_grids(), device=device, allocator=allocator, framework=library.name, **self._settings
        )

    def add_scan(self, points: ArrayLike, pose: ArrayLike) -> FusionReport:
        """Fuses a range scan, from the host or the map's device.

        Args:
            points: in the sensor's coordinates. The first three columns are x, y and z.
            pose: sensor to world, as a 3 by 4 or 4 by 4 matrix.
        """
        poses, call, report = poses_of(pose), self._call(points), new.fusion_report()
        if len(poses) != 1:
            raise ValueError(f"there are {len(poses)} poses for one scan; give one")
        table = call.table(points, "points", Role.POINTS, from_host=True)
        call.run("map_add_scan", self._handle, table, (ctypes.c_double * 12)(*poses.flat), report)
        return report_of(report)

    def prune(self, threshold: float) -> None:
        """Forgets the voxels whose weight, or magnitude of log-odds, is not above `threshold`, and frees empty blocks."""
        self._call().run("map_prune", self._handle, threshold)

    def decay(self, factor: float, threshold: float = 0.0) -> None:
        """Multiplies each voxel's weight or log-odds by a factor from 0 to 1, and then prunes."""
        self._call().run("map_decay", self._handle, factor, threshold)

    def snapshot(self) -> Snapshot:
        """Copies the observed voxels to a grid and arrays, which outlive the map."""
        call, grid, results = self._call(), Handle(), (Result(), Result(), Result())
        call.run("map_snapshot", self._handle, grid, *results)
        self._outlive(grid, *(each.handle for each in results))
        return Snapshot(Grid._made(call, grid), *(call.adopt(each) if each.handle else None for each in results))

    def to_grids(self) -> list[Grid]:
        """Returns a snapshot as grids that hold their values: "tsdf", "weight" and perhaps "color", or "occupancy"."""
        call, numbers, count = self._call(), (ctypes.c_uint64 * 3)(), ctypes.c_int64()
        handles = tuple(Handle.from_buffer(numbers, 8 * place) for place in range(len(numbers)))
        call.run("map_to_grids", self._handle, numbers, count, grids=handles)
        self._outlive(*handles)
        return [Grid._made(call, handle) for handle in handles[: count.value]]

    def _outlive(self, *results: Handle) -> None:
        """Lets results outlive the map. They are freed on the stream that it was made with."""
        if self._stream_owner is not None:
            for result in results:
                result.keep(self._stream_owner)

    @property
    def _info(self) -> Any:
        return filled("map_get_info", new.map_info(), self._handle)

    @property
    def num_blocks(self) -> int:
        """The number of blocks, of 8³ voxels each."""
        return int(self._info.blocks)

    @property
    def num_bytes(self) -> int:
        """The memory that the map holds between calls."""
        return int(self._info.size)

    @property
    def transform(self) -> Transform:
        """Where the voxels lie in the world."""
        return Transform._of(filled("map_get_transform", new.transform(), self._handle))

    def __copy__(self) -> Self:
        return self.to(self.device)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        grids = [grid.to("cpu", framework=NUMPY.name) for grid in self.to_grids()]
        return _restore, (type(self), grids, self.device, self._framework, self._settings)

    def __repr__(self) -> str:
        if self.closed:
            return f"{type(self).__name__}(closed)"
        counts = f"{self.num_blocks:,} blocks, {self.num_bytes:,} bytes"
        return f"{type(self).__name__}({counts}, {self.transform._describe()}, device={self.device!r})"


# Pickles name this function, so it keeps its place and its parameters.
def _restore(kind: type[Map], grids: list[Grid], device: str, framework: Framework, settings: dict[str, Any]) -> Map:
    return kind.from_grids(grids, device=device, framework=framework.name, **settings)


def _map_options(settings: dict[str, Any]) -> Any:
    numbers = {name: value for name, value in settings.items() if name not in _FLAGS}
    for name in numbers.keys() & {"log_odds", "clamp"}:
        if not hasattr(numbers[name], "__len__") or len(numbers[name]) != 2:
            raise ValueError(f"{name} is {numbers[name]}; give a pair of numbers")
        numbers[name] = tuple(map(float, numbers[name]))
    refuse_zeros(**{name: value for name, value in numbers.items() if name != "min_range"})
    return new.map_options(flags=sum(bit for flag, bit in _FLAGS.items() if settings.get(flag)), **numbers)


def report_of(fields: Any) -> FusionReport:
    return FusionReport(*(getattr(fields, name) for name in FusionReport.__dataclass_fields__))
