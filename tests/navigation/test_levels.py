"""Tiled, LDtk, text, CSV and pictures."""

import base64
import gzip
import json
import sys
import zlib
from importlib import import_module

import numpy as np
import pytest
from matplotlib.path import Path as Outline
from PIL import Image, ImageDraw, ImageFilter

from gumption.navigation import Item, NavGrid

ZSTD = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
MIRRORED, UPSIDE_DOWN, TRANSPOSED = 1 << 31, 1 << 30, 1 << 29
# Tile 0 is plain, 1 is water, and 2 has a shape along the left half of its top edge.
TILES = """name="set" tilewidth="16" tileheight="16">
<tile id="1" class="water"><properties><property name="deep" type="bool" value="true"/>
<property name="collides" type="bool" value="false"/></properties></tile>
<tile id="2"><objectgroup><object x="0" y="0" width="8" height="4"/></objectgroup></tile>
</tileset>"""
GIDS = np.array([1, 0, 2, 0, 1 | MIRRORED, 0], "<u4")


def tmx(body, width=3, height=2, extra="", tileset=f'<tileset firstgid="1" {TILES}'):
    sizes = f'width="{width}" height="{height}" tilewidth="16" tileheight="16"'
    start = f'<?xml version="1.0"?>\n<map orientation="orthogonal" {sizes} {extra}>'
    return f"{start}{tileset}{body}</map>"


def layer(gids=GIDS, name="W", extra=""):
    text = ",\n".join(map(str, gids))
    return f'<layer name="{name}" {extra}><data encoding="csv">\n{text}\n</data></layer>'


def objects(*each):
    return f'<objectgroup name="W">{"".join(each)}</objectgroup>'


def drawn(mask):
    return "/".join("".join(".#"[cell] for cell in row) for row in mask.astype(int))


def walls_of(grid):
    return drawn(np.isinf(grid.costs))


@pytest.fixture
def load(tmp_path):
    def write_and_load(name, data, beside=(), **options):
        for file, contents in {name: data, **dict(beside)}.items():
            text = json.dumps(contents) if isinstance(contents, dict) else contents
            (tmp_path / file).parent.mkdir(exist_ok=True)
            (tmp_path / file).write_bytes(text.encode() if isinstance(text, str) else text)
        return NavGrid.load(tmp_path / name, **options)

    return write_and_load


def collides(item):
    return item.layer == "World" and item.properties.get("collides")


@pytest.mark.parametrize(
    ("name", "options", "shape", "blocked"),
    [
        ("kidscancode/maps/level1.tmx", {"walls": lambda i: i.name == "wall"}, (30, 50), 205),
        (
            "kidscancode/maps/level1.tmx",
            {"walls": lambda i: i.name == "wall", "cell_size": 16},
            (120, 200),
            2659,
        ),
        ("town/tuxemon-town.tmx", {"walls": collides}, (40, 40), 689),
        ("ladders/map_with_ladders.json", {"walls": "Platforms"}, (17, 20), 50),
        (
            "ldtk-topdown/Typical_TopDown_example.ldtk",
            {"walls": "Collisions", "level": "World_Level_0"},
            (16, 32),
            200,
        ),
        (
            "ldtk-separate/SeparateLevelFiles.ldtk",
            {"walls": "IntGrid", "level": "World_Level_0"},
            (15, 15),
            18,
        ),
        ("map3.txt", {"walls": "#1"}, (29, 33), 320),
        ("level1_data.csv", {"walls": range(9)}, (14, 16), 16),
    ],
)
def test_real_levels_give_their_counts(shared, name, options, shape, blocked):
    grid = NavGrid.load(shared / "levels" / name, **options)
    assert (grid.costs.shape, np.isinf(grid.costs).sum()) == (shape, blocked)
    with pytest.raises(ValueError, match=r"give walls\. It has"):
        NavGrid.load(shared / "levels" / name, level=options.get("level"))


@pytest.mark.parametrize(
    ("compression", "pack"),
    [("", bytes), ("zlib", zlib.compress), ("gzip", gzip.compress), ("zstd", ZSTD.compress)],
)
def test_each_compression_in_xml_and_json(load, compression, pack):
    def both(data):
        text = base64.b64encode(data).decode()
        how = {"encoding": "base64", "compression": compression}
        tag = f'<data encoding="base64" compression="{compression}">\n {text}\n</data>'
        yield "m.tmx", tmx(f'<layer name="W">{tag}</layer>')
        yield (
            "m.tmj",
            {
                "width": 3,
                "height": 2,
                "tilewidth": 16,
                "tileheight": 16,
                "tilesets": [{"firstgid": 1}],
                "layers": [{"type": "tilelayer", "name": "W", "data": text, **how}],
            },
        )

    for name, data in both(pack(GIDS.tobytes())):
        grid = load(name, data, walls="W")
        assert (walls_of(grid), grid.cell_size) == ("#.#/.#.", (16, 16))
    for wrong, message in [(bytes(2**22), "has more"), (bytes(20), "has only 5")]:
        for name, data in both(pack(wrong)):
            with pytest.raises(
                ValueError, match=f"layer 'W': it should have 6 tiles, but {message}"
            ):
                load(name, data, walls="W")


def test_the_oldest_xml(load):
    tiles = "".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for gid in GIDS)
    text = tmx(f'<layer name="W"><data>{tiles}</data></layer>')
    text = text.replace("\n<map", '\n<!DOCTYPE map SYSTEM "map.dtd">\n<map')
    assert walls_of(load("m.tmx", text, walls="W")) == "#.#/.#."


def test_layers_are_chosen_by_name_pattern_group_or_function(load):
    first, second = layer([1] + [0] * 5, "a_blocking"), layer([0] * 5 + [2], "b[1]", 'visible="0"')
    text = tmx(f'{first}<group name="G">{second}</group>')
    for walls, expected in [
        ("*_blocking", "#../..."),
        (["a_blocking", "b[1]"], "#../..#"),
        ("G", ".../..#"),
        ("G/b*", ".../..#"),
        ([], ".../..."),
        (lambda item: item.properties.get("collides"), ".../..."),
        (Item("b[1]", "", "water", 1, {"deep": True, "collides": False}, "set").__eq__, ".../..#"),
    ]:
        assert walls_of(load("m.tmx", text, walls=walls)) == expected
    with pytest.raises(
        ValueError, match=r"(?s)no layer 'a_blockin'. Did you mean.*deep=True \(1\)"
    ):
        load("m.tmx", text, walls="a_blockin")


def test_see_through_stops_walking_but_a_wall_over_it_stops_sight(load):
    text = tmx(layer([2, 2, 2, 1, 0, 0]) + layer([1, 0, 0, 0, 0, 0], "Top"))
    grid = load("m.tmx", text, walls="*", see_through=lambda item: item.type == "water")
    assert (walls_of(grid), drawn(grid.opaque)) == ("###/#..", "#../#..")


def test_offsets_add_up_through_groups(load):
    inner = layer([1, 0, 0, 0, 0, 0], extra='offsetx="8" offsety="16"')
    assert walls_of(load("m.tmx", tmx(inner), walls="W")) == ".../##."
    grid = load("m.tmx", tmx(f'<group offsetx="8">{inner}</group>'), walls="W", origin=(1, 2))
    assert (walls_of(grid), grid.origin) == (".../.#.", (1, 2))


@pytest.mark.parametrize(
    ("flips", "expected"),
    [
        (0, "##../..../..../...."),
        (MIRRORED, "..##/..../..../...."),
        (UPSIDE_DOWN, "..../..../..../##.."),
        (TRANSPOSED, "#.../#.../..../...."),
        (TRANSPOSED | MIRRORED, "...#/...#/..../...."),  # a quarter turn clockwise
    ],
)
def test_a_tiles_own_shape_is_flipped_with_it(load, flips, expected):
    assert (
        walls_of(load("m.tmx", tmx(layer([3 | flips]), 1, 1), walls="W", cell_size=4)) == expected
    )


def test_a_tall_tile_stands_on_its_cell(load):
    tall = TILES.replace('tileheight="16">', 'tileheight="32"><tileoffset x="16" y="0"/>')
    text = tmx(layer([0, 0, 0, 3, 0, 0]), tileset=f'<tileset firstgid="1" {tall}')
    assert walls_of(load("m.tmx", text, walls="W")) == ".#./..."


def test_an_infinite_map_covers_its_chunks(load):
    chunks = "".join(
        f'<chunk x="{x}" y="{y}" width="2" height="1">1,0</chunk>' for x, y in ((-2, -1), (2, 0))
    )
    body = f'<layer name="W"><data encoding="csv">{chunks}</data></layer>'
    grid = load("m.tmx", tmx(body + layer([], "Empty"), extra='infinite="1"'), walls="W")
    assert (walls_of(grid), grid.origin) == ("#...../....#.", (-32, -16))


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ('x="16" y="0" width="16" height="16">', ".#./.../..."),
        ('x="15.9" y="0" width="16" height="16.1">', "##./##./..."),
        ('x="32" y="0" width="32" height="16" rotation="90">', ".#./.#./..."),
        ('x="-99" y="40" width="1e6" height="1">', ".../.../###"),
        ('x="9" y="9" width="30" height="30"><ellipse/>', "###/###/###"),
        ('x="13" y="13" width="22" height="22"><ellipse/>', ".#./###/.#."),
        ('x="0" y="0"><polygon points="0,0 48,0 0,48"/>', "###/##./#.."),
        ('x="8" y="8"><polyline points="0,0 32,0 32,32"/>', "###/..#/..#"),
        ('x="0" y="16"><polyline points="0,0 32,0"/>', ".../##./..."),
        ('x="8" y="8"><point/>', ".../.../..."),
        ('gid="1" x="16" y="32" width="32" height="16">', ".../.##/..."),
        ('gid="1" x="16" y="16" rotation="90">', ".../.#./..."),
        (f'gid="{3 | MIRRORED}" x="0" y="48" width="48" height="48">', ".##/.../..."),
    ],
)
def test_objects_block_the_cells_that_they_cover(load, shape, expected):
    text = tmx(objects(f"<object {shape}</object>"), 3, 3)
    assert walls_of(load("m.tmx", text, walls="W")) == expected


def test_random_polygons_cover_what_matplotlib_says_they_meet(load):
    rng = np.random.default_rng(0)
    for _ in range(25):
        corners = rng.uniform(-30, 130, (rng.integers(3, 8), 2))
        corners = corners[np.argsort(np.arctan2(*(corners - corners.mean(0)).T))]
        points = " ".join(f"{x},{y}" for x, y in corners)
        text = tmx(objects(f'<object><polygon points="{points}"/></object>'), 6, 6)
        blocked = np.isinf(load("m.tmx", text, walls="W", cell_size=8).costs)
        polygon = Outline([*corners, corners[0]], closed=True)
        for row, col in np.ndindex(12, 12):
            cell = Outline(
                8 * (Outline.unit_rectangle().vertices + np.array([col, row])), closed=True
            )
            assert blocked[row, col] == polygon.intersects_path(cell)


def test_templates_and_tilesets_are_found_from_the_file_that_names_them(load):
    crate = '<object name="crate" gid="6" width="16" height="32"/>'
    beside = {
        "parts/set.tsx": f"<tileset {TILES}",
        "parts/crate.tx": f'<template><tileset firstgid="5" source="set.tsx"/>{crate}</template>',
        "parts/post.tj": {"object": {"width": 16, "height": 16, "properties": {"high": 2}}},
    }
    body = objects(
        '<object id="7" template="parts/crate.tx" x="0" y="32"/>',
        '<object id="8" template="parts\\post.tj" x="16" y="0" width="32"/>',
    )
    text, items = tmx(body, tileset='<tileset firstgid="1" source="parts/set.tsx"/>'), []
    assert walls_of(load("m.tmx", text, beside, walls=[items.append, "W"])) == "###/#.."
    load("m.tmx", text, walls=items.append)
    assert [(i.id, i.name, i.type) for i in items] == [(7, "crate", "water"), (8, "", "")]
    assert items[0].properties["deep"] and items[1].properties == {"high": 2}


def ldtk(*names):
    grid = {"__gridSize": 8, "__cWid": 3, "__cHei": 2, "layerDefUid": 1, "__tilesetDefUid": 2}
    door = {"__identifier": "Door", "px": [20, 16], "__pivot": [0.5, 1], "width": 8, "height": 16}
    door["fieldInstances"] = [{"__identifier": "locked", "__value": True}]
    layers = [
        grid | {"__identifier": "Map", "__type": "IntGrid", "intGridCsv": [1, 2, 0, 0, 0, 0]},
        grid | {"__identifier": "Things", "__type": "Entities", "entityInstances": [door]},
        grid | {"__identifier": "Art", "__type": "Tiles", "gridTiles": [{"px": [8, 0], "t": 4}]},
    ]
    layers[2] |= {"__pxTotalOffsetY": 8}
    values = [{"value": 1, "identifier": "rock"}, {"value": 2, "identifier": "water"}]
    tileset = {"uid": 2, "enumTags": [{"enumValueId": "Solid", "tileIds": [4]}]}
    return {
        "defs": {"layers": [{"uid": 1, "intGridValues": values}], "tilesets": [tileset]},
        "levels": [
            {"identifier": n, "pxWid": 24, "pxHei": 16, "layerInstances": layers} for n in names
        ],
    }


def test_ldtk_cells_entities_and_tiles(load):
    grid = load("m.ldtk", ldtk("A"), walls="Map", see_through=lambda item: item.name == "water")
    assert (walls_of(grid), drawn(grid.opaque), grid.cell_size) == ("##./...", "#../...", (8, 8))
    for key, expected in [("locked", "..#/..#"), ("Solid", ".../.#.")]:
        grid = load("m.ldtk", ldtk("A", "B"), level="B", walls=lambda i, k=key: i.properties.get(k))
        assert walls_of(grid) == expected
    worlds = ldtk() | {"worlds": [{"identifier": w, "levels": ldtk("A")["levels"]} for w in "VW"]}
    assert walls_of(load("m.ldtk", worlds, level="W/A", walls="Map")) == "##./..."
    with pytest.raises(ValueError, match="2 levels called 'A'; give level, as one of: V/A, W/A"):
        load("m.ldtk", worlds, level="A", walls="Map")


@pytest.mark.parametrize(
    "data",
    [
        "█.~█\n.█ █\n",
        "\n█.~█  \r\n.█ █\r\n\r\n".encode("utf-16"),
        "█.~█\n\n.█ █".encode("utf-8-sig"),
        "█ . ~ █\n. █ . █\n",
        "█,.,~,█,\n.,█, ,█,\n",
        "█\t.\t~\t█\n.\t█\t.\t█\n",
        "█\ufe0f.~█\ufe0f\ne\u0301█ █\n",
    ],
)
def test_a_text_map_as_people_save_it(load, data):
    grid = load("m.txt", data, walls="█1", see_through="~", cell_size=32)
    assert (walls_of(grid), drawn(grid.opaque), grid.cell_size) == (
        "#.##/.#.#",
        "#..#/.#.#",
        (32, 32),
    )


def test_a_cell_is_one_character_as_it_is_seen(load):
    wall, floor = "⬛\ufe0f", "⬜\ufe0f"
    assert walls_of(load("m.txt", f"{wall}{floor}\n{floor}⬛", walls=wall)) == "#./.#"
    assert walls_of(load("m.txt", "# # #\n# # #", walls="#")) == "#.#.#/#.#.#"
    with pytest.raises(ValueError, match=r"line 2, column 2: U\+200D has no width"):
        load("m.txt", "##\n🐻\u200d❄#", walls="#")


def test_xml_and_json_are_never_read_as_drawings(load):
    assert walls_of(load("m.tmx.bak", tmx(layer()), walls="W")) == "#.#/.#."
    with pytest.raises(ValueError, match="not a Tiled or LDtk file"):
        load("m.txt", "[[1, 0],\n [0, 1]]", walls="1")
    with pytest.raises(ValueError, match="the file is empty"):
        load("m.tmx", "\n", walls="W")


def test_short_rows_end_in_spaces_and_a_code_page_must_be_named(load):
    data = " ██\n█\n".encode("cp437")
    assert walls_of(load("m.map", data, walls=str.isspace, encoding="cp437")) == "#../.##"
    with pytest.raises(ValueError, match="encoding="):
        load("m.txt", data, walls="█")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("m.csv", "0,-1,12\n  \n9,8"),
        ("m.csv", 'sep=;\r\n"0";;12;\r\n9; 8.0;-1;\r\n;;;\r\n'),
        ("m.csv", f"{-MIRRORED},-1,12\n9,{TRANSPOSED + 8},-1"),
        ("m.txt", " 0 -1 12\n 9  8 -1\n"),
        ("m.tsv", "0\t-1\t12\n9\t8\t-1\n"),
    ],
)
def test_a_table_as_people_save_it(load, name, data):
    grid = load(name, data, walls=range(9), see_through=lambda number: number == 12)
    assert (walls_of(grid), drawn(grid.opaque)) == ("#.#/.#.", "#../.#.")


def test_a_third_tone_in_a_picture_needs_walls(load):
    robot = b"P2\n5 3\n255\n0 0 0 0 0\n254 205 205 205 254\n0 0 0 0 0\n"
    with pytest.raises(ValueError, match=r"third tone, 205.*give walls"):
        load("m.pgm", robot)
    for walls, middle in [
        ("dark", "....."),
        (lambda grey: grey < 250, ".###."),
        ("light", "#####"),
    ]:
        assert walls_of(load("m.pgm", robot, walls=walls)).split("/")[1] == middle
    assert drawn(load("m.pgm", robot, see_through=[205]).opaque) == "#####/...../#####"


@pytest.mark.parametrize("width", [1, 2])
def test_a_thin_streak_of_a_third_tone_needs_walls(tmp_path, width):
    greys = np.full((60, 60), 254, np.uint8)
    greys[10], greys[30 : 30 + width, 5:25] = 0, 205
    Image.fromarray(greys).save(tmp_path / "m.png")
    with pytest.raises(ValueError, match="third tone, 205"):
        NavGrid.load(tmp_path / "m.png")


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_smoothed_edges_are_no_third_tone_but_a_small_patch_is(tmp_path, suffix):
    sharp = Image.new("L", (400, 400), 255)
    pen, path = ImageDraw.Draw(sharp), tmp_path / f"m.{suffix}"
    pen.ellipse((40, 40, 200, 170), 0)
    pen.line((0, 399, 302, 202, 302, 0), 0, 14)
    small = sharp.resize((100, 100), Image.Resampling.LANCZOS)
    for image in (small, sharp.filter(ImageFilter.GaussianBlur(3))):
        image.save(path)
        assert np.mean(np.isinf(NavGrid.load(path).costs) != (np.asarray(image) < 128)) < 0.003
    pen.rectangle((350, 350, 370, 370), 205)
    sharp.save(path)
    with pytest.raises(ValueError, match="third tone"):
        NavGrid.load(path)


BOMB = '<!DOCTYPE map [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]>\n<map'
HUGE = 'width="60000" height="60000"'
SPIKY = " ".join(f"{k % 2},{k % 2 * 10**6}" for k in range(3000))
REFUSALS = [
    ("m.tmx", tmx(layer()).replace("orthogonal", "isometric"), "isometric, and only orthogonal"),
    ("m.tmx", tmx(layer())[:-20], r"cut off or damaged \(.*line \d+"),
    ("m.tmx", tmx(layer()).replace("<map", BOMB), "line 2: XML entities"),
    (
        "m.tmx",
        tmx(layer(), tileset='<tileset firstgid="1" source="no.tsx"/>'),
        "'no.tsx': there is no",
    ),
    ("m.tmx", tmx(layer(), tileset='<tileset firstgid="1" source="m.tmx"/>'), "not a tileset"),
    ("m.tmx", tmx(layer(), tileset='<tileset firstgid="1" source="."/>'), "there is no file"),
    ("m.tmx", tmx(layer(), tileset=""), "layer 'W': tile 1 is in no tileset"),
    ("m.tmx", tmx(layer([1, "x"])), "layer 'W': a tile is not a whole number"),
    ("m.tmx", tmx(layer(extra=HUGE)), "over the limit of 16,777,216 tiles"),
    ("m.tmx", tmx(objects(), 60_000, 60_000), "over the limit"),
    (
        "m.tmx",
        tmx(objects(f'<object><polygon points="{SPIKY}"/></object>'), 1, 60_000),
        "the limit",
    ),
    (
        "m.tmx",
        tmx(objects('<object id="4" x="nan"/><object/>').replace("/><o", ' width="1"/><o')),
        "object 4: nan",
    ),
    ("m.tmx", tmx(objects('<object template="no.tx"/>')), "template 'no.tx': there is no file"),
    ("m.tmx", tmx("<group>" * 5000 + "</group>" * 5000), "nested too deeply"),
    ("m.tmj", "[" * 2**22, "over the limit"),
    ("m.tmj", '{"layers": [\n', "line 2, column 1: the JSON is cut off"),
    ("m.tmj", '{"layers": []}', "'tilewidth' is missing"),
    ("m.json", "{}", "not a Tiled map"),
    ("m.ldtk", ldtk("A", "B"), "2 levels; give level, as one of: A, B"),
    ("m.ldtkl", ldtk("A")["levels"][0], "load its .ldtk file"),
    ("m.txt", "##\n..", "has none of 'W'; give walls. It has:\n  the characters '#' \\(2\\)"),
    ("m.txt", "W\tW", "line 1: a tab"),
    ("m.txt", " \n", "empty"),
    ("m.csv", "1,2\n3,10²", "line 2, column 2: '10²' is not a tile number"),
    ("m.csv", ",1,-1\n,2,3", "column 1 is empty; remove it"),
    ("m.csv", "1,2", "walls must be tile numbers"),
]


@pytest.mark.parametrize(("name", "data", "message"), REFUSALS, ids=range(len(REFUSALS)))
def test_a_refusal_names_the_file_and_the_cause(load, name, data, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        load(name, data, walls="W")
