"""Claims about everyday and business texts, from the model-written templates in `scenarios.txt`.

A scenario is a source, then a claim on each line. `{A}` is a slot that `_slots` fills, and `[a|b]`
is a choice. A claim starts with a label for each side of a choice: `E/C` goes by the claim's own
choice, and `2:E/C` by the source's second.
"""

import re
from collections.abc import Iterator
from importlib.resources import files
from random import Random

from recipes.claims import values
from recipes.claims.example import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILMENT, Example

_LABELS = {"E": ENTAILMENT, "N": NEUTRAL, "C": CONTRADICTION, "NE": NOT_ENTAILMENT}
_CHOICE = re.compile(r"\[([^\[\]|]*)\|([^\[\]|]*)\]")
_CLAIM = re.compile(r"(?:(\d):)?(\w+)/(\w+) (.*)")
_WOMEN = "Anna Sarah Amara Yuki Elena Fatima Grace Chloe Maria Nadia Ruth Sofia Leila Emma".split()
_MEN = "Omar Tom Carlos Kofi Ivan David Luca James Ravi Samuel Peter Hassan Chen Daniel".split()
_SURNAMES = """Adams Berg Costa Dubois Evans Fischer Garcia Hughes Ito Jensen Khan Lopez Murphy
Novak Owusu Patel Quinn Rossi Silva Tanaka Usman Varga Walsh Young Zhang Miller Clarke""".split()
_FIRMS = """Acme Norvik Brightwell Castor Delmar Everline Fenwick Globex Halden Initech Juniper
Kestrel Lumen Meridian Nexa Orion Pinnacle Quanta Redwood Solara Trident Vertex""".split()
_FIRM_ENDINGS = ("", "", " Group", " Ltd", " Systems", " Inc", " Industries")
_CITIES = """Leeds Denver Lyon Osaka Toronto Hamburg Austin Glasgow Nairobi Perth Seville Boston
Dublin Oslo Chennai Bristol Atlanta Turin Cardiff Auckland Lagos Geneva Seattle Krakow""".split()
_UNRELATED_SHARE = 0.04


def _slots(rng: Random) -> dict[str, str]:
    """Values of one kind differ from each other."""
    currency, has_surnames = rng.choice("$$£€"), rng.random() < 0.7
    first_names = [rng.choice(_WOMEN), *rng.sample(_MEN, 2)]
    people = zip(first_names, rng.sample(_SURNAMES, 3), strict=True)
    slots = dict(zip("ABC", (" ".join(p[: 1 + has_surnames]) for p in people), strict=True))
    slots |= {
        k: f + rng.choice(_FIRM_ENDINGS) for k, f in zip("XY", rng.sample(_FIRMS, 2), strict=True)
    }
    slots |= dict(zip("PQR", rng.sample(_CITIES, 3), strict=True))
    date_form = rng.choice(("{0} {1}", "{1} {0}"))
    for kind, choices in {
        "n": [*range(3, 16), 18, 20, 21, 24, 28, 30, 45],
        "N": [f"{n:,}" for n in (*range(110, 990, 35), *range(1000, 9900, 250), 12000, 25000)],
        "a": range(19, 70),
        "f": [f"{n / 10}" for n in range(5, 40) if n % 10],
        "m": [f"{currency}{n:,}" for n in (*range(15, 100, 7), *range(100, 2600, 150))],
        "M": [f"{currency}{n / 10:g} million" for n in (*range(12, 99, 3), *range(100, 900, 70))],
        "p": [f"{n}%" for n in (*range(2, 20), 3.5, 4.25, 6.8, 20, 25, 25, 30, 40, 50, 50, 75)],
        "d": [date_form.format(rng.randint(1, 28), month) for month in values.MONTHS],
        "w": values.WEEKDAYS[:5],
        "t": ["7 am", "8 am", "9 am", "10 am", "11 am", "2 pm", "3 pm", "5 pm", "6 pm"],
        "y": range(1985, 2025),
    }.items():
        drawn = list(dict.fromkeys(map(str, rng.sample(list(choices), 3))))[:2]
        for number, value in enumerate(sorted(drawn) if kind in "yt" else drawn, 1):
            slots[f"{kind}{number}"] = value
    return slots


def _chosen(template: str, rng: Random) -> tuple[str, list[int]]:
    sides = [rng.randrange(2) for _ in _CHOICE.findall(template)]
    remaining = iter(sides)
    return _CHOICE.sub(lambda choice: choice[1 + next(remaining)], template), sides


def claims_from_scenarios(rng: Random) -> Iterator[Example]:
    """Without end: every claim once, with fresh names and values, and then again."""
    text = files(__package__).joinpath("scenarios.txt").read_text("utf-8")
    scenarios = [block.splitlines() for block in text.strip().split("\n\n")]
    lines = [(source, line) for source, *claims in scenarios for line in claims]
    while True:
        for own_source, line in rng.sample(lines, len(lines)):
            parts = _CLAIM.fullmatch(line)
            assert parts, line
            source, source_sides = _chosen(own_source, rng)
            claim, claim_sides = _chosen(parts[4], rng)
            side = source_sides[int(parts[1]) - 1] if parts[1] else claim_sides[0]
            label, slots = _LABELS[parts[2 + side]], _slots(rng)
            source, claim = source.format(**slots), claim.format(**slots)
            if (
                rng.random() < _UNRELATED_SHARE
                and (other := rng.choice(scenarios)[0]) != own_source
            ):
                source, label = _chosen(other, rng)[0].format(**_slots(rng)), NEUTRAL
            if rng.random() < 0.5:
                claim = values.VALUE.sub(lambda value: values.rewritten(value[0], rng), claim)
            yield Example(source, claim[0].upper() + claim[1:], label, "scenario")
