"""Drawing a match from above."""

from __future__ import annotations

import math
from itertools import cycle

import numpy as np

from gumption.demos.arena.fighter import DT, EYE, Fighter
from gumption.demos.arena.layout import CELL, Layout
from gumption.demos.arena.match import AFTERGLOW, Match, Pickup
from gumption.demos.arena.scenery import scenery
from gumption.demos.arena.shots import Shot
from gumption.demos.arena.weapons import GUNS
from gumption.demos.deathmatch import panel
from gumption.demos.deathmatch.body import FIELD_OF_VIEW, vector, wrapped
from gumption.demos.screen import BACKGROUND, COLOURS, FAINT, INK, PANEL, Colour, Screen, pygame

_SCALE = 13  # pixels to a step
_HEAD, _FOOT = 56, 30
_TEAMS = [
    *(COLOURS[name] for name in ("sky", "orange", "pink", "green", "yellow", "red", "blue")),
    INK,
]
_SHOTS = {
    "rocket_launcher": (255, 120, 60),
    "railgun": (130, 255, 210),
    "chaingun": (255, 240, 190),
    "hyperblaster": COLOURS["yellow"],
}
_INITIALS = {"rocket_launcher": "RL", "railgun": "RG", "chaingun": "CG", "hyperblaster": "HB"}
_NEWS_TIME = 4.0
_CONE_LENGTH = 40  # steps

Pixel = tuple[float, float]


def _map_size(layout: Layout) -> tuple[int, int]:
    rows, cols = layout.land.heights.shape
    return round(cols * CELL * _SCALE), round(rows * CELL * _SCALE)


def window_size(layout: Layout) -> tuple[int, int]:
    width, height = _map_size(layout)
    return width + panel.WIDTH, _HEAD + height + _FOOT


class View:
    def __init__(self, screen: Screen, layout: Layout, hint: str) -> None:
        self._screen, self._land, self._hint = screen, layout.land, hint
        self._map = pygame.Rect((0, _HEAD), _map_size(layout))
        self._scenery = scenery(layout.land, self._map.size, _SCALE)
        self._glass = pygame.Surface(screen.surface.get_size(), pygame.SRCALPHA)
        self._lamp = _lamp()

    def place_of(self, pixel: Pixel) -> tuple[float, float]:
        return pixel[0] / _SCALE, (self._map.bottom - pixel[1]) / _SCALE

    def draw(self, match: Match, selected: Fighter, lag: float) -> None:
        """`lag` is the share of the latest tick that has yet to be shown."""
        surface = self._screen.surface
        colours = dict(zip(match.fighters, cycle(_TEAMS)))
        surface.fill(BACKGROUND)
        surface.blit(self._scenery, self._map)
        surface.set_clip(self._map)
        poses = {fighter: _pose(fighter, lag) for fighter in match.living}
        for fighter, pose in poses.items():
            self._cone(fighter, pose, colours[fighter], 120 if fighter is selected else 85)
        for pickup in match.pickups:
            self._pickup(pickup, match.time)
        self._glass.fill((0, 0, 0, 0))
        for shot in match.shots:
            self._shot(shot, match.time - (1 + lag) * DT, lag)
        surface.blit(self._glass, (0, 0))
        for fighter in match.fighters:
            self._fighter(fighter, poses.get(fighter), colours[fighter], fighter is selected)
        surface.set_clip(None)
        self._scores(match, colours)
        self._panel(match, selected, colours[selected])

    def _pixel(self, x: float, y: float) -> Pixel:
        return x * _SCALE, self._map.bottom - y * _SCALE

    def _cone(
        self, fighter: Fighter, pose: tuple[float, float, float], colour: Colour, alpha: int
    ) -> None:
        x, y, facing = pose
        angles = np.radians(facing + np.linspace(-0.5, 0.5, 181) * FIELD_OF_VIEW)
        eye = np.array([x, y, fighter.z + EYE])
        ends = eye + 100 * np.stack([np.cos(angles), np.sin(angles), 0 * angles], -1)
        hit = self._land.raycast(eye, ends)
        rim = np.where(hit.found[:, None], hit.point, ends)
        outline = [self._pixel(*point[:2]) for point in (eye, *rim)]
        self._glass.fill((0, 0, 0, 0))
        touched = pygame.draw.polygon(self._glass, (*colour, alpha), outline)
        lit = self._lamp.get_rect(center=outline[0])
        self._glass.blit(self._lamp, lit, special_flags=pygame.BLEND_RGBA_MULT)
        self._screen.surface.blit(self._glass, touched.clip(lit), touched.clip(lit))

    def _pickup(self, pickup: Pickup, now: float) -> None:
        surface, kind = self._screen.surface, pickup.item.kind
        x, y = centre = self._pixel(pickup.item.x, pickup.item.y)
        if pickup.back_at > now:
            pygame.draw.aacircle(surface, (88, 96, 110), centre, 6, 1)
        elif pickup.weapon:
            box, colour = pygame.Rect(x - 13, y - 9, 26, 18), _SHOTS[pickup.weapon]
            pygame.draw.rect(surface, BACKGROUND, box, border_radius=4)
            pygame.draw.rect(surface, colour, box, 1, border_radius=4)
            initials = _INITIALS[pickup.weapon]
            self._screen.text(initials, (x, y + 1), size=17, colour=colour, anchor="center")
        elif kind == "health":
            surface.fill((90, 210, 130), (x - 7, y - 2, 14, 5))
            surface.fill((90, 210, 130), (x - 2, y - 7, 5, 14))
        elif kind == "armour":
            shield = [(-7, -7), (0, -9), (7, -7), (6, 3), (0, 9), (-6, 3)]
            pygame.draw.polygon(surface, (170, 190, 255), [(x + u, y + v) for u, v in shield])
        else:
            for offset in (-6, -1, 4):
                pygame.draw.rect(surface, (214, 184, 110), (x + offset, y - 6, 3, 12), 0, 2)

    def _shot(self, shot: Shot, now: float, lag: float) -> None:
        gun, colour = GUNS[shot.weapon], _SHOTS[shot.weapon]
        tail, head = (pygame.Vector2(self._pixel(*p[:2])) for p in (shot.tail, shot.position))
        if shot.ended_at is None:
            nose = head.lerp(tail, lag)
            wake = nose + (tail - head) * (1.5 if gun.splash else 0.4)
            pygame.draw.line(self._glass, (*colour, 130 if gun.splash else 255), wake, nose, 3)
            pygame.draw.circle(self._glass, colour, nose, 4 if gun.splash else 2)
            return
        age = min(max((now - shot.ended_at) / AFTERGLOW, 0), 1)
        if gun.splash:
            radius = gun.splash * _SCALE * (0.4 + 0.6 * age)
            pygame.draw.circle(self._glass, (*colour, int(170 * (1 - age))), head, radius)
        elif gun.speed == math.inf:
            width, alpha = (3, 255 * (1 - age)) if gun.reload > 1 else (1, 220 * (1 - age) ** 3)
            pygame.draw.line(self._glass, (*colour, int(alpha)), tail, head, width)
        pygame.draw.circle(self._glass, (*colour, int(255 * (1 - age))), head, 3)

    def _fighter(
        self, fighter: Fighter, pose: tuple[float, float, float] | None, colour: Colour, ring: bool
    ) -> None:
        screen, surface = self._screen, self._screen.surface
        if pose is None:
            x, y = self._pixel(fighter.x, fighter.y)
            for lean in (-6, 6):
                pygame.draw.line(surface, colour, (x - lean, y - 6), (x + lean, y + 6), 3)
            return
        x, y = centre = self._pixel(*pose[:2])
        radius = 8 + min(fighter.z, 0) / 2  # it shrinks as it falls into a pit
        dx, dy = vector(pose[2], radius * 1.9)
        pygame.draw.aacircle(surface, INK if ring else BACKGROUND, centre, radius + 2)
        pygame.draw.line(surface, INK, centre, (x + dx, y - dy), 4)
        pygame.draw.aacircle(surface, colour, centre, radius)
        for offset, ink in ((1, BACKGROUND), (0, INK)):
            place = x + offset, y - 24 + offset
            screen.text(fighter.name, place, size=18, colour=ink, anchor="midbottom")
        panel.draw_bar(screen, pygame.Rect(x - 15, y - 23, 30, 4), fighter.health / 100, colour)
        surface.fill(INK, (x - 15, y - 18, 0.3 * fighter.armour, 2))

    def _scores(self, match: Match, colours: dict[Fighter, Colour]) -> None:
        screen, x, middle = self._screen, 18, _HEAD // 2 + 1
        size = 34 if len(colours) <= 4 else 20
        for fighter, colour in colours.items():
            x = screen.text(
                fighter.name, (x, middle), size=size, colour=colour, anchor="midleft"
            ).right
            x = screen.text(str(fighter.score), (x + 10, middle), size=size, anchor="midleft").right
            x += size
        clock = "paused" if screen.paused else panel.clock_face(match.seconds - match.time)
        if match.is_over:
            clock = f"{match.winner.name} wins" if match.winner else "a draw"
        right = self._map.right - 18
        screen.text(clock, (right, middle), size=30, anchor="midright")
        foot = self._map.bottom + _FOOT // 2
        screen.text(self._hint, (18, foot), size=17, colour=FAINT, anchor="midleft")
        if match.deaths and match.time < match.deaths[-1][0] + _NEWS_TIME:
            _, victim, killer = match.deaths[-1]
            news = "loses a point" if killer is victim else f"frags {victim.name}"
            words, colour = f"{killer.name} {news}", colours[killer]
            screen.text(words, (right, foot), size=19, colour=colour, anchor="midright")

    def _panel(self, match: Match, fighter: Fighter, colour: Colour) -> None:
        screen, left = self._screen, self._map.right
        screen.surface.fill(PANEL, (left, 0, panel.WIDTH, screen.surface.get_height()))
        screen.text(fighter.name, (left + 16, 14), size=30, colour=colour)
        status = (
            f"health {max(0, math.ceil(fighter.health))}    armour {fighter.armour:.0f}    "
            f"{fighter.weapon.replace('_', ' ')} {fighter.rounds[fighter.weapon]}"
        )
        screen.text(status, (left + 16, 42), size=19, colour=FAINT)
        if fighter in match.bots:
            area = pygame.Rect(left, 74, panel.WIDTH, screen.surface.get_height() - 74)
            panel.draw_mind(screen, area, match.bots[fighter].agent, colour)


def _lamp() -> pygame.Surface:
    """A mask that fades a view cone with distance, so that the ground still shows."""
    radius = _CONE_LENGTH * _SCALE
    lamp = pygame.Surface((2 * radius, 2 * radius), pygame.SRCALPHA)
    lamp.fill((255, 255, 255))
    offsets = np.linspace(-1, 1, 2 * radius)
    fade = (1 - np.hypot(offsets[:, None], offsets)).clip(0) ** 1.5
    pygame.surfarray.pixels_alpha(lamp)[...] = 255 * fade
    return lamp


def _pose(fighter: Fighter, lag: float) -> tuple[float, float, float]:
    x, y, facing = fighter.previous
    return (
        fighter.x + (x - fighter.x) * lag,
        fighter.y + (y - fighter.y) * lag,
        fighter.facing + wrapped(facing - fighter.facing) * lag,
    )
