"""Draws a result as HTML without scripts: for a notebook, a log's page and the server's page."""

from __future__ import annotations

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

from diin_data.progress import printable
from diin_tf.checking.outputs import Claim, Evidence
from diin_tf.checking.report import wording

if TYPE_CHECKING:
    from diin_tf.checking.result import CheckResult


def section(result: CheckResult) -> str:
    """For a page that has `drawing.css`."""
    return templates().get_template("drawing.html").render(result=result)


def fragment(result: CheckResult) -> str:
    """With its style, for a place in another's page."""
    return f"<style>{asset('drawing.css')}</style>\n{section(result)}"


def page(result: CheckResult) -> str:
    style = page_style()
    template = templates().get_template("text.html")
    return template.render(result=result, style=style, policy=policy(style))


def page_style() -> Markup:
    return asset("frame.css") + asset("drawing.css")


@cache
def asset(name: str, package: str = __package__) -> Markup:
    return Markup(files(package).joinpath(name).read_text("utf-8"))


def policy(style: str, script: str | None = None) -> str:
    """The Content-Security-Policy of a page that loads nothing, and runs only what is given."""

    def allowed(content: str) -> str:
        return f"'sha256-{b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"

    rules = ["default-src 'none'", "img-src data:", "base-uri 'none'", "form-action 'none'"]
    rules += [f"style-src {allowed(style)}", *([f"script-src {allowed(script)}"] if script else [])]
    return "; ".join(rules)


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: str(asset(name))),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.globals |= {"wording": wording, "pieces": _pieces}
    environment.filters |= {
        "passages": _passages,
        "in_reading_order": _in_reading_order,
        "visible": _visible,
        "quoted": lambda text: _visible(wording.cut(text)),
        "number": "{:,}".format,
        "percent": "{:.1%}".format,
        "css_class": lambda outcome: outcome.replace(" ", "-"),
    }
    return environment


def _pieces(text: str, claim: Claim) -> Iterator[tuple[str, bool]]:
    """The claim's text, and whether each piece of it is unmatched."""
    done = claim["start"]
    for start, end in wording.unmatched_runs(text, claim):
        yield text[done:start], False
        yield text[start : (done := end)], True
    yield text[done : claim["end"]], False


def _passages(quotes: list[Evidence]) -> Iterator[list[Evidence]]:
    """Neighbours go together if they share their headings and columns."""

    def setting(quote: Evidence) -> object:
        columns = [name for name, _ in quote["cells"]]
        return quote["source"], quote.get("page"), quote.get("stance"), quote["context"], columns

    return (list(together) for _, together in groupby(quotes, setting))


def _in_reading_order(quotes: list[Evidence]) -> list[Evidence]:
    sources = [quote["source"] for quote in quotes]
    return sorted(quotes, key=lambda quote: (sources.index(quote["source"]), quote["start"]))


def _visible(text: object) -> str:
    """Keeps lines and tabs, and spells out the characters that would hide or reorder text."""
    return re.sub(r"[^\r\n\t]+", lambda line: printable(line[0]), str(text))
