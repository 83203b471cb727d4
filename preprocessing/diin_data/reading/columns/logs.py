"""Chooses a log's columns once, from its first rows, so that none stands in for a missing one."""

from collections.abc import Sequence

from diin_data.reading.columns import check_is_no_verdict, missing_column, premise_names
from diin_data.reading.columns.cells import decoded
from diin_data.reading.columns.chats import is_chat
from diin_data.reading.names import (
    CHAT_NAMES,
    KNOWN_NAMES,
    QUESTION_NAMES,
    all_named,
    answer_names,
    find_columns,
    is_position,
    plain,
    sentence_names,
)
from diin_data.reading.rows import Item, Row, Scan, list_in

_LABELS = (*KNOWN_NAMES["label"], "labels")


class LogColumns:
    """The names of each role's column. A role has several only if no row has two of them."""

    def __init__(self, scan: Scan, sample: Sequence[Row]) -> None:
        self._scan, self._sample = scan, sample
        self._rows = rows = [row.by_name() for row in sample]
        self._all = names = list(dict.fromkeys(name for row in rows for name in row))
        self.names = self._chosen_by_user()
        free = [name for name in names if not self.is_used(name)]
        chats = all_named(free, (*CHAT_NAMES, "input"))
        self._choose("chat", [n for n in chats if any(is_chat(row.get(n)) for row in rows)])
        self._choose_answer(free)
        answer = next(iter(self.names["hypothesis"]), "")
        free = [name for name in free if [name] not in self.names.values()]
        if "premise" not in self.names:
            self._choose("premise", premise_names(scan, sample, free, answer))
        self._check(answer)
        sources = tuple(f"{name}." for name in self.names["premise"])
        free = [name for name in free if not name.startswith(sources)]
        outer = [name for name in free if "." not in name]
        self._choose("question", all_named(free, QUESTION_NAMES))
        self._choose("quotations", all_named(outer, ["unsupported"]))
        # Label Studio's short export and doccano keep the spans under the label's name.
        labels = self.names.get("label", all_named(outer, _LABELS))
        marked = [name for name in labels if any(_holds_spans(row.get(name)) for row in rows)]
        self._choose("spans", marked + all_named(outer, ["spans"]))
        self.names["label"] = [name for name in labels if name not in marked]
        for role in ("id", "split"):
            self._choose(role, all_named(outer, KNOWN_NAMES[role]))

    def name(self, role: str, row: Item) -> str:
        """Empty if the row lacks that column."""
        return next((name for name in self.names[role] if name in row), "")

    def value(self, role: str, row: Item) -> object:
        return next((row[name] for name in self.names[role] if name in row), None)

    def is_used(self, name: str, but: Sequence[str] = ()) -> bool:
        """Whether a role has this column, or the object that it lies in."""
        used = (own for role, names in self.names.items() if role not in but for own in names)
        return any(name == own or name.startswith(f"{own}.") for own in used)

    def _chosen_by_user(self) -> dict[str, list[str]]:
        chosen, names = self._scan.reading.columns, self._all
        found = find_columns(names, chosen)
        for role, choice in chosen.items():
            if role not in found and choice != "none":
                raise self._refusal(missing_column(self._scan, role, names))
        return {role: [names[found[role]]] if role in found else [] for role in chosen}

    def _choose(self, role: str, ranked: Sequence[str]) -> None:
        names: list[str] = []
        for name in ranked:
            if not any(name in row and row.keys() & names for row in self._rows):
                names.append(name)
        self.names.setdefault(role, names)

    def _choose_answer(self, free: Sequence[str]) -> None:
        if "hypothesis" in self.names:
            return
        answers, claims = answer_names(free), sentence_names("hypothesis", free)
        sources = (row.get(n) for n in sentence_names("premise", free) for row in self._rows)
        if (
            not answers
            and all_named(free, QUESTION_NAMES)
            and any(map(list_in, map(decoded, sources)))
        ):
            answers = [name for name in free if name == "text"]  # of LangChain's LLMChain
        if answers and "." not in answers[0]:  # a source may have any name
            claims = [name for name in claims if "." not in name]
        self._choose("hypothesis", claims or answers)
        if not claims and self.names["hypothesis"] != answers:
            raise self._refusal(missing_column(self._scan, "hypothesis", free))

    def _check(self, answer: str) -> None:
        scan = self._scan
        for role in ("hypothesis", "premise"):
            if not self.names[role] and not self.names["chat"]:
                raise self._refusal(missing_column(scan, role, self._all))
        header = list(map(plain, self._sample[0].names))
        for role, names in self.names.items():
            is_by_position = is_position(scan.reading.columns.get(role, ""))
            if names and header.count(plain(names[0])) > 1 and not is_by_position:
                raise self._refusal(f"two columns are named {names[0]!r}")
        if any(answer == name or answer.startswith(f"{name}.") for name in self.names["premise"]):
            raise self._refusal(
                f"the answer {answer!r} cannot be its own source; name the sources with"
                f" {scan.options.column('premise')}"
            )
        if not self.names["chat"] and not all_named(self._all, QUESTION_NAMES):
            check_is_no_verdict(scan, self._sample, answer)  # a question may be answered "Yes"

    def _refusal(self, cause: str) -> Exception:
        return self._scan.source.error(self._sample[0].place, cause)


def _holds_spans(value: object) -> bool:
    return any(isinstance(item, dict | list | tuple) for item in list_in(decoded(value)))
