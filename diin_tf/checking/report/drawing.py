"""Draws results as HTML without scripts. It works from their dicts, and so from saved JSON too."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from diin_data.documents import plain_text as clean
from diin_data.progress import printable
from diin_tf.checking.terms import shared_words

MARKS = {"supported": "✓", "contradicted": "✗", "unsupported": "?"}

ResultDict = Mapping[str, Any]


class _Row(NamedTuple):
    before: str  # text that claims nothing
    claim: Mapping[str, Any] | None = None


def page(results: Iterable[ResultDict]) -> Iterator[str]:
    """A whole document, in pieces, each as soon as its result is there."""
    return _template().generate(results=results)


def fragment(result: ResultDict) -> str:
    """One result with its style, for a place in another page."""
    return style() + str(_template().module.drawn(result))


def style() -> str:
    return str(_template().module.style())


def tally(result: ResultDict) -> str:
    """As in "3 supported, 1 contradicted"."""
    counts = Counter(claim["verdict"] for claim in result["claims"])
    return ", ".join(f"{counts[v]:,} {v}" for v in MARKS if counts[v]) or "no claims"


def main_quotes(claim: Mapping[str, Any]) -> list[Any]:
    """The first evidence, and the second if it holds another part of a claim that was decided."""
    quotes, text = claim["evidence"][:2], clean(claim["text"])
    texts = [clean(quote["text"]) for quote in quotes]
    adds = shared_words(text, " ".join(texts)) > shared_words(text, "".join(texts[:1]))
    return quotes if adds and claim["verdict"] != "unsupported" else quotes[:1]


def _rows(result: ResultDict) -> Iterator[_Row]:
    """The whole text in order. A claim keeps the start of its line, such as a list mark."""
    text, done = result["text"], 0
    for claim in result["claims"]:
        above, _, line = text[done : claim["start"]].rpartition("\n")
        if above.strip():
            yield _Row(above.strip())
        yield _Row(line.lstrip(), claim)
        done = claim["end"]
    if rest := text[done:].strip():
        yield _Row(rest)


def _visible(text: object) -> str:
    """Keeps lines and tabs, and spells out the characters that would hide or reorder text."""
    return re.sub(r"[^\r\n\t]+", lambda line: printable(line[0]), str(text))


@cache
def _template() -> Any:
    import jinja2

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["visible"] = _visible
    source = files(__package__).joinpath("page.html").read_text("utf-8")
    helpers = {"rows": _rows, "tally": tally, "main_quotes": main_quotes, "marks": MARKS}
    return environment.from_string(source, helpers)
