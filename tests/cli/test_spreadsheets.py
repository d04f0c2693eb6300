from functools import partial

import pytest

import gumption
from gumption.spreadsheets.reader import Reader
from tests.cli.helpers import call, table_of

MODEL = gumption.loads("""
input Größe
input armed flag default false
input gun one of knife, épée default knife
output y = Größe
""").model
CLEAN = "Größe,armed,gun\n1234.5,true,épée\n-2.25,false,knife\n"
ROWS = [(1234.5, 1, 1), (-2.25, 0, 0)]


def rows_of(data, *, piece=2**16, decimal=None, model=MODEL, encoding=None):
    data = data.encode() if isinstance(data, str) else data
    chunks = (data[start : start + piece] for start in range(0, len(data), piece))
    blocks = Reader(chunks, "t.csv", model, {}, decimal=decimal, encoding=encoding)
    return [row for block in blocks for row in zip(*block.values.values(), strict=True)]


FORMS = {
    **{code: CLEAN.encode(code) for code in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
    **{code: CLEAN.encode(code) for code in ("utf-16-le", "utf-16-be")},
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "an end-of-file mark": CLEAN + "\x1a",
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned with spaces": "# " + CLEAN.replace(",", "   "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "a sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "upper case": CLEAN.upper(),
    "decomposed accents": CLEAN.replace("ö", "o\u0308").replace("é", "e\u0301"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n , ,\n"),
    "a title": 'Trials of "armed", 2024,,\nby the gate\n,,\n' + CLEAN,
    "comments and a second header": CLEAN.replace("-2", "# more, later,\nGröße,armed,gun\n-2"),
    "extra columns": ',gun,note,Größe,armed\n#1,épée,"a,\n""b""",1234.5,1\n#2,0,,-2.25,no\n',
    "defaults": "Größe,armed,gun\n1234.5,TRUE,1\n-2.25\n",
    "thousands": 'Größe,armed,gun\n"1,234.50",1,1\n−2.25,0,0\n',
    "German": "Größe;armed;gun;\n1.234,5;WAHR;épée;\n-2,25;FALSCH;knife;\n",
    "French": "Größe;armed;gun\n1\u202f234,5;VRAI;épée\n-2,25E0;FAUX;knife\n",
}


@pytest.mark.parametrize("piece", [3, 2**16])
@pytest.mark.parametrize("form", FORMS)
def test_everyday_forms_give_the_clean_rows_however_they_arrive(form, piece):
    assert rows_of(FORMS[form], piece=piece) == ROWS


@pytest.mark.parametrize("default", ["", " default 0"])
@pytest.mark.parametrize(
    ("name", "code"),
    [("здоровье", "cp1251"), ("体力", "cp932"), ("żółć", "cp1250"), ("Größe", "cp850")],
)
def test_a_column_in_a_code_page_is_found_or_the_encoding_is_asked_for(name, code, default):
    model = gumption.loads(f"input x\ninput {name}{default}\noutput y = {name}").model
    data = f"x,{name}\n1,5\n".encode(code)
    assert rows_of(data, model=model, encoding=code) == [(1, 5)]
    try:
        assert rows_of(data, model=model) == [(1, 5)]
    except gumption.BrainError as error:
        assert "--encoding" in error.fix


def test_a_code_page_may_show_itself_late():
    model = gumption.loads("input gun one of knife, épée\noutput y = gun is knife").model
    data = ("gun\n" + "knife\n" * 99 + "épée\n").encode("cp1252")
    assert rows_of(data, piece=50, model=model)[-1] == (1,)


@pytest.mark.parametrize(
    ("text", "decimal", "first"),
    [
        ("Größe,x\n1.234,a", None, 1.234),
        ("Größe;x\n1,234;a", None, 1.234),
        ("Größe;x\n1.234;a\n0.5;b", None, 1.234),
        ("Größe;x\n1.234;a\n0,5;b", None, 1234),
        ('Größe,x\n"1,234",a\n0.5,b', None, 1234),
        ("Größe;x\n1.234;a", ".", 1.234),
        ("Größe;x\n1.234;a", ",", 1234),
        ("Größe\n1,5", None, 1.5),
        ("Größe\n1.250", None, 1.25),
    ],
)
def test_the_rest_of_a_file_or_an_option_says_which_mark_is_decimal(text, decimal, first):
    assert rows_of(text + "\n", decimal=decimal)[0][0] == first


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("Größe;x\n1.234;a\n", "line 2, column 1 .*thousands"),
        ('Größe,x\n"1,234",a\n', "line 2, column 1 .*thousands"),
        ("Größe,x\n1,5,a\n", "line 2: it has 3 cells"),
        ("Größe\n50%\n", "hundredths"),
        ('x,Größe\n"a\nb",1\n\nc,oops\n', r"line 5, column 2 \(Größe\): 'oops' is not a number"),
        ("gun,Größe\nknife,nan\nspoon,1\n", "line 2, column 2"),
        ("Größe\n1_0\n", "not a number"),
        ("Größe,x\n#N/A,1\n", "line 2, column 1"),
        ("Größe,x\n,1\n", "the cell is empty"),
        ("id,Größe\na,1\nTotal,\n", "line 3(?s:.*)sums up the others"),
        ("Größe,gun\n1,knive\n", "Did you mean 'knife'"),
        ("Größe,gun\n1,2\n", "no option '2'"),
        ("Größe,armd\n1,1\n", "Did you mean 'armed'"),
        ("Große,armed\n1,1\n", "no column for the input 'Größe'(?s:.*)'Große'"),
        ("Größe,x,Größe\n1,2,3\n", "columns 1 and 3"),
        ("1,0,1\n2,0,1\n", "no header row"),
        ('Größe,x\n1,"a\n2,b\n', "line 2: a quote is never closed"),
        ("\n\n", "empty"),
        (b"PK\x03\x04\x14\x00\n", "workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(1, 99)), "not a text file"),
        pytest.param("Größe\n" + "1" * 2**21, "over the limit", id="an endless line"),
    ],
)
def test_a_refusal_names_the_place_and_the_cause(data, message):
    with pytest.raises(gumption.BrainError, match=message):
        rows_of(data)


@pytest.mark.parametrize("piece", [5, 2**16])
@pytest.mark.parametrize(
    "text",
    [
        'Größe,armed\n1.125,1\n2.375,"0,5"\n',
        'Größe,armed\n"7,5",1\n2.375,1\n',
        "Größe;armed\n1,125;1\n2,375;0.5\n",
        "Größe\tarmed\n" + "1.250\t1\n" * 99 + "6,5\t1\n",
        "Größe\tarmed\n" + "1.250\t1\n" * 99 + "6,5\t1\n1.5\t1\n",
        "Größe;armed\n" + "1,250;1\n" * 99 + "0.5;1\n",
        "Größe;armed\n0,5;1\n" + "1.250;1\n" * 99 + "0.5;1\n",
    ],
)
def test_cells_that_contradict_each_other_are_refused_with_the_option_to_give(text, piece):
    with pytest.raises(gumption.BrainError, match=r"line \d+(?s:.*)--decimal"):
        rows_of(text, piece=piece)


def test_the_option_settles_a_contradiction():
    text = 'Größe\n1.125\n"7,5"\n'
    assert [row[0] for row in rows_of(text, decimal=".")] == [1.125, 7.5]
    assert [row[0] for row in rows_of(text, decimal=",")] == [1125, 7.5]


@pytest.mark.parametrize("proof", ["2.000,5", "2.000.000"])
def test_a_cell_may_prove_that_points_separate_thousands(proof):
    assert rows_of(f"Größe\tx\n1.125\ta\n{proof}\tb\n")[0][0] == 1125


def test_both_marks_are_read_with_a_warning_if_no_cell_is_in_doubt():
    with pytest.warns(gumption.BrainWarning, match=r"line 3: '1.5' .* '7,5'"):
        assert [row[0] for row in rows_of("Größe;x\n1.5;a\n7,5;b\n")] == [1.5, 7.5]


@pytest.mark.parametrize("first", ["# 1", "#", "## a", "#1", "#tag"])
def test_a_full_row_may_start_with_a_hash(first):
    assert rows_of(f"id,Größe\n{first},5\n# a note,\n# a note\nb,6\n") == [(5, 0, 0), (6, 0, 0)]


def test_an_option_may_start_with_a_hash():
    model = gumption.loads('input slot one of "# 1", "# 2"\noutput y = slot').model
    assert rows_of("slot\n# 2\n# a note\n# 1\n", model=model) == [(1,), (0,)]


@pytest.mark.parametrize("piece", [3, 2**16])
@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("Größe,armed\n# 300,1\n6,1\n", "line 2, column 1: this row could be data"),
        ("id Größe armed\n# run 1\na 5 0\n", "line 2, column 1: this row could be data"),
        ("id,Größe\na,1\nb,2\nTotal,3\n", "line 4, column 1: .* 'Total'"),
        ("id,Größe\na,1\nb,2\nTotal,3", "line 4, column 1: .* 'Total'"),
        ("Größe,armed\n10²,1\n", "line 2, column 1 .*'10²' is not a plain number"),
    ],
)
def test_a_cell_that_may_not_be_data_is_an_error(text, error, piece):
    with pytest.raises(gumption.BrainError, match=error):
        rows_of(text, piece=piece)


@pytest.mark.parametrize("piece", [3, 2**16])
def test_a_label_that_other_rows_have_is_no_total(piece):
    assert len(rows_of("mood,Größe\nmean,1\nkind,2\nmean,3\n", piece=piece)) == 3


@pytest.mark.parametrize(("column", "noun"), [("Top Speed", "a param"), ("ammo", "a memory")])
def test_a_column_cannot_set_a_param_or_a_memory(column, noun):
    text = "input x\nparam top_speed = 2\nmemory ammo = 3\noutput y = x * top_speed + ammo"
    with pytest.raises(gumption.BrainError, match=f"column 2: .* is {noun}"):
        rows_of(f"x,{column}\n1,5\n", model=gumption.loads(text).model)


@pytest.mark.parametrize(
    ("options", "text", "option"),
    [
        ('"1", "2", "3"', "2.0", "2"),
        ('"1", "2", "3"', "0", None),
        ('"007", "1.50"', "7", "007"),
        ('"007", "1.50"', "1.5", "1.50"),
        ('"10", "20"', "1", "20"),
        ('"on", "off"', "ON", "on"),
        ('"yes", "no"', "true", "yes"),
        ('"true", "false"', "FALSCH", "false"),
    ],
)
def test_a_name_comes_before_an_index(tmp_path, options, text, option):
    (path := tmp_path / "a.brain").write_text(f"input x one of {options}\noutput y = x\n")
    word, table = call("run", path, f"x={text}"), call("run", path, stdin=f"x\n{text}\n")
    if option is None:
        assert "no option" in word.stderr and "no option" in table.stderr
    else:
        assert word.stdout == f"y = {option}\n" and table_of(table)[1][1].lstrip("'") == option


def test_names_stay_text_in_a_spreadsheet_and_still_read_back(tmp_path):
    (path := tmp_path / "odd.brain").write_text(
        'input "=SUM(A1)" one of "@cmd", "a,\\"b", "1-2"\noutput "+y" = "=SUM(A1)"\n'
    )
    result = call("run", path, stdin="=SUM(A1)\n0\n1\n2\n")
    names = ["'@cmd", 'a,"b', "'1-2"]
    assert table_of(result) == [["'=SUM(A1)", "'+y"], *([name, name] for name in names)]
    assert call("run", path, stdin=result.stdout).stdout == result.stdout


@pytest.mark.parametrize("piece", [9, 2**16])
def test_a_file_of_plain_numbers_is_read_as_any_other(piece):
    model = gumption.loads("input a\ninput e default 7\noutput y = a + e").model
    rows = partial(rows_of, piece=piece, model=model)
    assert rows("a,e\n1.125,-2e1\n+.5,3.\n") == [(1.125, -20), (0.5, 3)]
    assert rows("a,e\n1,2\n3,\n,\n\na,e\n5,6") == [(1, 2), (3, 7), (5, 6)]
    assert rows("a,e\n1.125,2\n", decimal=",") == [(1125, 2)]
    with pytest.raises(gumption.BrainError, match="line 3, column 2"):
        rows("a,e\n1,2\n3,4-5\n")
    with pytest.raises(gumption.BrainError, match="thousands"):
        rows('a,e\n1.125,2\n3,"4,5"\n')
