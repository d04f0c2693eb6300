"""Fitness functions in a module of their own, so that worker processes can import them."""

import os
import time
from pathlib import Path

import numpy as np


def bowl(genomes):
    """0 where every gene is 1, and lower anywhere else. Takes one genome or a table of them."""
    return -((genomes - 1) ** 2).sum(axis=-1)


def advance(evolution, generations, fitness=bowl):
    for _ in range(generations):
        evolution.tell(fitness(evolution.ask()))
    return evolution


def same_run(first, second):
    return first.history == second.history and first.ask().tobytes() == second.ask().tobytes()


def bowl_that_kills_one_worker(genome, generation, *, marker):
    if generation == 2:
        try:
            Path(marker).touch(exist_ok=False)
        except FileExistsError:
            pass
        else:
            os._exit(1)
    return bowl(genome)


def the_time(genome):
    return time.perf_counter()


def push_towards_five(brain):
    return -abs(brain(x=1).y - 5)


def gamble(crowd):
    return np.mean([crowd.step({"x": 1.0})["y"] for _ in range(3)], axis=0)
