"""Drawing a match from above, and the window in which a person watches or plays it."""

from __future__ import annotations

import math
from collections.abc import Container
from itertools import cycle
from pathlib import Path

import numpy as np

from gumption.demos.arena.layout import CELL, ICE, MUD, PIT, RIDGE, WALL, Layout, layout_of
from gumption.demos.arena.match import DT, EYE, GUNS, TRAIL_TIME, Fighter, Match, Pickup, Shot
from gumption.demos.deathmatch import panel
from gumption.demos.deathmatch.body import (
    FIELD_OF_VIEW,
    HEIGHT,
    MUZZLE,
    WEAPONS,
    Controls,
    direction,
    distance,
    vector,
    wrapped,
)
from gumption.demos.screen import BACKGROUND, COLOURS, FAINT, INK, Colour, Screen, pygame
from gumption.terrain import Terrain

_WATCHING = "Space: pause     N: one step     Tab or click: select a bot     Esc: leave"
_PLAYING = "WASD: run     Mouse: aim and fire     1-4: weapon     Tab: select     Space: pause"
_RESULT_TIME = 3.0  # seconds for which a finished match stays up

_SCALE = 13  # pixels to a step
_HEADER, _FOOTER = 56, 30
_FIGHTER_COLOURS = [
    *(COLOURS[name] for name in ("sky", "orange", "pink", "green", "yellow", "red", "blue")),
    INK,
]
_WEAPON_COLOURS = {
    "rocket_launcher": (255, 120, 60),
    "railgun": (130, 255, 210),
    "chaingun": (255, 240, 190),
    "hyperblaster": COLOURS["yellow"],
}
_INITIALS = {"rocket_launcher": "RL", "railgun": "RG", "chaingun": "CG", "hyperblaster": "HB"}
_KILL_FEED_TIME = 4.0
_CONE_LENGTH = 40  # steps

Pixel = tuple[float, float]

_SUN = np.array([-0.35, 0.45, 1.0])
_TINTS = {  # by height
    PIT: (190, 62, 22),
    -6.0: (70, 26, 20),
    -0.01: (24, 22, 28),
    0.0: (46, 53, 65),
    2.4: (84, 95, 112),
    RIDGE: (124, 122, 118),
    WALL - 0.01: (130, 142, 164),
    WALL: (24, 28, 36),
}
_SURFACES = {ICE: (66, 98, 122), MUD: (66, 58, 48)}


class Window:
    def __init__(self, *, headless: bool, playing: bool, record: Path | None) -> None:
        self._frames_per_tick = 1 if headless else 3
        (width, height), fps = _map_size(layout_of()), self._frames_per_tick / DT
        size = width + panel.WIDTH, _HEADER + height + _FOOTER
        self.screen = Screen("Gumption arena", size, headless=headless, fps=fps, record=record)
        self._view = View(self.screen, layout_of(), _PLAYING if playing else _WATCHING)
        self._selected = 0
        self._held: set[int] = set()  # keys and mouse buttons
        self._pointer = (0.0, 0.0)
        self._weapon: str | None = None

    def show(self, match: Match) -> None:
        """Play the match until it ends, the window is closed or a headless recording is full."""
        screen, frames_left = self.screen, 0
        person = next((fighter for fighter in match.fighters if fighter not in match.bots), None)
        while screen.is_open and not match.is_over and screen.needs_frames:
            stepping = self._read_input(match, person is not None)
            if stepping or not (screen.paused or frames_left):
                match.step(self._controls(person) if person else None)
                frames_left = self._frames_per_tick
            frames_left = 0 if screen.paused else frames_left - 1
            self._draw(match, frames_left / self._frames_per_tick)
        for _ in range(0 if screen.headless else round(_RESULT_TIME * self._frames_per_tick / DT)):
            if screen.is_open:
                self._read_input(match, person is not None)
                self._draw(match, 0)

    def _draw(self, match: Match, lag: float) -> None:
        self._view.draw(match, match.fighters[self._selected % len(match.fighters)], lag)
        self.screen.show()

    def _read_input(self, match: Match, playing: bool) -> bool:
        """Take in the keys and the mouse. True if one step was asked for."""
        stepping = False
        for event in self.screen.events():
            if event.type == pygame.KEYDOWN:
                self._held.add(event.key)
                if event.key == pygame.K_n:
                    stepping = self.screen.paused = True
                elif event.key == pygame.K_TAB:
                    self._selected += 1
                elif pygame.K_1 <= event.key <= pygame.K_4:
                    self._weapon = WEAPONS[event.key - pygame.K_1]
            elif event.type == pygame.KEYUP:
                self._held.discard(event.key)
            elif event.type == pygame.MOUSEMOTION:
                self._pointer = self._view.place_of(event.pos)
            elif event.type == pygame.MOUSEBUTTONUP:
                self._held.discard(event.button)
            elif event.type == pygame.MOUSEBUTTONDOWN and playing:
                self._held.add(event.button)
            elif event.type == pygame.MOUSEBUTTONDOWN:
                place = self._view.place_of(event.pos)
                gaps = [math.dist(place, (fighter.x, fighter.y)) for fighter in match.fighters]
                self._selected = gaps.index(min(gaps))
        return stepping

    def _controls(self, person: Fighter) -> Controls:
        """The pointer has no height, so a person's shots rise or dip to the nearest enemy."""
        east = _axis(self._held, (pygame.K_d, pygame.K_RIGHT), (pygame.K_a, pygame.K_LEFT))
        north = _axis(self._held, (pygame.K_w, pygame.K_UP), (pygame.K_s, pygame.K_DOWN))
        aim = direction(self._pointer[0] - person.x, self._pointer[1] - person.y)
        pitch = 0.0
        if enemy := min(person.enemies(), key=lambda e: distance(person, e), default=None):
            pitch = direction(distance(person, enemy), enemy.z + HEIGHT / 2 - person.z - MUZZLE)
        if not person.rounds.get(self._weapon or ""):
            loaded = (name for name in (person.weapon, *person.rounds) if person.rounds[name])
            self._weapon = next(loaded, None)
        return Controls(
            course=direction(east, north),
            pace=float(bool(east or north)),
            turn=wrapped(aim - person.facing),
            pitch=pitch,
            weapon=self._weapon,
            fire=pygame.BUTTON_LEFT in self._held,
        )


def _axis(held: Container[int], more: tuple[int, ...], less: tuple[int, ...]) -> int:
    return any(key in held for key in more) - any(key in held for key in less)


def _map_size(layout: Layout) -> tuple[int, int]:
    rows, cols = layout.land.heights.shape
    return round(cols * CELL * _SCALE), round(rows * CELL * _SCALE)


class View:
    def __init__(self, screen: Screen, layout: Layout, hint: str) -> None:
        self._screen, self._land, self._hint = screen, layout.land, hint
        self._map = pygame.Rect((0, _HEADER), _map_size(layout))
        self._ground = _terrain_picture(layout.land, self._map.size, _SCALE)
        self._overlay = pygame.Surface(screen.surface.get_size(), pygame.SRCALPHA)
        self._cone_mask = _cone_mask()

    def place_of(self, pixel: Pixel) -> tuple[float, float]:
        return pixel[0] / _SCALE, (self._map.bottom - pixel[1]) / _SCALE

    def draw(self, match: Match, selected: Fighter, lag: float) -> None:
        """`lag` is the share of the latest tick that has yet to be shown."""
        surface = self._screen.surface
        colours = dict(zip(match.fighters, cycle(_FIGHTER_COLOURS)))
        surface.fill(BACKGROUND)
        surface.blit(self._ground, self._map)
        surface.set_clip(self._map)
        poses = {fighter: _pose(fighter, lag) for fighter in match.living}
        for fighter, pose in poses.items():
            self._cone(fighter, pose, colours[fighter], 120 if fighter is selected else 85)
        for pickup in match.pickups:
            self._pickup(pickup, match.time)
        self._overlay.fill((0, 0, 0, 0))
        for shot in match.shots:
            self._shot(shot, match.time - (1 + lag) * DT, lag)
        surface.blit(self._overlay, (0, 0))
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
        self._overlay.fill((0, 0, 0, 0))
        touched = pygame.draw.polygon(self._overlay, (*colour, alpha), outline)
        lit = self._cone_mask.get_rect(center=outline[0])
        self._overlay.blit(self._cone_mask, lit, special_flags=pygame.BLEND_RGBA_MULT)
        self._screen.surface.blit(self._overlay, touched.clip(lit), touched.clip(lit))

    def _pickup(self, pickup: Pickup, now: float) -> None:
        surface, kind = self._screen.surface, pickup.item.kind
        x, y = centre = self._pixel(pickup.item.x, pickup.item.y)
        if pickup.back_at > now:
            pygame.draw.aacircle(surface, (88, 96, 110), centre, 6, 1)
        elif pickup.weapon:
            box, colour = pygame.Rect(x - 13, y - 9, 26, 18), _WEAPON_COLOURS[pickup.weapon]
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
        gun, colour = GUNS[shot.weapon], _WEAPON_COLOURS[shot.weapon]
        tail, head = (pygame.Vector2(self._pixel(*p[:2])) for p in (shot.tail, shot.position))
        if shot.ended_at is None:
            nose = head.lerp(tail, lag)
            wake = nose + (tail - head) * (1.5 if gun.splash else 0.4)
            pygame.draw.line(self._overlay, (*colour, 130 if gun.splash else 255), wake, nose, 3)
            pygame.draw.circle(self._overlay, colour, nose, 4 if gun.splash else 2)
            return
        age = min(max((now - shot.ended_at) / TRAIL_TIME, 0), 1)
        if gun.splash:
            radius = gun.splash * _SCALE * (0.4 + 0.6 * age)
            pygame.draw.circle(self._overlay, (*colour, int(170 * (1 - age))), head, radius)
        elif gun.speed == math.inf:
            width, alpha = (3, 255 * (1 - age)) if gun.reload > 1 else (1, 220 * (1 - age) ** 3)
            pygame.draw.line(self._overlay, (*colour, int(alpha)), tail, head, width)
        pygame.draw.circle(self._overlay, (*colour, int(255 * (1 - age))), head, 3)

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
        screen, x, middle = self._screen, 18, _HEADER // 2 + 1
        size = 34 if len(colours) <= 4 else 20
        for fighter, colour in colours.items():
            x = screen.text(
                fighter.name, (x, middle), size=size, colour=colour, anchor="midleft"
            ).right
            x = screen.text(str(fighter.score), (x + 10, middle), size=size, anchor="midleft").right
            x += size
        clock = panel.clock_text(screen, match.seconds - match.time)
        if match.is_over:
            clock = f"{match.winner.name} wins" if match.winner else "a draw"
        right = self._map.right - 18
        screen.text(clock, (right, middle), size=30, anchor="midright")
        foot = self._map.bottom + _FOOTER // 2
        screen.text(self._hint, (18, foot), size=17, colour=FAINT, anchor="midleft")
        if match.deaths and match.time < match.deaths[-1][0] + _KILL_FEED_TIME:
            _, victim, killer = match.deaths[-1]
            event = "loses a point" if killer is victim else f"frags {victim.name}"
            words, colour = f"{killer.name} {event}", colours[killer]
            screen.text(words, (right, foot), size=19, colour=colour, anchor="midright")

    def _panel(self, match: Match, fighter: Fighter, colour: Colour) -> None:
        status = (
            f"health {max(0, math.ceil(fighter.health))}    armour {fighter.armour:.0f}    "
            f"{fighter.weapon.replace('_', ' ')} {fighter.rounds[fighter.weapon]}"
        )
        bot = match.bots.get(fighter)
        panel.draw(self._screen, fighter.name, status, bot.agent if bot else None, colour)


def _cone_mask() -> pygame.Surface:
    """A mask that fades a view cone with distance, so that the ground still shows."""
    radius = _CONE_LENGTH * _SCALE
    mask = pygame.Surface((2 * radius, 2 * radius), pygame.SRCALPHA)
    mask.fill((255, 255, 255))
    offsets = np.linspace(-1, 1, 2 * radius)
    fade = (1 - np.hypot(offsets[:, None], offsets)).clip(0) ** 1.5
    pygame.surfarray.pixels_alpha(mask)[...] = 255 * fade
    return mask


def _pose(fighter: Fighter, lag: float) -> tuple[float, float, float]:
    x, y, facing = fighter.previous
    return (
        fighter.x + (x - fighter.x) * lag,
        fighter.y + (y - fighter.y) * lag,
        fighter.facing + wrapped(facing - fighter.facing) * lag,
    )


def _terrain_picture(land: Terrain, size: tuple[int, int], scale: float) -> pygame.Surface:
    """With `scale` pixels to a step and north at the top. Shadows are real lines of sight."""
    across, down = ((np.arange(count) + 0.5) / scale for count in size)
    x, y = np.meshgrid(across, down[::-1], indexing="ij")
    z = np.nan_to_num(land.height(x, y), nan=WALL)
    colours = np.stack([np.interp(z, list(_TINTS), c) for c in np.array([*_TINTS.values()]).T], -1)
    friction = land.layer("friction", x, y)
    for value, tint in _SURFACES.items():
        colours[(friction == value) & (z == 0)] = tint
    colours[((x % 2 < 1 / scale) | (y % 2 < 1 / scale)) & (z < WALL) & (z >= 0)] *= 0.92

    points = np.stack([x, y, z + 0.02], -1).reshape(-1, 3)
    sunlit = land.visible(points, points + _SUN * (WALL - PIT) * (0.6, 0.6, 1)).reshape(size)
    facing_sun = np.nan_to_num(land.normal(x, y) @ _SUN, nan=1.0)
    light = np.where(sunlit, 1.0, 0.74) * (0.85 + 0.25 * facing_sun.clip(-1, 1))
    lava = 0.8 + 0.15 * np.sin(1.7 * x + 2 * np.sin(1.3 * y)) * np.cos(2.1 * y)
    light = np.where(z == PIT, lava, light)
    return pygame.surfarray.make_surface((colours * light[..., None]).clip(0, 255).astype(np.uint8))
