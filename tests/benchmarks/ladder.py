"""What accuracy is good for, and what it is not: the figures in docs/explanation/grades.md.

python tests/benchmarks/ladder.py
"""

import numpy as np
from playing import pairs

from tokenbrawl.replays.analysis.grades import accuracy, grade
from tokenbrawl.sim.games import load_game

GAME = load_game("fighter")


class AlwaysKick:
    async def act(self, turn):
        return "kick"


class Likeliest:
    async def act(self, turn):
        found = GAME.solver().assess_one(GAME.as_seen(turn.observation))
        return found.legal[found.mix.index(max(found.mix))]


def totals(a, b, count):
    """For each pair and agent: score, given away, the sum of its accuracies, and its live decisions."""
    rows = np.zeros((count, 2, 4))
    for number, pair in enumerate(pairs(a, b, count)):
        for first, log in enumerate(pair):
            grades = grade(log.match)
            for side in (0, 1):
                own = [found for found in grades if found.ruling.side == side]
                card = accuracy(own)
                right = (card["accuracy"] or 0) * card["live"]
                given = sum(found.regret for found in own)
                rows[number, side ^ first] += (log.end["scores"][side], given, right, card["live"])
    return rows


def strength(a, b, count=504):
    rows = totals(a, b, count)[:, 0]
    score, given, right, live = rows.sum(axis=0)
    margin = 1.96 * rows[:, 0].std() / 2 / count**0.5
    names = [getattr(agent, "__name__", agent) for agent in (a, b)]
    print(
        f"{names[0]:<16} against {names[1]:<16} score {score / count / 2:.3f} +/- {margin:.3f}  "
        f"accuracy {right / live:.2f}  given away {given / count / 2:.2f}"
    )


def matches_needed(a, b, count=4000, trials=2000, most=600):
    """The fewest matches after which 95% of resampled runs put `a` ahead: by accuracy, and by results."""
    rows = totals(a, b, count)
    runs = rows[np.random.default_rng(0).integers(count, size=(trials, most))].cumsum(axis=1)
    accuracies = runs[..., 2] / np.maximum(runs[..., 3], 1)
    ahead = (accuracies[..., 0] > accuracies[..., 1], runs[..., 0, 0] > runs[..., 1, 0])
    by_accuracy, by_results = (2 * (np.flatnonzero(right.mean(axis=0) >= 0.95)[0] + 1) for right in ahead)
    print(
        f"{a:<16} against {b:<16} score {rows[:, 0, 0].mean() / 2:.2f}  matches by accuracy {by_accuracy}, "
        f"by results {by_results}: {by_results / by_accuracy:.1f} times as many"
    )


if __name__ == "__main__":
    for share in (0, 0.1, 0.2, 0.4, 0.6):
        matches_needed(f"bot:oracle:{share:g}", f"bot:oracle:{share + 0.1:g}")
    rungs = [f"bot:oracle:{share}" for share in (0, 0.1, 0.25, 0.5)]
    for agent in (*rungs, "bot:spacing", AlwaysKick, "bot:rush", "bot:random", "bot:turtle", "bot:adaptive"):
        strength(agent, "bot:oracle")
    for agent in (Likeliest, "bot:spacing"):
        strength("bot:adaptive", agent)
    strength("standin:saver", "standin:spender")
