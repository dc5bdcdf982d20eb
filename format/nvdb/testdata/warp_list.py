"""Write what NVIDIA Warp finds in an .nvdb file as JSON, one entry for each grid.

Usage: warp_list.py GRIDS.nvdb LISTING.json

Warp is only partly typed: each "type: ignore" below stands for a gap in its hints.
"""

import json
import sys
from pathlib import Path

import warp as wp


def look_up(
    volume: wp.uint64, voxels: wp.array2d[wp.int32], indexes: wp.array[wp.int32]
) -> None:
    """Find each voxel from the root down, which listing the leaves does not do."""
    i = wp.tid()
    x, y, z = voxels[i, 0], voxels[i, 1], voxels[i, 2]  # type: ignore[index]
    indexes[i] = wp.volume_lookup_index(volume, x, y, z)  # type: ignore[index]


def describe(volume: wp.Volume, kernel: wp.Kernel) -> dict[str, object]:
    """Return a grid's name, its float32 transform, and its voxels in index order."""
    info = volume.get_grid_info()
    voxels = volume.get_voxels()
    indexes = wp.empty(len(voxels), dtype=wp.int32, device="cpu")
    wp.launch(kernel, len(voxels), [volume.id, voxels, indexes], device="cpu")
    return {
        "name": info.name,
        "origin": [float(info.translation[axis]) for axis in range(3)],
        "matrix": [
            [float(info.transform_matrix[row, column]) for column in range(3)]
            for row in range(3)
        ],
        "voxels": voxels.numpy().tolist(),  # type: ignore[attr-defined]
        "indexes": indexes.numpy().tolist(),  # type: ignore[no-untyped-call]
    }


def main(grids: Path, listing: Path) -> None:
    """List every grid of the file's first segment."""
    wp.config.kernel_cache_dir = str(listing.parent / "kernels")
    wp.init()  # type: ignore[no-untyped-call]
    kernel = wp.Kernel(look_up)  # type: ignore[no-untyped-call]
    described = []
    volume: wp.Volume | None = wp.Volume.load_from_nvdb(grids.read_bytes(), "cpu")
    while volume is not None:
        described.append(describe(volume, kernel))
        volume = volume.load_next_grid()
    listing.write_text(json.dumps(described), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
