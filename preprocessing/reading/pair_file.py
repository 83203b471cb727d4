"""The one reader of sentence pairs, for every layout that `docs/data.md` lists."""

import csv
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice, product
from typing import Any

from preprocessing.errors import InputError
from preprocessing.progress import log
from preprocessing.reading import delimited
from preprocessing.reading.columns import (
    SENTENCES,
    find_columns,
    is_corpus_header,
    missing_column,
    plain,
)
from preprocessing.reading.labels import NLI_LABELS, UNLABELLED, LabelSpellings
from preprocessing.reading.pairs import Pair, Sentence
from preprocessing.reading.sources import Source, is_unicode

_MOST_TITLE_LINES = 50
_JSON_START = re.compile(r"""\s*(\{\s*["'}]|\[\s*[{\[]|[{\[]\s*$)""")

Records = Iterator[tuple[int, dict[str, str]]]  # a line's number, and its text for each role


@dataclass(frozen=True)
class Reading:
    """What the user has said about their files."""

    labels: tuple[str, ...] = NLI_LABELS
    numeric_order: tuple[str, ...] | None = None  # by default, that of `labels`
    columns: Mapping[str, str] = field(default_factory=dict)
    label_map: Mapping[str, str] = field(default_factory=dict)
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    use_labels: bool = True
    two_way: bool = False


class PairFile:
    """Streams a file's pairs. `layout` and `columns` say what was understood, once it is read."""

    def __init__(self, source: Source, reading: Reading | None = None) -> None:
        self.source = source
        self.reading = reading or Reading()
        self.layout = ""
        self.columns: dict[str, str] = {}
        self._spellings = LabelSpellings(self.reading.labels, self.reading.numeric_order)
        self._told_order = False
        self.warnings: list[str] = []
        self.is_two_way = False

    def __iter__(self) -> Iterator[Pair]:
        count = 0
        for count, (line, record) in enumerate(self._records(), 1):
            premise, hypothesis = (
                Sentence(
                    record[side].strip(),
                    record.get(f"{side}_parse", ""),
                    record.get(f"{side}_binary_parse", ""),
                )
                for side in SENTENCES
            )
            label = self._label(line, record.get("label", ""))
            pair_id = record.get("id", "").strip() or str(count)
            yield Pair(premise, hypothesis, label, pair_id, record.get("genre", "").strip())
        if not count:
            raise InputError(f"{self.source} holds no pairs")

    def no_labels_error(self) -> InputError:
        hint = "" if "label" in self.columns else "; name its label column with --label-column"
        return InputError(f"{self.source} holds no labelled pairs{hint}")

    def _label(self, line: int, text: str) -> int:
        labels = self.reading.labels
        if plain(self.columns.get("label", "")) == "isduplicate" and len(labels) != 2:
            raise self.source.error(
                line,
                "is_duplicate is not an entailment label; name its two classes, as in"
                " --labels different,duplicate, or ignore it with --label-column none",
            )
        label = self._spellings.find(text)
        if label is None:
            raise self.source.error(
                line,
                f"the label {text.strip()[:80]!r} is none of {', '.join(labels)};"
                " for another task, give its labels with --labels",
            )
        if not self._told_order and self._spellings.is_number(text):
            self._told_order = True
            order = ", ".join(f"{n} = {x}" for n, x in enumerate(self._spellings.numeric_order))
            log.info(f"{self.source.name}: reading {order} (the order of --labels)")
        return label

    def _records(self) -> Records:
        lines = self.source.lines()
        first = next((entry for entry in lines if entry[1].strip()), None)
        if first is None:
            return iter(())
        lines = chain([first], lines)
        is_json = _JSON_START.match(first[1])
        return self._json_records(lines) if is_json else self._table_records(lines)

    def _json_records(self, lines: delimited.Lines) -> Records:
        self.layout = "JSON lines"

        @lru_cache(maxsize=64)  # rows may differ in their keys, but only in a few ways
        def columns_of(names: tuple[str, ...]) -> tuple[dict[str, str], str | None]:
            # A column that the user named need not be in every row, once it has been seen.
            chosen = self.reading.columns
            needed = {r: n for r, n in chosen.items() if r in SENTENCES or r not in self.columns}
            return find_columns(names, chosen), missing_column(list(names), needed)

        for number, line in lines:
            if not line.strip():
                continue
            row = self._json_object(number, line)
            columns, fault = columns_of(tuple(row))
            if fault:
                raise self.source.error(number, fault)
            self.columns |= columns
            yield number, {r: self._json_text(number, r, row[name]) for r, name in columns.items()}

    def _json_object(self, number: int, line: str) -> dict[str, Any]:
        try:
            row = json.loads(line, parse_int=str, parse_float=str)
        except RecursionError:
            raise self.source.error(number, "the JSON is nested too deeply") from None
        except ValueError as error:
            reason = getattr(error, "msg", error)
            cause = f"broken JSON ({reason}) in {line.strip()[:60]!r}; each line holds one object"
            raise self.source.error(number, cause) from None
        if not isinstance(row, dict):
            raise self.source.error(number, f"expected one JSON object, not {line.strip()[:60]!r}")
        return row

    def _json_text(self, number: int, role: str, value: Any) -> str:
        if value is None and role not in SENTENCES:
            return ""
        if isinstance(value, bool):
            return json.dumps(value)
        if not isinstance(value, str):
            raise self.source.error(number, f"the {role} is {json.dumps(value)[:60]}, not text")
        if not is_unicode(value):
            raise self.source.error(number, f"the {role} holds a lone surrogate: {value[:80]!r}")
        return value

    def _table_records(self, lines: delimited.Lines) -> Records:
        header, rows = self._table(lines)
        positions = {role: header.index(name) for role, name in self.columns.items()}
        for number, row in rows:
            if any(cell.strip() for cell in row) and [cell.strip() for cell in row] != header:
                row = self._fitted(number, row, header)
                yield number, {role: row[position] for role, position in positions.items()}

    def _table(self, lines: delimited.Lines) -> tuple[list[str], delimited.Rows]:
        """The header is the first of the lines that name the most columns, with any delimiter."""
        chosen, top = self.reading.columns, list(islice(lines, _MOST_TITLE_LINES))

        def cells(line: str, delimiter: str) -> list[str]:
            row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            return [cell.strip() for cell in row]

        def likeness(candidate: tuple[int, str]) -> tuple[int, ...]:
            index, delimiter = candidate
            names = cells(top[index][1], delimiter)
            columns = find_columns(names, chosen)
            sentences = sum(side in columns for side in SENTENCES)
            return sentences, len(columns), len(names) > 1, -index, len(names)

        index, delimiter = max(product(range(len(top)), delimited.DELIMITERS), key=likeness)
        number, line = top[index]
        header = cells(line, delimiter)
        if fault := missing_column(header, chosen):
            raise self.source.error(number, fault)
        self.columns = find_columns(header, chosen)
        return header, self._rows(chain(top[index + 1 :], lines), line, delimiter, len(header))

    def _rows(
        self, lines: delimited.Lines, head: str, delimiter: str, width: int
    ) -> delimited.Rows:
        if delimiter != "\t":
            self.layout = f"separated by {delimiter!r}"
            return delimited.csv_rows(self.source, lines, delimiter, width)
        if is_corpus_header(head.strip().split("\t")):
            self.layout = "tab-separated, quotes are text"
            return delimited.verbatim_rows(lines)
        self.layout = "tab-separated"
        return delimited.tab_rows(lines, width)

    def _fitted(self, number: int, row: list[str], header: list[str]) -> list[str]:
        """A row with one cell for each column."""
        missing = len(header) - len(row)
        counts = f"the row has {len(row)} fields and the header {len(header)}"
        if missing <= 0:
            named = max(index for index, name in enumerate(header, 1) if name)
            if any(cell.strip() for cell in row[named if missing else len(header) :]):
                raise self.source.error(number, f"{counts}; quote text that holds the separator")
            return row
        if "label1" in map(plain, header[: len(row) - 1]) and plain(header[-1]) == "goldlabel":
            return [*row[:-1], *[""] * missing, row[-1]]  # GLUE leaves out absent annotators
        absent = header[len(row) :]
        lacks_sentence = any(self.columns[side] in absent for side in SENTENCES)
        label_moved = self.columns.get("label") in absent and self._spellings.find(row[-1]) not in (
            None,
            UNLABELLED,
        )
        if lacks_sentence or label_moved:
            raise self.source.error(number, f"{counts}: {row[-1][:60]!r} is its last")
        return [*row, *[""] * missing]
