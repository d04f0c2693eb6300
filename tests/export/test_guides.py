"""The guide to each engine, followed as far as it can be without the engine's own window."""

import re
from pathlib import Path

import pytest

import gumption
from gumption.export import source_code
from gumption.replay.replay import replay
from tests.export.tools import assert_godot_4_syntax, build, run, save

DOCS = Path(__file__).parents[2] / "docs"
PAGES = {"c": "c.md", "csharp": "unity.md", "gdscript": "godot.md", "js": "web.md", "lua": "lua.md"}
GUARD = gumption.load(gumption.example("guard"))


@pytest.fixture
def follow(tmp_path):
    """Exports the guard, and saves the page's code, with stand-ins around it, as the game."""

    def follow(fence, language, file, change=str):
        page = (DOCS / PAGES[language]).read_text("utf-8")
        pieces = re.findall(rf"```(?:{fence})\n(.*?)```", page, re.DOTALL)
        (tmp_path / file).write_text(change(*pieces))
        return tmp_path / file, save(tmp_path, GUARD, language, "guard")

    return follow


def reached(target, folder, files):
    """Where the guard ends up. The recording that each guide makes must replay, too."""
    position = float(run(folder, *build(target, folder, *files)).stdout)
    (recording,) = folder.rglob("*.rec")
    report = replay(GUARD, recording)
    assert (report.steps, report.differing) == (600, 0)
    return position


@pytest.mark.parametrize("target", ["c", "c++"])
def test_the_c_guard_reaches_the_player(target, follow, tmp_path):
    assert reached(target, tmp_path, follow("c", "c", "game.c")) == 20


def test_the_love_guard_reaches_the_mouse(follow, tmp_path):
    love = "love = { mouse = { getX = function() return 200 end }, graphics = {} }\n"
    love += "love.filesystem = { read = function() return SAVED end }\n"
    love += "function love.filesystem.write(_, text) SAVED = text end\n"
    frames = 'love.keypressed("f5") love.keypressed("f9")\n'
    frames += "for _ = 1, 600 do love.update(1 / 60) end\n"
    frames += "function love.graphics.circle(_, at) print(at) end love.draw()"
    files = follow("lua", "lua", "main.lua", lambda code, saving: love + code + saving + frames)
    assert reached("luajit", tmp_path, files) == pytest.approx(200, abs=2)


_BROWSER = """
let next, drawn;
const requestAnimationFrame = (callback) => (next = callback);
const view = { getContext: () => ({ clearRect() {}, fillRect: (left) => (drawn = left + 10) }) };
%s
for (let frame = 0; frame < 600; frame++) next(last + 1000 / 60);
console.log(drawn);
"""


def test_the_web_guard_reaches_the_pointer(follow, tmp_path):
    def script(page, saving, _reloading):
        return _BROWSER % (re.search(r'module">(.*)</script>', page, re.DOTALL)[1] + saving)

    files = follow("html|js", "js", "game.mjs", script)
    assert reached("js", tmp_path, files) == pytest.approx(200, abs=2)


_EDIT = """
import fs from "node:fs";
import { GuardBrain } from "./guard.mjs";
const guard = new GuardBrain();
guard.memory.unseen = 4;
%s
const timer = setInterval(() => {
  if (guard instanceof GuardBrain) return fs.copyFileSync("next.mjs", "guard.mjs");
  console.log(guard.params.panicBelow, guard.memory.unseen);
  clearInterval(timer);
}, 250);
"""


def test_the_web_guard_takes_an_edit_while_it_runs(follow, tmp_path):
    game, _ = follow("js", "js", "game.mjs", lambda _, reloading: _EDIT % reloading)
    text = gumption.example("guard").read_text("utf-8").replace("below = 30", "below = 45")
    edited = gumption.loads(f"brain guard\n{text}")
    (tmp_path / "next.mjs").write_text(source_code(edited, "js"), encoding="utf-8")
    assert run(tmp_path, "node", game).stdout == "45 4\n"


def test_the_pair_takes_turns_to_disarm_both_enemies(tmp_path):
    page = (DOCS / "export.md").read_text("utf-8")
    files = dict(re.findall(r'title="(pair.*)"\n((?s:.*?))```', page))
    save(tmp_path, gumption.loads(files["pair.brain"]), "js", "pair")
    (tmp_path / "game.mjs").write_text(files["pair-game.mjs"], encoding="utf-8")
    assert run(tmp_path, "node", "game.mjs").stdout == "2\n"


_UNITY = """
namespace UnityEngine {
    public struct Vector3 {
        public float x;
        public float magnitude => System.Math.Abs(x);
        public Vector3 normalized => new Vector3 { x = System.Math.Sign(x) };
        public static Vector3 operator *(Vector3 a, float b) => new Vector3 { x = a.x * b };
        public static Vector3 operator +(Vector3 a, Vector3 b) => new Vector3 { x = a.x + b.x };
        public static Vector3 operator -(Vector3 a) => a * -1;
        public static Vector3 operator -(Vector3 a, Vector3 b) => a + -b;
    }
    public class Transform { public Vector3 position, forward; }
    public static class Time { public const float deltaTime = 1f / 60; }
    public static class Random { public static int Range(int low, int high) => high - 1; }
    public static class PlayerPrefs {
        static string kept;
        public static void SetString(string key, string text) => kept = text;
        public static string GetString(string key) => kept;
    }
    public static class Application { public const string persistentDataPath = "."; }
    public class MonoBehaviour {
        public Transform transform = new Transform();
        public int GetInstanceID() => 7;
    }
}
static class Driver { static void Main() {
    var guard = new Guard { player = new Transform { position = new Vector3 { x = 20 } } };
    guard.OnEnable();
    guard.Start();
    guard.SaveGame();
    guard.LoadGame();
    for (int frame = 0; frame < 600; frame++) guard.Update();
    guard.OnDisable();
    System.Console.WriteLine(guard.transform.position.x);
} }
"""


def test_the_unity_guard_reaches_the_player(follow, tmp_path):
    def component(code, saving):
        whole = code.rstrip().removesuffix("}") + saving + "}"
        return whole.replace("void", "public void") + _UNITY

    files = follow("csharp", "csharp", "game.cs", component)
    assert reached("csharp", tmp_path, files) == pytest.approx(20, abs=0.2)


_SCENE = """
extends SceneTree
func _initialize():
	quit()
	var guard = load("res://body.gd").new()
	guard.player = Node2D.new()
	guard.player.position.x = 200
	guard._ready()
	assert(guard.load_game(guard.save_game()))
	for _frame in 600:
		guard._physics_process(1.0 / 60)
	guard.recording.close()
	print(guard.position.x)
"""


def test_the_godot_guard_reaches_the_player(follow, tmp_path):
    body, _ = follow("gdscript", "gdscript", "body.gd", str.__add__)
    assert_godot_4_syntax([body])
    for godot_4, godot_3 in {
        "CharacterBody2D": "Node2D\nvar velocity",
        "@export ": "",
        "get_path()": '"/root/Guard"',  # it is in no scene here
        "FileAccess.open": "File.new(); recording.open",
        "FileAccess": "File",
        "record(write_line)": 'record(funcref(self, "write_line"))',
        "recording.flush()": "",
        "global_position": "position",
        "move_and_slide()": "position += velocity * delta",
    }.items():
        body.write_text(body.read_text().replace(godot_4, godot_3))
    (tmp_path / "scene.gd").write_text(_SCENE)
    assert reached("gdscript", tmp_path, [tmp_path / "scene.gd"]) == pytest.approx(200, abs=2)
