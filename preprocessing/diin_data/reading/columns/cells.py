"""The text of a cell that may hold a list: of passages, or of one label."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from diin_data.reading.names import first_named
from diin_data.reading.rows import WrittenNumber, is_missing, text_of

_TEXT_KEYS = (
    *("text", "page_content", "content", "passage", "passage_text", "paragraph_text", "chunk"),
    *("snippet", "body", "context", "document", "evidence", "sentence", "sentences"),
)
_PRINTED_LIST = re.compile(
    r"""\s*(?:array\()?(\[\s*\]|[\[(]\s*(?:['"{\[]|np\.str_).*?[\])])(?:,\s*dtype=.*\))?\s*""", re.S
)
# NumPy names its strings' type, and prints no commas: Python would join what stands side by side.
_ITEM_END = re.compile(
    r"""(?:np\.str_|('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\}))(\s+(?=['"{]))?"""
)


def sentence_text(value: Any) -> str | None:
    """Passages become one text, with blank lines between them. None if the value is no text."""
    if isinstance(value := _unprinted(value), str):
        return value
    if isinstance(value, Mapping) and all(isinstance(v, str) and " " in v for v in value.values()):
        return _passages(value) or _passages(list(value.values()))  # sources by their names
    if isinstance(value, list | tuple | Mapping):
        return _passages(value)
    return None if is_missing(value) else text_of(value)


def passage_texts(value: Any) -> list[str] | None:
    """Each passage as it was given, so that positions in it hold. None if the value is no text."""
    items = _unprinted(value)
    if not isinstance(items, list | tuple):
        text = _passage(items) if isinstance(items, Mapping) else text_of(items)
        return None if text is None else [text] if text else []
    texts = [text for item in items if (text := _passage(item)) is not None]
    return texts if len(texts) == len(items) else None


def label_text(value: Any) -> str | None:
    """Annotation tools write a list of the chosen labels. None if there are several."""
    value = _unprinted(value)
    if isinstance(value, list | tuple) and len(value) <= 1:
        value = value[0] if value else None
    return text_of(value)


def _passages(value: Any) -> str | None:
    text = _passage(value)
    return text and text.strip()


def _passage(value: Any) -> str | None:
    if isinstance(value, Mapping):
        index = first_named([str(key) for key in value], _TEXT_KEYS)
        return None if index is None else _passage(list(value.values())[index])
    if isinstance(value, list | tuple):
        texts = [_passages(item) for item in value if item is not None]
        return None if None in texts else "\n\n".join(filter(None, texts))
    # Numbers in a list point to passages, as FEVER's evidence does.
    return value if isinstance(value, str) and type(value) is not WrittenNumber else None


def _unprinted(value: Any) -> Any:
    """The list in a cell, as JSON, Python or NumPy prints one; or else the value itself."""
    if not isinstance(value, str) or not (printed := _PRINTED_LIST.fullmatch(value)):
        return value
    with suppress(ValueError, RecursionError):
        return json.loads(printed[1])
    with_commas = _ITEM_END.sub(lambda item: (item[1] or "") + "," * bool(item[2]), printed[1])
    with (
        suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError),
        warnings.catch_warnings(action="ignore"),  # about unknown escapes
    ):
        if isinstance(items := ast.literal_eval(with_commas), list | tuple):
            return items
    return value
