from math import tanh

import pytest
from pytest import approx

import gumption
from gumption.formats.weights import read_layers, write_layers
from tests.language.helpers import load, refusal, run

HEAD = "input a\ninput b\noutput y\nnet n from a, b / 2 to y\n"
LAYERS = "  layer 2 relu\n    1 -1 bias 0.5\n   -2 3 0\n  layer 1 tanh without bias\n    0.1 0.2\n"
ANSWER = tanh(0.1 * 0 + 0.2 * 4)  # at a = 1, b = 4


@pytest.fixture
def files(tmp_path):
    """Write `main.brain` and other files, and load it."""

    def write(main, others):
        for name, text in {"main.brain": main, **others}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return gumption.load(tmp_path / "main.brain")

    return write


def test_a_net_with_inline_weights():
    assert load(HEAD + LAYERS)(1, 4).y == approx(ANSWER)


def test_memory_targets_feed_back_and_others_need_no_declaration():
    brain = load("""
        memory total = 1
        param gain = 2
        net n from total to total, spare
          layer 2 identity
            gain bias 1
            -1 bias 0
        output y = 100 * total + spare
    """)
    assert run(brain, "y", {}, {}) == [299, 697]


def test_weights_that_are_not_given_are_small_and_follow_the_seed():
    layers = "  layer 9\n  layer 1\n"
    first, again, other = (load(HEAD + seed + layers) for seed in ("", "  seed 0\n", "  seed 1\n"))
    assert first(1, 2) == again(1, 2) != other(1, 2)
    weights = [weight.value for weight in first.model.parts[-1].layers[1].weights[0]]
    assert len(set(weights)) == 9 and max(map(abs, weights)) <= 1 / 3


@pytest.mark.parametrize("headings", ["", "  layer 2 relu\n  layer 1 without bias\n"])
def test_weights_may_come_from_a_file(files, headings):
    weights = {"n.weights": "gumption weights 1\ninputs 2\n" + LAYERS}
    assert files(HEAD + '  weights "n.weights"\n' + headings, weights)(1, 4).y == approx(ANSWER)


def test_a_weights_file_keeps_every_bit(tmp_path):
    layers = load(HEAD + LAYERS.replace("0.1 0.2", f"{1 / 3} -5e-324")).model.parts[-1].layers
    write_layers(tmp_path / "n.weights", layers)
    assert read_layers(tmp_path / "n.weights") == layers


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a weights file"),
        ("gumption weights 2\ninputs 2\n" + LAYERS, "version 2"),
        ("gumption weights 1\n", "no layers"),
        ("gumption weights 1\ninputs 2\nlayer 1\n", "0 rows"),
        ("gumption weights 1\ninputs 2\nlayer 1\n  1 nan 0\n", "finite numbers"),
        ("gumption weights 1\ninputs 2\nlayer 1\n  1 a 0\n", "finite numbers"),
        ("gumption weights 1\ninputs 1\nlayer 1\n  1 0\n", "takes 1 inputs"),
        ("gumption weights 1\ninputs 2\nlayer 1 relu\n  1 1 0\n", "other layers"),
    ],
)
def test_a_bad_weights_file_is_refused(files, text, cause):
    with pytest.raises(gumption.BrainError, match=cause):
        files(HEAD + '  weights "n.weights"\n  layer 1\n', {"n.weights": text})


@pytest.mark.parametrize("format", ["brain", "fll"])
def test_a_brain_uses_another_of_any_format(files, format):
    thrust = gumption.load(gumption.example("thrust"))
    brain = files(
        f'input gap\ninput power\nuse "parts/thrust.{format}" as engine with distance = gap * 5\n'
        "output half = engine.thrust is half\noutput burn = engine.thrust",
        {f"parts/thrust.{format}": thrust.dumps(format)},
    )
    assert (brain.inputs, brain.outputs) == (("gap", "power"), ("half", "burn"))
    assert tuple(brain(55, 6.5)) == approx((1 / 6, 5.561382))
    assert gumption.loads(brain.dumps())(55, 6.5) == brain(55, 6.5)


def test_a_used_brain_behaves_as_it_does_alone(files):
    names = ("enemy", "bearing", "distance", "ammo")
    alone = gumption.load(gumption.example("soldier"))
    brain = files(
        "".join(f"input {name}\n" for name in names)
        + 'use "soldier.brain"\n'
        + "".join(f"output {name} = soldier.{name}\n" for name in alone.outputs),
        {"soldier.brain": gumption.example("soldier").read_text()},
    )
    inner, outer = alone.agent(), brain.agent()
    for step in range(300):
        values = (step % 7 * 0.5, step * 47, step * 13 % 130 - 10, step * 3 % 60)
        inputs = dict(zip(names, values, strict=True))
        assert tuple(outer.step(inputs, dt=0.1)) == tuple(inner.step(inputs, dt=0.1))


def test_each_use_has_its_own_memory_and_params(files):
    count = "input by\nparam k = 1\ncounter n\nchunk\n  always n += by * k\n"
    brain = files(
        'use "count.brain" as a with by = 1\nuse "count.brain" as b\n  by = a.n\noutput y = b.n',
        {"count.brain": count},
    )
    assert brain.params == {"a.k": 1, "b.k": 1}
    assert run(brain, "y", {}, {}, {}) == [1, 3, 6]


def test_choices_pass_by_the_names_of_their_options(files):
    brain = files(
        'input side one of right, left\nuse "i.brain"\nuse "i.brain" as j with side = right\n'
        "output y = 10 * i.y + j.y",
        {"i.brain": "input side one of left, right\noutput y = side is right"},
    )
    assert [brain(side).y for side in ("left", "right")] == [1, 11]


def test_paths_are_relative_to_the_file_that_names_them(files):
    others = {"sub/a.brain": 'use "b.brain"\noutput y = b.y + 1', "sub/b.brain": "output y = 1"}
    assert files('use "sub/a.brain"\noutput y = a.y + a.b.y', others)().y == 3


DOUBLING = {f"{i}.brain": f'use "{i + 1}.brain" as a\nuse "{i + 1}.brain" as b' for i in range(30)}
CHAIN = {f"{i}.brain": f'use "{i + 1}.brain" as a' for i in range(70)}


@pytest.mark.parametrize(
    ("main", "others", "cause"),
    [
        ('use "main.brain"', {}, "cannot use itself"),
        ('use "a.brain"', {"a.brain": 'use "main.brain"'}, "main.brain -> a.brain -> main.brain"),
        ('use "0.brain"', DOUBLING | {"30.brain": "output y = 1"}, "limit of 64 files"),
        ('use "0.brain"', CHAIN, "limit of 64 files"),
        ('use "gone.brain"', {}, "there is no file"),
        ('use "nul\\u0000.brain"', {}, "there is no file"),
        ('use "C:/a.brain"', {}, "not a relative path"),
        ('use "a.txt"', {"a.txt": ""}, "main.brain:1:5: .* extension"),
        ('use "a.brain"', {"a.brain": "input x"}, "needs a value for its input 'x'"),
        ('use "a.brain" with z = 1', {"a.brain": "input x"}, "no input 'z'"),
        ('use "a.brain"', {"a.brain": "\noutput y = z"}, "a.brain:2:12"),
    ],
)
def test_a_bad_use_is_refused(files, main, others, cause):
    with pytest.raises(gumption.BrainError, match=cause):
        files(main, others)


def test_text_that_is_not_in_a_file_can_name_no_files():
    assert "not in a file" in refusal('use "a.brain"').cause
    assert "not in a file" in refusal(HEAD + '  weights "n.weights"').cause
