"""Numbers, dates and times, which mean the same however they are written."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_SPELLED = {word: n for n, word in enumerate(_SMALL)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SHORT_SCALES = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9}  # only of money: 5m may be metres
_DIGITS = r"\d{1,3}(?:,\d{3}){1,6}(?!\d)(?:\.\d{1,9})?|\d{1,18}(?:\.\d{1,9})?"
_NUMBER = re.compile(
    rf"(?=[\dzotfsen])(?:(?<=[$€£¥])(?P<money>{_DIGITS}) ?(?P<short>{'|'.join(_SHORT_SCALES)})\b"
    rf"|\b(?:(?P<digits>{_DIGITS})(?:st|nd|rd|th)?(?!\d)"
    rf"|(?P<words>(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(_SMALL)})\b)"
    rf"(?P<scales>(?: (?:{'|'.join(_SCALES)})\b)*))",
    re.IGNORECASE | re.ASCII,
)
_ISO_DATE = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(?:\b|T(?=\d))")
_MONTHS = (
    "January February March April May June July August September October November December".split()
)
_MONTH_FIRST = re.compile(rf"\b(?:{'|'.join(_MONTHS)}) \d\d?\b")
_HAS_VALUE = re.compile(rf"\d|{'|'.join([*_MONTHS, *_SCALES])}")
_AFTERNOON = re.compile(
    r"(?<![\d:.])(1[3-9]|2[0-3]):([0-5]\d|0)\b(?!:| ?[ap]\.?m\b)", re.IGNORECASE
)
_TWELVE_HOURS = re.compile(r"\d ?[ap]\.?m\b", re.IGNORECASE)
_LARGE = 10_000


class Number(NamedTuple):
    start: int
    end: int
    value: Decimal
    has_scale: bool  # as "7.3 million" has


def numbers_in(text: str) -> Iterator[Number]:
    for found in _NUMBER.finditer(text):
        if found["words"]:
            value = Decimal(
                sum(_SPELLED[word] for word in re.split("[- ]", found["words"].casefold()))
            )
        else:
            value = Decimal((found["money"] or found["digits"]).replace(",", ""))
        scales = (found["scales"] or "").casefold().split()
        power = sum(_SCALES[scale] for scale in scales) + _SHORT_SCALES.get(
            (found["short"] or "").casefold(), 0
        )
        yield Number(*found.span(), value.scaleb(power).normalize(), bool(power))


def dates_in_words(text: str, month_first: bool = False) -> str:
    def in_words(found: re.Match[str]) -> str:
        year, month, day = found[1], _MONTHS[int(found[2]) - 1], int(found[3])
        words = f"{month} {day}, {year}" if month_first else f"{day} {month} {year}"
        return words + " " * found[0].endswith("T")

    return _ISO_DATE.sub(in_words, text)


def in_the_style_of(claim: str) -> Callable[[str], str]:
    """Respells a source's values as this claim would, since a model compares mostly by spelling."""
    if not _HAS_VALUE.search(claim):
        return str
    own = {n.value: claim[n.start : n.end] for n in numbers_in(claim) if n.value >= 100}
    large = [number for number in numbers_in(claim) if number.value >= _LARGE]
    wants_scales = {number.has_scale for number in large}
    has_iso_date, has_twelve_hours = _ISO_DATE.search(claim), _TWELVE_HOURS.search(claim)

    def spelled(number: Number, text: str) -> str:
        if number.value in own and not re.fullmatch(r"(?:19|20)\d\d", text):  # a year stays one
            return own[number.value]
        if number.value < _LARGE or wants_scales != {not number.has_scale}:
            return text
        if number.has_scale:
            return f"{number.value:,f}"
        scale = max(
            (s for s in _SCALES if number.value >= 10 ** _SCALES[s]), key=_SCALES.__getitem__
        )
        is_amount = "," in text  # and no code or telephone number
        return f"{number.value.scaleb(-_SCALES[scale]):f} {scale}" if is_amount else text

    def respelled(text: str) -> str:
        if not has_iso_date:
            text = dates_in_words(text, bool(_MONTH_FIRST.search(claim)))
        if has_twelve_hours:
            text = _AFTERNOON.sub(lambda t: f"{int(t[1]) - 12}:{int(t[2]):02} pm", text)
        for number in reversed(list(numbers_in(text)) if own else []):
            start, end = number[:2]
            text = text[:start] + spelled(number, text[start:end]) + text[end:]
        return text

    return respelled
