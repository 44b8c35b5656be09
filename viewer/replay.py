"""The screen that plays a match, and what each control does."""

from collections.abc import Callable

import pygame

from tokenbrawl.replays.grades import Grade
from tokenbrawl.viewer import toolbar
from tokenbrawl.viewer.board import Board
from tokenbrawl.viewer.controls import REPEATING, command_for, draw_help, withheld
from tokenbrawl.viewer.feed import Feed
from tokenbrawl.viewer.film import FPS, Film
from tokenbrawl.viewer.kit import View
from tokenbrawl.viewer.playback import Playback
from tokenbrawl.viewer.theme import MARKS
from tokenbrawl.viewer.window import Window

Branch = Callable[[Film, int, int], str]
"""Opens a screen in which the person takes over a side at a decision. Returns why not, if it could not."""


class Replay:
    poll_every = 6

    def __init__(self, window: Window, feed: Feed, branch: Branch, frame: int | None = None) -> None:
        self._window, self._feed, self._branch = window, feed, branch
        self.film = feed.opened()
        self.title = feed.source.name
        self.playback = Playback(self.film.first if frame is None else min(frame, self.film.last))
        self.playback.paused = frame is None and self.film.first > 0 and self.film.over
        self.view = View()
        self.helping = False
        self.notice = "Press H for the controls"
        self._notice_left = 3 * FPS
        self._beats = 0
        self._mouse = (-1, -1)
        self._dragging: Callable[[tuple[int, int]], None] | None = None
        self._worst = -1
        self._lay_out(window.surface().size)

    def _lay_out(self, size: tuple[int, int]) -> None:
        self.board = Board(self.film, size, self._footer(), self.view)
        self._withheld = withheld(self.film, self.board.blind)
        self.toolbar = toolbar.Toolbar(self.board.layout.footer, self.board.layout.u, self._withheld)

    def _footer(self) -> int:
        return toolbar.HEIGHT

    def say(self, notice: str) -> None:
        self.notice, self._notice_left = notice, 4 * FPS

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN:
            command = command_for(event)
            if command and (not event.repeated or command in REPEATING):
                self.do(command)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._click(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT:
            self._dragging = None
        elif event.type == pygame.MOUSEMOTION:
            self._mouse = event.pos
            if self._dragging:
                self._dragging(event.pos)
        elif event.type == pygame.MOUSEWHEEL:
            for panel in self.board.panels:
                if panel.area.collidepoint(self._mouse):
                    self.playback.paused = True
                    panel.scroll(-2 * event.y)

    def _click(self, point: tuple[int, int]) -> None:
        board = self.board
        panel = next((panel for panel in board.panels if panel.scrollbar.collidepoint(point)), None)
        if self.helping:
            self.helping = False
        elif command := self.toolbar.at(point):
            self.do(command)
        elif board.timeline.area.collidepoint(point):
            self._dragging = lambda at: self.playback.seek(board.timeline.frame_at(at[0]), self.film.last)
        elif panel:
            self._dragging, self.playback.paused = lambda at: panel.drag(at[1]), True
        elif board.layout.stage.collidepoint(point) and not self.view.tall:
            self.do("pause")
        if self._dragging:
            self._dragging(point)

    def do(self, command: str) -> None:
        film, playback, frame = self.film, self.playback, self.playback.frame
        # A takeover that is not on offer still says why not.
        if command in self._withheld and not command.startswith("take"):
            return
        match command:
            case "pause" if film.over and frame == film.last:
                playback.seek(0, film.last)
                playback.paused = False
            case "pause":
                playback.paused = not playback.paused
            case "back":
                self._stop_at(film.decision(max(0, frame - 1)) * film.pace)
            case "forward":
                following = film.decision(frame) + 1
                self._stop_at(following * film.pace if following < len(film.steps) else film.last)
            case "frame back" | "frame forward":
                self._stop_at(frame + (1 if command == "frame forward" else -1))
            case "start":
                playback.seek(0, film.last)
            case "end":
                playback.seek(film.last, film.last)
                playback.paused &= film.over
            case "slower" | "faster":
                playback.change_speed(1 if command == "faster" else -1)
            case "reading":
                playback.reading = not playback.reading
                self.say("Reading mode: Space plays to the next decision" if playback.reading else "")
            case "next blunder" | "previous blunder":
                self._to_blunder(1 if command == "next blunder" else -1)
            case "worst":
                self._to_worst()
            case "next thought":
                self._to_thought()
            case "scroll up" | "scroll down" | "page up" | "page down":
                playback.paused = True
                for panel in self.board.panels:
                    lines = max(1, panel.rows - 1) if command.startswith("page") else 1
                    panel.scroll(lines if command.endswith("down") else -lines)
            case "tall" | "options" | "meter" | "reach":
                setattr(self.view, command, not getattr(self.view, command))
            case "take A" | "take B":
                playback.paused = True
                self.say(self._branch(film, film.decision(frame), MARKS.index(command[-1])))
            case "full screen":
                self._window.toggle_full_screen()
            case "help":
                self.helping = not self.helping
            case "leave":
                self._leave()
            case "quit":
                self._window.quit()

    def _leave(self) -> None:
        if self.helping:
            self.helping = False
        elif self.view.tall:
            self.view.tall = False
        elif self._window.full and len(self._window.screens) == 1:
            self._window.toggle_full_screen()
        else:
            self._window.pop()

    def _stop_at(self, frame: int) -> None:
        self.playback.seek(frame, self.film.last)
        self.playback.paused = True

    def _errors(self) -> list[Grade]:
        errors = self.film.grading.worst_first()
        if not errors:
            flawless = "Neither side made an error" if self.film.sides[1:] else "It made no error"
            self.say(self.film.grading.status or flawless)
        return errors

    def _show(self, grade: Grade, lead: str) -> None:
        self._stop_at(grade.ruling.decision * self.film.pace)
        self.say(f"{lead}: {MARKS[grade.ruling.side]}'s {grade.ruling.action} gave away {grade.regret:.2f}")

    def _to_blunder(self, way: int) -> None:
        """In a match with no blunder, the gravest kind of error that it has stands in."""
        if errors := self._errors():
            label, frame, pace = errors[0].label, self.playback.frame, self.film.pace
            found = sorted((g for g in errors if g.label == label), key=lambda g: way * g.ruling.decision)
            grade = next((g for g in found if way * (g.ruling.decision * pace - frame) > 0), found[0])
            self._show(grade, "Blunder" if label == "blunder" else f"No blunders. {label.capitalize()}")

    def _to_thought(self) -> None:
        film = self.film
        bought = [ruling for step in film.steps for ruling in step.rulings if ruling.thought]
        later = (ruling for ruling in bought if ruling.decision * film.pace > self.playback.frame)
        if (ruling := next(later, bought[0] if bought else None)) and (effect := film.effect(ruling)):
            self._stop_at(ruling.decision * film.pace)
            self.say(f"{MARKS[ruling.side]}'s thought: {effect.sentence}")
        else:
            self.say("No thought was bought")

    def _to_worst(self) -> None:
        if errors := self._errors():
            # A model's errors matter more than those of the bot that it played.
            tops = [grade for side in (0, 1) for grade in self.film.grading.worst_first(side)[:1]]
            tops.sort(key=lambda grade: (not self.film.metered(grade.ruling.side), -grade.regret))
            order = tops + [grade for grade in errors if grade not in tops]
            last = order[self._worst % len(order)].ruling.decision * self.film.pace
            again = self._worst >= 0 and self.playback.frame == last
            self._worst = (self._worst + 1) % len(order) if again else 0
            lead = "Worst of its side" if self._worst < len(tops) else "Next worst"
            self._show(order[self._worst], lead)

    def beat(self) -> bool:
        playback, before = self.playback, (self.playback.frame, self.film.grading.status)
        self._beats += 1
        changed = self._beats % self.poll_every == 0
        if changed and self._feed.poll():
            self.film = self._feed.film or self.film
            playback.seek(playback.frame, self.film.last)
        else:
            # The solver's progress, and a source's trouble, change without any new record.
            changed &= (bool(self.film.grading.status) or not self.film.over) and self._beats % 30 == 0
        film = self.film
        if not (self.helping or self._dragging):
            playback.beat(film.last, film.next_reply(playback.frame))
        if self._notice_left:
            self._notice_left -= 1
            if not self._notice_left:
                self.notice, changed = "", True
        return changed or before != (playback.frame, film.grading.status)

    def status(self) -> str:
        film = self.film
        if self._feed.problem:
            return f"Stopped reading {self._feed.problem}"
        if self.notice or film.over or self.playback.frame < film.last:
            return self.notice
        faults = [fault for fault in film.log.faults if fault["index"] == len(film.steps)]
        if faults and faults[-1]["side"] in film.log.match.waiting():
            return f"Waiting. {MARKS[faults[-1]['side']]}'s last call failed: {faults[-1]['message']}"
        return self._feed.source.trouble or self._waiting()

    def _waiting(self) -> str:
        return f"Unfinished: waiting for the replies to decision {len(self.film.steps)}"

    def draw(self, surface: pygame.Surface) -> None:
        blind = self.film.blind(self.view.secret)
        if self.board.made_for != (self.film, surface.size, self._footer(), self.view.tall, blind):
            self._lay_out(surface.size)
        self.board.draw(surface, self.playback.frame, self.view, self.status())
        self._draw_footer(surface)
        if self.helping:
            draw_help(surface, self.board.layout.u, self._withheld, blind, self.view.secret)

    def _draw_footer(self, surface: pygame.Surface) -> None:
        playback, film = self.playback, self.film
        on = {name for name, value in vars(self.view).items() if value}
        stopped = playback.paused or (film.over and playback.frame == film.last)
        states = {"pause": stopped, "reading": playback.reading, "full screen": self._window.full}
        on |= {name for name, value in states.items() if value}
        tick = f"tick {playback.frame}"
        self.toolbar.draw(surface, on, self._mouse, playback.speed, [film.place(playback.frame), tick])

    def close(self) -> None:
        pass
