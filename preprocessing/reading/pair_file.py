"""The one reader of sentence pairs, for every layout that `docs/data.md` lists."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice

from preprocessing.errors import InputError
from preprocessing.progress import log
from preprocessing.reading.columns import SENTENCES, find_columns, first_named, plain
from preprocessing.reading.formats import rows_of
from preprocessing.reading.label_columns import columns_of_label_names, find_label_column, values_of
from preprocessing.reading.label_reader import LabelReader
from preprocessing.reading.labels import UNLABELLED
from preprocessing.reading.options import OptionNames, Reading
from preprocessing.reading.pairs import Pair, Sentence
from preprocessing.reading.row_columns import checked_columns
from preprocessing.reading.rows import Row, Scan, is_missing, shown, text_of
from preprocessing.reading.selection import selected_rows
from preprocessing.reading.sources import Source, is_unicode

__all__ = ["PairFile", "Reading"]

_SAMPLE_ROWS = 200  # the rows in which other columns are searched for labels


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
        self._unchosen_label_column: str | None = None

    @property
    def is_two_way(self) -> bool:
        """Whether the labels only say entailed or not."""
        return self._labels.is_two_way

    def __iter__(self) -> Iterator[Pair]:
        scan = Scan(self.source, self._reading, self.warn, self._labels.is_label)
        rows = selected_rows(scan, rows_of(scan))
        sample = list(islice(rows, _SAMPLE_ROWS if self.reading.use_labels else 1))
        if not sample:
            raise InputError(f"{self.source} holds no pairs")
        self.layout = scan.layout
        label_column = self._study_labels(scan, [row for _, row in sample])

        @lru_cache(maxsize=64)  # rows of JSON may differ in their keys, but only in a few ways
        def columns_of(names: tuple[str, ...]) -> dict[str, int]:
            # A column that the user named need not be in every row, once it has been seen.
            required = scan.reading.columns.keys() - self.columns.keys()
            columns = checked_columns(scan, row.place, names, required)
            if label_column and (index := first_named(names, [label_column])) is not None:
                columns.setdefault("label", index)
            self.columns |= {role: names[index] for role, index in columns.items()}
            return columns

        for number, row in chain(sample, rows):
            yield self._pair(number, row, columns_of(row.names))
        if doubt := self._labels.doubt():
            self.warn(f"{self.source}: {doubt}")

    def no_labels_error(self) -> InputError:
        option = self._options.column("label", self._unchosen_label_column or "NAME")
        is_found = "label" in self.columns and not self._unchosen_label_column
        hint = "" if is_found else f"; name its label column with {option}"
        return InputError(f"{self.source} holds no labelled pairs{hint}")

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            if not self.is_quiet:
                log.warning(message)

    def _study_labels(self, scan: Scan, sample: Sequence[Row]) -> str | None:
        """The label column of the first rows. Takes its stored order, and points out rivals."""
        labels, unused = self._labels, values_of(sample)
        names = list(unused)
        used = {r: names[i] for r, i in find_columns(names, scan.reading.columns).items()}
        is_chosen, column = "label" in scan.reading.columns, used.get("label")
        texts = unused.get(column or "", [])
        unused = {name: values for name, values in unused.items() if name not in used.values()}
        if not column and not is_chosen and (column := find_label_column(labels, unused)):
            texts = unused.pop(column)
        if column and column in scan.class_names:
            labels.use_stored_order(scan.class_names[column])
        for other in () if is_chosen else columns_of_label_names(labels, unused):
            disagrees = any(
                labels.is_number(number) and labels.find(name) not in (labels.find(number), -1)
                for number, name in zip(texts, unused[other], strict=False)
            )
            if disagrees or not any(texts):
                self._unchosen_label_column = other
                problem = f"disagrees with {column!r}" if disagrees else "is not read"
                self.warn(
                    f"{self.source}: the column {other!r} holds label names, but {problem};"
                    f" to use it, give {self._options.column('label', other)}"
                )
                break
        return column

    def _pair(self, number: int, row: Row, columns: dict[str, int]) -> Pair:
        texts = {role: self._text(row, role, index) for role, index in columns.items()}
        premise, hypothesis = (
            Sentence(
                texts[side].strip(),
                texts.get(f"{side}_parse", ""),
                texts.get(f"{side}_binary_parse", ""),
            )
            for side in SENTENCES
        )
        label = self._label(row, texts["label"]) if "label" in texts else UNLABELLED
        pair_id = texts.get("id", "").strip() or str(number)
        return Pair(premise, hypothesis, label, pair_id, texts.get("genre", "").strip())

    def _text(self, row: Row, role: str, index: int) -> str:
        value = row.values[index]
        text = text_of(value)
        if text is None or (role in SENTENCES and is_missing(value)):
            raise self.source.error(row.place, f"the {role} is {shown(value)}, not text")
        if not is_unicode(text):
            fault = "is not UTF-8" if isinstance(value, bytes) else "holds a lone surrogate"
            raise self.source.error(row.place, f"the {role} {fault}: {value[:80]!r}")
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
        if not self._has_logged_order and self._labels.is_number(text):
            self._has_logged_order = True
            log.info(f"{self.source.name}: reading {self._labels.describe_order()}")
        return label
