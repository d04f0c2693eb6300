"""Lists: `each`, `pick`, aggregates and `for`, against an interpreter and in worked cases."""

from math import inf

import numpy as np
import pytest

import gumption
from tests.language.helpers import load, refusal, run
from tests.list_oracle import Game, as_columns, plain, random_frames


@pytest.mark.parametrize("seed", range(12))
def test_random_lists_agree_with_an_interpreter_across_a_save(seed):
    game = Game(seed, [0])
    brain = load(game.text)
    agent = brain.agent()
    for step, (inputs, dt) in enumerate(random_frames(seed, 1, 60)):
        if step == 30:
            save, agent = agent.save(), brain.agent()
            agent.restore(save)
        wanted = game.step(inputs, dt)[0]
        decision = agent.step(inputs[0], dt=dt)
        assert {name: getattr(decision, name) for name in wanted} == wanted, step
        if seed == 1 and step % 10 == 0:
            assert agent.explain().outputs == wanted


@pytest.mark.parametrize("seed", range(20, 26))
def test_a_crowd_agrees_with_the_interpreter_under_any_order_of_items(seed):
    game = Game(seed, [0] * 19)
    crowd = gumption.loads(game.text).crowd(19)
    for step, (inputs, dt) in enumerate(random_frames(seed, 19, 30)):
        if step == 15:
            crowd.restore(crowd.snapshot())
        wanted = game.step(inputs, dt)
        assert plain(crowd.step(as_columns(inputs, step), dt=dt, names=True)) == [*wanted.values()]


def enemies(*ids, **fields):
    return {"enemy": [{"id": key, **fields} for key in ids]}


def test_an_item_is_forgotten_when_its_age_reaches_the_span():
    brain = load(
        "each enemy up to 2 remembered for 0.5\n  memory n = 0\noutput known = count(enemy)"
    )
    known = run(brain, "known", enemies(4), *[enemies()] * 31, dt=1 / 60)
    assert known == [1] * 30 + [0] * 2


def test_a_full_list_forgets_the_oldest():
    brain = load("each enemy up to 3 remembered for 9\noutput ids = sum(10 ^ enemy.id for enemy)")
    steps = [enemies(2), enemies(0, 1), enemies(3), enemies(4), enemies(5, 6, 7)]
    assert run(brain, "ids", *steps, dt=1) == [100, 111, 1011, 11001, 11100000]


def test_memory_follows_the_id_and_starts_afresh_after_a_gap():
    brain = load("""
        each enemy up to 2
          counter looks
          chunk
            always enemy.looks += 1
        output looks = sum(enemy.looks for enemy where enemy.id == 7)
    """)
    steps = [enemies(7), enemies(3, 7), enemies(7, 9), enemies(9), enemies(7)]
    assert run(brain, "looks", *steps) == [1, 2, 3, 0, 1]


def test_with_no_items_aggregates_and_picks_give_their_blanks():
    brain = load("""
        each enemy up to 2
          input kind one of orc, elf
          input power default 5
            low ramp 9 1
        pick target from enemy by enemy.power
        output n = count(enemy) + count(enemy where true) + any(enemy where true)
        output total = sum(enemy.power for enemy) + mean(enemy.power for enemy)
        output least = min(enemy.power for enemy)
        output most = max(enemy.power for enemy)
        output found flag = target.found
        output id = target.id
        output power = target.power + (target.power is low)
        output kind = target.kind
    """)
    assert tuple(brain.agent().step(enemies())) == (0, 0, inf, -inf, False, -1, 0, "orc")


def test_nan_and_minus_infinity_never_win():
    brain = load("""
        each enemy up to 3
          input power
        pick target from enemy by log(enemy.power) margin 100
        output aim = target.id
    """)
    powers = [(-1, 0, 0), (-1, 0, 2), (5, 0, 2), (5, 0, 0), (5, 5, -1)]
    steps = [{"enemy": [{"power": power} for power in each]} for each in powers]
    assert run(brain, "aim", *steps) == [-1, 2, 2, 0, 0]


def test_fuzzy_rules_tables_and_nets_run_for_each_item():
    inner = """
        input power 0..10
          weak ramp 10 0
          strong ramp 0 10
        stage danger 0..6
          low triangle 0 1 2
          high triangle 3 4 6
        table {0}danger from {0}power
          weak    low
          strong  high
        net brain from {0}power, bias to {0}guess
          layer 2 tanh
          layer 1 identity
        let total = {0}danger + {0}guess + ({0}danger is high)
    """.replace("\n        ", "\n")
    alone = gumption.loads(f"input bias{inner.format('')}\noutput answer = total")
    body = inner.format("enemy.").replace("\n", "\n  ")
    listed = load(
        f"input bias\neach enemy up to 4{body}\noutput answer = sum(enemy.total for enemy)"
    )
    powers = [1, 4.5, 9]
    found = listed.agent().step({"bias": 0.5, "enemy": [{"power": power} for power in powers]})
    assert found.answer == pytest.approx(sum(alone(bias=0.5, power=p).answer for p in powers))


def test_each_item_has_its_own_dice():
    brain = load("""
        each enemy up to 3
          let roll = random()
        output a = sum(enemy.roll for enemy where enemy.id == 0)
        output b = sum(enemy.roll for enemy where enemy.id == 1)
        output c = sum(enemy.roll for enemy where enemy.id == 2)
    """)
    rows = 20_000
    found = brain.crowd(rows).step({"enemy": {"agent": np.repeat(np.arange(rows), 3)}})
    a, b, c = (found[name] for name in "abc")
    cells, _ = np.histogramdd((a, b, c), bins=4, range=[(0, 1)] * 3)
    assert ((cells - rows / 64) ** 2 / (rows / 64)).sum() < 110  # χ² of 63 degrees, at p = 0.0002
    assert abs(((a - 2 * b + c) % 1).std() - 12**-0.5) < 0.01


def test_the_brains_own_clock_is_not_an_items():
    brain = load("""
        input alarm flag
        each enemy up to 1
          let since = time in alarm
        output since = sum(enemy.since for enemy)
    """)
    steps = [{"alarm": True} | given for given in (enemies(), enemies(), enemies(1))]
    assert run(brain, "since", *steps, dt=1) == [0, 0, 2]


def test_a_pick_can_favour_its_last_choice():
    brain = load("""
        each enemy up to 2
          input power
        pick target from enemy by enemy.power + 2 * (enemy.id == previous(target.id))
        output aim = target.id
    """)
    steps = [{"enemy": [{"power": 5}, {"power": power}]} for power in (4, 6, 8, 4, 2)]
    assert run(brain, "aim", *steps) == [0, 0, 1, 1, 0]


def test_lists_can_be_gone_through_for_each_item_of_another():
    brain = load("""
        each friend up to 2
          input at
        each enemy up to 3
          input at
          let gap = min(abs(friend.at - enemy.at) for friend)
        pick target from enemy where enemy.gap > mean(enemy.gap for enemy) by -enemy.gap
        output aim = target.id
    """)
    given = {"friend": [{"at": 0}, {"at": 10}], "enemy": [{"at": 19}, {"at": 1}, {"at": -7}]}
    assert run(brain, "aim", given) == [2]


def test_for_goes_through_all_items_in_one_step_if_none_waits():
    brain = load("""
        each coin up to 9
          input worth
        output digits default 0
        tree counting
          for one from coin where coin.worth > 1
            do digits = 10 * digits + one.worth
    """)
    assert run(brain, "digits", {"coin": [{"worth": w} for w in (3, 1, 4, 1, 5, 9)]}) == [3459]


def test_a_field_that_no_rule_set_is_an_error_only_where_it_happens():
    agent = load("""
        each enemy up to 2
          input power
          working care
          chunk
            if enemy.power > 0 then enemy.care = 1
        output cares = count(enemy where enemy.care < 5)
    """).agent()
    assert agent.step(enemies(1, 2, power=1)).cares == 2
    with pytest.raises(gumption.BrainError, match=r"'enemy\.care'.*no default"):
        agent.step(enemies(1, power=0))


def test_a_reload_keeps_items_and_gives_them_new_memory():
    text = "each enemy up to 2 remembered for 9\n  input power\n{}output total = sum({} for enemy)"
    agent = load(text.format("", "enemy.power")).agent()
    agent.step(enemies(4, 8, power=3), dt=1)
    edited = text.replace("to 2", "to 5").format("  memory fear = 10\n", "enemy.power + enemy.fear")
    agent.reload(load(edited))
    assert agent.step(enemies(), dt=1).total == 26


def test_a_used_brain_brings_its_lists_and_picks(tmp_path):
    (tmp_path / "eyes.brain").write_text(
        "each enemy up to 2\n  input power\npick target from enemy by enemy.power\n"
    )
    (tmp_path / "top.brain").write_text(
        'use "eyes.brain"\noutput x = eyes.target.power + 10 * count(eyes.enemy)\n'
    )
    brain = gumption.load(tmp_path / "top.brain")
    assert run(brain, "x", {"eyes.enemy": [{"power": 3}, {"power": 4}]}) == [24]


LIST = "each enemy up to 2\n  input power\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (LIST + "output x = enemy.power", 3, "there is none here"),
        (LIST + "  let twice = 2 * power", 3, "written in full, as 'enemy.power'"),
        (LIST + "output x = enemy", 3, "It is a list"),
        (LIST + "  input id", 3, "every item already has 'id'"),
        (LIST + "  output x = 1", 3, "a list cannot hold 'output'"),
        (LIST + "  each inner up to 2", 3, "a list cannot hold 'each'"),
        (LIST + "  let n = count(enemy)", 3, "cannot look at each other"),
        ("output n = count(enemy)\n" + LIST, 1, "read before it is worked out"),
        (LIST + "  chunk\n    always n = 1\nmemory n", 4, "cannot set 'n'"),
        (LIST + "  memory n\nchunk\n  always enemy.n = 1", 5, "only the statements under"),
        (LIST + "  memory n\npick t from enemy by 1\nchunk\n  always t.n = 1", 6, "own statements"),
        (LIST + "pick t from enemy by previous(enemy.power)", 3, "can remember"),
        (LIST + "output x = t.id\npick t from enemy by 1", 3, "before it is picked"),
        (LIST + "pick t from enemy by 1\noutput x = t.powr", 4, "enemy.power"),
        (LIST + "pick t from enmy by 1", 3, "no list called 'enmy'"),
        (LIST + "pick t from enemy", 3, "by"),
        (LIST + "output x = sum(enemy.power)", 3, "for"),
        (LIST + "tree t\n  for e from enemy\n    wait 1\n  check e.power > 0", 6, "e.power"),
        (
            LIST + "tree t\n  for e from enemy\n    check time in e.present",
            5,
            "while its node runs",
        ),
        (LIST + "output x = " + "sum(" * 4 + "1" + " for enemy)" * 4, 3, "limit of 3"),
        ("each enemy up to 257", 1, "from 1 to 256"),
        ("each enemy\n  input power", 1, "up to"),
        ("each site shared\n  memory n", 2, "no memory"),
        ("each site shared remembered for 2", 1, "no memory"),
    ],
)
def test_mistakes_are_errors_at_their_line(text, line, cause):
    error = refusal(text)
    assert (error.line, cause in str(error)) == (line, True), error


def test_the_new_words_are_still_names():
    brain = load("""
        input each
        input pick one of each, pick, slot
        input for
        function count(x) = 2 * x
        memory shared = 1
        output slot
        table slot from pick
        each 1
        pick 2
        slot 3
        output sum = count(each) + shared + min(for, each)
    """)
    assert tuple(brain(each=4, pick="slot", **{"for": 1})) == (3, 10)


def test_no_input_of_an_item_may_be_called_agent():
    assert "whose an item is" in refusal("each spy up to 2\n  input agent").cause
