"""Fuzz the grid readers with Atheris: python fuzz/navigation.py -max_total_time=600

Any exception but a ValueError is a finding. An input's first byte picks the file's name.
"""

import io
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
from PIL import Image

from gumption.navigation import NavGrid, readers

for function in (readers.read, readers.parse_map):
    atheris.instrument_func(function)


def samples():
    """A sound file of each kind, to start from."""
    picture = io.BytesIO()
    Image.linear_gradient("L").resize((5, 4)).save(picture, "PNG")
    return {
        "level.map": b"type octile\nheight 3\nwidth 4\nmap\n.G@.\nS.T.\nOW..\n",
        "level.png": picture.getvalue(),
    }


def main():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        corpus, paths = Path(scratch, "corpus"), []
        corpus.mkdir()
        for index, (name, data) in enumerate(samples().items()):
            (corpus / name).write_bytes(bytes([index]) + data)
            paths.append(Path(scratch, name))

        def load(data):
            if data:
                path = paths[data[0] % len(paths)]
                path.write_bytes(data[1:])
                try:
                    NavGrid.load(path)
                except ValueError:
                    return

        atheris.Setup([*sys.argv, "-rss_limit_mb=8192", str(corpus)], load)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
