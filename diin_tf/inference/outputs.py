"""Writes rows of predictions and tables, keeping users' text as text."""

import csv
import html
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TextIO

from diin_data.progress import printable
from diin_data.reading.labels import NLI_LABELS, are_nli, usual_name
from diin_tf.errors import UserError

Rows = Iterable[Mapping[str, Any]]


def as_markdown(text: str, special: str) -> str:
    """One line of plain text. Markdown's dialects differ in which characters are `special`."""
    one_line = html.escape(printable(" ".join(text.split())), quote=False)
    return re.sub(f"([{re.escape(special)}])", r"\\\1", one_line)


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula; an apostrophe stops that."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def write_table(out: TextIO, rows: Iterable[Sequence[Any]], delimiter: str = ",") -> None:
    plain = csv.writer(out, delimiter=delimiter, lineterminator="\n")
    # Python before 3.13 does not quote a lone carriage return by itself.
    quoted = csv.writer(out, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
    is_terminal = out.isatty()
    for row in rows:
        writer = quoted if any("\r" in str(cell) for cell in row) else plain
        cells = [_as_text(cell) for cell in row]
        writer.writerow([printable(str(cell)) for cell in cells] if is_terminal else cells)


def _extras(row: Mapping[str, Any]) -> list[str]:
    """These follow the probabilities, so that the earlier columns keep their places."""
    return ["cropped", *(["evidence"] if "evidence" in row else []), "mostly_unknown"]


def write_jsonl(out: TextIO, rows: Rows, columns: Sequence[str]) -> None:
    for row in rows:
        names = (*columns, "probabilities", *_extras(row))
        out.write(json.dumps({name: row[name] for name in names}) + "\n")


def write_csv(
    out: TextIO, rows: Rows, columns: Sequence[str], labels: Sequence[str], delimiter: str = ","
) -> None:
    rows = iter(rows)
    first = next(rows, {})
    extras = _extras(first)
    write_table(out, [[*columns, *(f"p_{label}" for label in labels), *extras]], delimiter)
    cells = (
        [*(row[name] for name in columns), *row["probabilities"].values(), *map(row.get, extras)]
        for row in (chain([first], rows) if first else ())
    )
    write_table(out, cells, delimiter)


def _kaggle(out: TextIO, rows: Rows, labels: Sequence[str]) -> None:
    _write_submission(out, ("pairID", "gold_label"), ((row["id"], row["label"]) for row in rows))


def _kaggle_numeric(out: TextIO, rows: Rows, labels: Sequence[str]) -> None:
    """NLI's labels have their usual numbers, in whatever order the model has them."""
    numbers = {
        label: NLI_LABELS.index(usual_name(label)) if are_nli(labels) else index
        for index, label in enumerate(labels)
    }
    answers = ((row["id"], numbers[row["label"]]) for row in rows)
    _write_submission(out, ("id", "prediction"), answers)


def _write_submission(
    out: TextIO, header: Sequence[str], answers: Iterable[tuple[str, Any]]
) -> None:
    """The ids must match the competition's, so none gets an apostrophe."""
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header)
    for pair_id, answer in answers:
        is_active = _as_text(pair_id) != pair_id and re.search(r"[(|!]", pair_id)
        if is_active or not pair_id.isprintable():
            raise UserError(
                f"the id {pair_id!r:.60} holds a formula or a control character, and a submission"
                " cannot escape it; use --format csv"
            )
        writer.writerow([pair_id, _as_text(answer)])


def _glue(out: TextIO, rows: Rows, labels: Sequence[str]) -> None:
    write_table(out, [["index", "prediction"]], "\t")
    write_table(out, ([index, row["label"]] for index, row in enumerate(rows)), "\t")


PREDICTION_FORMATS: dict[str, Callable[[TextIO, Rows, Sequence[str]], None]] = {
    "jsonl": lambda out, rows, _: write_jsonl(out, rows, ("id", "label")),
    "csv": lambda out, rows, labels: write_csv(
        out, rows, ("id", "premise", "hypothesis", "label"), labels
    ),
    "kaggle": _kaggle,
    "kaggle-numeric": _kaggle_numeric,
    "glue": _glue,
}
