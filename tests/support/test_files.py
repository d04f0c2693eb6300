import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import gumption
from gumption.evolve import Evolution
from gumption.support import files
from gumption.support.files import replacing, write_atomically

KILLED = """
import os, sys
from gumption.support.files import replacing
with replacing(sys.argv[1]) as stream:
    os._exit(0)
"""


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    (path := tmp_path / "a").write_text("old")
    path.chmod(0o444)
    if os.access(path, os.W_OK):  # root may write anything
        monkeypatch.setattr(os, "access", lambda path, _: path.stat().st_mode & 0o200)
    with pytest.raises(PermissionError) as caught:
        write_atomically(path, "new")
    assert caught.value.filename == str(path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_the_next_save_clears_a_killed_one_but_not_one_under_way(tmp_path):
    path = tmp_path / "a[1]"
    subprocess.run([sys.executable, "-c", KILLED, path], check=True)
    assert len(list(tmp_path.glob("*.tmp"))) == 1
    with replacing(path) as stream:
        write_atomically(path, "first")
        stream.write(b"second")
    assert path.read_text() == "second" and list(tmp_path.iterdir()) == [path]


def test_a_save_waits_for_a_file_that_is_open_elsewhere(tmp_path):
    (path := tmp_path / "a").write_text("old")
    with path.open() as scanner:
        threading.Timer(0.1, scanner.close).start()
        write_atomically(path, "new")
    assert path.read_text() == "new"


def test_a_save_that_stays_refused_names_the_file_and_leaves_no_draft(tmp_path, monkeypatch):
    def refuse(draft, _):
        raise PermissionError(13, "Access is denied", str(draft))

    monkeypatch.setattr(files, "_RETRY_SECONDS", (0, 0))
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PermissionError, match="another program") as caught:
        write_atomically(tmp_path / "a", "new")
    assert caught.value.filename == str(tmp_path / "a") and not list(tmp_path.iterdir())


def test_a_brain_and_a_checkpoint_are_not_saved_over_what_they_came_from(tmp_path):
    (part := tmp_path / "part.brain").write_text("output y = 1\n")
    (main := tmp_path / "a.brain").write_text(
        'use "part.brain"\nparam p = 0 in 0..1\noutput y = p\n'
    )
    brain = gumption.load(main)
    with pytest.raises(gumption.BrainError, match="would replace"):
        brain.save(part)
    with pytest.raises(gumption.BrainError, match="would replace"):
        Evolution(brain).save(main)
    brain.save(main)
