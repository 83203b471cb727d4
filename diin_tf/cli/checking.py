"""`check`."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee

from diin_data.files import writing_to
from diin_data.progress import log
from diin_data.reading.answers import Answer, read_answers
from diin_data.reading.documents import read_document, read_documents
from diin_data.reading.names import listed
from diin_data.reading.options import Reading
from diin_data.reading.sources import Source
from diin_tf.checking.cases import Case
from diin_tf.checking.judging import check_cases
from diin_tf.checking.report.log import log_page
from diin_tf.checking.report.summary import Summary
from diin_tf.checking.report.terminal import result_lines, summary_lines
from diin_tf.checking.result import CheckResult
from diin_tf.cli.predicting import FEW_PAIRS, open_model
from diin_tf.cli.reading_options import reading_choices
from diin_tf.errors import UserError
from diin_tf.runs.protection import check_output, check_writable

_GATE_FAILS = 3  # the exit status
_MOST_ROWS_NAMED = 10
_ROWS_SEARCHED = 1000  # for the column of --by


def check(arguments: Namespace) -> int:
    threshold, summary = _threshold(arguments), _summary(arguments)
    is_log = arguments.texts is None and not arguments.sources
    source = Source.named(arguments.file or "-") if is_log else None
    cases = _rows(arguments, source) if source else iter([_text(arguments)])
    first = list(islice(cases, FEW_PAIRS + 1))  # bad input fails before the model is loaded
    if arguments.summary:
        names = [arguments.file, *(arguments.texts or ()), *first[0].given, *arguments.imports]
        check_output(arguments.summary, [Source.named(n) for n in names if isinstance(n, str)])
        check_writable(arguments.summary.parent)
    is_all = len(first) <= FEW_PAIRS
    model = open_model(arguments, is_all and sum(len(case.claims) for case in first) <= FEW_PAIRS)
    results = check_cases(model, first if is_all else chain(first, cases), threshold)
    results = chain([next(results)], results)  # nothing is printed before an error
    failed_ids: list[str] = []

    def noted() -> Iterator[CheckResult]:
        for result in summary.counting(results):
            if summary.fails(result) and result.id and len(failed_ids) < _MOST_ROWS_NAMED:
                failed_ids.append(result.id[:100])
            if result.problem:
                name = f"row {result.id[:100]}" if result.id else "the text"
                log.warning(f"{name} scores 0, since {result.problem}")
            yield result

    sys.stdout.writelines(_output(noted(), summary, arguments.format, source))
    sys.stdout.flush()
    if arguments.summary:
        with writing_to(arguments.summary):
            arguments.summary.write_text(json.dumps(summary.to_dict(), indent=2) + "\n")
    if failure := summary.gate_failure:
        rows = ", ".join(failed_ids + ["..."] * (summary.whole.failing > len(failed_ids)))
        log.info(f"The gate fails, since {failure}" + f": {rows}" * bool(failed_ids))
    return _GATE_FAILS if failure else 0


def _threshold(arguments: Namespace) -> float | None:
    given = {arguments.threshold, arguments.fail_under} - {None}
    if len(given) > 1:
        raise UserError("--fail-under sets the threshold too, so give only it or --threshold")
    return given.pop() if given else None


def _summary(arguments: Namespace) -> Summary:
    max_failing = arguments.max_failing
    if max_failing is None and (arguments.fail_under is not None or arguments.check_citations):
        max_failing = 0.0
    return Summary(arguments.by, arguments.check_citations, max_failing)


def _rows(arguments: Namespace, source: Source) -> Iterator[Case]:
    if not arguments.file and sys.stdin.isatty():
        raise UserError("give a FILE, a log on standard input, or --text and --source")
    if arguments.question is not None:
        raise UserError("--question goes with --text; a log's questions are read from their column")
    answers = read_answers(source, Reading(**reading_choices(arguments)))
    if arguments.by is not None:
        answers, ahead = tee(answers)
        _find_column(arguments.by, islice(ahead, _ROWS_SEARCHED))
    return map(Case.of_row, answers)


def _find_column(name: str, answers: Iterable[Answer]) -> None:
    columns: dict[str, str] = {}
    for answer in answers:
        if name in answer.fields:
            return
        columns |= answer.fields
    choice = f"choose among {listed(columns)}" if columns else "it has no column to group by"
    raise UserError(f"--by {name!r} is no other column of the log's first rows; {choice}")


def _text(arguments: Namespace) -> Case:
    if arguments.file or arguments.texts is None:
        raise UserError("give either a FILE of pairs, or both --text and --source")
    if len(arguments.texts) > 1:
        raise UserError("--text is given more than once; check each text with a command of its own")
    if not arguments.sources:
        raise UserError("there are no sources to check the text against; give --source")
    if arguments.by is not None or arguments.where:
        raise UserError("--by and --where are for a log, and not for --text")
    if "" in (names := [*arguments.texts, *arguments.sources]):  # as from a shell's unset variable
        raise UserError("--text or --source has an empty name")
    text, *sources = map(Source.named, names)
    if sum(source.is_stdin for source in (text, *sources)) > 1:
        raise UserError("standard input can be either the text or one source")
    for name, source in zip(names, (text, *sources), strict=True):
        if not (source.is_stdin or source.exists()):
            raise UserError(
                f"cannot read {name:.200}: no such file; --text and --source take a path, or - for"
                " standard input, and not a URL or the text itself"
            )
    checked = read_document(text)
    return Case.of(checked, read_documents(sources, checked), arguments.question)


def _output(
    results: Iterable[CheckResult], summary: Summary, form: str, log_file: Source | None
) -> Iterator[str]:
    if form == "json":
        yield from (json.dumps(result.to_dict()) + "\n" for result in results)
    elif form == "html" and log_file:
        yield from log_page(results, summary, str(log_file) if log_file.is_stdin else log_file.name)
    elif form == "html":
        yield from (result.to_html() for result in results)
    else:
        is_coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        for result in results:
            yield "\n".join(result_lines(result, is_coloured)) + ("\n\n" if log_file else "\n")
        if log_file:
            yield "\n".join(summary_lines(summary)) + "\n"
