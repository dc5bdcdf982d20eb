"""Decompress our chunks with c-blosc, and compress their bytes in many ways.

Usage: peer.py FOLDER

For each NAME.ours it writes NAME.plain, and NAME.*.theirs.
"""

import itertools
import sys
from pathlib import Path

import blosc


def main(folder: Path) -> None:
    """Answer each chunk in the folder."""
    ways = list(itertools.product(("blosclz", "lz4"), (0, 1, 2), (1, 4, 8, 24), (0, 9)))
    for ours in folder.glob("*.ours"):
        plain = blosc.decompress(ours.read_bytes())
        ours.with_suffix(".plain").write_bytes(plain)
        for codec, shuffle, size, level in ways:
            blosc.set_blocksize(0 if size == 8 else 50000)
            chunk = blosc.compress(plain, size, level, shuffle, codec)
            way = f".{codec}-{shuffle}-{size}-{level}.theirs"
            ours.with_suffix(way).write_bytes(chunk)

if __name__ == "__main__":
    main(Path(sys.argv[1]))
