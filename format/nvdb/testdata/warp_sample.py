"""Write what NVIDIA Warp samples from an .nvdb file as JSON.

Usage: warp_sample.py GRIDS.nvdb INPUT.json SAMPLES.json

The file holds an index grid, a Float grid and a Vec3f grid, with one transform. The
input has world points, and a sidecar and a background for the index grid. Each
result is a flat list, under the name of what was sampled.

Warp is only partly typed: each "type: ignore" below stands for a gap in its hints.
"""

import json
import sys
from pathlib import Path
from typing import Any

import warp as wp

NAMES = ("index", "float", "nearest", "vector", "gradient")


def sample(
    indexes: wp.uint64,
    floats: wp.uint64,
    vectors: wp.uint64,
    sidecar: wp.array[wp.float32],
    background: wp.float32,
    points: wp.array[wp.vec3],
    scalars: wp.array2d[wp.float32],
    triples: wp.array2d[wp.vec3],
) -> None:
    """Sample each grid at one point. The gradient is by index units."""
    i = wp.tid()
    u = wp.volume_world_to_index(floats, points[i])  # type: ignore[index]
    linear, slope = wp.Volume.LINEAR, wp.vec3()
    scalars[0, i] = wp.volume_sample_index(indexes, u, linear, sidecar, background)  # type: ignore[index, arg-type]
    scalars[1, i] = wp.volume_sample_grad_f(floats, u, linear, slope)  # type: ignore[index]
    scalars[2, i] = wp.volume_sample_f(floats, u, wp.Volume.CLOSEST)  # type: ignore[index]
    triples[0, i] = wp.volume_sample_v(vectors, u, linear)  # type: ignore[index]
    triples[1, i] = slope  # type: ignore[index]


def main(grids: Path, request: Path, samples: Path) -> None:
    """Sample the three grids at every point."""
    wp.config.kernel_cache_dir = str(samples.parent / "kernels")
    wp.init()  # type: ignore[no-untyped-call]
    volumes: list[Any] = [wp.Volume.load_from_nvdb(grids.read_bytes(), "cpu")]
    for _ in range(2):
        volumes.append(volumes[-1].load_next_grid())
    given = json.loads(request.read_bytes())
    points: Any = wp.array(given["points"], dtype=wp.vec3, device="cpu")
    sidecar: Any = wp.array(given["sidecar"], dtype=wp.float32, device="cpu")
    scalars: Any = wp.empty((3, len(points)), dtype=wp.float32, device="cpu")
    triples: Any = wp.empty((2, len(points)), dtype=wp.vec3, device="cpu")
    arguments = [sidecar, given["background"], points, scalars, triples]
    kernel = wp.Kernel(sample)  # type: ignore[no-untyped-call]
    wp.launch(kernel, len(points), [v.id for v in volumes] + arguments, device="cpu")
    rows = [row.ravel().tolist() for row in (*scalars.numpy(), *triples.numpy())]
    samples.write_text(json.dumps(dict(zip(NAMES, rows))), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
