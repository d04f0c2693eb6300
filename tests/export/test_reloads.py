"""An agent that outlives its export: in a running game, and in a scene that Unity has stored."""

import pytest

import gumption
from gumption.export import source_code
from gumption.replay.replay import replay
from tests.export.games import Code, Game
from tests.export.tools import build, run, save

BEFORE = """
brain keeper
input alarm flag default false
input post one of gate, wall
param pace = 2
param reach = 5
memory steps = 0
output at_wall flag = post is wall
output sum = pace + reach
tree duty
  reactive selector
    while alarm
      do steps += 100 until false
    sequence
      wait 2
      do steps += pace until false
"""
AFTER = (
    BEFORE.replace("gate, wall", "yard, gate, wall")
    .replace("pace = 2", "pace = 3")
    .replace("reach = 5", "reach = 7")
    .replace("  reactive selector\n", "  reactive selector\n    while steps < 0\n      wait 9\n")
)
_RELOADS = {
    "js": 'a.reload((await import("./next.mjs")).NextBrain)',
    "js by prototype": 'Object.setPrototypeOf(a, (await import("./next.mjs")).NextBrain.prototype)',
    "lua5.4": 'a:reload((require("next")))',
    "luajit by metatable": 'setmetatable(a, (require("next")))',
}


@pytest.mark.parametrize("way", _RELOADS)
def test_an_edited_tree_taken_in_place_carries_on_and_its_recording_says_so(way, tmp_path):
    before, after = gumption.loads(BEFORE), gumption.loads(AFTER)
    game = Game(way.split()[0], before)
    save(tmp_path, after, game.language, "next")
    game.new("a")
    game.do("const held = a.inputs" if game.language == "js" else "local held = a.inputs")
    game.set("held.post", 1)
    game.set("a.params.reach", 5)
    game.do(game.call("a", "record", Code("console.log" if game.language == "js" else "print")))
    agent = before.agent(seed=0, params={"reach": 5})
    for step in range(9):
        if step == 5:
            game.do(_RELOADS[way])
            agent.reload(after)
        game.set("held.alarm", step == 8)
        game.do(game.call("a", "step", 1.0))
        agent.step({"alarm": step == 8, "post": "wall"}, 1.0)
    for path in ("memory.steps", "outputs.at_wall", "outputs.sum"):
        game.show(f"a.{path}")
    *recording, steps, at_wall, total = game.play(tmp_path)
    assert [float(steps), float(at_wall), float(total)] == [agent.memory["steps"], 1, 3 + 5]
    second = recording.index("gumption-recording 1 keeper", 1)
    for brain, lines, count in ((before, recording[:second], 5), (after, recording[second:], 4)):
        (tmp_path / "it.rec").write_text("\n".join(lines))
        report = replay(brain, tmp_path / "it.rec")
        assert (report.steps, report.differing) == (count, 0)


def test_c_code_swapped_under_a_recorder_writes_a_new_header(tmp_path):
    game = Game("c", gumption.loads("param k = 2\noutput y = k"))
    save(tmp_path, gumption.loads("param k = 2\noutput y = -k"), "c", "next")
    game.new("a")
    game.do("static it_recorder r; static next_recorder moved; static NextBrain b")
    game.do("it_record(&r, write_line, stdout); it_step_recorded(&r, &a, 1)")
    game.do("memcpy(&moved, &r, sizeof r); memcpy(&b, &a, sizeof a)")
    game.do("next_step_recorded(&moved, &b, 1)")
    game.includes = '#include "next.h"\n'
    lines = game.play(tmp_path)
    assert [line for line in lines if line[0] == "g" or line[:4] == "step"] == [
        *("gumption-recording 1 unnamed", "step 0 1 2 ;"),
        *("gumption-recording 1 unnamed", "step 0 1 -2 ;"),
    ]


# Unity makes an object with its constructor, and then sets each public field that it has stored.
_SCENE = """
namespace UnityEngine {
    public class HideInInspector : System.Attribute { }
    public interface ISerializationCallbackReceiver {
        void OnBeforeSerialize();
        void OnAfterDeserialize();
    }
}
static class Driver {
    static object Restored(object stored, object made) {
        foreach (var field in made.GetType().GetFields()) {
            object value = stored.GetType().GetField(field.Name).GetValue(stored);
            bool isPlain = field.FieldType.IsPrimitive || field.FieldType.IsEnum;
            if (field.FieldType.IsEnum) value = (int)value;
            field.SetValue(made, isPlain ? value : Restored(value, field.GetValue(made)));
        }
        (made as UnityEngine.ISerializationCallbackReceiver)?.OnAfterDeserialize();
        return made;
    }
    static void Main() {
        var stored = new ItBrain();
        stored.Params.Reach = 40;
        var agent = (NextBrain)Restored(stored, new NextBrain());
        agent.Inputs.Post = NextBrain.Post.Wall;
        agent.Step(1);
        System.Console.WriteLine(agent.Outputs.Sum);
    }
}
"""


@pytest.mark.parametrize("has_callbacks", [True, False])
def test_a_stored_param_follows_the_brain_unless_the_inspector_changed_it(has_callbacks, tmp_path):
    paths = [tmp_path / f"{name}.cs" for name in ("scene", "it", "next")]
    paths[0].write_text(_SCENE)
    for path, text in zip(paths[1:], (BEFORE, AFTER), strict=True):
        code = source_code(gumption.loads(text), "csharp", name=path.stem)
        path.write_text("#define UNITY_5_3_OR_NEWER\n" * has_callbacks + code)
    assert float(run(tmp_path, *build("csharp", tmp_path, *paths)).stdout) == 3 + 40
