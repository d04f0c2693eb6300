"""Fuzz the level readers with Atheris: python fuzz/navigation.py [FILE] -max_total_time=600

FILE is one of the samples below, such as level.tmx, to fuzz that reader alone. Otherwise an input's
first byte picks it. Any exception but a ValueError is a finding.
"""

import base64
import io
import json
import random
import re
import sys
import tempfile
import warnings
import zlib
from contextlib import suppress
from pathlib import Path

import atheris
from PIL import Image

import gumption.navigation  # noqa: F401

# Imported again, this time with instruments, which Numba's kernels cannot have.
for loaded in [name for name in sys.modules if name.startswith("gumption.navigation.levels")]:
    del sys.modules[loaded]
with atheris.instrument_imports(include=["gumption.navigation.levels"]):
    from gumption.navigation.levels import read

TILESET = """<tileset name="set" tilewidth="16" tileheight="24"><tileoffset x="1" y="2"/>
<tile id="1" type="rock"><properties><property name="hard" type="int" value="3"/></properties>
<objectgroup><object x="2" y="2" width="9" height="5" rotation="9"><ellipse/></object></objectgroup>
</tile></tileset>"""
TEMPLATE = """<template><tileset firstgid="1" source="set.tsx"/>
<object name="crate" gid="2" width="16" height="16"/></template>"""
PACKED = base64.b64encode(zlib.compress(bytes([2, 0, 0, 128] * 4))).decode()
TMX = f"""<map orientation="orthogonal" width="2" height="2" tilewidth="16" tileheight="16"
infinite="0"><tileset firstgid="1" source="set.tsx"/><group name="G" offsetx="3">
<layer name="A"><data encoding="csv">1,0,2,0</data></layer>
<layer name="B"><data encoding="base64" compression="zlib">{PACKED}</data></layer></group>
<objectgroup name="C"><object id="1" template="crate.tx" x="4" y="20"/>
<object id="2" x="1" y="1"><polygon points="0,0 9,3 4,20"/></object></objectgroup></map>"""
CHUNK = {"x": -2, "y": 0, "width": 2, "height": 1, "data": [1, 2]}
LINE = {"x": 1, "polyline": [{"x": 0, "y": 0}, {"x": 30, "y": 9}], "properties": {"a": 1}}
TMJ = {"infinite": True, "width": 2, "height": 2, "tilewidth": 16, "tileheight": 16} | {
    "tilesets": [{"firstgid": 1, "tilewidth": 16, "tiles": [{"id": 0, "type": "rock"}]}],
    "layers": [
        {"type": "tilelayer", "name": "A", "chunks": [CHUNK]},
        {"type": "objectgroup", "name": "B", "objects": [LINE, {"gid": 1, "width": 9}]},
    ],
}
GRID = {"__identifier": "A", "__gridSize": 8, "__cWid": 2, "__cHei": 1, "layerDefUid": 1}
DOOR = {"__identifier": "Door", "px": [8, 8], "__pivot": [0.5, 1], "width": 8, "height": 8}
LAYERS = [
    GRID | {"__type": "IntGrid", "intGridCsv": [1, 0]},
    GRID | {"__type": "Entities", "entityInstances": [DOOR]},
    GRID | {"__type": "Tiles", "__tilesetDefUid": 2, "gridTiles": [{"px": [0, 0], "t": 4}]},
]
LDTK = {
    "defs": {
        "layers": [{"uid": 1, "intGridValues": [{"value": 1, "identifier": "rock"}]}],
        "tilesets": [{"uid": 2, "enumTags": [{"enumValueId": "Solid", "tileIds": [4]}]}],
    },
    "levels": [{"identifier": "L", "pxWid": 16, "pxHei": 8, "layerInstances": LAYERS}],
}
ODD = [b"0", b"-1", b"1e999", b"1e9", b"1e-320", b"NaN", b"null", b"[]", b"{}", b"[[1]]", b"9" * 30]


def samples():
    """A sound file of each kind, to start from."""
    picture = io.BytesIO()
    Image.linear_gradient("L").resize((5, 4)).save(picture, "PNG")
    return {
        "level.map": b"type octile\nheight 3\nwidth 4\nmap\n.G@.\nS.T.\nOW..\n",
        "level.png": picture.getvalue(),
        "level.txt": b"####\n#. ~\n##\n",
        "level.csv": b'0,-1,"3"\n7,,1\n',
        "level.tmx": TMX.encode(),
        "level.tmj": json.dumps(TMJ).encode(),
        "level.ldtk": json.dumps(LDTK).encode(),
    }


def mutate(data, max_size, seed):
    """Half of the time one value is replaced, as most changes of bytes only break the syntax."""
    rng, values = random.Random(seed), list(re.finditer(rb'-?[\d.]+|(?<=: )"\w*"|\[[^][]*\]', data))
    if not values or rng.random() < 0.5:
        return atheris.Mutate(data, max_size)
    start, end = rng.choice(values).span()
    return (data[:start] + rng.choice(ODD) + data[end:])[:max_size]


def main():
    warnings.simplefilter("ignore")
    warnings.simplefilter("error", RuntimeWarning)
    flags = [word for word in sys.argv if word not in samples()]
    chosen = {name: data for name, data in samples().items() if name in sys.argv} or samples()
    with tempfile.TemporaryDirectory() as scratch:
        corpus, paths = Path(scratch, "corpus"), []
        corpus.mkdir()
        Path(scratch, "set.tsx").write_text(TILESET)
        Path(scratch, "crate.tx").write_text(TEMPLATE)
        for index, (name, data) in enumerate(chosen.items()):
            (corpus / name).write_bytes(bytes([index]) + data)
            paths.append(Path(scratch, name))
            paths[-1].write_bytes(data)
            read(paths[-1]).layout(bool, None, None)

        def load(data):
            if data:
                path = paths[data[0] % len(paths)]
                path.write_bytes(data[1:])
                with suppress(ValueError):
                    level = read(path)
                    level.offers()
                    level.layout(bool, None, None)
                    level.layout(None, None, None)

        atheris.Setup([*flags, "-rss_limit_mb=4096", str(corpus)], load, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
