"""Reads the manual's code blocks and links."""

import re
import shlex
from typing import NamedTuple

from markdown_it import MarkdownIt

from benchmarks.paths import ROOT

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ALL_PAGES = [*ROOT.glob("*.md"), *(p for d in ("docs", "tests") for p in (ROOT / d).rglob("*.md"))]


class Command(NamedTuple):
    """One command of a shell block, which may span lines."""

    text: str
    words: list[str]
    output: str | None  # the file after `>`
    status: int  # 0, unless a comment says `# status N`


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def blocks(page):
    """Each block's language and text. An indented block has no language."""
    return [(t.info, t.content) for t in _tokens(page) if t.type in ("fence", "code_block")]


def commands(block):
    text = ""
    for line in block.replace("\\\n", " ").splitlines(keepends=True):
        text += line if text else line.removeprefix("$ ")
        try:
            words = shlex.split(text, comments=True)
        except ValueError:  # a quotation goes on in the next line
            continue
        if words:
            output = words[-1] if words[-2:-1] == [">"] else None
            status = int(found[1]) if (found := re.search(r"# status (\d+)", text)) else 0
            yield Command(text.strip(), words[:-2] if output else words, output, status)
        text = ""
    assert not text, f"an open quotation in {text}"


def links(page):
    for token in _tokens(page):
        for child in token.children or ():
            if child.type in ("link_open", "image"):
                yield child.attrs.get("href") or child.attrs["src"]


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = _tokens(page)
    headings = [tokens[i + 1].content for i, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
