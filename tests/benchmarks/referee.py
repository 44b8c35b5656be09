"""The referee's speed beside TextArena's, and its memory over many matches. Needs the `bench` extra.

python tests/benchmarks/referee.py
"""

import asyncio
import gc
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
import textarena

from tokenbrawl.server.match_setup import MatchSetup, enter
from tokenbrawl.server.retry import RetryPolicy
from tokenbrawl.sim.games import load_game

LAPS = 7


async def matches(seeds, folder):
    """Play random bots against each other, one log a match. Returns the decision points played."""
    game, points = load_game("fighter"), 0
    participants = [enter("bot:random", game), enter("bot:random", game)]
    for seed in seeds:
        setup = MatchSetup(game, participants, seed)
        with setup.open(folder / f"{seed}.tbr") as writer:
            points += len((await setup.play(writer, RetryPolicy())).match.steps)
    return points


def baseline(games):
    """Random players in TextArena's IteratedRockPaperScissors. Returns the rounds played."""
    choose, moves = random.Random(0).choice, 0
    for _ in range(games):
        env = textarena.make("IteratedRockPaperScissors-v0")
        env.reset(num_players=2)
        done = False
        while not done:
            env.get_observation()
            done, _ = env.step(choose(("[rock]", "[paper]", "[scissors]")))
            moves += 1
        env.close()
    return moves // 2


def rate(work):
    start = time.process_time()
    return work() / (time.process_time() - start)


def resident_mb():
    gc.collect()
    return psutil.Process().memory_info().rss / 1e6


def main():
    with tempfile.TemporaryDirectory() as name:

        def play(first, count):
            return asyncio.run(matches(range(first, first + count), Path(name)))

        baseline(10)
        laps = [
            (rate(lambda at=lap: play(at * 500, 500)), rate(lambda: baseline(1500))) for lap in range(LAPS)
        ]
        memory = [resident_mb()]
        for lap in range(4):
            play(LAPS * 500 + lap * 2500, 2500)
            memory.append(resident_mb())
    ours, theirs = map(statistics.median, zip(*laps, strict=True))
    ratio = statistics.median(a / b for a, b in laps)
    print(f"referee, logs included  {ours:,.0f} decision points a CPU-second")
    print(f"TextArena               {theirs:,.0f} rounds a CPU-second")
    print(f"ratio                   {ratio:.2f}, the median of {LAPS} laps (target: 0.50 or more)")
    print(f"MB, every 2,500 matches {', '.join(f'{size:.1f}' for size in memory)}")
    return ratio >= 0.5 and memory[-1] - memory[0] < 5


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
