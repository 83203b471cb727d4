"""Reads a record, in JSON or as Python prints one, as fields under their keys' paths."""

import ast
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from diin_data.documents.blocks import Block
from diin_data.documents.markup import markup_blocks
from diin_data.documents.placed import Placed
from diin_data.documents.wording import CLOSING, usual_characters
from diin_data.errors import InputError

_TOKEN = re.compile(
    r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[{}\[\]()]|[^\s,:{}\[\]()]+""", re.S
)
_ESCAPE = re.compile(r"\\u[dD][89abAB]\w\w\\u\w{4}|\\u\w{4}|\\U\w{8}|\\x\w\w|\\.", re.S)
_WORDS = {"true": "yes", "false": "no", "null": "", "none": "", "nan": ""}  # a null says nothing
_LONGEST_VALUE = 12  # words; a longer one is read as a text of its own
_LONGEST_PATH = 3  # keys
_DEEPEST = 50


class _Value(NamedTuple):
    key: Placed | None
    text: Placed | None  # of a string, a number or a truth value
    members: list["_Value"]
    is_quoted: bool = False


def is_record(text: str) -> bool:
    text = text.strip()
    if not re.match(r"""\{\s*["']|\[\s*[{"']""", text) or text[-1] not in "}]":
        return False
    for parse in (json.loads, ast.literal_eval):
        try:
            parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return True
    return False


def record_blocks(text: Placed) -> Iterator[Block]:
    """Of a text that `is_record`."""
    tokens = (text[slice(*found.span())] for found in _TOKEN.finditer(text.text))
    return _blocks(_value(None, next(tokens), tokens, 0), (), 1, True)


def _value(key: Placed | None, token: Placed, tokens: Iterator[Placed], depth: int) -> _Value:
    if token.text not in ("{", "[", "("):
        return _Value(key, _scalar(token), [], token.text[0] in "\"'")
    if depth > _DEEPEST:
        raise InputError(f"a record may be nested at most {_DEEPEST} deep")
    members = []
    for first in tokens:
        if first.text in ("}", "]", ")"):
            break
        name, start = (first, next(tokens, first)) if token.text == "{" else (None, first)
        members.append(_value(name, start, tokens, depth + 1))
    if (
        token.text != "{"
        and members
        and all(m.text is not None and _is_short(m.text) for m in members)
    ):
        texts = [m.text for m in members if m.text]
        parts = [part for text in texts for part in (text, text[-1:].as_(", "))]
        if key is not None:
            return _Value(key, Placed.joined(parts[:-1]), [])
    return _Value(key, None, members)


def _scalar(token: Placed) -> Placed:
    if token.text[0] not in "\"'":
        return token.as_(_WORDS.get(token.text.lower(), token.text))

    def unescaped(found: re.Match[str]) -> str:
        text = (
            found[0]
            .replace("\\/", "/")
            .encode("raw_unicode_escape")
            .decode("unicode_escape", "replace")
        )
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    return usual_characters(token[1:-1].sub(_ESCAPE, unescaped))


def _is_short(text: Placed) -> bool:
    is_sentence = text.text.endswith((".", "!", "?")) and " " in text.text
    return len(text.text.split()) <= _LONGEST_VALUE and "\n" not in text.text and not is_sentence


def _name(key: Placed | None) -> tuple[str, ...]:
    """`freeParking` and `free_parking` as two words."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})|_", " ", _scalar(key).text) if key else ""
    words = " ".join(
        word.lower() if word.istitle() and " " in words else word for word in words.split()
    )
    return (words,) if words else ()


def _title(item: _Value) -> _Value | None:
    """Its first short field in words, which passes over an id, or else its first of all."""
    fields = [
        m for m in item.members if m.key and m.text and m.text.text.strip() and _is_short(m.text)
    ]
    named = (
        f for f in fields[:3] if f.text and f.is_quoted and not re.search(r"[\d_]", f.text.text)
    )
    return next(named, fields[0] if fields else None)


def _blocks(value: _Value, path: tuple[str, ...], level: int, is_item: bool) -> Iterator[Block]:
    """An item's name stands above its other fields, and has the path for them all."""
    path = (*path, *_name(value.key))[-_LONGEST_PATH:]
    if value.text is None:
        title = _title(value) if is_item else None
        if title:
            yield from _blocks(title, path, level, False)
            path, level = (), level + 1
        for member in value.members:
            if member is not title:
                yield from _blocks(member, path, level, member.key is None)
    elif value.text.text.strip():
        start, end = (value.key or value.text).start, value.text.end
        name = Placed.at(f"{' '.join(path)}: " * bool(path), start, start)
        if path and value.text.text == "no" and not value.is_quoted:
            # A model that is not trained on records reads over the end of "pets allowed: no".
            words = f"{' '.join(path[:-1])}: no {path[-1]}".removeprefix(": ")
            yield Block(Placed.at(words, start, end), "field", level)
            return
        if _is_short(value.text):
            end += value.is_quoted
            yield Block(
                Placed.joined([name, value.text, Placed.at(CLOSING, end, end)]), "field", level
            )
            return
        if value.key:
            yield Block(value.key.as_(name.text), "key", level)
        for block in markup_blocks(value.text):
            yield block._replace(level=block.level + (level + 1) * (block.kind != "heading"))
