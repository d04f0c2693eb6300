import pytest

import gumption
from tests.language.helpers import load, refusal, run

EVERYTHING = """<?xml version="1.0" encoding="UTF-16"?>
<RuleBase xmlns="urn:anything" Name="café">
  <!-- a note -->
  <input name="go" default="true"/>
  <input name="angle" min="0" max="360" bounds="wraps" default="0"/>
  <param name="limit" value="2" min="0" max="9"/>
  <symbol name="count" type="number"/>
  <symbol name="rest" type="timer"/>
  <output name="gait" default="stand still">
    <option name="walk"/><option name="stand still"/><option name="1"/>
  </output>
  <let name="north" type="flag" value="angle &lt; 90"/>
  <chunk fire="all">
    <when><any><is name="go"/><not><is name="north"/><test value="true"/></not></any></when>
    <rule><if/><then><add name="count"/><set name="tired" value="count > limit"/></then></rule>
    <rule><if><is name="tired" value="0"/></if><then><set name="gait" value="walk"/></then></rule>
    <rule><if><is name="gait" value="walk"/></if><then><set name="rest" value="5"/></then></rule>
  </chunk>
  <let name="left" value="rest" output="true"/>
</RuleBase>
"""


def test_every_element_means_what_the_schema_says():
    brain = load(EVERYTHING, "xml")
    steps = [{"go": False, "angle": 400}, {"go": False, "angle": 100}, {}, {}]
    assert run(brain, "gait", *steps) == ["stand still", "walk", "walk", "stand still"]
    assert run(brain, "left", *steps, dt=1) == [0, 5, 5, 4]
    assert brain.name == "café"
    assert gumption.loads(brain.dumps("xml"), "xml").dumps() == brain.dumps()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_unicode_is_read_as_such_whatever_the_file_declares(tmp_path, encoding):
    (tmp_path / "a.xml").write_bytes(("\n" + EVERYTHING).replace("\n", "\r\n").encode(encoding))
    assert gumption.load(tmp_path / "a.xml").dumps() == load(EVERYTHING, "xml").dumps()


def test_a_declared_code_page_is_used(tmp_path):
    text = EVERYTHING.replace("café", "idź").partition("?>")[2]
    data = f'<?xml version="1.0" encoding="windows-1250"?>{text}'.encode("cp1250")
    (tmp_path / "a.xml").write_bytes(data)
    assert "idź" in gumption.load(tmp_path / "a.xml").dumps()


def rule(condition, action=""):
    return f"<chunk><rule><if>{condition}</if><then>{action}</then></rule></chunk>"


@pytest.mark.parametrize(
    ("text", "cause", "fix"),
    [
        ('¦<imput name="x"/>', "<imput> is not allowed", "'input'"),
        ('¦<input nmae="x"/>', "no attribute 'nmae'", "'name'"),
        ("¦<input/>", "needs a name", "Add"),
        ('¦<input name="go"/>', "already declared", "another"),
        ('¦<input name="x" min="0,5"/>', "decimal comma", "0.5"),
        ('¦<symbol name="x" initial="5"/>', "cannot be 5", "number"),
        ('¦<symbol name="x" persists="maybe"/>', "cannot be 'maybe'", "true"),
        ("<chunk>¦hello</chunk>", "cannot hold text", "attributes"),
        ("<chunk>¦<rule/></chunk>", "no <then>", "Add"),
        ("<chunk><rule><then/>¦<then/></rule></chunk>", "second <then>", "Merge"),
        ("<chunk><rule></¦chunk>", "mismatched tag", "<rule>"),
        (rule('¦<is name="goo"/>'), "'goo' is not declared", "'go'"),
        (rule('¦<is name="move" value="flea"/>'), "no option", "'flee'"),
        (rule('¦<test value="go &amp;&amp; go"/>'), "'&'", "'and'"),
        (rule('<test value="1 ¦< 2"/>'), "not valid XML", "&lt;"),
        (rule('¦<test value="go go"/>'), "the end of value", "remove"),
        (rule("¦<any/>"), "empty", "condition"),
        (rule("", '¦<set name="move"/>'), "not a flag", "value"),
        (rule("", '¦<set name="move" value="flea"/>'), "no option", "'flee'"),
        (rule("", '¦<set name="go"/>'), "cannot be set", "memory"),
    ],
)
def test_a_mistake_is_shown_at_its_element(text, cause, fix):
    head = '<rulebase><input name="go"/>\n<output name="move"><option name="flee"/></output>\n'
    error = refusal(head + text.replace("¦", "") + "</rulebase>", "xml")
    assert cause in error.cause and fix in error.fix
    assert (error.line, error.column) == (3, text.index("¦") + 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("<html/>", "<html> is not allowed"),
        ("<rulebase/>", "empty"),
        ('<rulebase version="2" new="1"/>', "version '2'"),
        ('<!DOCTYPE r [<!ENTITY a "aaaa">]><rulebase name="&a;"/>', "DTD"),
        ('<!DOCTYPE r SYSTEM "other.dtd"><rulebase/>', "DTD"),
        ('<rulebase name="&a;"/>', "undefined entity"),
        ('<rulebase name="\ud800"/>', "not valid XML"),
        pytest.param("<rulebase>" + "<chunk>" * 10_000, "limit of 64", id="deep"),
    ],
)
def test_what_is_no_rule_base_is_refused(text, cause):
    assert cause in refusal(text, "xml").cause


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("input x\n  low ramp 1 0", "the terms of 'x'"),
        ("states mood\n  calm", "the state machine 'mood'"),
        ("output y highest\n  a = 1", "the scored choice 'y'"),
        ("output y flag\nrules\n  always y", "the fuzzy rules"),
        ("output y\nnet n from 1 to y\n  layer 1", "the network 'n'"),
        (r'input "\u0001"', "a name with the character '\\x01'"),
    ],
)
def test_what_xml_cannot_say_is_named(text, named):
    with pytest.raises(gumption.BrainError) as caught:
        gumption.loads(text).dumps("xml")
    assert caught.value.cause == f"an XML rule base cannot express {named}"
