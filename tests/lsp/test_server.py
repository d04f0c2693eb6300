"""The server, through a real client."""

import asyncio

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

import gumption
from tests.lsp.client import Editor, edited, spanned
from tests.lsp.test_lists import CAMP

GUARD = gumption.example("guard").read_text("utf-8")
WATCHMAN = gumption.example("watchman").read_text("utf-8")
LEGS = "input gap 0..100\n  near ramp 40 10\noutput speed = 2 * (gap is near)\n"
BODY = 'input d\nuse "legs.brain" as legs with gap = d\noutput pace = legs.speed\n'
# A byte-order mark, CRLF, tabs, emoji, and a character at which only Python breaks lines.
FOREIGN = (
    '\ufeffinput "😀" 0..9 # a\u2028b\r\n\tблизко ramp 5 0\r\n'
    'output 速度 = ("😀" is близко) + "😀"\r\n'
)


@pytest.fixture(scope="module")
def editor():
    yield (editor := Editor())
    editor.quit()


@pytest.fixture
def opened(editor, tmp_path):
    def open_file(text, name="my é.brain"):
        editor.type(uri := (tmp_path / name).as_uri(), text)
        return uri

    yield open_file
    for uri in list(editor.texts):
        editor.close(uri)


def test_an_error_comes_and_goes(editor, opened):
    uri = opened(GUARD)
    assert editor.diagnostics(uri) == []
    opened(broken := GUARD.replace("if sees_enemy then", "if sees_enmy then"))
    [error] = editor.diagnostics(uri)
    assert (error.severity, spanned(broken, error.range)) == (1, "sees_enmy")
    assert "Did you mean 'sees_enemy'?" in error.message
    opened(GUARD)
    assert editor.diagnostics(uri) == []


@pytest.mark.parametrize(
    "text", ["", "\n\n", "(", '"', "input", "tree t\n  do", "let a = 1 +", "😀"]
)
def test_scraps_get_an_error_and_every_request_an_answer(editor, opened, text):
    [error] = editor.diagnostics(uri := opened(text))
    assert error.severity == 1
    assert isinstance(editor.ask("completion", uri, text + "|"), list | tuple)
    assert editor.ask("definition", uri, "|" + text) is None
    assert len(editor.ask("documentSymbol", uri)) == text[:1].isalpha()


def test_findings_follow_a_file_that_loads(editor, opened):
    text = "input a one of p, q\ninput spare\noutput b one of p, q\nchunk\n  always b = a\n"
    uri = opened(text)
    assert not editor.diagnostics(uri)
    findings = editor.diagnostics(uri)
    assert ("unused", "spare") in [(f.code, spanned(text, f.range)) for f in findings]


def test_a_failing_expect_is_marked(editor, opened):
    text = 'input a\noutput b = a\ntest "copies"\n  set a = 1\n  expect b == 1\n  expect b == 2\n'
    uri = opened(text)
    assert not editor.diagnostics(uri)
    [failure] = editor.diagnostics(uri)
    assert (failure.code, spanned(text, failure.range)) == ("test", "expect b == 2")


def test_an_edit_overtakes_a_check_whose_findings_never_arrive(editor, opened):
    uri = opened(gumption.example("veteran").read_text("utf-8") + "input spare\n")
    assert editor.diagnostics(uri) == []
    editor.wait(asyncio.sleep(0.4))  # the check has begun; on a busy machine it may even end
    opened("input other\noutput y = 1\n")
    assert editor.diagnostics(uri) == []
    report = editor.next_report(uri)
    assert (report.version, len(report.diagnostics)) == (2, 1)
    assert "'other'" in report.diagnostics[0].message


def test_columns_count_utf_16(editor, opened):
    uri = opened(FOREIGN)
    assert editor.diagnostics(uri) == []
    assert spanned(FOREIGN, editor.ask("definition", uri, '+ |"😀"').range) == '"😀"'
    assert spanned(FOREIGN, editor.ask("definition", uri, "близко|)").range) == "близко"
    for where, old in [("is |близко", "близко"), ('input "😀|"', '"😀"')]:
        edits = editor.ask("rename", uri, where, newName="🙂 2").changes[uri]
        assert edited(FOREIGN, edits) == FOREIGN.replace(old, '"🙂 2"')
    opened(broken := FOREIGN.replace('+ "😀"', '+ "😀" + ошибка'))
    assert spanned(broken, editor.diagnostics(uri)[0].range) == "ошибка"


@pytest.mark.parametrize(
    ("typed", "first", "absent"),
    [
        ("rules\n  if (mood is |", ["calm", "alert", "afraid"], "health"),
        ("rules\n  if health is not very l|", ["low"], "near"),
        ("chunk\n  if threat then move = |", ["patrol", "chase", "flee"], "calm"),
        ("chunk\n  if threat and\n    |", ["sees_enemy"], "else"),
        ("chunk\n  |", ["if", "else"], "health"),
        ("let a = move in (flee, |", ["patrol"], "calm"),
        ("states s crisp\n  on\n  off\n  on -> |", ["on", "off"], "calm"),
        ("table voice from mood\n  calm |", ["quiet", "loud", "calm"], "near"),
        ("input z\n  far tri|", ["points", "triangle"], "health"),
        ("output z by |", ["centroid"], "health"),
        ("subtree s\n  wait 1\ntree t\n  run |", ["s"], "health"),
        ("tree t\n  sel|", ["check", "do"], "health"),
        ("function f(reach) = 1 - re|", ["reach", "sees_enemy"], "calm"),
        ('input "a b"\nlet c = "a|', ["sees_enemy"], "input"),
        ("inp|", ["input", "output"], "health"),
        ("let c = 1 # the |", [], "health"),
    ],
)
def test_completion_on_a_broken_line(editor, opened, typed, first, absent):
    uri = opened(GUARD + typed.replace("|", ""))
    labels = [item.label for item in editor.ask("completion", uri, GUARD + typed)]
    assert labels[: len(first)] == first
    assert absent not in labels


@pytest.mark.parametrize("typing", ["", " and min(", ' and "', " and $", " +"])
def test_hover_and_the_outline_survive_a_broken_line(editor, opened, typing):
    uri = opened(
        WATCHMAN.replace("if heard then lead = noise, curious", f"if heard{typing} then curious")
    )
    assert "low ramp 50 20" in editor.ask("hover", uri, "while hea|lth").contents.value
    assert "input heard flag" in editor.ask("hover", uri, "if |heard").contents.value
    assert "in turn" in editor.ask("hover", uri, "  sele|ctor").contents.value
    outline = {each.name: each.children for each in editor.ask("documentSymbol", uri)}
    assert {"me", "noticing", "shoot", "doing"} <= outline.keys()
    assert [node.name for node in outline["duty"]] == [
        "hiding",
        "fighting",
        "searching",
        "patrolling",
    ]


def test_used_files(editor, opened, tmp_path):
    (legs := tmp_path / "legs.brain").write_text(LEGS)
    uri = opened(BODY)
    assert editor.diagnostics(uri) == []
    for where, name in [("legs.sp|eed", "speed"), ("with |gap", "gap"), ('"le|gs.brain', "")]:
        found = editor.ask("definition", uri, where)
        assert (found.uri, spanned(LEGS, found.range)) == (legs.resolve().as_uri(), name)
    [item] = (i for i in editor.ask("completion", uri, "= legs.|") if i.label == "legs.speed")
    assert spanned(BODY, item.text_edit.range) == "legs."
    with pytest.raises(JsonRpcException, match=r"defined in legs\.brain"):
        editor.ask("prepareRename", uri, "legs.sp|eed")
    used = opened(LEGS, "legs.brain")
    with pytest.raises(JsonRpcException, match="uses this brain, and names 'speed' on its line 3"):
        editor.ask("rename", used, "|speed", newName="pace")
    assert len(editor.ask("rename", used, "|near", newName="close").changes[used]) == 2
    (tmp_path / "inner.brain").write_text(BODY)
    (tmp_path / "top.brain").write_text(
        'input d\nuse "inner.brain"\noutput y = inner.legs.gap is near'
    )
    with pytest.raises(JsonRpcException, match=r"top\.brain uses this brain"):
        editor.ask("rename", used, "|near", newName="close")

    (tmp_path / "feet.brain").write_text("\noutput toes = ten\n")
    legs.write_text(LEGS + 'use "feet.brain"\n')
    saved = types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(used))
    editor.client.text_document_did_save(saved)
    [error] = editor.diagnostics(uri) or editor.diagnostics(uri) or editor.diagnostics(uri)
    assert spanned(BODY, error.range) == '"legs.brain"'
    assert error.message.startswith("in feet.brain, line 2: 'ten' is not declared")
    assert error.related_information[0].location.range.start.line == 1


def test_references_tell_a_term_from_an_input(editor, opened):
    uri = opened("input low\ninput hp\n  low ramp 9 0\noutput y = low + (hp is low)\n")
    found = editor.ask("references", uri, "is |low", context={"includeDeclaration": True})
    assert [(at.range.start.line, at.range.start.character) for at in found] == [(2, 2), (3, 24)]


def test_a_list_in_the_outline_and_each_half_of_a_field(editor, opened):
    uri = opened(CAMP)
    outline = {symbol.name: symbol for symbol in editor.ask("documentSymbol", uri)}
    enemy = outline["enemy"]
    assert (enemy.range.start.line, enemy.range.end.line) == (3, 19)
    assert [field.name for field in enemy.children[:2]] == ["spot", "health"]
    assert [term.name for term in enemy.children[1].children] == ["weak"]
    assert "it" in outline and list(outline)[-1].startswith("count(attacker) > 2")
    for where, line in (("tar|get.spot.y", 22), ("target.sp|ot.y", 4)):
        assert editor.ask("definition", uri, where).range.start.line == line
    changes = editor.ask("rename", uri, "target.sp|ot.y", newName="place").changes
    assert edited(CAMP, changes[uri]) == CAMP.replace("spot", "place")
