import numpy as np
import pytest

from gumption.evolve import Evolution, Trials
from tests.evolve.fitnesses import advance, bowl, same_run


def fresh():
    return Evolution([2.0, 3.0], population=4)


def test_a_game_may_answer_any_number_of_frames_later():
    results = []
    trials = Trials(fresh(), on_result=results.append)
    for frame in range(3 * 4 * 7):
        if not trials.waiting:
            trials.generate()
        assert trials.index == frame // 7 % 4
        if frame % 7 == 6:
            trials.answer(bowl(trials.subject))
    assert same_run(trials.evolution, advance(fresh(), 3))
    assert tuple(results) == trials.evolution.history


def test_hooks_that_answer_at_once_do_not_fill_the_stack():
    trials = Trials(
        fresh(),
        on_trial=lambda subject: trials.answer(bowl(subject)),
        on_result=lambda result: result.generation < 600 and trials.generate(),
    )
    trials.generate()
    assert same_run(trials.evolution, advance(fresh(), 600))


def test_after_a_generation_any_rank_can_be_read_and_selected():
    trials = Trials(fresh())
    genomes = trials.evolution.ask()
    trials.generate()
    assert [trials.answer(score) for score in (2, 8, 5, 1)] == [None, None, None, (1, 8, 4, 1)]
    assert [trials.fitness(rank) for rank in range(4)] == [8, 5, 2, 1]
    assert np.array_equal(trials.subject, genomes[1])
    trials.select(3)
    assert np.array_equal(trials.subject, genomes[3])
    with pytest.raises(ValueError, match="rank"):
        trials.select(4)


def test_reset_drops_the_trial_and_restores_the_subject():
    trials = Trials(advance(fresh(), 2))
    trials.generate()
    trials.answer(1)
    trials.reset()
    assert (trials.waiting, trials.index, trials.subject.tolist()) == (False, None, [2, 3])
    assert same_run(trials.evolution, fresh())


def test_steps_out_of_turn_are_refused_and_the_trial_goes_on():
    trials = Trials(advance(fresh(), 1))
    with pytest.raises(ValueError, match="generate"):
        trials.answer(1)
    trials.generate()
    trials.answer(1)
    for step in (trials.generate, lambda: trials.select(0)):
        with pytest.raises(ValueError, match="3 genomes to go"):
            step()
    with pytest.raises(ValueError, match="one number"):
        trials.answer(None)
    assert trials.index == 1


def test_scores_are_never_given_to_a_later_generation():
    trials = Trials(fresh())
    trials.generate()
    advance(trials.evolution, 1)
    with pytest.raises(ValueError, match="moved on"):
        trials.answer(1)
