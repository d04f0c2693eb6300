"""The export languages. Each is a `Syntax` table and a function that frames the emitter's lines."""

from gumption.export.languages import c, csharp, gdscript, javascript, lua

LANGUAGES = {
    "c": (c.SYNTAX, c.write_file),
    "csharp": (csharp.SYNTAX, csharp.write_file),
    "js": (javascript.SYNTAX, javascript.write_file),
    "gdscript": (gdscript.SYNTAX, gdscript.write_file),
    "lua": (lua.SYNTAX, lua.write_file),
}
