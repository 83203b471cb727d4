"""Applies a list of substitutions in Python, as an export applies it with RE2."""

import re
from collections.abc import Callable

Rules = list[tuple[str, str]]  # a pattern and its replacement


def substituting(rules: Rules) -> Callable[[str], str]:
    compiled = [(re.compile(pattern, re.ASCII), replacement) for pattern, replacement in rules]

    def apply(text: str) -> str:
        for pattern, replacement in compiled:
            if pattern.search(text):  # far quicker than a `sub` that finds nothing
                text = pattern.sub(replacement, text)
        return text

    return apply
