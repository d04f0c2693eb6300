"""Reading levels. Each format gives a `Level`, which is then told what counts as a wall."""

from __future__ import annotations

import re
from pathlib import Path

from gumption.navigation.levels.cells import Table, TextMap, is_table
from gumption.navigation.levels.documents import Documents, within
from gumption.navigation.levels.ldtk import level_names, read_ldtk
from gumption.navigation.levels.level import Level
from gumption.navigation.levels.moving_ai import MovingAiMap
from gumption.navigation.levels.picture import is_picture, read_picture
from gumption.navigation.levels.tiled import read_tiled
from gumption.support.errors import errors_naming
from gumption.support.files import StrPath

_DOCUMENTS = (".tmx", ".xml", ".tmj", ".json", ".ldtk", ".ldtkl", ".tsx", ".tsj")
#: The start of XML or JSON, which under another suffix would pass for a text map.
_MARKUP = re.compile(r'\s*(<\?xml\s|<map\s|\{\s*"|\[\s*(\[\s*)?("|-?\d+\s*,))')


def read(path: StrPath, level: str | None = None, encoding: str | None = None) -> Level:
    """A file's level. `level` names one of those in an LDtk project."""
    file, documents = Path(path), Documents(encoding)
    suffix = file.suffix.lower()
    text = None if is_picture(file) else documents.text(file)
    with errors_naming(path):
        found: Level
        if text is None:
            found = read_picture(file)
        elif suffix in _DOCUMENTS or _MARKUP.match(text):
            with within(""):
                document = documents.parse(text)
                if "defs" in document:
                    return read_ldtk(document, level, file.parent, documents)
                if "layerInstances" in document:
                    raise ValueError("this is part of an LDtk project; load its .ldtk file")
                found = read_tiled(document, file.parent, documents)
        elif suffix in (".csv", ".tsv") or is_table(text):
            found = Table(text)
        elif suffix == ".map" and re.match(r"(?i)\s*(type|height|width|map|\Z)", text):
            found = MovingAiMap(text)
        else:
            found = TextMap(text)
        if level is not None:
            raise ValueError("level picks one level of an LDtk project, and this is not one")
        return found


def names(path: StrPath, encoding: str | None = None) -> list[str] | list[None]:
    """Each `level` that a file can be read with."""
    if Path(path).suffix.lower() != ".ldtk":
        return [None]
    documents = Documents(encoding)
    text = documents.text(Path(path))
    with errors_naming(path), within(""):
        return list(level_names(documents.parse(text)))
