"""The one reader of sentence pairs, for every layout that `docs/data.md` lists."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice

import numpy as np

from diin_data.errors import InputError
from diin_data.progress import log
from diin_data.reading.columns import SAMPLE_ROWS, checked_columns, sample_columns
from diin_data.reading.columns.cells import label_text, sentence_text
from diin_data.reading.columns.labels import choose_label_column
from diin_data.reading.columns.selection import Splits, role_of, selected_rows
from diin_data.reading.formats import rows_of
from diin_data.reading.labels import UNLABELLED
from diin_data.reading.labels.reader import LabelReader
from diin_data.reading.names import (
    QUESTION_NAMES,
    SENTENCES,
    all_named,
    answer_names,
    first_named,
    plain,
)
from diin_data.reading.options import OptionNames, Reading
from diin_data.reading.pairs import Pair, Sentence
from diin_data.reading.rows import Row, Scan, is_missing, shown, text_of
from diin_data.reading.sources import Source, is_unicode

__all__ = ["PairFile", "Reading"]

_TEXT_OF: dict[str, Callable[[object], str | None]] = {
    **dict.fromkeys(SENTENCES, sentence_text),
    "label": label_text,
    "split": lambda value: text_of(value) or "",
}

Columns = dict[str, int]  # by role


class PairFile:
    """Streams a source's pairs, as often as it is iterated.

    After a full pass, `layout`, `columns` and `is_two_way` say what was understood, and `warnings`
    holds every warning. Each warning is logged once.
    """

    def __init__(self, source: Source, reading: Reading | None = None) -> None:
        self.source = source
        self.reading = reading = reading or Reading()
        self.layout = ""
        self.columns: dict[str, str] = {}
        self.warnings: list[str] = []
        self.is_quiet = False
        self._options = OptionNames(python=source.is_in_memory)
        if not reading.use_labels:
            columns = {**reading.columns, "label": "none"}
            reading = replace(reading, numeric_order=None, label_map={}, columns=columns)
        self._reading = reading
        self._labels = LabelReader(reading, self._options)
        self._has_logged_order = False
        self._unread_label_column: str | None = None
        self._splits = Splits(source)

    @property
    def is_two_way(self) -> bool:
        """Whether the labels only say entailed or not."""
        return self._labels.is_two_way

    @property
    def is_order_assumed(self) -> bool:
        """Whether labels were read as numbers, whose order neither the user nor the file gave."""
        return self._labels.is_order_assumed and self._labels.has_read_numbers

    def __iter__(self) -> Iterator[Pair]:
        self._labels.counts.clear()
        for number, row, columns in self._rows():
            texts = {role: self._text(row, role, index) for role, index in columns.items()}
            if self.reading.split and role_of(texts.get("split", "")) != self.reading.split:
                self._labels.read(texts.get("label", ""))  # all splits show what numbers mean
            else:
                yield self._pair(number, row, texts)
        if doubt := self._labels.doubt():
            raise InputError(f"{self.source}: {doubt}")

    def texts(self) -> Iterator[tuple[str, str]]:
        """Each row's id and hypothesis. A missing one is empty."""
        for number, row, columns in self._rows():
            name = self._text(row, "id", columns["id"]).strip() if "id" in columns else ""
            is_empty = is_missing(row.values[index := columns["hypothesis"]])
            yield name or str(number), "" if is_empty else self._text(row, "hypothesis", index)

    def splits(self) -> Splits:
        """The values of the split column. Finding them takes a pass, unless there is none."""
        if not self._splits.rows and not self.source.is_stream:
            for count, (_, _, columns) in enumerate(self._rows()):
                if "split" not in columns and count >= SAMPLE_ROWS and not self._splits.rows:
                    break
        return self._splits

    def check_label_order(self, confusion: np.ndarray) -> None:
        """Refuses an assumed order if a model's answers (the columns) fit another far better."""
        if self.is_order_assumed and (doubt := self._labels.doubt_of_order(confusion)):
            raise InputError(f"{self.source}: {doubt}")

    def no_labels_error(self) -> InputError:
        option = self._options.column("label", self._unread_label_column or "NAME")
        is_found = "label" in self.columns and not self._unread_label_column
        hint = "" if is_found else f"; name its label column with {option}"
        return InputError(f"{self.source} holds no labelled pairs{hint}")

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            if not self.is_quiet:
                log.warning(message)

    def _rows(self) -> Iterator[tuple[int, Row, Columns]]:
        scan = Scan(self.source, self._reading, self.warn, self._labels.is_label)
        rows = selected_rows(scan, rows_of(scan))
        sample = list(islice(rows, SAMPLE_ROWS))
        if not sample:
            raise InputError(f"{self.source} holds no pairs")
        self.layout = scan.layout
        preferred = self._study(scan, [row for _, row in sample])

        @lru_cache(maxsize=64)  # rows of JSON may differ in their keys, but only in a few ways
        def columns_of(names: tuple[str, ...]) -> Columns:
            # A column that the user named need not be in every row, once it has been seen.
            required = scan.reading.columns.keys() - self.columns.keys()
            columns = checked_columns(scan, row.place, names, required)
            claimed, usual = names[columns["hypothesis"]], preferred.get("hypothesis", "")
            if answer_names([usual]) and all_named([claimed], QUESTION_NAMES):
                raise self.source.error(row.place, f"the row has no {usual!r}")
            for role, name in preferred.items():
                if (index := first_named(names, [name])) is not None:
                    columns[role] = index
            self.columns |= {role: names[index] for role, index in columns.items()}
            return columns

        self._splits = splits = Splits(self.source)
        for number, row in chain(sample, rows):
            columns = columns_of(row.names)
            if "split" in columns and not scan.selects_by(row.names, columns["split"]):
                label = label_text(row.values[columns["label"]]) if "label" in columns else ""
                split = text_of(row.values[columns["split"]]) or ""
                splits.add(row.names[columns["split"]], split, self._labels.is_label(label or ""))
            yield number, row, columns

    def _study(self, scan: Scan, sample: Sequence[Row]) -> dict[str, str]:
        """The columns that the first rows' values choose, where names alone do not."""
        used, values = sample_columns(scan, sample)
        label, self._unread_label_column = choose_label_column(self._labels, scan, used, values)
        if unread := self._unread_label_column:
            self.warn(
                f"{self.source}: the column {unread!r} holds label names, but is not read;"
                f" if they are the gold labels, give {self._options.column('label', unread)}"
            )
        preferred = {side: used.get(side) for side in SENTENCES} | {"label": label}
        return {r: name for r, name in preferred.items() if name and r not in scan.reading.columns}

    def _pair(self, number: int, row: Row, texts: dict[str, str]) -> Pair:
        premise, hypothesis = (
            Sentence(
                texts[side].strip(),
                texts.get(f"{side}_parse", ""),
                texts.get(f"{side}_binary_parse", ""),
                self.source.is_plain,
            )
            for side in SENTENCES
        )
        label = self._label(row, texts["label"]) if "label" in texts else UNLABELLED
        pair_id = texts.get("id", "").strip() or str(number)
        return Pair(premise, hypothesis, label, pair_id, texts.get("genre", "").strip())

    def _text(self, row: Row, role: str, index: int) -> str:
        value = row.values[index]
        if (text := _TEXT_OF.get(role, text_of)(value)) is None:
            expected = "one label" if role == "label" else "text"
            raise self.source.error(row.place, f"the {role} is {shown(value)}, not {expected}")
        if not is_unicode(text):
            fault = "is not UTF-8" if isinstance(value, bytes) else "holds a lone surrogate"
            raise self.source.error(row.place, f"the {role} {fault}: {value!r:.80}")
        return text

    def _label(self, row: Row, text: str) -> int:
        is_named = len(self._labels.order) == 2 or self.reading.label_map
        if plain(self.columns["label"]) == "isduplicate" and not is_named:
            raise self.source.error(
                row.place,
                "is_duplicate is not an entailment label; name its two classes, as in"
                f" {self._options.labels(['different', 'duplicate'])}, or ignore it with"
                f" {self._options.column('label', 'none')}",
            )
        label = self._labels.read(text)
        if label is None:
            raise self.source.error(row.place, self._labels.refusal(text))
        if not self._has_logged_order and not self.is_quiet and self._labels.is_number(text):
            self._has_logged_order = True
            log.info(f"{self.source.name}: reading {self._labels.describe_order()}")
        return label
