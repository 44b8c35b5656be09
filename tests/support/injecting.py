"""Running real commands under a seeded series of faults, and checking that replies and money add up.

Each scenario is played twice: undisturbed, and then with the faults. It needs Linux.
"""

import json
import os
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from support.billing import FAULTS, BillingProvider, model, saved_replies
from support.events import toml, write_event
from support.full_disk import filled, no_room_anywhere, small_disk
from support.hosting import Processes, free_port, remote
from support.provider import Provider
from tokenbrawl.replays import read_run

CONCURRENCY = 6
SUSPENDED = 3
ROUNDING = 1e-6


def flags_for(settings):
    """The command-line form of a model's settings."""
    others = [f"{key}={toml(value)}" for key, value in settings.items() if key not in ("agent", "name")]
    return [settings["agent"], *(word for setting in others for word in ("-a", setting))]


def tournament(provider, out, size, limit):
    """Four models that buy thoughts, in all three APIs, with probes and calibration."""
    entrants = [
        model(provider, "a"),
        model(provider, "b", "anthropic"),
        model(provider, "c", api="responses"),
    ]
    entrants.append(model(provider, "d", "anthropic", pacing="own", bank=200))
    options = {"thoughts": 1, "max_thought": 200, "concurrency": CONCURRENCY, "max_cost_usd": limit}
    write_event(*entrants, format="swiss", pairs=size, **options)
    return {"run": ["tournament", "event.toml", "--out", out]}


def bench(provider, out, size, limit):
    tasks = ["--limit", size, "--cap", "64,128", "--framing", "neutral", "--concurrency", CONCURRENCY]
    return {
        "run": [
            "bench",
            "fighter",
            *flags_for(model(provider, "a")),
            "--out",
            out,
            *tasks,
            "--max-cost",
            limit,
        ]
    }


def hosted(provider, out, size, limit):
    """A model that the server calls, against one that joins it."""
    options = {"bank": 300, "pacing": "ask", "concurrency": CONCURRENCY, "max_cost_usd": limit}
    write_event(model(provider, "a"), remote("b"), pairs=size, **options)
    return {
        "run": ["serve", "event.toml", "--out", out, "--port", provider.host_port, "--exit-when-done"],
        "join": [
            "join",
            f"ws://127.0.0.1:{provider.host_port}",
            *flags_for(model(provider, "b", "anthropic")),
        ],
    }


@dataclass
class Outcome:
    injected: Counter = field(default_factory=Counter)
    whole: int = 0
    """How many whole replies the provider sent."""
    lost_at_kills: list = field(default_factory=list)
    """For each reply that was in flight at a kill, the seconds from its sending to the kill."""
    stops_at_the_limit: int = 0
    bill: float = 0
    reported: tuple = ()
    """The least and the most that the run says it cost."""


class Trial:
    """One run of a scenario. Its commands are started again whenever they stop, until it is finished."""

    def __init__(self, scenario, size, out, limit, luck):
        self.scenario, self.size, self.out, self.limit, self.luck = scenario, size, Path(out), limit, luck
        self.provider, self.processes, self.outcome = Provider(), Processes(), Outcome()
        self.provider.host_port, self.provider.models = free_port(), list("abcd")
        self.provider.answer = self.billing = BillingProvider(lambda: luck.random() / 30)
        self.step, self.running, self.killed_at, self.finished = limit, {}, {}, False
        self.callers = {"run": [], "join": []}

    def close(self):
        self.processes.end()
        self.provider.close()

    def keep_going(self):
        """Checks each process that has stopped, and starts it again unless the run is finished."""
        for role, process in list(self.running.items()):
            if process.poll() is not None:
                self._check_stopped(role, self.running.pop(role))
        if "run" not in self.running and not self.finished:
            self.commands = self.scenario(self.provider, self.out, self.size, self.limit)
        for role, command in self.commands.items():
            if role not in self.running and not self.finished:
                self._start(role, command)

    def _start(self, role, command):
        caller = f"{role}{len(self.processes.all)}"
        environment = os.environ | {"CALLER": caller}
        if role == "join":
            tokens = self.out / "tokens.json"
            if not tokens.exists():
                return
            environment["TOKENBRAWL_TOKEN"] = json.loads(tokens.read_text(encoding="utf-8"))["b"]
            command = [*command, "--max-cost", self.step]
        process = self.processes.start(*command, "--json", env=environment, stdout=subprocess.DEVNULL)
        process.caller, self.running[role] = caller, process
        self.callers[role].append(caller)

    def _check_stopped(self, role, process):
        said = process.said()
        assert "Traceback" not in said, said
        assert process.returncode in (0, SUSPENDED, -9) or getattr(process, "had_no_room", False), said
        if role == "join":
            assert self.billing.bill(process.caller) <= self.step + ROUNDING
        else:
            assert self.billing.bill(*self.callers["run"]) <= self.limit + ROUNDING
            self.finished = process.returncode == 0
        if "the next call may not fit" in said:
            self.outcome.stops_at_the_limit += 1
            self.limit += self.step * (role == "run")

    def play_until(self, done):
        last_call = (-1, 0)
        while not (self.finished or done()):
            self.keep_going()
            if len(self.billing.calls) != last_call[0]:
                last_call = (len(self.billing.calls), time.monotonic())
            assert time.monotonic() < last_call[1] + 120, [each.said() for each in self.processes.all[-3:]]
            time.sleep(0.002)

    def play_calls(self, count):
        target = len(self.billing.calls) + count
        self.play_until(lambda: len(self.billing.calls) >= target)

    def kill(self):
        process = self.luck.choice(list(self.running.values()))
        time.sleep(self.luck.random() / 50)
        process.kill()
        self.killed_at[process.caller] = time.monotonic()
        return process.wait() == -9

    def fill_the_disk(self, own_disk):
        """Fills the run's own disk, or every disk, for a second or until the run stops."""
        process = self.running["run"]
        process.had_no_room = True
        full = filled(self.out.parent) if own_disk and self.luck.random() < 0.5 else no_room_anywhere(process)
        with full, suppress(subprocess.TimeoutExpired):
            process.wait(1)
        return True

    def play(self, faults, calls_between, own_disk=False):
        for fault in faults:
            self.play_calls(self.luck.randint(1, calls_between))
            if fault in FAULTS:
                self.billing.faults.append(fault)
                continue
            # A process that has just been started again has nothing at stake until it has made a call.
            self.play_until(self._all_have_called)
            if not self.finished and (self.kill() if fault == "kill" else self.fill_the_disk(own_disk)):
                self.outcome.injected[fault] += 1
        self.play_until(lambda: False)
        self.outcome.injected += self.billing.injected

    def _all_have_called(self):
        callers = {call.caller for call in self.billing.calls[-200:]}
        return "run" in self.running and all(process.caller in callers for process in self.running.values())

    def check_accounts(self):
        """Checks the logs and the reported cost against the provider's own record."""
        outcome, saved = self.outcome, saved_replies(self.out)
        whole = [call for call in self.billing.calls if call.whole]
        assert not (repeated := [number for number, times in saved.items() if times > 1]), repeated
        assert not (broken := saved.keys() - {call.number for call in whole}), broken
        lost = [call for call in whole if call.number not in saved]
        assert all(call.caller in self.killed_at for call in lost), lost
        assert max(Counter(call.caller for call in lost).values(), default=0) <= 2 * CONCURRENCY
        outcome.whole = len(whole)
        outcome.lost_at_kills = [self.killed_at[call.caller] - call.sent_at for call in lost]
        data, outcome.bill = read_run(self.out).data, self.billing.bill(*self.callers["run"])
        spend = (data["suites"][0]["agents"][0]["in_folder"] if self.scenario is bench else data)["spend"]
        outcome.reported = (spend["known_usd"], spend["known_usd"] + spend["unrecorded_usd_at_most"])
        assert outcome.reported[0] - ROUNDING <= outcome.bill <= outcome.reported[1] + ROUNDING, outcome
        assert not list(Path(os.environ["TOKENBRAWL_STATE"]).glob("rescued/*"))
        return len(saved)


def results_of(out):
    """A run's ranking and decisions, without the replies' numbers and the costs."""
    run = read_run(out)
    rows = [vars(row) for row in (*run.standings, *run.scores, *run.decisions)]
    return [{key: value for key, value in row.items() if key not in ("cost_usd", "text")} for row in rows]


def run_with_faults(scenario, size, counts, seed, first_limit):
    """Plays a scenario here with `counts` of each fault, checks it, and returns its Outcome.

    The spending limit starts at `first_limit` times an undisturbed run's bill, and rises by as much again
    each time that the run stops at it.
    """
    luck = Random(seed)
    faults = list(Counter(counts).elements())
    luck.shuffle(faults)
    with ExitStack() as stack:
        calm = Trial(scenario, size, "calm", 1000, luck)
        stack.callback(calm.close)
        calm.play([], 1)
        needed = calm.check_accounts()
        own_disk = stack.enter_context(small_disk("disk", "64m"))
        trial = Trial(scenario, size, "disk/out", round(calm.outcome.bill * first_limit, 4), luck)
        stack.callback(trial.close)
        # A kill or a full disk lets about a dozen calls through, beyond those that are counted here.
        spare = needed - 14 * (counts.get("kill", 0) + counts.get("full disk", 0))
        trial.play(faults, max(1, spare // len(faults)), own_disk)
        assert trial.check_accounts() == needed
        assert results_of("disk/out") == results_of("calm")
    return trial.outcome
