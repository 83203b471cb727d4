"""The page for a log: its summary, its answers with the worst first, and a person's labels."""

import hashlib
import heapq
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from diin_data.files import key_of
from diin_tf.checking.report import drawing
from diin_tf.checking.report.summary import Summary
from diin_tf.checking.report.wording import outcome, parts, wrong_citations
from diin_tf.checking.result import CheckResult
from diin_tf.errors import RunError, UserError

_DRAWN_WITHOUT_SCRIPTS = 20  # answers, for viewers that run none, such as a CI server's


class _Drawn(NamedTuple):
    rank: tuple[int, float]  # the worst is lowest
    number: int
    html: str


def log_page(results: Iterable[CheckResult], summary: Summary, name: str) -> Iterator[str]:
    """In pieces, as the results come, which `summary` must be counting.

    After an error it ends the page, which then says that it was cut short, and raises the error.
    """
    style = drawing.page_style() + drawing.asset("log.css")
    script = drawing.asset("frame.js") + drawing.asset("log.js")
    macros = vars(drawing.templates().get_template("log.html").module)
    yield macros["start"](name, style, drawing.policy(style, script))
    stored: dict[str, int] = {}  # each distinct source's number, by its digest
    worst: list[_Drawn] = []
    failure: BaseException | None = None
    try:
        for number, result in enumerate(results):
            sources, digests = [], []
            for source, document in result.case.sources.items():
                digests.append(digest := hashlib.sha256(document.text.encode()).hexdigest())
                if digest not in stored:
                    stored[digest] = len(stored)
                    yield macros["data"]("source", document.text)
                sources.append((source, stored[digest]))
            drawn = _Drawn(_rank(result, summary), number, drawing.section(result))
            worst = heapq.nsmallest(_DRAWN_WITHOUT_SCRIPTS, [*worst, drawn])
            spans = [(part["start"], part["end"]) for part in parts(result)]
            row = {
                # A person's marks return for the same answer, also on a page that is made anew.
                "key": key_of(result.id, result.question, result.text, spans, digests),
                "id": result.id,
                "question": result.question,
                "answer": result.text,
                "sources": sources,
                "outcome": outcome(result),
                "fails": summary.fails(result),
                "miscited": any(wrong_citations(result)),
                "group": summary.group_of(result),
                "rank": drawn.rank,
                # Claims quote the same evidence again and again. Only what is shown is unpacked.
                "drawing": b64encode(zlib.compress(drawn.html.encode())).decode(),
            }
            yield macros["data"]("answer", row)
    except (Exception, KeyboardInterrupt) as error:
        failure = error
    yield macros["end"](name, summary, [drawn.html for drawn in worst], _cause(failure), script)
    if failure:
        raise failure


def _rank(result: CheckResult, summary: Summary) -> tuple[int, float]:
    """What the model found fault with comes before what it could not read."""
    if not summary.fails(result):
        return 2, result.score
    return (1 if result.problem else 0), result.score


def _cause(failure: BaseException | None) -> str | None:
    if isinstance(failure, UserError | RunError | OSError):
        return str(failure)
    if isinstance(failure, KeyboardInterrupt):
        return "it was interrupted"
    return f"it failed with {type(failure).__name__}" if failure else None
