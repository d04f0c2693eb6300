"""The game that both sides play: two teams patrol, chase and shoot, and go home to reload."""

import numpy as np

DT = 1 / 30
RANGE, FOV, RADIUS = 12.0, 120.0, 0.4

BRAIN = """
input arrived flag
input seen flag
input distance
input enemy point
input home point
input post point
memory ammo = 3

output goal point persists
output pace default 0
output fire flag

tree duty
  reactive selector
    while ammo == 0 as reloading
      do goal = home, pace = 4 until arrived
      wait 3
      do ammo = 3
    while seen and distance < 5 as fighting
      do goal = enemy for 0.5
      do fire, ammo -= 1
    while seen as chasing
      do goal = enemy, pace = 3
    sequence as patrolling
      do goal = post, pace = 2 until arrived
      wait 1
      do goal = home, pace = 2 until arrived
      wait 1
"""

_CELLS_EACH, _ROOM, _BEAT = 200, 12, 24  # a post is within _BEAT cells of home along each axis


class World:
    """Rooms with wide doors and some pillars, as crowded whatever the number of characters."""

    def __init__(self, count, seed=0):
        rng = np.random.default_rng(seed)
        rooms = round((count * _CELLS_EACH) ** 0.5 / _ROOM)
        side = rooms * _ROOM + 1
        self.floor = floor = np.ones((side, side), bool)
        floor[3::3, 3::3] = rng.random(floor[3::3, 3::3].shape) > 0.3
        floor[::_ROOM] = floor[:, ::_ROOM] = False
        for cells in (floor, floor.T):
            for wall in range(_ROOM, side - 1, _ROOM):
                for door in np.arange(rooms) * _ROOM + rng.integers(1, _ROOM - 3, rooms):
                    cells[wall, door : door + 3] = True
        places = rng.permutation(np.argwhere(floor))[:, ::-1] + 0.5
        self.home, others = places[:count].copy(), places[count:]
        self.post = np.empty((count, 2))
        for row, home in enumerate(self.home):
            self.post[row] = rng.choice(others[np.abs(others - home).max(1) < _BEAT])
        self.team = np.arange(count) % 2
