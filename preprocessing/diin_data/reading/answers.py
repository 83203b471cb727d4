"""The one reader of logs and of labelled answers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from diin_data.errors import InputError
from diin_data.progress import log
from diin_data.reading.columns import SAMPLE_ROWS
from diin_data.reading.columns.cells import decoded, label_text
from diin_data.reading.columns.chats import chat_of
from diin_data.reading.columns.logs import LogColumns
from diin_data.reading.columns.passages import Passages, answer_text, passages_of, split_at_bars
from diin_data.reading.columns.selection import role_of, selected_rows
from diin_data.reading.formats import rows_of
from diin_data.reading.formats.memory import as_source
from diin_data.reading.labels import (
    NLI_LABELS,
    NOT_ENTAILED,
    NUMBERED_TWO_WAY,
    UNLABELLED,
    are_nli,
    are_two_way,
)
from diin_data.reading.labels.reader import LabelReader
from diin_data.reading.labels.spans import BadMark, Span, span_of, spans_quoting
from diin_data.reading.names import leaf, sentence_names
from diin_data.reading.options import OptionNames, Reading
from diin_data.reading.rows import Item, Scan, is_missing, is_too_deep, list_in, shown, text_of
from diin_data.reading.sources import Source, is_unicode

_ENTAILED, _NEUTRAL = map(NLI_LABELS.index, ("entailment", "neutral"))
_VAGUE = ("source", "text", "reference")
_CONTENT = ("chat", "hypothesis", "premise", "question")


@dataclass(frozen=True)
class Answer:
    id: str
    text: str  # empty if the answer is missing
    sources: Mapping[int | str, str]  # by position from 0; a passage's own name or number is a str
    question: str = ""
    is_supported: bool | None = None
    spans: tuple[Span, ...] | None = None  # the unsupported parts; None if the row does not say
    fields: Mapping[str, str] = field(default_factory=dict)  # the row's other single values
    problem: str | None = None  # why the row cannot be checked


def read_answers(
    source: object, reading: Reading | None = None, labelled: bool = False
) -> Iterator[Answer]:
    """Streams a `Source`, a path or rows in memory. Labels are read only if `labelled`.

    A row that cannot be checked has a `problem`. A bad label or span is refused with its row.
    """
    yield from _Log(as_source(source, "answers"), reading or Reading()).answers(labelled)


def holds_answers(source: object, reading: Reading | None = None) -> bool:
    """Whether these are answers to be judged as `check` does, and not plain pairs.

    Standard input or a pipe can be read afterwards through the same `Source`.
    """
    file, reading = as_source(source, "answers"), reading or Reading()
    if not are_nli(reading.labels) and not are_two_way(reading.labels):
        return False
    file.keep()
    try:
        return _Log(file, reading, is_quiet=True).holds_answers()
    except InputError:  # the reader of pairs names the fault, if it is one for pairs
        return False


class _Log:
    def __init__(self, source: Source, reading: Reading, is_quiet: bool = False) -> None:
        self._source, self._reading = source, reading
        self._options = OptionNames(source.is_in_memory)
        self._labels = LabelReader(replace(reading, labels=NLI_LABELS, two_way=True), self._options)
        warned: set[str] = set()

        def warn(message: str) -> None:
            if message not in warned and not is_quiet:
                log.warning(message)
            warned.add(message)

        scan = Scan(source, reading, warn, self._labels.is_label, is_log=True)
        self._rest = selected_rows(scan, rows_of(scan))
        self._sample = list(islice(self._rest, SAMPLE_ROWS))
        if not self._sample:
            raise InputError(f"{source} holds no rows")
        self._columns = LogColumns(scan, [row for _, row in self._sample])
        for name in scan.class_names.keys() & self._columns.names["label"]:
            self._labels.use_stored_order(scan.class_names[name], "as stored with the data")

    def holds_answers(self) -> bool:
        columns, rows = self._columns, [row.by_name() for _, row in self._sample]
        if columns.names["chat"] or any(self._marks(row, "spans") for row in rows):
            return True
        if any(isinstance(decoded(columns.value("quotations", row)), list) for row in rows):
            return True
        if sentence_names("hypothesis", columns.names["hypothesis"]):  # a claim, and no answer
            return False
        written = {label_text(columns.value("label", row)) or "" for row in rows}
        classes = set() if written <= {"0", "1", ""} else set(map(self._labels.find, written))
        if _NEUTRAL in classes and NOT_ENTAILED not in classes:  # a three-way set is scored so
            return False
        sources = (decoded(columns.value("premise", row)) for row in rows)
        has_marks = any(self._marks(row, "spans") is not None for row in rows)
        has_lists = any(isinstance(value, list | tuple | dict) for value in sources)
        return bool(columns.names["question"]) or has_marks or has_lists

    def answers(self, labelled: bool) -> Iterator[Answer]:
        wanted = self._reading.split
        for number, row in chain(self._sample, self._rest):
            values = row.by_name()
            if wanted and role_of(self._text("split", values)) != wanted:
                continue
            answer = self._answer(self._text("id", values) or str(number), values)
            try:
                yield self._with_labels(answer, values) if labelled else answer
            except BadMark as error:
                raise self._source.error(row.place, f"{error} (id {answer.id[:60]!r})") from None

    def _text(self, role: str, row: Item) -> str:
        return _valid(text_of(self._columns.value(role, row)) or "").strip()

    def _answer(self, name: str, row: Item) -> Answer:
        fields = {
            _valid(column): _valid(text).strip()
            for column, value in row.items()
            if (text := text_of(value)) is not None
            and not self._columns.is_used(column, but=("label", "split"))
        }
        empty = Answer(name, "", {}, fields=fields)
        for column in filter(None, (self._columns.name(role, row) for role in _CONTENT)):
            if is_too_deep(value := decoded(row[column])):
                return replace(empty, problem=f"{column!r} is {shown(value)}")
        try:
            return self._filled(empty, row)
        except RecursionError:  # JSON inside the strings of JSON
            return replace(empty, problem="the row is nested too deeply")

    def _filled(self, answer: Answer, row: Item) -> Answer:
        columns = self._columns
        chat = chat_of(columns.value("chat", row))
        # Beside a whole conversation, a column such as `summary` or `source` only describes it.
        written, chosen = columns.value("hypothesis", row), self._reading.columns
        is_history = columns.name("question", row) or "hypothesis" in chosen
        if not columns.name("hypothesis", row) or (chat.answer and not is_history):
            written = None if is_history and columns.names["hypothesis"] else chat.answer
        text, sources = answer_text(written), self._sources(row)
        is_given = "premise" in chosen or leaf(columns.name("premise", row)) not in _VAGUE
        if chat.passages and not (sources and is_given):
            sources = passages_of(chat.passages)
        question = _valid(answer_text(columns.value("question", row)) or chat.question).strip()
        answer = replace(answer, question=question)
        if text is None:
            return replace(answer, problem=f"the answer is {shown(written)}, not text")
        if sources is None:
            value = columns.value("premise", row) or chat.passages
            return replace(
                answer, text=_valid(text), problem=f"the sources are {shown(value)}, not text"
            )
        if not all(map(is_unicode, (text, *sources.values(), *map(str, sources)))):
            return replace(answer, problem="the row holds a lone surrogate, or is not UTF-8")
        if not text.strip():
            return replace(answer, sources=sources, problem="the answer is missing or empty")
        return replace(answer, text=text, sources=sources)

    def _sources(self, row: Item) -> Passages | None:
        name, value = self._columns.name("premise", row), self._columns.value("premise", row)
        is_deepeval = leaf(self._columns.name("hypothesis", row)) == "actualoutput"
        if leaf(name) == "retrievalcontext" or (is_deepeval and leaf(name) == "context"):
            value = split_at_bars(value)
        return passages_of(value, are_named=leaf(name) == "sources")

    def _with_labels(self, answer: Answer, row: Item) -> Answer:
        is_supported, spans = self._verdict(row), self._spans(answer.text, row)
        if is_supported and spans:
            raise BadMark("the label says supported, but parts are marked as unsupported")
        if is_supported is None and spans is not None:
            is_supported = not spans
        # An unsupported answer without a mark does not say that each of its claims is right.
        return replace(
            answer, is_supported=is_supported, spans=spans if is_supported else spans or None
        )

    def _verdict(self, row: Item) -> bool | None:
        value, labels, options = self._columns.value("label", row), self._labels, self._options
        if (text := label_text(value)) is None:
            raise BadMark(f"the label is {shown(value)}, not one label")
        if (label := labels.find(text)) is None:
            example = options.label_map({text.strip()[:60]: "CLASS"})
            raise BadMark(
                f"the label {text[:60]!r} is neither supported nor unsupported; say which it is"
                f" with {example}"
            )
        if labels.is_number(text) and labels.is_order_assumed:
            raise BadMark(
                f"nothing says what the label {text} means; give {options.labels(NUMBERED_TWO_WAY)}"
                f" if 1 is supported, or {options.labels(NUMBERED_TWO_WAY[::-1])} if 0 is"
            )
        return None if label == UNLABELLED else label == _ENTAILED

    def _marks(self, row: Item, role: str) -> list[object] | None:
        value = decoded(self._columns.value(role, row))
        if is_missing(value) or (isinstance(value, str) and not value.strip()):
            # Label Studio's short export leaves out the spans of an answer that has none.
            is_done = role == "spans" and self._columns.names[role] and row.get("annotation_id")
            return [] if is_done and not self._columns.names["label"] else None
        return list(value) if isinstance(value, list | tuple) else [value]

    def _spans(self, text: str, row: Item) -> tuple[Span, ...] | None:
        marks, quotations = self._marks(row, "spans"), self._marks(row, "quotations")
        if marks is None and quotations is None:
            return None
        written = self._columns.value("hypothesis", row)
        written = written if isinstance(written, str) else text
        spans = [span_of(mark, written) for mark in marks or () if self._marks_fault(mark, row)]
        if written != text:  # positions count in the cell, from which the answer was unwrapped
            quotations, spans = [*(quotations or ()), *(written[a:b] for a, b in spans)], []
        spans += chain(*(spans_quoting(quotation, text) for quotation in quotations or ()))
        return tuple(sorted(set(spans)))

    def _marks_fault(self, mark: object, row: Item) -> bool:
        """An annotator may also mark what is supported, or the evidence in a source."""
        kinds = list(mark[2:3]) if isinstance(mark, list | tuple) else []
        if isinstance(mark, dict):
            kinds, target = [*list_in(mark.get("labels")), mark.get("label")], mark.get("to_name")
            if str(target) in row and target not in self._columns.names["hypothesis"]:
                return False
        return not any(self._labels.find(kind) == _ENTAILED for kind in kinds if type(kind) is str)


def _valid(text: str) -> str:
    return text if is_unicode(text) else text.encode(errors="replace").decode()
