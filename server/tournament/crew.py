"""Playing a plan's matches and probes in this process, each call by leave of its limits."""

import asyncio
from collections.abc import Awaitable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from tokenbrawl.agents.player import Agent, Fault, Player
from tokenbrawl.agents.roster import recruit
from tokenbrawl.agents.turn import Turn
from tokenbrawl.replays.calibration import CALIBRATION_FOLDER
from tokenbrawl.replays.grades import grade
from tokenbrawl.replays.records import SCRIPTS, Header, Side
from tokenbrawl.replays.tournament.folder import gradable
from tokenbrawl.replays.tournament.played import Played, digest
from tokenbrawl.replays.tournament.schedule import Fixture, Schedule
from tokenbrawl.replays.writer import LogBusy, LogWriter
from tokenbrawl.server.bounds import answer_cost, fault_cost, most_for
from tokenbrawl.server.calibration import Measured, calibrate
from tokenbrawl.server.probe import probe
from tokenbrawl.server.referee import Referee, Suspended
from tokenbrawl.server.retry import Halted, Patience
from tokenbrawl.server.setup import Contender
from tokenbrawl.server.tournament.file import Programme
from tokenbrawl.server.tournament.limits import Outcome, Permits
from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.game import Game

_LOCK_WAIT = 60


class Report(NamedTuple):
    """A match as it stands, with what stopped it. A problem with no `culprit` is the machine's."""

    played: Played | None
    problem: str = ""
    culprit: int | None = None


class Governed(Player):
    def __init__(self, inner: Player, side: Side, entrant: int, permits: Permits, probing: bool) -> None:
        self.info, self.doubtful = inner.info, False
        self._inner, self._side, self._entrant = inner, side, entrant
        self._permits, self._probing = permits, probing

    async def check(self) -> None:
        await self._inner.check()

    async def join(self) -> Agent:
        agent, side = await self._inner.join(), self._side

        async def act(turn: Turn) -> Answer:
            most = most_for(side, turn)
            permit, outcome = await self._permits.acquire(self._entrant, most), Outcome(None)
            try:
                answer = await cast(Awaitable[Answer], agent(turn))
                outcome = Outcome(answer_cost(side, answer), answered=True)
                return answer
            except Fault as fault:
                outcome = Outcome(fault_cost(side, fault), limited=fault.limited, after=fault.after)
                raise
            finally:
                # Not yet: the referee logs the reply before it next yields, and only then is it safe.
                outcome = outcome._replace(probe=self._probing)
                asyncio.get_running_loop().call_soon(self._permits.release, permit, outcome)

        return act


class Crew:
    free_slots, batch = 1, 32
    """Batches of matches between instant players that may run at once, and their size."""

    def __init__(
        self, programme: Programme[Schedule], folder: Path, permits: Permits, patience: Patience
    ) -> None:
        self._programme, self._folder, self._permits, self._patience = programme, folder, permits, patience
        self._plan, self.game = programme.plan, programme.plan.make_game()
        self._graded = gradable(self.game)
        self._players: dict[tuple[int, Game[Any] | None], Player] = {}

    def _player(self, entrant: int, game: Game[Any], probing: bool = False) -> Player:
        side = self._plan.entrants[entrant]
        # A script is made for one set of rules. Anyone else has one set of connections for all.
        which = (entrant, game if side["kind"] in SCRIPTS else None)
        if which not in self._players:
            player = recruit(self._programme.entrants[entrant], game)
            for key in ("model", "endpoint"):
                if player.info.get(key) != side.get(key):
                    raise InputError(f"its {key} here is {player.info.get(key)}, not {side.get(key)}.")
            self._players[which] = player
        player = self._players[which]
        return player if player.instant else Governed(player, side, entrant, self._permits, probing)

    async def probe(self, entrant: int) -> dict[str, Any] | str:
        """The report, or why there is none."""
        try:
            contender = Contender(self._player(entrant, self.game, True), self._plan.entrants[entrant])
            return await probe(contender, self.game, self._patience)
        except (Halted, InputError) as error:
            return str(error)
        finally:
            await asyncio.sleep(0)

    async def calibrate(self, entrant: int) -> Measured | str:
        """What was measured, or why nothing was. The reason is empty if the run is stopping."""
        side, prompt = self._plan.entrants[entrant], self._plan.calibration_prompt
        try:
            player = self._player(entrant, self.game)
            return await calibrate(
                player, side, self.game, prompt, self._folder / CALIBRATION_FOLDER, self._patience
            )
        except (Suspended, InputError) as error:
            return str(error)
        except (Halted, asyncio.CancelledError):
            return ""
        finally:
            await asyncio.sleep(0)

    async def play(self, fixtures: Sequence[Fixture]) -> list[Report]:
        reports = []
        for fixture in fixtures:
            reports.append(await self._play(fixture))
            await asyncio.sleep(0)
        return reports

    async def _play(self, fixture: Fixture) -> Report:
        players, problem, culprit = [], "", None
        game, header = self._set_up(fixture)
        for entrant in fixture.sides:
            try:
                players.append(self._player(entrant, game))
            except InputError as error:
                return Report(None, f"{self._plan.names[entrant]}: {error}", entrant)
        try:
            writer = await self._open(fixture, game, header)
        except InputError as error:
            return Report(None, str(error))
        with writer:
            try:
                await self._referee(fixture, writer, players)
            except Suspended as error:
                problem, culprit = str(error), None if error.side is None else fixture.sides[error.side]
            except (Halted, asyncio.CancelledError):
                pass
        log = writer.log
        grades = grade(log.match) if log.finished and self._graded else []
        return Report(digest(log, grades) if log.match.answered else None, problem, culprit)

    def _set_up(self, fixture: Fixture) -> tuple[Game[Any], Header]:
        return self._plan.set_up(fixture)

    async def _referee(self, fixture: Fixture, writer: LogWriter, players: Sequence[Player]) -> None:
        await Referee(writer, players, self._patience).run()

    async def _open(self, fixture: Fixture, game: Game[Any], header: Header) -> LogWriter:
        """An earlier attempt, on a worker that was given up, may still be logging its last reply."""
        waited = 0
        while True:
            try:
                return LogWriter(self._folder / fixture.path, header, game)
            except LogBusy:
                if (waited := waited + 1) > 4 * _LOCK_WAIT:
                    raise
                await asyncio.sleep(0.25)

    def interrupt(self, tasks: Sequence[asyncio.Task[Any]]) -> None:
        """Cut short any wait to retry. The referee still waits for replies in flight."""
        for task in tasks:
            task.cancel()

    async def close(self) -> None:
        for player in self._players.values():
            await player.close()
