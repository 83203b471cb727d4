"""Numbers, amounts and dates in text: the same value written another way, or another value."""

import calendar
import re
from random import Random

MONTHS = list(calendar.month_name)[1:]
WEEKDAYS = list(calendar.day_name)
_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty""".split()
_TENS = "thirty forty fifty sixty seventy eighty ninety".split()
_SPELLED = dict(enumerate(_WORDS)) | dict(zip(range(30, 100, 10), _TENS, strict=True))
_NUMBER_OF = {word: number for number, word in _SPELLED.items() if number > 1}
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_CURRENCIES = {"$": "dollars", "£": "pounds", "€": "euros"}
_UNIT_GROUPS = [
    group.split()
    for group in """minutes hours days weeks months years,kilometres metres miles feet,
    kilometers meters inches,km cm mm,kilograms grams tonnes,kg mg,litres gallons,acres hectares,
    million billion thousand,GB MB TB""".split(",")
]
_OTHER_UNITS = {unit: [u for u in group if u != unit] for group in _UNIT_GROUPS for unit in group}
_SYMBOLS = {"kilometres": "km", "kilometers": "km", "metres": "m", "meters": "m", "feet": "ft"}
_SYMBOLS |= {"kilograms": "kg", "grams": "g", "GB": "gigabytes", "km": "kilometres"}
_SYMBOLS |= {"kg": "kilograms", "mg": "milligrams", "cm": "centimetres", "mm": "millimetres"}
_IDIOMS = {
    phrase: others
    for phrase, *others in (
        line.strip().split("=")
        for line in """50%=half|25%=a quarter|75%=three quarters|20%=a fifth|10%=a tenth|0.5=half
        |12=a dozen|100=a hundred|1,000=a thousand|14 days=two weeks|7 days=a week|24 hours=one day
        |21 days=three weeks|48 hours=two days|12 months=a year=one year|24 months=two years
        |6 months=half a year|six months=half a year|30 minutes=half an hour|60 minutes=an hour
        |90 minutes=an hour and a half|ten years=a decade|10 years=a decade|100 years=a century
        |two years=24 months|two weeks=14 days=a fortnight|two hours=120 minutes
        |18 months=a year and a half|three years=36 months
        |20 years=two decades|three weeks=21 days""".split("|")
    )
}

_MONTH = "|".join(MONTHS)
_DATE = re.compile(
    rf"(?:(?P<day>\d\d?) (?P<month>{_MONTH})|(?P<month_first>{_MONTH}) (?P<day_last>\d\d?)\b)"
    r"(?:,? (?P<year>\d{4}))?"
)
_YEAR = re.compile(r"1\d{3}|20[0-3]\d")
_TIME = re.compile(r"(\d\d?) ([ap])m")
_AMOUNT = re.compile(
    rf"(?P<currency>[$£€])?(?P<number>\d+(?:,\d{{3}})*(?:\.\d+)?|{'|'.join(_NUMBER_OF)})"
    rf"(?P<unit>%| percent| (?:{'|'.join(_OTHER_UNITS)}))?"
)
_NAMED = [_ORDINALS, WEEKDAYS, [month for month in MONTHS if month != "May"]]
_FORMS = [_DATE.pattern, _TIME.pattern, _AMOUNT.pattern, *map("|".join, _NAMED)]
VALUE = re.compile(rf"(?<![\w.,:/–-])(?:{'|'.join(_FORMS)})(?![\w/–-]|[.,:]\d)")


def kind(value: str) -> str:
    """Values of one kind can take each other's place in a sentence."""
    if _DATE.fullmatch(value):
        return "date"
    if _YEAR.fullmatch(value):
        return "year"
    if amount := _AMOUNT.fullmatch(value):
        return "money" if amount["currency"] else amount["unit"] or "count"
    return next((names[0] for names in _NAMED if value in names), "time")


def rewritten(value: str, rng: Random) -> str:
    """The same value, in another form if there is one."""
    if value in _IDIOMS and rng.random() < 0.6:
        return rng.choice(_IDIOMS[value])
    if date := _DATE.fullmatch(value):
        day, month = int(date["day"] or date["day_last"]), date["month"] or date["month_first"]
        forms = [f"{day} {month}", f"{month} {day}", f"{month} {_ordinal(day)}"]
        forms += [f"{_ordinal(day)} {month}", f"the {_ordinal(day)} of {month}"]
        form = rng.choice([*forms, f"{month[:3]} {day}"])
        return f"{form}{',' * form[0].isupper()} {date['year']}" if date["year"] else form
    if time := _TIME.fullmatch(value):
        hour, is_late = int(time[1]), time[2] == "p"
        part = ("evening" if hour > 5 else "afternoon") if is_late else "morning"
        forms = [f"{hour + 12 * is_late}:00", f"{hour} {time[2]}.m.", f"{hour}{time[2]}m"]
        return rng.choice([*forms, f"{_SPELLED[hour]} in the {part}"])
    if value in _ORDINALS:
        return _ordinal(_ORDINALS.index(value) + 1)
    amount = _AMOUNT.fullmatch(value)
    return _rewritten_amount(amount, rng) if amount and not _YEAR.fullmatch(value) else value


def _rewritten_amount(amount: re.Match[str], rng: Random) -> str:
    currency, text, unit = amount["currency"] or "", amount["number"], amount["unit"] or ""
    number = _number(text)
    if unit == " million" and rng.random() < 0.4:
        text, unit = rng.choice(
            [(f"{round(number * 1e6):,}", ""), (text, "m" if currency else unit)]
        )
    elif text in _NUMBER_OF:
        text = f"{number:g}"
    elif number in _SPELLED and not currency and unit != "%":
        text = _SPELLED[int(number)]
    elif number >= 1000 and number.is_integer():
        text = text.replace(",", "") if "," in text else f"{int(number):,}"
    if unit in ("%", " percent"):
        unit = rng.choice([" percent", " per cent"]) if unit == "%" or text.isalpha() else "%"
    elif unit.strip() in _SYMBOLS:
        unit = f" {_SYMBOLS[unit.strip()]}"
    if currency and unit != "m" and rng.random() < 0.7:
        return f"{text}{unit} {_CURRENCIES[currency]}"
    return f"{currency}{text}{unit}"


def changed(value: str, rng: Random) -> str:
    """Another value in the same form: the number, or its unit."""
    if date := _DATE.fullmatch(value):
        part = rng.choice([name for name, text in date.groupdict().items() if text])
        others = {"m": MONTHS, "d": list(map(str, range(1, 29)))}.get(part[0])
        new = _other(date[part], others, rng) if others else changed(date[part], rng)
        return value[: date.start(part)] + new + value[date.end(part) :]
    if _YEAR.fullmatch(value) or (date is None and re.fullmatch(r"\d{4}", value)):
        return str(int(value) + rng.choice((-1, 1)) * rng.choice((1, 1, 2, 3, 4, 6, 10, 17)))
    if time := _TIME.fullmatch(value):
        return f"{_other(time[1], list(map(str, range(1, 12))), rng)} {time[2]}m"
    if not (amount := _AMOUNT.fullmatch(value)):
        return _other(value, next(names for names in _NAMED if value in names), rng)
    currency, text, unit = amount["currency"] or "", amount["number"], amount["unit"] or ""
    if unit.strip() in _OTHER_UNITS and rng.random() < 0.4:
        return f"{currency}{text} {rng.choice(_OTHER_UNITS[unit.strip()])}"
    if currency and rng.random() < 0.15:
        return f"{_other(currency, list(_CURRENCIES), rng)}{text}{unit}"
    return f"{currency}{_other_number(text, rng)}{unit}"


def _other_number(text: str, rng: Random) -> str:
    if text in _NUMBER_OF:
        return _other(text, _WORDS[2:13], rng)
    if text.isdigit() and int(text) < 13:
        return _other(str(int(text)), list(map(str, range(2, 16))), rng)
    if rng.random() < 0.15 and "." not in text:
        return f"{int(_number(text)) * 10:{',' if ',' in text else ''}}"
    at = rng.choice([at for at, digit in enumerate(text) if digit in "123456789"] or [0])
    return text[:at] + _other(text[at], list("123456789"), rng) + text[at + 1 :]


def bounds(value: str, rng: Random) -> tuple[str, str] | None:
    """A comparison that holds for the value and one that does not, with the same limit."""
    amount = _AMOUNT.fullmatch(value)
    if not amount or (number := _number(amount["number"])) < 3:
        return None
    is_above = rng.random() < 0.5
    if _YEAR.fullmatch(value):
        limit = str(int(number) + rng.randint(1, 15) * (-1 if is_above else 1))
        above, below = "after", "before"
    else:
        near = number * (rng.uniform(0.5, 0.95) if is_above else rng.uniform(1.1, 1.7))
        rounded = int(float(f"{near:.{rng.choice((1, 2))}g}"))
        if rounded == number or (rounded < number) != is_above:
            return None
        limit = f"{amount['currency'] or ''}{rounded:,}{amount['unit'] or ''}"
        above = rng.choice(("more than", "over", "at least"))
        below = rng.choice(("less than", "fewer than", "under"))
    true, false = (above, below) if is_above else (below, above)
    return f"{true} {limit}", f"{false} {limit}"


def _number(text: str) -> float:
    return float(_NUMBER_OF.get(text) or text.replace(",", ""))


def _ordinal(number: int) -> str:
    ending = "th" if 10 < number < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def _other(old: str, choices: list[str], rng: Random) -> str:
    return rng.choice([choice for choice in choices if choice != old])
