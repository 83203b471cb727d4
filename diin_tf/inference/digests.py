"""A model's digest, for use as a cache key."""

import hashlib
from collections.abc import Iterable
from typing import Any

from preprocessing.files import key_of


def model_digest(weights: Iterable[bytes], *description: Any) -> str:
    """`description` is all else that decides the answers, in a form that JSON can hold."""
    return key_of([hashlib.sha256(part).hexdigest() for part in weights], *description)
