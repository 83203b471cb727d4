"""Pairs that a Python caller holds in memory."""

import os
from typing import Any

from preprocessing.reading.sources import Source


def as_source(pairs: Any, name: str) -> Source:
    if isinstance(pairs, str | os.PathLike):
        return Source.named(os.fspath(pairs))
    raise NotImplementedError
