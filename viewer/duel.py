"""The screen in which a person plays: a replay of a growing log, with actions to choose."""

import pygame

from tokenbrawl.replays.records import SCRIPTS
from tokenbrawl.sim.errors import TokenbrawlError
from tokenbrawl.viewer import action_bar
from tokenbrawl.viewer.feed import Feed
from tokenbrawl.viewer.film import Film
from tokenbrawl.viewer.replay import Branch, Replay
from tokenbrawl.viewer.seat import Seat, TakeOver
from tokenbrawl.viewer.theme import MARKS, SIDES
from tokenbrawl.viewer.window import Window


def brancher(window: Window, take_over: TakeOver) -> Branch:
    def branch(film: Film, decision: int, side: int) -> str:
        if film.grading.loading:
            return "The opponent needs the solver, which is still at work. Try again in a moment"
        try:
            window.push(Duel(window, take_over(film.log, decision, side), branch))
        except TokenbrawlError as error:
            return str(error)
        return ""

    return branch


class Duel(Replay):
    poll_every = 1

    def __init__(self, window: Window, seat: Seat, branch: Branch) -> None:
        self._seat = seat
        self._chosen, self._action = -1, ""
        super().__init__(window, Feed(seat.source), branch)
        self.playback.seek(0 if self.film.over else self.film.last, self.film.last)
        self.view.secret, self.notice = not self.film.over, ""

    def _lay_out(self, size: tuple[int, int]) -> None:
        super()._lay_out(size)
        if self.view.secret:
            self.toolbar.buttons.clear()

    @property
    def actions(self) -> action_bar.ActionBar:
        """They are those of the state on show, so that they never run ahead of the picture."""
        film, layout = self.film, self.board.layout
        assert film.kit.choices is not None
        choices = film.kit.choices(film.game, film.state(self.playback.frame // film.pace), self._seat.side)
        return action_bar.ActionBar(choices, layout.footer, layout.u)

    def _footer(self) -> int:
        return action_bar.HEIGHT if self.view.secret else super()._footer()

    def legal(self) -> tuple[str, ...]:
        """What the person may choose now. Nothing, until enough of the last step has been seen."""
        match, side = self.film.log.match, self._seat.side
        asked = not self.film.over and side in match.waiting() and self._chosen < len(match.steps)
        seen = self.playback.frame >= self.film.last - int(self.film.pace * self.film.kit.early)
        ready = asked and seen and not (self._seat.stopped or self.helping)
        return match.game.legal(match.state, side) if ready else ()

    def handle(self, event: pygame.Event) -> None:
        action = self.actions.action_for(event) if self.view.secret and not self.helping else None
        if action is None:
            super().handle(event)
        elif action in self.legal():
            self._chosen, self.playback.paused, self.notice = len(self.film.steps), False, ""
            self._action = action
            self._seat.choose(self._chosen, action)
        elif self.legal():
            self.say(self.actions.choices[action].refusal)
        elif self.playback.paused:
            self.do("end")

    def do(self, command: str) -> None:
        if command.startswith("take") and self.view.secret:
            self.say("Finish this match first, or leave it with Esc")
        else:
            super().do(command)

    def beat(self) -> bool:
        changed = super().beat()
        if self.film.over and self.playback.frame == self.film.last:
            self.view.secret = False
        return changed or (bool(self._seat.stopped) and self._beats % 30 == 0)

    def status(self) -> str:
        if self._seat.stopped:
            return f"Suspended. {self._seat.stopped}"
        if self.view.secret and self.playback.paused and self.playback.frame < self.film.last:
            return self.notice or "Paused. Space plays on, and End goes back to the game"
        return super().status()

    def _waiting(self) -> str:
        side, film = self._seat.side, self.film
        if len(film.sides) == 1:
            return "Your move: press a number, or click" if self.legal() else ""
        if self.legal():
            last = f"Last: {film.log.match.game.narrate(*film.steps[-1][:2], MARKS)}. " if film.steps else ""
            return f"{last}Your move as {MARKS[side]}: press a number, or click"
        other, chose = film.sides[1 - side], f"You chose {self._action}. " * (self._chosen == len(film.steps))
        return "" if other["kind"] in SCRIPTS else f"{chose}Waiting for {other['name']}"

    def _draw_footer(self, surface: pygame.Surface) -> None:
        if self.view.secret:
            self.actions.draw(surface, self.legal(), self._mouse, SIDES[self._seat.side])
        else:
            super()._draw_footer(surface)

    def close(self) -> None:
        self._seat.leave()
