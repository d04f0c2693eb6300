import pytest

import gumption
from gumption.studio.editing.document import Document
from tests.cli.helpers import call, table_of

NAMES = [
    ("wysokość", "cp1250"),
    ("idź", "cp1250"),
    ("ő", "cp1250"),
    ("да", "cp1251"),
    ("тактика", "cp1251"),
    ("épée", "cp1252"),
    ("体力", "cp932"),
]


def saved(path, name, encoding):
    path.write_bytes(f'input "{name}"\nparam p = 2\noutput y = p * "{name}"\n'.encode(encoding))
    return path


@pytest.mark.parametrize(("name", "encoding"), NAMES)
def test_a_name_in_doubt_is_an_error_and_the_option_settles_it(tmp_path, name, encoding):
    path = saved(tmp_path / "a.brain", name, encoding)
    with pytest.raises(gumption.BrainError, match=r":1:7: .* in doubt(?s:.*)encoding="):
        gumption.load(path)
    brain = gumption.load(path, encoding=encoding)
    agent = brain.agent()
    agent.reload()
    assert brain.inputs == agent.brain.inputs == (name,)


@pytest.mark.parametrize(("name", "encoding"), NAMES)
def test_a_comment_in_any_code_page_needs_no_option(tmp_path, name, encoding):
    (path := tmp_path / "a.brain").write_bytes(f"output y = 3 # {name}\n".encode(encoding))
    assert gumption.load(path)().y == 3


def test_a_byte_that_the_given_encoding_lacks_is_an_error(tmp_path):
    (path := tmp_path / "a.brain").write_bytes(b"output y = 3 # caf\xe9\n")
    with pytest.raises(gumption.BrainError, match="after 'output y = 3 # caf' is not valid utf-8"):
        gumption.load(path, encoding="utf-8")


@pytest.mark.parametrize(
    "text", ["input x one of a, épée", "input x 0..1\n  épée ramp 0 1", "brain épée\ninput x"]
)
def test_options_and_terms_are_names_too(tmp_path, text):
    (path := tmp_path / "a.brain").write_bytes(f"{text}\noutput y = 1\n".encode("cp1252"))
    with pytest.raises(gumption.BrainError, match="encoding="):
        gumption.load(path)


def test_a_byte_order_mark_counts_only_at_the_start(tmp_path):
    (path := tmp_path / "a.brain").write_bytes(b"output y = 1 # \xff\xfe\n")
    assert gumption.load(path)().y == 1


def test_a_stray_byte_in_a_comment_survives_the_studio(tmp_path):
    data = b"# caf\xe9\nparam p = 2\noutput y = p\n"
    (path := tmp_path / "a.brain").write_bytes(data)
    assert resaved(gumption.load(path)) == data.replace(b"2", b"7")


def resaved(brain):
    document = Document(brain)
    (address,) = document.current.values
    document.edit({address: 7.0})
    return document.save().read_bytes()


def test_the_studio_saves_in_the_encoding_that_was_given(tmp_path):
    data = saved(path := tmp_path / "a.brain", "wysokość", "cp1250").read_bytes()
    assert resaved(gumption.load(path, encoding="cp1250")) == data.replace(b"2", b"7")


def test_the_option_reaches_used_files_and_csv_and_leaves_unicode_alone(tmp_path):
    saved(tmp_path / "part.brain", "wysokość", "cp1250")
    (main := tmp_path / "a.brain").write_bytes(
        'input wysokość\nuse "part.brain"\noutput y = part.y\n'.encode()
    )
    (rows := tmp_path / "r.csv").write_bytes("kto,wysokość\nżółw,4\n".encode("cp1250"))
    result = call("run", main, rows, "--encoding", "cp1250", "--keep")
    assert table_of(result) == [["kto", "wysokość", "y"], ["żółw", "4", "8"]] and not result.stderr
    assert call("check", main, "--encoding", "cp1250", "--strict").exit_code == 0
    assert "--encoding" in call("check", main).stderr
    assert "no text encoding" in call("check", main, "--encoding", "klingon").stderr
