"""Brains with wrong values, and data from the right ones. The tests fit these too."""

import re
from itertools import product

import numpy as np

import gumption

LAGS = {"x18": 18, "x12": 12, "x6": 6, "x0": 0}


def mackey_glass():
    """x(t) for t = 0 to 1,200, where x' = 0.2 x(t − 17) / (1 + x(t − 17)¹⁰) − 0.1 x(t).

    As in Jang's paper on ANFIS: Runge–Kutta steps of 0.1, from x(0) = 1.2 and 0 before that.
    """
    step, delay = 0.1, 170
    x = [0.0] * delay + [1.2]

    def slope(now, then):
        return 0.2 * then / (1 + then**10) - 0.1 * now

    for _ in range(12_000):
        now, first, last = x[-1], x[-1 - delay], x[-delay]
        k1 = slope(now, first)
        k2 = slope(now + step / 2 * k1, (first + last) / 2)
        k3 = slope(now + step / 2 * k2, (first + last) / 2)
        k4 = slope(now + step * k3, last)
        x.append(now + step / 6 * (k1 + 2 * k2 + 2 * k3 + k4))
    return np.array(x[delay::10])


def forecasts():
    """500 rows to fit from t = 118, and the next 500."""
    x = mackey_glass()
    return [
        {name: x[t - lag] for name, lag in LAGS.items()} | {"ahead": x[t + 6]}
        for t in np.split(np.arange(118, 1118), 2)
    ]


def forecaster():
    """Two bells on each input, and 16 linear rules that all start at 0."""
    inputs = "".join(
        f"input {name} 0..2\n  low bell 0.42 0.45 2\n  high bell 1.32 0.45 2\n" for name in LAGS
    )
    value = " + ".join([*(f"0 * {name}" for name in LAGS), "0"])
    rules = "".join(
        f"  if {' and '.join(map('{} is {}'.format, LAGS, terms))} then ahead = {value}\n"
        for terms in product(("low", "high"), repeat=len(LAGS))
    )
    return f"{inputs}output ahead\nrules and by product\n{rules}"


def thrust_rows(count, seed=0):
    random = np.random.default_rng(seed)
    rows = {"distance": random.uniform(0, 1000, count), "power": random.uniform(0, 10, count)}
    return rows | gumption.load(gumption.example("thrust")).evaluate(rows)


def bent_thrust(seed):
    """Each of the 21 corners that are inside a range, moved up or down by 12%."""
    random = np.random.default_rng(seed)

    def moved(corner):
        return corner if corner in (0, 10, 1000) else corner * random.choice([0.88, 1.12])

    def triangle(found):
        return " ".join(f"{x:g}" for x in sorted(moved(float(x)) for x in found[0].split()))

    text = gumption.example("thrust").read_text("utf-8")
    return re.sub(r"(?<=triangle )[\d. ]+", triangle, text)


WATCHMAN = {"nerve": 35, "reach": 30, "reload": 2, "aim": 0.6, "rest": 3, "patience": 8, "pause": 1}
_RANGES = {"nerve": 100, "reach": 60, "patience": 30}


def watchman(values):
    """The shipped one, with these params for its thresholds and waits."""
    text = gumption.example("watchman").read_text("utf-8").partition("\ntest ")[0]
    for old, new in {
        "health is low": "health < nerve",
        "< 30": "< reach",
        "wait 2\n": "wait reload\n",
        "wait 0.6": "wait aim",
        "wait 3": "wait rest",
        "timeout 20": "timeout patience",
        "wait 1\n": "wait pause\n",
    }.items():
        assert old in text
        text = text.replace(old, new, 1)
    params = (f"param {n} = {value:g} in 0..{_RANGES.get(n, 6)}\n" for n, value in values.items())
    return "brain watchman\n" + "".join(params) + text


def record_watchman(path, seconds, dt, seed=0):
    """A night in a yard, in which intruders and noises come and go, and wounds heal."""
    random = np.random.default_rng(seed)
    agent = gumption.loads(watchman(WATCHMAN)).agent(seed=seed)
    agent.record(path)
    me, goal, enemy, noise = np.zeros((4, 2))
    health, sees, leg = 100.0, False, 0
    for _ in range(round(seconds / dt)):
        if random.random() < dt / (12 if sees else 25):
            sees, enemy = not sees, me + random.uniform(-35, 35, 2)
        if heard := random.random() < dt / 60:
            noise = random.uniform(-40, 40, 2)
        enemy = enemy + random.normal(0, 3 * dt**0.5, 2)
        health = float(np.clip(health + dt * (-6 if sees else 2.5), 0, 100))
        seen = {"health": health, "sees_enemy": sees, "heard": heard, "me": me, "enemy": enemy}
        places = {"noise": noise, "cover": (0, 0), "waypoint": (6 * (leg % 2), 6 * (leg // 2 % 2))}
        is_there = np.hypot(*(goal - me)) < 0.5
        decision = agent.step(seen | places | {"arrived": is_there}, dt=dt)
        goal, leg = np.array(decision.goal), int(decision.leg)
        gap = np.hypot(*(goal - me))
        me = me + (goal - me) * min(1, decision.pace * dt / gap) if gap else me
    agent.record(None)


def wrong_watchman(seed):
    """Each value is from half to twice the right one."""
    factors = 2 ** np.random.default_rng(seed).uniform(-1, 1, len(WATCHMAN))
    return watchman(
        {n: round(v * f, 2) for (n, v), f in zip(WATCHMAN.items(), factors, strict=True)}
    )
