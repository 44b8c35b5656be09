"""Events made of random entries, rulings, matches, failed writes and restarts, checked after every step."""

import errno
import os
from collections import Counter
from random import Random

import pytest

from support.paper_events import PaperEvent, paper_draft, results
from tokenbrawl.replays.runs.tournament.formats import FILE_FORMATS
from tokenbrawl.replays.runs.tournament.journal.file import JOURNAL_FILE
from tokenbrawl.replays.runs.tournament.places import places, records_of
from tokenbrawl.server.host.event.state.entrant_actions import change_strategy
from tokenbrawl.sim.errors import InputError

NAMES = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hana", "Ivo", "Jun", "Kai", "Lea"]
WEIGHTS = {
    **{"play": 14, "show": 8, "sign-up": 5, "approve": 4, "strategy": 1, "remove": 1, "seed": 1, "start": 2},
    **{"drop": 2, "disqualify": 1, "reinstate": 2, "award": 2, "replay": 2, "rename": 1, "switch": 1},
}


def everything(event):
    state = event.state
    return (
        ([vars(one).copy() for one in state.roster.signups], state.roster.names(), state.started),
        (state.rulings.all, state.show.running, list(state.show.shown)),
        (results(state.tournament), results(state.public), state.tournament and event.places()),
    )


class Evening:
    def __init__(self, draft, seed, monkeypatch, tally):
        self.random, self.tally, self.disk_is_full = Random(seed), tally, False
        self.event = PaperEvent(draft, f"event{seed}")
        monkeypatch.setattr(os, "fsync", self._sync)
        self.event.sign_up(*NAMES[: self.random.randint(1, 7)])
        if self.random.random() < 0.5:
            self.event.do("stop-show")

    def _sync(self, _):
        if self.disk_is_full:
            raise OSError(errno.ENOSPC, "No space left on device")

    def _arguments(self, action):
        state, choice = self.event.state, self.random.choice
        names = [state.called(name) for name in state.roster.names()] or NAMES
        if action in ("award", "replay") and state.tournament and state.tournament.in_order():
            meeting = choice(state.tournament.in_order())
            return [*map(state.called, self.random.sample(meeting.names, 2)), meeting.meeting.stage]
        if action == "approve":
            names = [name for name in state.roster.names() if not state.is_entered(name)] or names
        if action == "reinstate":
            names = list(map(state.called, state.rulings.removed)) or names
        second = {"seed": [choice("123")], "rename": [choice(NAMES)], "award": ["Bo"], "replay": ["Bo"]}
        return [] if action == "start" else [choice(names), *second.get(action, ())]

    def _act(self, action):
        """Do something, and return the ruling and the question that it asked, if it is the organiser's."""
        event, state, choice = self.event, self.event.state, self.random.choice
        if action == "play":
            if state.tournament and (meetings := event.open_meetings()):
                event.play_match(choice(meetings), choice((0.0, 0.0, 0.5, 1.0, 1.0)))
        elif action == "show":
            event.show_next()
        elif action == "sign-up":
            event.sign_up(choice(NAMES))
        elif action == "strategy":
            if state.roster.signups:
                event.record(
                    change_strategy(state, choice(state.roster.signups), choice(["Kick.", "Wait.", " "]))
                )
        elif action == "switch":
            event.do("stop-show" if state.show.running else "start-show")
        else:
            question = event.do(action, *self._arguments(action))
            return event.journal.entries[-1], question
        return None, ""

    def step(self):
        event, state = self.event, self.event.state
        (action,) = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))
        before, stored = everything(event), (event.folder / JOURNAL_FILE).read_bytes()
        decided, past = [
            [(one, tournament.describe(one)) for one in tournament.in_order() if one.result]
            if tournament
            else []
            for tournament in (state.tournament, state.tournament and state.under(state.rulings, True))
        ]
        self.disk_is_full = self.random.random() < 0.05
        try:
            ruling, question = self._act(action)
        except InputError as error:
            self.tally["failed writes" if "No space" in str(error) else "refusals"] += 1
            assert (everything(event), (event.folder / JOURNAL_FILE).read_bytes()) == (before, stored)
            return
        finally:
            self.disk_is_full = False
        self.tally[getattr(ruling, "action", action)] += 1
        self._check_what_was_decided(action, ruling, question, decided, past)
        self._check_places()
        if state.show.running and action not in ("show", "switch", "start", "approve"):
            assert not before[2][1] or results(state.public).items() >= {
                (folder, result) for folder, result in before[2][1].items() if result
            }
            assert sum(map(bool, results(state.public).values())) == sum(map(bool, before[2][1].values()))
        restarted = event.restarted()
        assert everything(restarted) == everything(event)
        self.event = restarted if self.random.random() < 0.1 else event

    def _check_what_was_decided(self, action, ruling, question, decided, past):
        state = self.event.state
        now = results(state.tournament)

        def has_changed(meeting):
            return now.get(meeting.folder) != (meeting.result.winner, meeting.counted)

        for meeting, words in decided:
            if has_changed(meeting) and meeting.first_folder != getattr(ruling, "meeting", None):
                self.tally["voided"] += 1
                gives_way = action == "approve" and meeting.is_walkover and not meeting.played
                assert gives_way or words in question or " more." in question, (action, words, question)
        true = {meeting.folder for meeting, _ in decided}
        for meeting, words in past if action not in ("award", "replay") else ():
            reopened = action in ("reinstate", "approve") and meeting.is_walkover
            assert reopened or meeting.folder not in true or not has_changed(meeting), (action, words)

    def _check_places(self):
        if (tournament := self.event.state.tournament) is None or not tournament.finished:
            return
        records, names, rulings = records_of(tournament), tournament.plan.names, tournament.rulings
        champion, *others = places(tournament, records)
        assert (names[champion] in rulings.removed) == (len(rulings.removed) == len(names))
        played = [records[n].has_played for n in others if not rulings.is_disqualified(names[n])]
        assert played == sorted(played, reverse=True)
        final = tournament.plan.pairing.knockout and tournament.result_of(tournament.rounds[-1].meetings[0])
        if final and final.winner is not None and names[final.winner] not in rulings.removed:
            assert champion == final.winner

    def finish(self):
        """Check that the event can reach its end from here, and that the show then tells all of it."""
        event = self.event
        if event.state.tournament:
            event.play_out()
            self._check_places()
            while event.show_next():
                pass
            assert event.state.has_ended_in_public
            assert results(event.state.public) == results(event.state.tournament)
            self.tally["finished"] += 1


@pytest.mark.parametrize("format", FILE_FORMATS)
@pytest.mark.parametrize("events", [10, pytest.param(600, marks=pytest.mark.soak)])
def test_whatever_happens_the_past_stands_and_the_event_reaches_its_end(format, events, monkeypatch):
    draft, tally = paper_draft(format), Counter()
    for seed in range(events):
        evening = Evening(draft, seed, monkeypatch, tally)
        for _ in range(evening.random.randint(20, 90)):
            evening.step()
        evening.finish()
    print(format, dict(tally))
    assert all(tally[kind] for kind in ("refusals", "failed writes", "drop", "award", "admit", "finished"))
