"""The list of keywords is complete, and the grammar and the extension are made from it."""

import ast
import json
import runpy
import shutil
import subprocess
import zipfile
from importlib import import_module
from pathlib import Path

import pytest

import gumption
from gumption.formats.brain import keywords
from gumption.formats.brain.declarations import METHOD_WORDS
from gumption.model import vocabulary
from tests.required import NODE_MODULES, npm_package, program

EDITORS = Path(__file__).parents[2] / "editors"
GRAMMAR = EDITORS / "vscode" / "brain.tmLanguage.json"
# What the reader looks for only to explain a mistake, its name for `0..10`, and a term's argument.
NOT_KEYWORDS = {"fallback", "loop", "range", "x"}
TOKENIZE = """
const [textmate, oniguruma, grammar] = process.argv.slice(1);
const { readFileSync } = require("fs"), tm = require(textmate), onig = require(oniguruma);
(async () => {
  await onig.loadWASM(readFileSync(oniguruma + "/release/onig.wasm"));
  const loadGrammar = async () => JSON.parse(readFileSync(grammar, "utf8"));
  const brain = await new tm.Registry({ onigLib: onig, loadGrammar }).loadGrammar("source.brain");
  let state = tm.INITIAL;
  console.log(JSON.stringify(readFileSync(0, "utf8").split("\\n").map((line) => {
    const { tokens, ruleStack } = brain.tokenizeLine(line, state);
    state = ruleStack;
    return tokens.map((t) => [line.slice(t.startIndex, t.endIndex).trim(), t.scopes.at(-1)]);
  })));
})();
"""


def strings(value):
    if isinstance(value, str):
        yield from value.split()
    elif isinstance(value, dict | tuple | list | set | frozenset):
        for each in value:
            yield from strings(each)


def looked_for(code, names):
    """The words that code passes to a cursor, or compares with a token's key."""
    for node in ast.walk(ast.parse(code)):
        operands = []
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            count = {"accept": len(node.args), "expect": 1}.get(node.func.attr, 0)
            operands = node.args[1:2] if node.func.attr == "phrase" else node.args[:count]
        elif isinstance(node, ast.Compare):
            left = ast.unparse(node.left)
            if ".key" in left or left in ("word", "keyword", "following", "sign"):
                operands = node.comparators
        for part in (part for operand in operands for part in ast.walk(operand)):
            value = part.value if isinstance(part, ast.Constant) else None
            yield from strings(names.get(part.id) if isinstance(part, ast.Name) else value)


def unlisted(code, names):
    groups = [
        *(words for block in keywords.highlighted().values() for words in block.values()),
        *(keywords.HEADINGS, keywords.HEDGE_WORDS, keywords.CONSTANT_WORDS, METHOD_WORDS),
        *(keywords.OTHER_SPELLINGS, NOT_KEYWORDS),
        *(value for name, value in vars(vocabulary).items() if name.isupper()),
    ]
    return {word for word in looked_for(code, names) if word.isidentifier()} - {*strings(groups)}


@pytest.mark.parametrize(
    "path", sorted(Path(keywords.__file__).parent.glob("*.py")), ids=lambda p: p.stem
)
def test_each_word_that_the_reader_looks_for_is_listed(path):
    module = import_module(f"gumption.formats.brain.{path.stem}")
    assert unlisted(path.read_text("utf-8"), vars(module)) == set()


@pytest.mark.parametrize(
    "code",
    [
        "c.accept('if', 'unless')",
        "c.expect('unless', 'x y')",
        "c.token.key == 'unless'",
        "word in NEW",
    ],
)
def test_a_new_word_is_noticed(code):
    assert unlisted(code, {"NEW": ("when", "unless")}) == {"unless"}


def test_the_grammar_is_up_to_date():
    written = runpy.run_path(EDITORS / "write_grammar.py")["grammar"]()
    assert json.loads(GRAMMAR.read_text("utf-8")) == written, "run: python editors/write_grammar.py"


def test_the_grammar_tells_keywords_from_names():
    expected = {
        "input wait 0..1e3 wraps # if": "storage entity constant keyword constant keyword comment",
        "\tнизко TRIANGLE 0 .5 2": "variable support constant constant constant",
        "output o by mean of maxima": "storage entity keyword support",
        'let a = "if # 😀" is very rate': "storage entity keyword string keyword keyword variable",
        "let b = max(in.x, f(pi))": "storage entity keyword support variable entity constant",
        "rules and by product": "storage keyword keyword support",
        "table o from wait": "storage entity keyword variable",
        "start until": "variable variable",
        "states gun crisp": "storage entity keyword",
        "  any -> idle after timeout": "keyword keyword variable keyword variable",
        "tree duty": "storage entity",
        "# a comment ends no block": "comment",
        "  reactive selector as input": "keyword keyword keyword variable",
        "    wait wait": "keyword variable",
        "  claim it from site by count(it.x)": "keyword variable keyword variable keyword support "
        "variable",
        "each site up to 8 remembered for 2": "storage entity keyword constant keyword constant",
        "  input hp flag": "storage entity keyword",
        "    low ramp 1 0": "variable support constant constant",
        "  chunk": "storage",
        "    if site.hp then site.by": "keyword variable keyword variable",
        "  memory chunk shared": "storage entity keyword",
        "pick it from site by shared": "storage entity keyword variable keyword variable",
        "never sum(a for site where a)": "storage support variable keyword variable keyword "
        "variable",
        "action work(at point)": "storage entity variable keyword",
        'test "it"': "storage string",
        "  expect set within 1": "keyword variable keyword constant",
    }
    packages = [npm_package("vscode-textmate"), npm_package("vscode-oniguruma")]
    example = gumption.example("watchman").read_text("utf-8")
    command = [program("node"), "-e", TOKENIZE, *packages, GRAMMAR]
    lines = json.loads(
        subprocess.check_output(command, input="\n".join([*expected, example]).encode())
    )
    kinds = [
        [scope.split(".")[0] for _, scope in line if scope != "source.brain"] for line in lines
    ]
    assert dict(zip(expected, map(" ".join, kinds), strict=False)) == expected
    plain = "".join(text for line in lines for text, scope in line if scope == "source.brain")
    assert set(plain) <= set("(), ")


def test_the_extension_packs_with_all_that_it_loads(tmp_path):
    folder = tmp_path / "extension"
    shutil.copytree(EDITORS / "vscode", folder, ignore=shutil.ignore_patterns("node_modules"))
    manifest = json.loads((folder / "package.json").read_text("utf-8"))
    pending = [(NODE_MODULES, npm_package(name).name) for name in manifest["dependencies"]]
    for parent, name in pending:  # in place of `npm install`, which needs the network
        package = parent / name if (parent / name).is_dir() else NODE_MODULES / name
        copy = folder / "node_modules" / package.relative_to(NODE_MODULES)
        shutil.copytree(package, copy, dirs_exist_ok=True)
        needs = json.loads((package / "package.json").read_text("utf-8")).get("dependencies", ())
        pending += [(package / "node_modules", other) for other in needs]
    arguments = manifest["scripts"]["package"].split()[3:]
    vsce = npm_package("@vscode/vsce") / "vsce"
    subprocess.run([program("node"), vsce, *arguments], cwd=folder, check=True)
    [packed] = folder.glob("*.vsix")
    with zipfile.ZipFile(packed) as archive:
        names = {name.removeprefix("extension/") for name in archive.namelist()}
    own = {"extension.js", GRAMMAR.name, "language-configuration.json"}
    assert {*own, "node_modules/vscode-languageclient/node.js"} <= names
