"""What a terminal and a page both say of a result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter
from typing import TYPE_CHECKING

from diin_tf.checking.outputs import Citation, Claim, Evidence, Skipped, SourceName
from diin_tf.checking.terms import shared_words

if TYPE_CHECKING:
    from diin_tf.checking.result import CheckResult

NOT_CHECKED = "not checked"
CLAIM_MARKS = {"supported": "✓", "contradicted": "✗", "unsupported": "?"}
MARKS = CLAIM_MARKS | {"no claims": "–", NOT_CHECKED: "!"}

_MOST_QUOTED = 600  # characters


def outcome(result: CheckResult) -> str:
    """Its verdict, unless a problem kept it from being judged."""
    return NOT_CHECKED if result.problem else result.verdict


def tally(result: CheckResult) -> str:
    """As in "3 supported, 1 contradicted, 1 skipped"."""
    counts = Counter[str](claim["verdict"] for claim in result.claims)
    counts["skipped"] = len(result.skipped)
    names = (*CLAIM_MARKS, "skipped")
    return ", ".join(f"{counts[name]:,} {name}" for name in names if counts[name]) or "no claims"


def parts(result: CheckResult) -> list[Claim | Skipped]:
    """In the order of the text."""
    found: list[Claim | Skipped] = [*result.claims, *result.skipped]
    return sorted(found, key=itemgetter("start"))


def figure(probability: float, threshold: float) -> str:
    """With two decimals, or as many as keep it on its side of the threshold."""
    digits = 2
    while (round(probability, digits) >= threshold) != (probability >= threshold):
        digits += 1
    return f"{probability:.{digits}f}"


def cut(text: object, most: int = _MOST_QUOTED) -> str:
    whole = str(text)
    return whole if len(whole) <= most else f"{whole[:most]}… ({len(whole):,} characters)"


def source_name(source: SourceName) -> str:
    """A person counts from 1, as a citation does."""
    name = str(source + 1) if isinstance(source, int) else cut(source, 200)
    return f"Source {name}" if name.isdecimal() else name


def place(quote: Evidence, *beside: Evidence) -> str:
    first, *_, last = sorted(each["line"] for each in (quote, quote, *beside))
    lines = f"line {first}" if first == last else f"lines {first} to {last}"
    where = f"page {quote['page']}" if "page" in quote else lines
    return f"{where} ({quote['stance']} it)" if "stance" in quote else where


def main_quotes(claim: Claim) -> list[Evidence]:
    """The first evidence, and the next if it may have had a part in the verdict."""
    quotes = claim["evidence"][:2]
    if len(quotes) < 2 or "stance" in quotes[1]:
        return quotes
    text, first, second = map(cut, (claim["text"], *(quote["plain"] for quote in quotes)))
    if claim["verdict"] == "contradicted":
        return quotes if shared_words(text, second) else quotes[:1]
    adds = shared_words(text, f"{first} {second}") > shared_words(text, first)
    return quotes if adds and claim["verdict"] == "supported" else quotes[:1]


def unmatched_runs(text: str, claim: Claim) -> list[tuple[int, int]]:
    """Its unmatched words, joined where they overlap or only a space or a hyphen parts them."""
    runs: list[tuple[int, int]] = []
    for word in claim["unmatched"]:
        is_joined = runs and text[runs[-1][1] : word["start"]] in ("", " ", "-")
        runs.append((runs.pop()[0] if is_joined else word["start"], word["end"]))
    return runs


def wrong_citations(result: CheckResult) -> Iterator[Citation]:
    cited = (citation for claim in result.claims for citation in claim["citations"])
    return (citation for citation in cited if citation["supports"] is False)


def citation_note(citation: Citation) -> str:
    mark, source = cut(citation["mark"], 200), citation["source"]
    if citation["supports"] is None:
        return (
            f"Citation {mark} was not checked: it names no known source (cite a file by its name)"
        )
    if source is None:
        return f"Wrong citation {mark}: there is no such source"
    if citation["supports"]:
        return f"Citation {mark}: {source_name(source)} supports this"
    return f"Wrong citation {mark}: {source_name(source)} does not support this"
