"""What a grid says of itself."""

from dataclasses import dataclass
from typing import Any

from ._tables import SCALAR_NAMES


@dataclass(frozen=True)
class GridInfo:
    """The counts and bounds of a grid, or for a batch their sums and unions.

    Attributes:
        grid_type, grid_class: NanoVDB's spellings, such as "OnIndex" and "LevelSet".
        dtype, width: a stored value reads as `width` numbers of this type.
        voxels, tile_voxels: all active voxels, and those of them under active tiles.
        bbox: the least and the greatest active voxel; the first exceeds the second if there is none.
        world_bbox: as NanoVDB stores it, the image of [least, greatest + 1].
        offset, num_bytes: which bytes of the buffer this describes.
        min, max, average, deviation: the stored statistics of the active values, or None.
    """

    grid_type: str
    grid_class: str
    dtype: str
    width: int
    voxels: int
    tile_voxels: int
    leaves: int
    lower_nodes: int
    upper_nodes: int
    bbox: tuple[tuple[int, ...], tuple[int, ...]]
    world_bbox: tuple[tuple[float, ...], tuple[float, ...]]
    offset: int
    num_bytes: int
    min: tuple[float, ...] | None
    max: tuple[float, ...] | None
    average: float | None
    deviation: float | None


def info_of(fields: Any) -> GridInfo:
    return GridInfo(
        fields.type.decode(),
        fields.grid_class.decode(),
        SCALAR_NAMES.get(fields.scalar, ""),
        fields.width,
        fields.voxels,
        fields.tile_voxels,
        fields.leaves,
        fields.lower_nodes,
        fields.upper_nodes,
        (tuple(fields.bounds[:3]), tuple(fields.bounds[3:])),
        (tuple(fields.world_min), tuple(fields.world_max)),
        fields.offset,
        fields.size,
        tuple(fields.min[: fields.width]) if fields.has_min_max else None,
        tuple(fields.max[: fields.width]) if fields.has_min_max else None,
        fields.average if fields.has_average else None,
        fields.deviation if fields.has_deviation else None,
    )


@dataclass(frozen=True)
class ChannelInfo:
    """A channel has `width` numbers of type `dtype` for each voxel."""

    name: str
    dtype: str
    width: int


@dataclass(frozen=True)
class BlindInfo:
    """An array behind a grid's nodes. Class and semantic are NanoVDB's numbers, and `offset` is in the buffer."""

    name: str
    element_type: str
    data_class: int
    semantic: int
    count: int
    element_size: int
    offset: int
