"""The errors that users can mend. The command line prints them as one line."""

from collections.abc import Iterable
from difflib import get_close_matches

from diin_data.errors import InputError as UserError

__all__ = ["Interrupted", "RunError", "UserError", "nearest"]


def nearest(word: str, known: Iterable[str]) -> str:
    return get_close_matches(word.lower(), list(known), n=1, cutoff=0)[0]


class RunError(RuntimeError):
    """Training cannot go on, though the command was right."""


class Interrupted(Exception):
    """A signal ended the run, after it was saved."""

    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.signal_number = signal_number
