"""A conversation, as OpenAI, Anthropic, Gemini, LangChain and ShareGPT write one."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from diin_data.reading.columns.cells import decoded, unprinted
from diin_data.reading.columns.passages import answer_text
from diin_data.reading.names import plain
from diin_data.reading.rows import Item, dicts_in

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "model", "bot"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "functioncalloutput"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}


class Chat(NamedTuple):
    question: str
    answer: list[object]  # in parts
    passages: list[object]


def is_chat(value: object) -> bool:
    return any(_turns(value))


def chat_of(value: object) -> Chat:
    """Only what the assistant says last is the answer. What it said earlier is never a source."""
    turns = list(_turns(value))
    answer = [part for _, part in takewhile(lambda turn: turn[0] == "assistant", turns[::-1])]
    said = {role: [part for by, part in turns if by == role] for role in set(_ROLES.values())}
    results = map(unprinted, said["tool"] or said["system"])
    passages = [part for r in results for part in (r if isinstance(r, list) else [r])]
    question = next(filter(None, map(answer_text, said["user"][::-1])), "")
    return Chat(question, answer[::-1], passages)


def _turns(value: object) -> Iterator[tuple[str, object]]:
    """Each part of each message, with its role."""
    for wrapped in dicts_in(decoded(value)):
        message = {**wrapped}
        for inner in dicts_in([wrapped.get("data"), wrapped.get("kwargs")]):  # LangChain's
            message |= inner
        role = _ROLES.get(plain(str(_first(message, "role", "from", "type"))))
        content = _first(message, "content", "value", "parts", "output", "text")
        if role == "tool":
            yield role, content
        elif role:
            for part in content if isinstance(content, list) else [content]:
                yield from _part(role, part)


def _part(role: str, part: object) -> Iterator[tuple[str, object]]:
    """Anthropic and Gemini put a tool's result into the user's message."""
    if not isinstance(part, dict):
        yield role, part
    elif part.get("type") == "tool_result":
        yield "tool", part.get("content")
    elif isinstance(result := _first(part, "functionResponse", "function_response"), dict):
        yield "tool", result.get("response")
    elif not part.get("thought"):
        yield role, _first(part, "text", "refusal")


def _first(item: Item, *keys: str) -> object:
    return next((item[key] for key in keys if item.get(key) is not None), None)
