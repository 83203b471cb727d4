"""A table's row as a sentence, since a model cannot match cells with their header by counting."""

import re

from diin_data.text.cleaning import clean

_CELL_END = re.compile(r"(?i)(?<!\\)\||</t[dh]>")
_OUTER_BARS = re.compile(r"\A\s*\||(?<!\\)\|\s*\Z")


def row_in_words(header: str, row: str) -> str:
    """As in "Plan: Basic, Price: $5.", cleaned. Both are in Markdown or HTML."""
    names, values = _cells(header), _cells(row)
    names += [""] * (len(values) - len(names))
    cells = zip(names, values, strict=False)
    stated = ", ".join(f"{name}: {value}" if name else value for name, value in cells if value)
    return stated.rstrip(".") + "."


def _cells(row: str) -> list[str]:
    return [clean(cell.strip()) for cell in _CELL_END.split(_OUTER_BARS.sub("", row))]
