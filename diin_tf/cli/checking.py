"""`check`."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from diin_data.progress import log, printable
from diin_data.reading.answers import read_answers
from diin_data.reading.documents import read_document, read_documents
from diin_data.reading.options import Reading
from diin_data.reading.sources import Source
from diin_tf.checking.cases import Case
from diin_tf.checking.judging import check_cases
from diin_tf.checking.report import drawing
from diin_tf.checking.result import CheckResult
from diin_tf.cli.predicting import FEW_PAIRS, open_model
from diin_tf.cli.reading_options import reading_choices
from diin_tf.errors import UserError

_BELOW_THE_SCORE = 3  # the exit status
_COLOURS = {"supported": 32, "contradicted": 31, "unsupported": 33}
_MOST_ROWS_NAMED = 10


def check(arguments: Namespace) -> int:
    cases = iter(_cases(arguments))
    first = list(islice(cases, FEW_PAIRS + 1))  # bad input fails before the model is loaded
    is_all = len(first) <= FEW_PAIRS
    model = open_model(arguments, is_all and sum(len(case.claims) for case in first) <= FEW_PAIRS)
    results = check_cases(model, first if is_all else chain(first, cases))
    results = chain([next(results)], results)  # nothing is printed before an error
    least, count, failures, failed_ids = arguments.fail_under or 0, 0, 0, list[str]()

    def counted() -> Iterator[CheckResult]:
        nonlocal count, failures
        for result in results:
            count, failures = count + 1, failures + (result.score < least)
            if result.score < least and result.id and len(failed_ids) < _MOST_ROWS_NAMED:
                failed_ids.append(result.id)
            if result.problem:
                log.warning(f"row {result.id} scores 0, since {result.problem}")
            yield result

    sys.stdout.writelines(_FORMATS[arguments.format](counted()))
    sys.stdout.flush()
    if failures:
        rows = f": {', '.join(failed_ids)}{', ...' * (failures > len(failed_ids))}"
        log.info(
            f"Texts that score under {least:g}: {failures:,} of {count:,}" + rows * (count > 1)
        )
    return _BELOW_THE_SCORE if failures else 0


def _cases(arguments: Namespace) -> Iterable[Case]:
    if arguments.text is None and not arguments.sources:
        if not arguments.file and sys.stdin.isatty():
            raise UserError("give a FILE, a log on standard input, or --text and --source")
        reading = Reading(**reading_choices(arguments))
        answers = read_answers(Source.named(arguments.file or "-"), reading)
        return map(Case.of_row, answers)
    if arguments.file or arguments.text is None:
        raise UserError("give either a FILE of pairs, or both --text and --source")
    if not arguments.sources:
        raise UserError("there are no sources to check the text against; give --source")
    if "" in (names := [arguments.text, *arguments.sources]):  # as from a shell's unset variable
        raise UserError("--text or --source has an empty name")
    text, *sources = map(Source.named, names)
    if sum(source.is_stdin for source in (text, *sources)) > 1:
        raise UserError("standard input can be either the text or one source")
    checked = read_document(text)
    return [Case.of(checked, read_documents(sources, checked))]


def _table(results: Iterable[CheckResult]) -> Iterator[str]:
    """Lines are never wrapped, so that a search in a CI job's log finds a whole claim."""
    is_coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")

    def marked(verdict: str, width: int = 0) -> str:
        word = f"{drawing.MARKS[verdict]} {verdict:{width}}"
        return f"\x1b[{_COLOURS[verdict]}m{word}\x1b[0m" if is_coloured else word

    for number, result in enumerate(results):
        yield "\n" * bool(number) + (f"Row {_line(result.id)}\n" if result.id else "")
        for claim in result.claims:
            support = claim["probabilities"]["entailment"]
            yield f"{marked(claim['verdict'], 12)}  {support:.2f}  {_line(claim['text'])}\n"
            for quote in drawing.main_quotes(claim):
                name = "source " * isinstance(quote["source"], int) + _line(str(quote["source"]))
                yield f"{'':24}{name}: {_line(quote['text'])}\n"
        yield f"Score {result.score:.2f}: {drawing.tally(result.to_dict())}\n"


def _line(text: str) -> str:
    return printable(" ".join(text.split()))


_FORMATS: dict[str, Callable[[Iterable[CheckResult]], Iterable[str]]] = {
    "table": _table,
    "json": lambda results: (json.dumps(result.to_dict()) + "\n" for result in results),
    "html": lambda results: drawing.page(result.to_dict() for result in results),
}
