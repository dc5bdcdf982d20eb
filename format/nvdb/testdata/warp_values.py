"""Write the values that NVIDIA Warp looks up in an .nvdb file as JSON.

Usage: warp_values.py GRIDS.nvdb VOXELS.json VALUES.json

For each grid there is a flat list: the numbers of the value at each of the voxels.
Warp is only partly typed: each "type: ignore" below stands for a gap in its hints.
"""

import json
import sys
from pathlib import Path
from typing import Any

import warp as wp


def values_at(volume: wp.Volume, voxels: Any) -> object:
    """Look the voxels up from the root down, with a kernel for the volume's type."""
    kind: Any = volume.dtype

    def look_up(grid: wp.uint64, at: wp.array[wp.vec3i], found: wp.array[kind]) -> None:
        i = wp.tid()
        c = at[i]  # type: ignore[index]
        found[i] = wp.volume_lookup(grid, c[0], c[1], c[2], dtype=kind)  # type: ignore[index]

    kernel = wp.Kernel(look_up, key=f"look_up_{kind.__name__}")  # type: ignore[no-untyped-call]
    values: Any = wp.empty(len(voxels), dtype=kind, device="cpu")
    wp.launch(kernel, len(voxels), [volume.id, voxels, values], device="cpu")
    return values.numpy().ravel().tolist()


def main(grids: Path, voxels: Path, values: Path) -> None:
    """Probe every grid of the file's first segment."""
    wp.config.kernel_cache_dir = str(values.parent / "kernels")
    wp.init()  # type: ignore[no-untyped-call]
    at: Any = wp.array(json.loads(voxels.read_bytes()), dtype=wp.vec3i, device="cpu")
    found = []
    volume: wp.Volume | None = wp.Volume.load_from_nvdb(grids.read_bytes(), "cpu")
    while volume is not None:
        found.append(values_at(volume, at))
        volume = volume.load_next_grid()
    values.write_text(json.dumps(found), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
