"""A tournament as its plan and its logs tell it: who meets next, standings and ratings."""
