"""Writes the files that the docs' commands read into the folder named."""

import os
import shutil
import struct
import subprocess
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import voxtree

LAZ = Path("format/las/testdata/format5.laszip.laz").resolve()
GROUND = np.random.default_rng(1).uniform((-4, -4, 0), (4, 4, 1), (2000, 3))
CORNERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]) * 0.5
FACES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]], np.int32)
BY_THE_COMMAND = {
    "scan.nvdb": "build scan.las --voxel-size 0.1 --attributes intensity",
    "survey.nvdb": "build tiles --voxel-size 0.5 --attributes intensity",
    "part.nvdb": "sdf part.stl --voxel-size 0.2",
    "warped.vdb": "sdf part.stl --voxel-size 0.1",
    "room.nvdb": "fuse kitchen --voxel-size 0.05",
    "street.nvdb": "fuse drive --voxel-size 0.2 --mode occupancy",
}


def write_las(path: str, points: Any) -> None:
    """Writes LAS 1.2 of point format 2, all of it grey ground."""
    bounds = np.stack([points.max(0), points.min(0)], 1).flat
    header = struct.pack(
        "<4s20xBB68xHIIBHI20x12d", b"LASF", 1, 2, 227, 227, 0, 2, 26, len(points), *[0.001] * 3, 0, 0, 0, *bounds
    )
    rows = (struct.pack("<3iHBB4x3H", *row, 100, 9, 2, *[30000] * 3) for row in (points * 1000).astype(int))
    Path(path).write_bytes(header + b"".join(rows))


def write_png(path: str, pixels: Any) -> None:
    """Writes 16-bit grey, or 8-bit RGB."""
    header = struct.pack(">IIBB3x", pixels.shape[1], pixels.shape[0], 8 * pixels.itemsize, 2 * (pixels.ndim == 3))
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels)), b"IEND"
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def write_points() -> None:
    shutil.copy(LAZ, "scan.laz")
    write_las("scan.las", GROUND)
    for tile in range(2):
        write_las(f"tiles/{tile}.las", GROUND + (8 * tile, 0, 0))
    np.c_[GROUND, np.ones(len(GROUND))].astype("<f4").tofile("sweep.bin")
    np.savetxt("table.csv", np.c_[np.arange(len(GROUND)), GROUND], delimiter=",")
    header = (
        f"FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F U\nWIDTH {len(GROUND)}\nHEIGHT 1\nPOINTS {len(GROUND)}\nDATA ascii"
    )
    np.savetxt("scan.pcd", GROUND, "%f %f %f 255", header=header, comments="")


def write_meshes() -> None:
    for name in "scan.ply", "room.ply":
        voxtree.save_mesh(name, CORNERS, FACES)
    facets = (struct.pack("<12x9f2x", *CORNERS[face].flat) for face in FACES)
    Path("part.stl").write_bytes(struct.pack("<80xI", len(FACES)) + b"".join(facets))


def write_recordings() -> None:
    np.savetxt("kitchen/camera-intrinsics.txt", [[60, 0, 32], [0, 60, 24], [0, 0, 1]])
    np.savetxt("kitchen/frame-000000.pose.txt", np.eye(4))
    write_png("kitchen/frame-000000.depth.png", np.full((48, 64), 1000, ">u2"))
    write_png("kitchen/frame-000000.color.png", np.full((48, 64, 3), 200, np.uint8))
    shutil.copy("sweep.bin", "drive/000000.bin")
    np.savetxt("drive/poses.txt", np.eye(4)[:3].reshape(1, 12))


def write_grids() -> None:
    for name, call in BY_THE_COMMAND.items():
        subprocess.run(["voxtree", *call.split(), "-o", name], check=True)
    scan = voxtree.Grid.from_points(GROUND, voxel_size=0.1)
    for name in "monday", "friday":
        voxtree.save(f"{name}.nvdb", scan)
    density = scan.to_value_grid(np.ones(scan.num_voxels, np.float32), name="density", checksum=True, statistics="all")
    velocity = scan.to_value_grid(np.ones((scan.num_voxels, 3), np.float32), name="velocity")
    for name in "smoke.nvdb", "smoke.vdb":
        voxtree.save(name, [density, velocity])
    for name, along_x in ("a", [-9, *range(7)]), ("b", [0, 1, 5000]):
        voxtree.save(f"{name}.nvdb", voxtree.Grid.from_ijk(np.array([[x, 0, 0] for x in along_x])))


for folder in "tiles", "kitchen", "drive":
    Path(sys.argv[1], folder).mkdir(parents=True)
os.chdir(sys.argv[1])
write_points()
write_meshes()
write_recordings()
write_grids()
