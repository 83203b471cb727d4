"""Caches for a process that reads many long texts, in several threads."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, Generic, TypeVar

_LONG_TEXTS_REMEMBERED = 4

Value = TypeVar("Value")


def text_cache(
    maxsize: int, longest: int
) -> Callable[[Callable[[str], Value]], Callable[[str], Value]]:
    """As `lru_cache`, but of the texts with more than `longest` characters it keeps only a few."""

    def decorate(function: Callable[[str], Value]) -> Callable[[str], Value]:
        short, long = lru_cache(maxsize)(function), lru_cache(_LONG_TEXTS_REMEMBERED)(function)

        @wraps(function)
        def cached(text: str) -> Value:
            return short(text) if len(text) <= longest else long(text)

        return cached

    return decorate


class cached_property(Generic[Value]):
    """As Python 3.12's. In 3.11 all instances share a lock, so a long text holds up the rest."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, _: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))
