"""The words that the pages and the manual explain, written for a reader who has never seen the game.

After a change, run `python -m tokenbrawl.replays.glossary > docs/glossary.md`.
"""

from typing import NamedTuple

WHAT_THIS_IS = (
    "Tokenbrawl is a fighting game that tests whether a language model knows when to think. Both fighters "
    "choose a move at the same time. Thinking costs tokens, from a bank that must last the whole match. "
    "The game is solved, so every move is graded against best play."
)

_TERMS = """
Accuracy: How close a side's actions were to best play, from 0 (always the worst) to 1 (always a best one).
Agent: Whatever chooses a side's actions, such as a model, a bot or a stand-in. In a run it is an entrant.
Aim: Where an agent's tokens went. It is 1 for the highest stakes, and 0 for chance or the clock.
Arena: A server with no tournament, on which anyone who can connect may ask for a match.
Audit: Asking an agent, after a match, for the instinct or the thought that it did not play at each decision.
Bank: The tokens that one side may generate in one match. It is never refilled. Also called the Token Bank.
Bench: A run in which one agent does a fixed set of tasks, called a suite.
Best play: The way of playing that no opponent can beat on average. It is often a random mix of actions.
Blunder: A decision with a regret of 0.15 or more. It gave away at least 15 points of win chance.
Bot: A script, not a language model. It spends no tokens.
Calibration: Measuring an agent's typical instinct and thought, in order to size its bank.
Cap: The most tokens that one reply may use.
Command Log: A file, ending in .tbr, that holds a match's set-up and every reply. Also called a log.
Context overflow: A conversation that no longer fits in a model's context.
Control: A pacing in which the referee, and not the agent, chooses when the agent thinks.
Cost frontier: The best result that any agent in a report reached at each cost.
Debit: The tokens that are taken from the bank for one reply.
Decision: One side's choice of an action. In the fighter, neither side sees the other's choice first.
Edition: A fixed version of the pacing bench. Results compare only within one edition.
Exploitability: What an agent loses by being predictable.
Fault: A call to a model that failed. It is not a move, and is not debited.
Framing: One of three wordings of a suite's prompt.
Gain: The win chance that a bought thought added to the instinct's, on average.
Gap: The distance between the two fighters, in cells.
Grade: The solver's assessment of a decision as best, an inaccuracy, a mistake or a blunder.
Headroom: The win chance that a thought would add at each decision, summed over a match. It can pass 1.
Inaccuracy: A decision with a regret from 0.01 to 0.05.
Instinct: A model's short first reply at a decision. It names an action, and may buy a thought.
Interval: The range that the true figure is likely to lie in, given how few matches were played.
Ledger: The file that records every paid call of a run or a match.
Live decision: A decision at which the choice matters, as the worst action has a regret of 0.01 or more.
Meeting: The matches that two entrants play against each other in one round.
Meter: What a fighter gains by being hit, and spends on its special attack.
Metering: How the tokens of a reply were counted.
Mistake: A decision with a regret from 0.05 to 0.15.
Model: A language model. It reads the rules and the position as text, and replies with an action.
Opening: The starting position of a match.
Optimal mix: How often best play chooses each action in a position.
Pacing: How an agent spreads its bank over a match, and the setting that says who decides that.
Pair: Two matches from the same opening, with the sides swapped. Also called a mirrored pair.
Probe: A few small calls that check whether a model is fit to play.
Rating: An entrant's strength within one run, on the Elo scale. A lead of 200 scores about 76%.
Referee: The part of Tokenbrawl that asks the agents, rules on their replies and advances the game.
Reflex Mode: The state of a side whose bank is empty. It cannot think, and each reply has 8 tokens at most.
Regret: The win chance that a decision gave away, compared with best play. A regret of 0.2 is 20 points.
Remote entrant: An entrant that plays from another machine, and reports its own token counts.
Ruleset: The numbers that define one version of a game, such as each attack's reach and damage.
Run: One tournament, comparison or bench, in a folder. It may be stopped and resumed.
Scaffold: A Python agent that makes its replies from calls to a language model.
Score: 1 for a win, 0.5 for a draw and 0 for a loss. Over several matches, the mean of those.
Set: A meeting that is the best of an odd number of matches.
Solver: The program that has worked out best play in every position, and grades each decision.
Stakes: The win chance that a random action would lose in a position, and so what thinking can save.
Stand-in: A script that imitates a language model. Its text and its token counts are made up.
Strategy: Instructions in words, which an event's server plays on its own model.
Thought: A longer second reply, with thinking switched on. A model buys it with tokens from its bank.
Tick: The unit of game time. There are 60 in a second.
Timing: Whether an agent thinks where that helps. It is 0 for random moments, and about 1 at best.
Token: The unit in which a model's output is counted and paid for. It is about three quarters of a word.
Verdict: The referee's ruling on a reply, such as ok or truncated.
Win chance: A side's expected score if both sides play perfectly from here. Also called the value.
"""

_SCRIPTS = """
bot:adaptive: A script that plays perfectly until it finds a habit in its opponent, and then exploits it.
bot:explorer: A script for Battle that explores, commits, and explores again if it is surprised.
bot:oracle: A script that plays perfectly. With a number, such as 0.25, that share of its moves is random.
bot:planner: A script for Farm that plans afresh each day.
bot:random: A script that picks a legal action at random.
bot:rush: A script that closes in and uses the fastest attack that reaches.
bot:spacing: A script that guards when within reach, and punishes an attack that misses.
bot:stubborn: A script for Farm and Battle that keeps to its first plan.
bot:switcher: A script for Farm that always switches crop.
bot:turtle: A script that always blocks.
standin:aware: A script that imitates a model with a few blind spots, and thinks exactly there.
standin:cautious: A script that imitates a model with a few blind spots, and thinks when the stakes are high.
standin:eager: A script that imitates a model with a few blind spots, and thinks at once, while it can.
standin:random: A script that imitates a model, and thinks at a quarter of its decisions, picked at random.
standin:saver: A script that imitates a model, and thinks only when the stakes are 0.05 or more.
standin:spender: A script that imitates a model, and thinks at every decision until its bank is empty.
"""


class Term(NamedTuple):
    name: str
    meaning: str


def _terms(lines: str) -> list[Term]:
    return [Term(*line.split(": ", 1)) for line in lines.strip().splitlines()]


TERMS = {term.name.lower(): term for term in _terms(_TERMS) + _terms(_SCRIPTS)}
"""Each term by its name in lower case, such as "best play" or "bot:rush". "reflex" is Reflex Mode's key."""
TERMS["reflex"] = TERMS.pop("reflex mode")


def script_term(name: str) -> Term | None:
    """Return the term for a bot or a stand-in, given a name such as "bot:oracle:0.25", or None."""
    return TERMS.get(":".join(name.split(":")[:2])) if ":" in name else None


def manual_page() -> str:
    """Return the text of `docs/glossary.md`."""
    lines = ["# Glossary"]
    for title, terms in (("Terms", _TERMS), ("Bots and stand-ins", _SCRIPTS)):
        lines += ["", f"## {title}", "", "| Name | Meaning |", "|---|---|"]
        lines += (f"| **{term.name}** | {term.meaning} |" for term in _terms(terms))
    return "\n".join(lines)


if __name__ == "__main__":
    print(manual_page())
