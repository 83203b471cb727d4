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
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ITEM_END = re.compile(rf"""(?:np\.str_|({_STRING}|\}}))(\s+(?=['"{{]))?""")
_PAGE_CONTENT = re.compile(rf"\bpage_content=({_STRING})")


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
    """The list or the object in a cell, or else the value itself."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        return found if isinstance(found := _parsed(value.strip()), dict) else value
    return unprinted(value)


def unprinted(value: object) -> object:
    """The list in a cell, as JSON, Python or NumPy prints one; or else the value itself."""
    if not isinstance(value, str):
        return value
    if value.startswith("[Document(") and (contents := _PAGE_CONTENT.findall(value)):
        return unprinted(f"[{', '.join(contents)}]")  # as LangChain's documents print themselves
    items = _parsed(printed[1]) if (printed := _PRINTED_LIST.fullmatch(value)) else None
    return items if isinstance(items, list | tuple) else value


def _parsed(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    with_commas = _ITEM_END.sub(lambda item: (item[1] or "") + "," * bool(item[2]), text)
    with (
        suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError),
        warnings.catch_warnings(action="ignore"),  # about unknown escapes
    ):
        return ast.literal_eval(with_commas)
    return None
