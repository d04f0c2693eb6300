"""Views of files, long lines and the server's end."""

import json
import subprocess
import sys

import pytest
from pygls.workspace import PositionCodec

from gumption.lsp.documents import Document
from gumption.support.errors import Place
from tests.lsp.client import Editor


def test_a_view_of_another_revision_has_no_error_about_the_files_that_it_uses(tmp_path):
    editor = Editor()
    uri = (tmp_path / "a.brain").as_uri().replace("file://", "git:") + "?ref%3DHEAD"
    editor.type(uri, 'use "gone.brain"\noutput y = gone.y\n')
    assert editor.diagnostics(uri) == []
    editor.type(uri, "output y = x\n")
    assert len(editor.diagnostics(uri)) == 1
    editor.quit()


def test_a_line_is_measured_once_however_many_places_it_has():
    class Counting(PositionCodec):
        measured = 0

        def client_num_units(self, text):
            self.measured += len(text)
            return super().client_num_units(text)

    document = Document("untitled:a", "😀x" * 500, 1, codec := Counting())
    ranges = [document.range_of(Place(document.source, 1, 2 * k + 2, 1)) for k in range(500)]
    assert [each.start.character for each in ranges] == list(range(2, 1500, 3))
    assert codec.measured == 1000


@pytest.mark.parametrize(("methods", "status"), [(["exit"], 1), (["shutdown", "exit"], 0)])
def test_the_status_says_whether_it_was_shut_down_first(methods, status):
    messages = [{"id": 0, "method": "initialize", "params": {"capabilities": {}}}]
    messages += [{"method": m} if m == "exit" else {"id": 1, "method": m} for m in methods]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    data = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies).encode()
    command = [sys.executable, "-m", "gumption", "lsp"]
    assert subprocess.run(command, input=data, capture_output=True, timeout=60).returncode == status
