"""Watching a Doom match through the bot's eyes."""

from __future__ import annotations

from pathlib import Path

from gumption.demos.deathmatch import panel
from gumption.demos.doom.marine import DT
from gumption.demos.doom.match import Match
from gumption.demos.screen import BACKGROUND, COLOURS, FAINT, INK, Screen, pygame

_PICTURE = pygame.Rect(0, 0, 800, 600)
_BOARD = 110
_OURS = COLOURS["sky"]
_BOXES = {"Player": COLOURS["orange"], "Health": COLOURS["green"], "Armor": _OURS}
_BOXES |= {"Weapon": COLOURS["yellow"], "Ammo": COLOURS["yellow"]}


class Window:
    def __init__(self, *, headless: bool, record: Path | None) -> None:
        size = _PICTURE.width + panel.WIDTH, _PICTURE.height + _BOARD
        self.screen = Screen("Gumption in Doom", size, headless=headless, fps=1 / DT, record=record)

    def show(self, match: Match, name: str) -> None:
        """Play the match until it ends, the window is closed or a headless recording is full."""
        while self.screen.is_open and self.screen.needs_frames and not match.is_over:
            keys = [event.key for event in self.screen.events() if event.type == pygame.KEYDOWN]
            self.screen.paused |= pygame.K_n in keys
            if pygame.K_n in keys or not self.screen.paused:
                match.step()
            self.draw(match, name)
            self.screen.show()

    def draw(self, match: Match, name: str) -> None:
        screen, marine = self.screen, match.marine
        surface = screen.surface
        surface.fill(BACKGROUND)
        pixels = marine.state.screen_buffer.tobytes()
        surface.blit(pygame.image.frombytes(pixels, _PICTURE.size, "RGB"), _PICTURE)
        for label in marine.state.labels:
            if colour := _BOXES.get(label.object_category):
                box = pygame.Rect(label.x, label.y, label.width, label.height).inflate(8, 8)
                pygame.draw.rect(surface, colour, box.clip(_PICTURE), 2, border_radius=3)
        self._scoreboard(match, name)
        status = (
            f"health {marine.health:.0f}    armour {marine.armour:.0f}    deaths {match.deaths}"
        )
        panel.draw(screen, name, status, match.bot.agent, _OURS)
        clock = panel.clock_text(screen, match.setup.seconds - match.time)
        screen.text(clock, (surface.get_width() - 16, 14), size=30, anchor="topright")

    def _scoreboard(self, match: Match, name: str) -> None:
        ours, rivals = match.scores()
        rows = [(name, ours, _OURS), *((rival, frags, INK) for rival, frags in rivals.items())]
        rows.sort(key=lambda row: -row[1])
        top = _PICTURE.bottom
        for place, (who, frags, colour) in enumerate(rows):
            x = (place + 0.5) * _PICTURE.width / len(rows)
            self.screen.text(str(frags), (x, top + 16), size=40, colour=colour, anchor="midtop")
            self.screen.text(who, (x, top + 50), size=19, colour=colour, anchor="midtop")
        hint = "Boxes mark what it can see.     Space: pause     N: one step     Esc: leave"
        self.screen.text(hint, (18, top + _BOARD - 22), size=17, colour=FAINT)
