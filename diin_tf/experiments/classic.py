"""What the earlier systems that the two reports cite have in common."""

from typing import Any

# Each reads GloVe's words and nothing else, and is judged once an epoch.
WORDS_ALONE: dict[str, Any] = {
    "corpus": "snli",
    "length": 100,
    "chars": False,
    "tags": False,
    "exact_match": False,
    "eval_every": None,
    "log_every": 100,
    "cpu_group_size": 16,
}


def from_listing(authors: str) -> str:
    """The source of a score that was read in a leaderboard or in another paper's table."""
    return f"{authors}; the score is from a listing"
