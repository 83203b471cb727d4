"""The text of a cell that may hold a list or an object: of passages, or of one label."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress

from diin_data.reading.names import plain
from diin_data.reading.rows import WrittenNumber, is_missing, is_too_deep, text_of

_TEXT_KEYS = (
    *("text", "page_content", "content", "passage", "passage_text", "paragraph_text", "chunk"),
    *("snippet", "body", "context", "document", "evidence", "sentence", "sentences"),
    *("node", "text_resource", "kwargs"),  # where LlamaIndex and LangChain keep one of those
)
_PRINTED_LIST = re.compile(
    r"""\s*(?:array\()?(\[\s*\]|[\[(]\s*(?:['"{\[]|np\.str_).*?[\])])(?:,\s*dtype=.*\))?\s*""", re.S
)
# NumPy names its strings' type, and prints no commas: Python would join what stands side by side.
_ITEM_END = re.compile(
    r"""(?:np\.str_|('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\}))(\s+(?=['"{]))?"""
)


def sentence_text(value: object) -> str | None:
    """Passages become one text, with blank lines between them. None if the value is no text."""
    if isinstance(value := unprinted(value), str):
        return value
    if not isinstance(value, list | tuple | Mapping):
        return None if is_missing(value) else text_of(value)
    if is_too_deep(value):
        return None
    if isinstance(value, Mapping) and all(isinstance(v, str) and " " in v for v in value.values()):
        return _stripped(value) or _stripped(list(value.values()))  # sources by their names
    return _stripped(value)


def label_text(value: object) -> str | None:
    """Annotation tools write a list of the chosen labels. None if there are several."""
    value = unprinted(value)
    if isinstance(value, list | tuple) and len(value) <= 1:
        value = value[0] if value else None
    return text_of(value)


def _stripped(value: object) -> str | None:
    text = passage_text(value)
    return text and text.strip()


def passage_text(value: object) -> str | None:
    """As it was given, so that positions in it hold. None if it has no text field."""
    if isinstance(value, Mapping):
        inner = {plain(str(key)): part for key, part in value.items()}
        found = [passage_text(inner[key]) for key in map(plain, _TEXT_KEYS) if key in inner]
        return next(filter(None, found), "" if "" in found else None)
    if isinstance(value, list | tuple):
        texts = [_stripped(item) for item in value if item is not None]
        return None if None in texts else "\n\n".join(filter(None, texts))
    # Numbers in a list point to passages, as FEVER's evidence does.
    return value if isinstance(value, str) and type(value) is not WrittenNumber else None


def decoded(value: object) -> object:
    """The list or the JSON object in a cell, or else the value itself."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False)
    return unprinted(value)


def unprinted(value: object) -> object:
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
