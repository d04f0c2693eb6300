import json
import re
import socket
import subprocess
import sys
import webbrowser
from queue import Queue

import pytest
from click.testing import CliRunner

import gumption
from gumption.cli import main
from gumption.studio import attach
from tests.studio.helpers import SHIP, Client


@pytest.fixture
def client(serve, ship):
    return Client(serve(ship))


def test_the_command_prints_its_address_first_and_ends_cleanly(ship):
    command = [sys.executable, "-m", "gumption", "studio", ship, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            url = process.stdout.readline().decode().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", url)
            client = Client(url)
            assert client.request("GET", f"/?token={client.token}")[0] == 200
        finally:
            process.terminate()
        assert process.communicate(timeout=60) == (b"", b"")


def test_a_port_in_use_is_a_plain_message(ship):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = CliRunner().invoke(main, ["studio", str(ship), "--port", port, "--no-browser"])
    assert result.exit_code == 1
    assert f"port {port} cannot be used" in result.stderr


def test_a_missing_extra_says_what_to_install(ship, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(ImportError, match=r"\[studio\]"):
        attach(gumption.load(ship).agent())


def test_it_listens_on_this_computer_only(ship):
    with attach(gumption.load(ship).agent(), open_browser=False) as studio:
        assert studio._server._socket.getsockname()[0] == "127.0.0.1"


def test_every_route_needs_the_token(client):
    for method, path in (("GET", "page/main.js"), ("GET", "updates"), ("POST", "do/undo")):
        for prefix in ("", "/guess", f"/{client.token[:-1]}", "/%C3%A9"):
            assert client.request(method, f"{prefix}/{path}")[0] == 403
    assert client.request("GET", f"/{client.token}/page/main.js")[0] == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "127.0.0.1.other.test:PORT"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_foreign_hosts_and_origins_are_refused(client, ship, headers):
    headers = {name: value.replace("PORT", str(client.port)) for name, value in headers.items()}
    client.do("edit", changes=[[["param", "boost"], 9]])
    assert client.request("POST", f"/{client.token}/do/save", "{}", headers)[0] == 403
    assert ship.read_text() == SHIP


def test_only_the_pages_own_files_are_served(client):
    for name in ("../commands.py", "..%2Fcommands.py", "index.html", "cards"):
        assert client.request("GET", f"/{client.token}/page/{name}")[0] == 404


def test_an_edit_for_another_brain_is_refused(client, ship):
    assert client.do("edit", changes=[[["param", "boost"], 9]], document="1")["refusal"]
    client.do("save")
    assert ship.read_text() == SHIP


def test_the_browser_is_started_with_an_address_that_works_once(ship, tab, monkeypatch):
    opened = Queue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    with attach(gumption.load(ship).agent()) as studio:
        url = opened.get(timeout=60)
        assert Client(studio.url).token not in url
        assert tab.goto(url).status == 200
        assert tab.reload().url == studio.url
        assert tab.goto(url).status == 403
        tab.goto("about:blank")


def test_a_game_that_ends_names_its_unsaved_edits_and_keeps_them(ship, capsys):
    with attach(gumption.load(ship).agent(), open_browser=False) as studio:
        Client(studio.url).do("edit", changes=[[["param", "boost"], 9]])
    assert "boost: 2 -> 9" in capsys.readouterr().err
    with attach(gumption.load(ship).agent(), open_browser=False) as studio:
        for command in ("restore", "save"):
            Client(studio.url).do(command)
    assert gumption.load(ship).params == {"boost": 9}


def test_bad_commands_change_nothing(client, ship):
    def status(command, body):
        return client.request("POST", f"/{client.token}/do/{command}", body)[0]

    assert status("vanish", "{}") == 404
    assert status("move", " " * 70_000) == 413
    for body in ("{", "[]", '{"inputs": 3}', '{"spare": 1}'):
        assert status("move", body) == 400
    assert status("save", json.dumps({"path": "other.brain"})) == 400
    assert "Did you mean 'gap'?" in client.do("move", inputs={"gep": 1})["refusal"]
    assert "NaN" in client.do("move", inputs={"gap": float("nan")})["refusal"]
    assert "dt" in client.do("advance", dt=-1, count=1)["refusal"]
    assert "no game" in client.do("push")["refusal"]
    for address, value in (
        (["param", "boost"], 11),
        (["param", "boost"], "gap"),
        (["param", "other"], 1),
        (["table", "burn", "fuel is low and gap is near"], 'off\nuse "other.brain"'),
    ):
        assert client.do("edit", changes=[[address, value]])["refusal"]
    client.do("save")
    assert ship.read_text() == SHIP
    assert list(ship.parent.iterdir()) == [ship]
