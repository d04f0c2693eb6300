"""The window, lettering and recording that the pygame demos share.

Call `require("demo", "pygame")` before importing this, and take `pygame` from here, which keeps
its greeting off standard output.
"""

from __future__ import annotations

import os
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, Self

from PIL import Image

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

__all__ = [
    "BACKGROUND",
    "COLOURS",
    "FAINT",
    "INK",
    "PANEL",
    "Colour",
    "Screen",
    "picture_format",
    "printable",
    "pygame",
]

Colour = tuple[int, int, int]

BACKGROUND: Colour = (18, 21, 27)
PANEL: Colour = (30, 35, 44)
INK: Colour = (232, 235, 240)
FAINT: Colour = (142, 151, 166)
# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS: dict[str, Colour] = {
    "orange": (230, 159, 0),
    "sky": (86, 180, 233),
    "green": (0, 158, 115),
    "yellow": (240, 228, 66),
    "blue": (0, 114, 178),
    "red": (213, 94, 0),
    "pink": (204, 121, 167),
}

_ANIMATIONS = {".gif": "GIF", ".webp": "WEBP", ".png": "PNG"}
_RECORDED_FPS = 20
_RECORDED_WIDTH = 800
_RECORDED_FRAMES = 900  # an animation is held in memory until it is written


class Screen:
    """A surface to draw on, which is shown in a window unless `headless`.

    Each frame, read `events()`, draw on `surface`, then `show()`. Escape or closing the window
    clears `is_open`, and Space toggles `paused`. With `record`, the first 45 seconds of frames
    are kept for `write_animation`, in the format of that file name: .gif, .webp or .png.
    """

    def __init__(
        self,
        title: str,
        size: tuple[int, int],
        *,
        headless: bool = False,
        fps: float = 60,
        record: Path | None = None,
    ) -> None:
        if record is not None and record.suffix.lower() not in _ANIMATIONS:
            raise ValueError(f"{record}: an animation's name must end in {', '.join(_ANIMATIONS)}")
        pygame.font.init()
        self.surface = pygame.Surface(size) if headless else _open_window(title, size)
        self.headless = headless
        self.is_open = True
        self.paused = False
        self._fps = fps
        self._clock = pygame.time.Clock()
        self._fonts: dict[int, pygame.font.Font] = {}
        self.record = record
        self.frames: list[Image.Image] = []
        self._shown = 0
        self._stride = max(1, round(fps / _RECORDED_FPS))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self.headless:
            pygame.display.quit()

    def events(self) -> list[pygame.event.Event]:
        """What the user has done since the last call."""
        events = [] if self.headless else pygame.event.get()
        for event in events:
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                self.is_open = False
            elif key == pygame.K_SPACE:
                self.paused = not self.paused
        return events

    def font(self, size: int) -> pygame.font.Font:
        if size not in self._fonts:
            self._fonts[size] = pygame.font.Font(None, size)
        return self._fonts[size]

    def text(
        self,
        words: str,
        position: Sequence[float],
        *,
        size: int = 20,
        colour: Colour = INK,
        anchor: str = "topleft",
    ) -> pygame.Rect:
        """Write one line, with its `anchor` (a point of `pygame.Rect`) at `position`."""
        line = self.font(size).render(words, True, colour)
        return self.surface.blit(line, line.get_rect(**{anchor: position}))

    def error(self, heading: str, error: str, area: pygame.Rect) -> None:
        """Show a message in a box at the foot of `area`."""
        # The font's letters differ in width, so a line of carets would point at the wrong word.
        lines = [line for line in error.splitlines() if line.strip(" ^")]
        lines = [piece for line in lines for piece in textwrap.wrap(printable(line), 110)][:8]
        box = pygame.Rect(20, 0, area.width - 40, 58 + 24 * len(lines))
        box.bottom = area.bottom - 20
        pygame.draw.rect(self.surface, BACKGROUND, box, border_radius=6)
        pygame.draw.rect(self.surface, COLOURS["red"], box, 2, border_radius=6)
        self.text(heading, (36, box.top + 14), size=26, colour=COLOURS["orange"])
        for index, line in enumerate(lines):
            self.text(line, (36, box.top + 44 + 24 * index), size=23)

    @property
    def is_recording(self) -> bool:
        return self.record is not None and len(self.frames) < _RECORDED_FRAMES

    @property
    def needs_frames(self) -> bool:
        """Whether a window or a recording would show what is drawn."""
        return self.is_recording or not self.headless

    def show(self) -> None:
        """Finish a frame. A window waits until the next one is due."""
        if self.is_recording and not self.paused:
            if self._shown % self._stride == 0:
                frame = self.picture()
                frame.thumbnail((_RECORDED_WIDTH, _RECORDED_WIDTH))
                self.frames.append(frame.quantize(128, Image.Quantize.FASTOCTREE))
            self._shown += 1
        if not self.headless:
            pygame.display.flip()
            self._clock.tick(self._fps)

    def picture(self) -> Image.Image:
        """The frame as it stands."""
        pixels = pygame.image.tobytes(self.surface, "RGB")
        return Image.frombytes("RGB", self.surface.get_size(), pixels)

    def write_animation(self, stream: BinaryIO) -> None:
        assert self.record is not None
        first, *rest = self.frames
        first.save(
            stream,
            _ANIMATIONS[self.record.suffix.lower()],
            save_all=True,
            append_images=rest,
            duration=round(1000 * self._stride / self._fps),
            loop=0,
        )


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def picture_format(path: Path) -> str:
    """Pillow's name for the format. Call it early, to refuse a bad name before a long run."""
    kind = Image.registered_extensions().get(path.suffix.lower(), "")
    if kind not in Image.SAVE:
        raise ValueError(f"{path}: a picture's name must end in .png, .jpg or the like")
    return kind


def _open_window(title: str, size: tuple[int, int]) -> pygame.Surface:
    advice = "Run the demo with --headless."
    try:
        pygame.display.init()
        window = pygame.display.set_mode(size)
    except pygame.error as error:
        raise OSError(f"No window could be opened ({error}). {advice}") from None
    # With no display, SDL falls back to a window that nobody can see or close.
    if pygame.display.get_driver() in ("offscreen", "dummy") and not os.getenv("SDL_VIDEODRIVER"):
        pygame.display.quit()
        raise OSError(f"There is no display to open a window on. {advice}")
    pygame.display.set_caption(title)
    return window
