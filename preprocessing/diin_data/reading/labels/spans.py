"""The parts of an answer that someone marked as unsupported, by positions or by quotations."""

import re
from collections.abc import Mapping

Span = tuple[int, int]

_POSITION = re.compile(r"-?\d{1,12}(?:\.0+)?")
_QUOTE_MARKS = str.maketrans("‘’“”", "''\"\"")  # noqa: RUF001


class BadMark(Exception):
    """The reader adds the row to its message."""


def span_of(mark: object, answer: str) -> Span:
    """From `[start, end]`, or from an object with those keys and perhaps the marked `text`."""
    ends = [mark.get("start"), mark.get("end")] if isinstance(mark, Mapping) else mark
    numbers = [str(end) for end in ends[:2]] if isinstance(ends, list | tuple) else []
    if len(numbers) < 2 or not all(map(_POSITION.fullmatch, numbers)):
        raise BadMark(f"a span is [start, end], not {mark!r:.60}")
    start, end = (int(float(number)) for number in numbers)
    quoted = mark.get("text") if isinstance(mark, Mapping) else None
    is_inside = 0 <= start < end <= len(answer)
    if isinstance(quoted, str) and not (is_inside and answer[start:end] == quoted):
        # A browser counts an emoji or a CRLF otherwise, and Label Studio escapes line breaks.
        quoted = quoted if quoted in answer else quoted.replace("\\n", "\n")
        found = min(spans_quoting(quoted, answer), key=lambda span: abs(span[0] - start))
        if abs(found[0] - start) <= len(re.findall("[\r\U00010000-\U0010ffff]", answer)) + 1:
            return found
        raise BadMark(f"the span [{start}, {end}] is not where the answer has {quoted[:60]!r}")
    if start > end:
        raise BadMark(f"the span [{start}, {end}] ends before it starts")
    if not is_inside:
        raise BadMark(f"the span [{start}, {end}] is outside the answer's {len(answer)} characters")
    return start, end


def spans_quoting(quotation: object, answer: str) -> list[Span]:
    """Each place that has these words. Spaces and the style of quotation marks may differ."""
    if not isinstance(quotation, str) or not quotation.strip():
        raise BadMark(f"a quotation is a part of the answer, not {quotation!r:.60}")
    words = r"\s+".join(map(re.escape, quotation.translate(_QUOTE_MARKS).split()))
    for pattern in (rf"(?<!\w){words}(?!\w)", words):  # "2" is not the start of "20"
        if found := [
            match.span() for match in re.finditer(pattern, answer.translate(_QUOTE_MARKS))
        ]:
            return found
    raise BadMark(f"the quotation {quotation[:60]!r} is not in the answer")
