"""The yard from above, with what each watchman sees, hears and means to do."""

from __future__ import annotations

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from gumption.demos.hot_reload import HotReloader
from gumption.demos.screen import (
    BACKGROUND,
    COLOURS,
    FAINT,
    INK,
    PANEL,
    Colour,
    Screen,
    printable,
    pygame,
)
from gumption.demos.stealth.game import NOISE_SECONDS, STONES, Game
from gumption.demos.stealth.watchmen import FOV, SIGHT
from gumption.demos.stealth.yard import (
    CELL,
    CRATES,
    DEPTH,
    EYES,
    GATE,
    GOLD,
    HIDEOUTS,
    LAMPS,
    WALLS,
    WIDTH,
    Array,
    Noise,
    Yard,
)

SIZE = (1280, 720)
SCALE = SIZE[1] // DEPTH  # pixels a metre
FIELD = pygame.Rect(0, 0, WIDTH * SCALE, DEPTH * SCALE)

_LEFT, _RIGHT = FIELD.right + 24, SIZE[0] - 24
_NIGHT, _LAMPLIGHT = (19, 25, 38), (118, 88, 34)
_GOLD, _ALARM = (255, 208, 70), (255, 96, 72)
_HIDEOUT = (52, 120, 104)
_DOING: dict[str, Colour] = {
    "watching": COLOURS["yellow"],
    "searching": COLOURS["orange"],
    "answering": COLOURS["pink"],
    "calling": _ALARM,
    "chasing": _ALARM,
    "hiding": (60, 205, 150),
}
_RAYS = np.radians(np.linspace(-FOV / 2, FOV / 2, 81))
_HINTS = (
    "WASD or arrows sneak.",
    "Shift runs, noisily.",
    "A click throws a stone.",
    "R restarts. Space pauses.",
)


class View:
    def __init__(self, screen: Screen, game: Game, reloader: HotReloader) -> None:
        self.fault: str | None = None  # why the game cannot go on
        self._screen, self._game, self._reloader = screen, game, reloader
        self._watched: int | None = None  # the watchman that the studio shows
        self._floor = _floor(game.yard).convert(screen.surface)
        self._fade = _fade().convert(screen.surface)
        self._spreads: WeakKeyDictionary[Noise, tuple[Array, Array]] = WeakKeyDictionary()

    def watch_next(self) -> int:
        self._watched = 0 if self._watched is None else (self._watched + 1) % len(self._game.minds)
        return self._watched

    def draw(self) -> None:
        screen, game, watchmen = self._screen, self._game, self._game.watchmen
        colours = [_DOING.get(doing, COLOURS["sky"]) for doing in watchmen.doing]
        places = watchmen.bodies.position
        screen.surface.blit(self._floor, FIELD)
        eyes = game.yard.grid.above(places, EYES)
        for eye, heading, colour in zip(eyes, watchmen.orders["heading"], colours, strict=True):
            self._draw_cone(eye, heading, colour)
        for noise in game.noises:
            self._draw_noise(noise)
        self._draw_walls()
        paths = game.yard.grid.paths(places, watchmen.orders["goal"])
        for index in np.flatnonzero(watchmen.orders["pace"]).tolist():
            self._draw_path(paths[index].points, colours[index])
        self._draw_intruder()
        for index, colour in enumerate(colours):
            self._draw_watchman(index, colour)
        self._draw_panel(colours)
        if game.outcome:
            colour = _GOLD if game.outcome == "escaped" else _ALARM
            self._label(f"The intruder {game.outcome}", FIELD.center, colour, size=64)
        if self._reloader.error:
            screen.error(self._reloader.heading, self._reloader.error, FIELD)
        elif self.fault:
            screen.error("The game waits until the brain is mended", self.fault, FIELD)

    def _draw_cone(self, eye: Array, heading: float, colour: Colour) -> None:
        angles = _RAYS + math.radians(heading)
        rays = SIGHT * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        lengths = np.minimum(self._game.yard.land.raycast(eye, eye + rays).fraction, 1)
        outline = np.vstack([(0, 0), SCALE * rays[:, :2] * lengths[:, None]])
        corner = np.floor(outline.min(axis=0))
        glow = pygame.Surface((outline.max(axis=0) - corner + 1).tolist())
        pygame.draw.polygon(glow, colour, (outline - corner).tolist())
        glow.blit(self._fade, (-corner - SIGHT * SCALE).tolist(), None, pygame.BLEND_RGB_MULT)
        self._add(glow, eye[:2] * SCALE + corner)

    def _draw_noise(self, noise: Noise) -> None:
        """Rings at equal costs in the noise's flow field, so they bend round walls."""
        if noise not in self._spreads:
            self._spreads[noise] = _spread(noise)
        corner, shares = self._spreads[noise]
        front = noise.age / NOISE_SECONDS
        behind = (1.25 * front - shares) * noise.reach  # metres
        rings = np.clip(1 - np.abs(behind - 0.3) / 0.22, 0, 1)
        rings += np.clip(0.5 - np.abs(behind - 1.2) / 0.4, 0, 1)
        colour = np.multiply(INK, 0.6 - 0.4 * front, dtype=np.float32)
        glow = pygame.surfarray.make_surface((rings[..., None] * colour).astype(np.uint8))
        self._add(pygame.transform.smoothscale_by(glow.convert(self._floor), 2), corner * SCALE)

    def _add(self, glow: pygame.Surface, corner: Array) -> None:
        self._screen.surface.blit(glow, corner.tolist(), special_flags=pygame.BLEND_RGB_ADD)

    def _draw_walls(self) -> None:
        surface = self._screen.surface
        for blocks, edge, top in (
            (WALLS, (128, 139, 160), (70, 79, 98)),
            (CRATES, (140, 112, 78), (84, 66, 48)),
        ):
            for colour, inset in (edge, 0), (top, -4):  # all the edges first, so that walls join
                for block in blocks:
                    surface.fill(
                        colour, pygame.Rect([n * SCALE for n in block]).inflate(inset, inset)
                    )
        for hideout in HIDEOUTS:
            self._disc(hideout, 5, _HIDEOUT, 1)
        for lamp in LAMPS:
            self._disc(lamp, 4, (255, 240, 196))

    def _draw_path(self, points: Array, colour: Colour) -> None:
        """Dots that are spaced from the goal, so that they stay still as he walks."""
        backwards = points[::-1]
        lengths = np.linalg.norm(np.diff(backwards, axis=0, prepend=backwards[:1]), axis=1).cumsum()
        marks = np.arange(0.5, lengths[-1], 0.5)
        for dot in np.column_stack([np.interp(marks, lengths, axis) for axis in backwards.T]):
            self._disc(dot, 2, colour)
        self._disc(backwards[0], 6, colour, 2)

    def _draw_intruder(self) -> None:
        game = self._game
        self._disc(GATE, 20, _GOLD if game.has_gold else FAINT, 2)
        self._screen.text("gate", np.multiply(GATE, SCALE).tolist(), size=21, anchor="center")
        for stone in game.stones:
            self._disc(stone.place, 4, INK)
        self._disc(game.intruder, 13, BACKGROUND)
        self._disc(game.intruder, 11, INK)
        self._label("intruder", (game.intruder * SCALE + (0, 27)).tolist(), INK)
        self._disc(game.intruder if game.has_gold else GOLD, 8, BACKGROUND)
        self._disc(game.intruder if game.has_gold else GOLD, 7, _GOLD)
        if not game.has_gold:
            self._label("gold", np.add(np.multiply(GOLD, SCALE), (0, -24)).tolist(), _GOLD)

    def _draw_watchman(self, index: int, colour: Colour) -> None:
        watchmen = self._game.watchmen
        place, doing = watchmen.bodies.position[index], watchmen.doing[index]
        self._disc(place + 0.45 * watchmen.facing[index], 5, colour)
        self._disc(place, 12, BACKGROUND)
        self._disc(place, 10, colour)
        centre = place * SCALE
        self._screen.text(str(index), centre.tolist(), size=22, colour=BACKGROUND, anchor="center")
        if doing == "calling":
            for phase in (0, 0.5):
                self._disc(place, 14 + 70 * ((2 * self._game.time + phase) % 1), colour, 2)
        if index == self._watched:
            self._disc(place, 17, INK, 2)
        if doing:
            self._label(printable(doing[:16]), (centre - (0, 29)).tolist(), colour)

    def _draw_panel(self, colours: list[Colour]) -> None:
        screen, game, watchmen = self._screen, self._game, self._game.watchmen
        screen.surface.fill(PANEL, (FIELD.right, 0, SIZE[0], SIZE[1]))
        screen.text("Reach the gate" if game.has_gold else "Steal the gold", (_LEFT, 24), size=40)
        self._bar("light on you", "", game.yard.light(game.intruder)[0], _GOLD, 76)
        self._bar("stones", str(game.stones_left), game.stones_left / STONES, INK, 120)
        screen.text("Each watchman's suspicion", (_LEFT, 186), size=21, colour=FAINT)
        suspicion = np.nan_to_num(watchmen.orders.get("suspicion", np.zeros(len(colours))))
        for index, (doing, colour) in enumerate(zip(watchmen.doing, colours, strict=True)):
            name, note = (
                f"{index}  {printable(doing[:12])}",
                "hurt" if watchmen.health[index] < 100 else "",
            )
            self._bar(name, note, suspicion[index].max(), colour, 218 + 46 * index)
        hints = list(_HINTS)
        if self._watched is not None:
            hints.append("Tab studies the next one.")
        for index, hint in enumerate([*hints, "", "Save to change them live:"][::-1]):
            screen.text(hint, (_LEFT, SIZE[1] - 66 - 22 * index), size=22, colour=FAINT)
        screen.text(self._reloader.path.name[-26:], (_LEFT, SIZE[1] - 44), size=26)

    def _bar(self, name: str, figure: str, share: float, colour: Colour, top: int) -> None:
        screen, width = self._screen, _RIGHT - _LEFT
        screen.text(name, (_LEFT, top), size=26, colour=colour)
        screen.text(figure, (_RIGHT, top), size=26, anchor="topright")
        screen.surface.fill(BACKGROUND, (_LEFT, top + 23, width, 6))
        screen.surface.fill(colour, (_LEFT, top + 23, round(np.clip(share, 0, 1) * width), 6))

    def _label(self, words: str, centre: Sequence[float], colour: Colour, size: int = 23) -> None:
        box = pygame.Rect((0, 0), self._screen.font(size).size(words))
        box = box.inflate(size / 2, size / 5).move_to(center=centre).clamp(FIELD)
        pygame.draw.rect(self._screen.surface, BACKGROUND, box, border_radius=5)
        self._screen.text(words, box.center, size=size, colour=colour, anchor="center")

    def _disc(self, place: ArrayLike, radius: float, colour: Colour, width: int = 0) -> None:
        centre = np.multiply(place, SCALE).tolist()
        pygame.draw.aacircle(self._screen.surface, colour, centre, radius, width)


def _centres(corner: ArrayLike, size: ArrayLike, step: float) -> Array:
    """The middles of squares of side `step`, by x and then y as pygame has it."""
    counts = np.round(np.divide(size, step)).astype(int).tolist()
    return np.asarray(corner + (np.moveaxis(np.indices(counts), 0, -1) + 0.5) * step)


def _floor(yard: Yard) -> pygame.Surface:
    points = _centres((0, 0), (WIDTH, DEPTH), 2 / SCALE)
    light = yard.light(points).reshape(*points.shape[:2], 1)
    is_joint = (points % 2 < 2 / SCALE).any(axis=2, keepdims=True)  # between flagstones
    colours = (_NIGHT + light * _LAMPLIGHT) * np.where(is_joint, 0.88, 1)
    floor = pygame.surfarray.make_surface(colours.astype(np.uint8))
    return pygame.transform.smoothscale(floor, FIELD.size)


def _fade() -> pygame.Surface:
    """How bright a cone of vision is, in a square round the eyes."""
    offsets = _centres((-SIGHT, -SIGHT), (2 * SIGHT, 2 * SIGHT), 1 / SCALE)
    grey = 115 - 82 * np.linalg.norm(offsets, axis=2, keepdims=True).clip(0, SIGHT) / SIGHT
    return pygame.surfarray.make_surface(grey.astype(np.uint8).repeat(3, axis=2))


def _spread(noise: Noise) -> tuple[Array, Array]:
    """A corner, and from there the cost of every second pixel, as a share of the reach."""
    corner = np.maximum(np.floor(noise.place - noise.reach), 0)
    far_corner = np.minimum(np.ceil(noise.place + noise.reach), (WIDTH, DEPTH))
    cells = _centres(corner, far_corner - corner, CELL)
    costs = noise.field.cost(cells.reshape(-1, 2)).reshape(cells.shape[:2])
    picture = Image.fromarray(np.where(np.isfinite(costs), costs, np.nan).astype(np.float32))
    zoom = round(CELL * SCALE / 2)
    smooth = picture.resize(
        (picture.width * zoom, picture.height * zoom), Image.Resampling.BILINEAR
    )
    return corner, np.nan_to_num(np.asarray(smooth) / noise.reach, nan=9)
