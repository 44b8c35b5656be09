"""Tournaments: slow matches at once, speed beside TextArena, and growth. Needs the `bench` extra, and Linux.

python tests/benchmarks/tournament.py [waiting] [speed] [growth] [swiss]
"""

import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from referee import baseline, rate

from support.events import write_event
from support.playing import COMMAND, records_in
from support.provider import Provider, Say
from tokenbrawl.replays.tournament.plan import PLAN_FILE
from tokenbrawl.server import run_tournament

BOTS = ("bot:random", "bot:rush", "bot:spacing", "bot:oracle", "bot:oracle:0.5")


def command(*arguments):
    """Runs the real command. Returns its JSON, its seconds and its peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen([*COMMAND, *arguments, "--json"], stdout=subprocess.PIPE) as process:
        out = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return json.loads(out), time.perf_counter() - start, usage.ru_maxrss / 1e3


def decision_points(folder):
    return [
        len({r["index"] for r in records_in(path) if "index" in r}) for path in Path(folder).rglob("*.tbr")
    ]


def slow_provider(pipe):
    provider, calls = Provider(), []
    provider.answer = lambda request: calls.append(time.time()) or time.sleep(1) or Say("ACTION: block")
    pipe.send([provider.agent(sdk) for sdk in ("openai", "anthropic")])
    pipe.recv()
    pipe.send(calls[6])  # Each model's probe is three calls.


def waiting():
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=slow_provider, args=(theirs,), daemon=True)
    server.start()
    models = [{"agent": agent, "price": {"input": 1, "output": 5}} for agent in ours.recv()]
    write_event(*models, rules="standard", pairs=50, concurrency=100, max_cost_usd=1000)
    data, seconds, _ = command("tournament", "event.toml", "--out", "slow")
    ended = time.time()
    ours.send(None)
    playing = ended - ours.recv()
    longest = max(decision_points("slow"))
    print(f"{data['matches']} matches at once, with start-up and probes: {seconds:.1f} s")
    print(
        f"  over the longest match's {longest} s of waiting: {seconds / longest:.2f} (target: 1.25 or less)"
    )
    print(f"  from the first match's first call: {playing:.1f} s, or {playing / longest:.2f}")
    return data["matches"] == 100 and seconds <= 1.25 * longest


def speed():
    def event(out):
        assert run_tournament("event.toml", out).standings[0].accuracy
        return 1

    write_event(*BOTS, rules="standard", pairs=50)
    event("warm")
    baseline(10)
    points = sum(decision_points("warm"))
    laps = [(points * rate(lambda n=n: event(f"lap{n}")), rate(lambda: baseline(3000))) for n in range(7)]
    ratio, ours = statistics.median(a / b for a, b in laps), statistics.median(a for a, _ in laps)
    print(f"Bots, with logs, grades and ratings: {ours:,.0f} decision points a CPU-second")
    print(f"  over TextArena's rounds: {ratio:.2f} (target: 0.30 or more)")
    return ratio >= 0.3


def growth():
    runs = []
    for matches in (5_000, 50_000):
        write_event(*BOTS, rules="standard", pairs=matches // 20)
        data, seconds, peak = command("tournament", "event.toml", "--out", str(matches))
        disk = sum(path.stat().st_size for path in Path(str(matches)).rglob("*.*") if path.name != PLAN_FILE)
        print(f"{data['matches']:,} matches: {seconds:.0f} s, disk {disk / 1e6:.0f} MB, memory {peak:.0f} MB")
        runs.append((seconds, disk, peak))
    time_ratio, disk_ratio, _ = (large / small for small, large in zip(*runs, strict=True))
    print(f"  ten times the matches: {time_ratio:.1f} times the time, {disk_ratio:.1f} times the disk")
    return time_ratio < 11 and disk_ratio < 11 and runs[1][2] < 500


def swiss():
    def seconds_a_match(rounds):
        """The CPU time for each match, to play the tournament and then to resume it."""
        entrants = [{"name": f"e{n}", "agent": "bot:random"} for n in range(80)]
        write_event(*entrants, format="swiss", rounds=rounds)
        laps = [1 / rate(lambda: len(run_tournament("event.toml", f"swiss{rounds}").standings)) for _ in "12"]
        return [lap / rounds for lap in laps]

    seconds_a_match(1)
    playing, resuming = (
        long / short for short, long in zip(seconds_a_match(4), seconds_a_match(40), strict=True)
    )
    print(f"A Swiss of 80, time a match at 40 rounds over that at 4: {playing:.2f}, resuming {resuming:.2f}")
    return max(playing, resuming) < 1.25


if __name__ == "__main__":
    parts = [
        part for part in (speed, waiting, growth, swiss) if part.__name__ in sys.argv or len(sys.argv) == 1
    ]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        sys.exit(0 if all([part() for part in parts]) else 1)  # noqa: C419 (each part must run)
