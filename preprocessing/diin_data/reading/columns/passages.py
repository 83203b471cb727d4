"""The sources and the answer in a log's cells, as retrievers and chat models write them."""

import json
import re
from collections.abc import Mapping, Sequence

from diin_data.reading.columns.cells import decoded, passage_text, unprinted
from diin_data.reading.names import QUESTION_NAMES, all_named, answer_names, leaf, sentence_names
from diin_data.reading.rows import WrittenNumber, flattened, is_missing, text_of

Passages = dict[int | str, str]  # by position from 0, or by their own names and numbers, as text

_IDS = ("number", "id", "doc_id", "source_id")
_NAMES = ("file_name", "source", "name", "title", "url")
_LONGEST_ID = 24  # nobody cites a UUID
_OWN_NUMBER = re.compile(r"\s*\[(\d{1,6})\]")
_TABLE_RULE = re.compile(r"-[ :]*\|[ :]*-")
_JOINING_BAR = re.compile(r"(?<! )\||\|(?! )")
_ANSWER_KEYS = ("content", "text", "value", "parts", "message", "choices")
_THINKING = ("reasoning", "reasoning_content", "thinking")


def passages_of(value: object, are_named: bool = False) -> Passages | None:
    """None if the value holds no passages. `are_named` says that an object is never one record."""
    if isinstance(items := decoded(value), Mapping):
        texts = {str(name): passage_text(item) for name, item in items.items()}
        are_prose = all(" " in (text or "") for text in texts.values())
        if None not in texts.values() and (are_named or (are_prose and not passage_text(items))):
            is_list = list(texts) == list(map(str, range(len(texts))))
            return {int(name) if is_list else name: text or "" for name, text in texts.items()}
        items = [value]
    if not isinstance(items, list | tuple):
        text = text_of(items)
        return None if text is None else {0: text} if text else {}
    passages = [text for item in items if (text := _passage(item)) is not None]
    if len(passages) < len(items):
        return None
    return dict(zip(_own_names(items) or range(len(items)), passages, strict=True))


def split_at_bars(value: object) -> object:
    """DeepEval joins passages with `|`, which a table in a passage also holds."""
    is_joined = isinstance(unprinted(value), str) and not _TABLE_RULE.search(str(value))
    return _JOINING_BAR.split(str(value)) if is_joined and value else value


def _passage(item: object) -> str | None:
    if is_missing(item):
        return ""
    if (text := passage_text(item)) is not None:
        return text
    if isinstance(item, Mapping):
        return json_text(item)
    if isinstance(item, list | tuple):  # a passage with its score, or several records
        return "\n\n".join(filter(None, map(_passage, item))) or None
    return None


def json_text(record: object) -> str:
    def with_numbers(value: object) -> object:
        if isinstance(value, Mapping):
            return {str(key): with_numbers(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return list(map(with_numbers, value))
        if isinstance(value, WrittenNumber) and len(value) < 100:
            return json.loads(value)
        return None if is_missing(value) else value

    return json.dumps(with_numbers(record), ensure_ascii=False, default=str)


def _own_names(items: Sequence[object]) -> list[str] | None:
    """The first kind of name that tells all the passages apart."""
    names = list(map(_names_of, items))
    for key in map(leaf, (*_IDS, *_NAMES)):
        found = [own.get(key, "") for own in names]
        if all(found) and len(set(found)) == len(found):
            return found
    return None


def _names_of(item: object) -> dict[str, str]:
    if isinstance(item, str):
        return {"number": number[1]} if (number := _OWN_NUMBER.match(item)) else {}
    if not isinstance(item, Mapping) or passage_text(item) is None:  # a record's name is a value
        return {}
    names: dict[str, str] = {}
    for path, value in flattened(item, 2).items():
        name, key = (text_of(value) or "").strip(), leaf(str(path))
        if name and (len(name) <= _LONGEST_ID or key not in map(leaf, _IDS)):
            names.setdefault(key, name)
    return names


def answer_text(value: object) -> str | None:
    """An answer may be wrapped in a message or in a structured output. None if it is no text."""
    inner = decoded(value)
    if isinstance(inner, list | tuple):
        texts = list(map(answer_text, inner))
        return None if None in texts else "\n\n".join(filter(None, texts))
    if not isinstance(inner, Mapping):
        return text_of(inner)
    if inner.get("type") in ("tool_use", "tool_call", *_THINKING) or not inner:
        return ""
    keys = list(map(str, inner))
    if not (main := [*answer_names(keys), *all_named(keys, _ANSWER_KEYS)]):
        return value if isinstance(value, str) else json_text(value)
    # Prose beside the answer is claimed too, unless it is what was given or what was thought.
    unclaimed = sentence_names("premise", keys)
    unclaimed += all_named(keys, (*QUESTION_NAMES, *_THINKING, "citations"))
    parts = [
        part if key in main else _prose_in(part)
        for key, part in inner.items()
        if key in main or key not in unclaimed
    ]
    return answer_text(parts)


def _prose_in(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [text for text in values if isinstance(text, str) and len(text.split()) > 2]
