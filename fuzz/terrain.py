"""Fuzz the map readers with Atheris: python fuzz/terrain.py -max_total_time=600

Any exception but a ValueError is a finding. An input's first byte picks the file's name.
"""

import gzip
import io
import logging
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path

import atheris
import numpy as np
import tifffile
from PIL import Image

from gumption.terrain import Terrain

with atheris.instrument_imports(include=["gumption.terrain.readers"]):
    import gumption.terrain.readers  # noqa: F401

MAPS = Path(__file__).parents[1] / "tests/terrain/maps"


def written(save):
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def samples():
    """A sound file of each kind, to start from."""
    levels = np.arange(36, dtype=np.uint16).reshape(6, 6) * 300
    grid = (
        b"ncols 2\nnrows 2\nxllcorner 7\nyllcorner 45\ncellsize 2,5\nNODATA_value -1\n1 2\n3 -1\n"
    )
    grey = Image.fromarray((levels >> 8).astype(np.uint8))
    tags = [
        (33550, "d", 3, (0.1, 0.1, 0)),
        (33922, "d", 6, (0, 0, 0, 10, 60, 0)),
        (34735, "H", 8, (1, 1, 0, 1, 1024, 0, 1, 2)),
        (42113, "s", 0, "300"),
    ]

    def pack(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("N44W072.hgt", levels.tobytes())

    return {
        "map.asc": grid,
        "map.asc.gz": gzip.compress(grid),
        "map.raw": levels.tobytes(),
        "map.r32": levels.astype(np.float32).tobytes(),
        "N44W072.hgt": levels.tobytes(),
        "map.zip": written(pack),
        "map.npy": written(lambda stream: np.save(stream, levels)),
        "map.png": written(lambda stream: Image.fromarray(levels).save(stream, "PNG")),
        "map.tif": written(lambda stream: tifffile.imwrite(stream, levels, extratags=tags)),
        **{
            f"map.{kind}": written(lambda stream, kind=kind: grey.save(stream, kind))
            for kind in ("jpeg", "tga", "webp")
        },
        **{path.name: path.read_bytes() for path in sorted(MAPS.iterdir())},
    }


def main():
    logging.disable()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        corpus, paths = Path(scratch, "corpus"), []
        corpus.mkdir()
        for index, (name, data) in enumerate(samples().items()):
            (corpus / name).write_bytes(bytes([index]) + data)
            paths.append(Path(scratch, name))
            paths[-1].write_bytes(data)
            Terrain.load(paths[-1], scale=1, cell_size=1)  # compiles now, so no input seems to hang

        def load(data):
            if data:
                path = paths[data[0] % len(paths)]
                path.write_bytes(data[1:])
                try:
                    Terrain.load(path, scale=1)
                except ValueError:
                    return

        atheris.Setup([*sys.argv, "-rss_limit_mb=8192", str(corpus)], load)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
