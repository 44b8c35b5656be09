"""What choosing when to think is worth to a stand-in: the figures in docs/explanation/token-bank.md.

python tests/benchmarks/thinking.py
"""

import sys

import numpy as np
from playing import pairs

PAIRS = 1500


def score_against_random(name):
    a, b = ({"agent": f"standin:{which}", "thoughts": 6} for which in (name, "random"))
    played = pairs(a, b, PAIRS)
    scores = np.array([[log.end["scores"][side] for side, log in enumerate(pair)] for pair in played]).mean(
        axis=1
    )
    thoughts = np.mean(
        [log.summary()["agents"][side]["thoughts"] for pair in played for side, log in enumerate(pair)]
    )
    margin = 1.96 * scores.std() / PAIRS**0.5
    print(
        f"standin:{name:<8} scores {scores.mean():.3f} +/- {margin:.3f}, with {thoughts:.1f} thoughts a match"
    )
    return scores.mean()


if __name__ == "__main__":
    saver, _ = map(score_against_random, ("saver", "spender"))
    print("Target for standin:saver: 0.61, within 0.03")
    sys.exit(0 if abs(saver - 0.61) <= 0.03 else 1)
