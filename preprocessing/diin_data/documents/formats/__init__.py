"""The formats of source files that are not read as a string, one module each.

A module has `SUFFIXES`, and `read(data: bytes, name: str) -> Document`. It extracts the file's
text, marks `Block`s in it with `Placed.of(part, start)`, and returns `Document.of(text, blocks)`.
For a table it calls `blocks.table_blocks`, and for pages of plain text `read_source` on all of
them, joined by form feeds. It imports its library only inside `read`.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from diin_data.documents.document import Document


@cache
def readers() -> dict[str, Callable[[bytes, str], Document]]:
    """By suffix, such as ".pdf"."""
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return {suffix: module.read for module in modules for suffix in module.SUFFIXES}
