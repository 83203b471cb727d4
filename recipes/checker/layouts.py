"""Answers made by rule about tables, records, checklists and values.

Each kind of statement is made as often true as false, so that its wording tells nothing.
"""

import json
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from random import Random

from diin_data.reading.answers import Answer


def _listed(text: str) -> list[str]:
    return text.strip().split(", ")


_NAMES = """Alder Birchfield Corvo Dunmore Elmira Fenwick Galway Hollis Ibarra Juniper Kestrel
Lomond Marden Norcott Oakley Pemberton Quayle Rowan Selby Thorne Umber Vantage
Wexford Yarrow""".split()
_PLACES = (
    "branch clinic school store warehouse studio campsite hostel gym office farm garage".split()
)
_COUNTED = (
    "desks beds nurses trucks printers lockers tutors ovens members rooms cameras bays".split()
)
# A record's key, and what a yes and a no say.
_FEATURES = [
    ("delivery", "offers delivery", "does not deliver"),
    ("wheelchair_accessible", "is wheelchair accessible", "is not accessible by wheelchair"),
    ("acceptsCards", "takes cards", "does not accept cards"),
    ("smoking_allowed", "permits smoking", "does not allow smoking"),
    ("dogs_allowed", "allows dogs", "does not allow dogs"),
    ("air_conditioning", "has air conditioning", "has no air conditioning"),
    ("OpenSundays", "opens on Sundays", "is not open on Sundays"),
    ("bike_storage", "provides bike storage", "lacks bike storage"),
    ("reservations", "takes reservations", "does not take reservations"),
    ("has_terrace", "has a terrace", "has no terrace"),
    ("insured", "is insured", "is not insured"),
    ("children_welcome", "welcomes children", "is not for children"),
]
_TASKS = _listed(
    "The boiler was serviced, The contract is signed, Backups have been tested, The invoice was "
    "paid, Staff were trained, The alarm has been checked, The permit was renewed, The samples "
    "were shipped, The minutes are approved, The keys were returned "
)
_ITEMS = _listed(
    "water damage, lost luggage, dental treatment, repairs to the screen, travel to and from "
    "the site, damage caused by pets, legal fees, software updates, meals during the trip, wear "
    "and tear, replacement of the battery after two years, delays caused by weather "
)
_LEAD_INS = [
    ("The {} includes", "The {} does not include"),
    ("The {} pays for", "The {} will not pay for"),
    ("Covered by the {}", "Not covered by the {}"),
    ("The {} applies to", "The {} excludes"),
]
_PROJECTS = "dam stadium library pipeline merger recall campaign lawsuit refit satellite".split()
_EVENTS = _listed(
    "trial opens, warranty expires, audit was held, shipment arrived, course begins, licence "
    "was issued, exhibition closes, loan matures "
)
_GROUPS = "Seniors Residents Teachers Visitors Veterans Toddlers Volunteers Apprentices".split()
_TERMS = _listed(
    "enter free, get a third off, pay the full fee, must book ahead, may enter only on "
    "weekdays, pay 6 pounds, need a pass "
)

Made = tuple[str, str, str]  # source, question and answer


def table(draw: Random, is_true: bool) -> Made:
    place, names, columns = draw.choice(_PLACES), draw.sample(_NAMES, 4), draw.sample(_COUNTED, 3)
    numbers = iter(draw.sample(range(2, draw.choice((30, 99, 400))), 12))
    cells = [[next(numbers) for _ in columns] for _ in names]
    rows = [[place.title(), *map(str.title, columns)], ["---"] * 4]
    rows += ([name, *map(str, row)] for name, row in zip(names, cells, strict=True))
    source = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    row, column = draw.randrange(4), draw.randrange(3)
    value = (
        cells[row][column]
        if is_true
        else draw.choice((cells[row - 1][column], cells[row][column - 1]))
    )
    name, thing = names[row], columns[column]
    if draw.random() < 0.25:
        return (
            source,
            f"How many {thing} does {name} have?",
            draw.choice((f"{value}", f"{value} {thing}.")),
        )
    forms = f"The {name} {place} has {value} {thing}.", f"There are {value} {thing} at {name}."
    if draw.random() < 0.5:  # after a sentence that is as often wrong
        before = draw.choice((cells[row - 2][column - 1], cells[row - 2][column]))
        opening = f"The {names[row - 2]} {place} has {before} {columns[column - 1]}."
        return source, "", f"{opening} {draw.choice(forms)}"
    return source, "", draw.choice([*forms, f"| {place} | {thing} |\n|-|-|\n| {name} | {value} |"])


def record(draw: Random, is_true: bool) -> Made:
    name, features = (
        f"{draw.choice(_NAMES)} {draw.choice(_PLACES).title()}",
        draw.sample(_FEATURES, 5),
    )
    values = {key: draw.choice((True, False, None)) for key, _, _ in features}
    key, yes, no = draw.choice(features)
    says_yes = draw.random() < 0.6
    values[key] = says_yes if is_true else draw.choice((not says_yes, not says_yes, None))
    if draw.random() < 0.3:
        marks = {True: draw.choice("✓✅"), False: draw.choice("✗❌"), None: ""}
        source = f"| Feature | {name} |\n|-|-|\n" + "\n".join(
            f"| {k.replace('_', ' ')} | {marks[v]} |" for k, v in values.items() if v is not None
        )
    else:
        source = json.dumps(
            {"name": name} | draw.choice((values, {draw.choice(("features", "services")): values}))
        )
    return source, "", f"{name} {yes if says_yes else no}."


def checklist(draw: Random, is_true: bool) -> Made:
    tasks = {task: draw.random() < 0.5 for task in draw.sample(_TASKS, draw.randint(1, 4))}
    task, stop = draw.choice(list(tasks)), draw.choice(("", "."))
    says_done = draw.random() < 0.65
    tasks[task] = says_done == is_true
    source = "\n".join(f"- [{'x' if done else ' '}] {text}{stop}" for text, done in tasks.items())
    return (
        source,
        "",
        draw.choice((f"- [x] {task}", f"{task}.")) if says_done else f"- [ ] {task}{stop}",
    )


def lead_in(draw: Random, is_true: bool) -> Made:
    thing, items = draw.choice(("plan", "warranty", "grant", "package")), draw.sample(_ITEMS, 6)
    lists = [
        [item.capitalize() for item in items[side::2][: draw.randint(1, 3)]] for side in (0, 1)
    ]
    side, leads = draw.randrange(2), draw.choice(_LEAD_INS)
    shown = draw.choice(([side], [0, 1], [1, 0]))
    source = "\n\n".join(f"{leads[n].format(thing)}:\n- " + "\n- ".join(lists[n]) for n in shown)
    said = draw.choice((leads, draw.choice(_LEAD_INS)))[side if is_true else 1 - side].format(thing)
    return source, "", f"{said}:\n- {draw.choice(lists[side])}"


def scale(draw: Random, is_true: bool) -> Made:
    projects, sign = draw.sample(_PROJECTS, 3), draw.choice("$€£")
    amounts = [draw.randrange(11, 999) * 10 ** draw.randint(4, 8) for _ in projects]

    def spelled(amount: int, in_full: bool) -> str:
        size, word = (10**9, "billion") if amount >= 10**9 else (10**6, "million")
        return (
            f"{sign}{amount:,}" if in_full or amount < 10**6 else f"{sign}{amount / size:g} {word}"
        )

    verb, in_full = draw.choice(("cost", "was valued at", "had a budget of")), draw.random() < 0.4
    facts = [
        f"The {p} {verb} {spelled(a, in_full)}." for p, a in zip(projects, amounts, strict=True)
    ]
    amount = (
        amounts[0]
        if is_true
        else draw.choice((amounts[0] * 10, amounts[0] // 10, amounts[0] * 1000, amounts[1]))
    )
    verb = draw.choice((verb, "came to"))
    answer = f"The {projects[0]} {verb} {spelled(amount, draw.random() < 0.6)}."
    return " ".join(draw.sample(facts, 3)), "", answer


def dates(draw: Random, is_true: bool) -> Made:
    events = draw.sample(_EVENTS, 3)
    days = [
        date(draw.randint(1990, 2035), month, day)
        for month, day in (draw.sample(range(1, 13), 2) for _ in events)
    ]
    source = " ".join(
        draw.sample([f"The {e} on {d}." for e, d in zip(events, days, strict=True)], 3)
    )
    right = days[0]
    wrong = [
        date(right.year, right.day, right.month),
        right.replace(month=right.month % 12 + 1),
        right + timedelta(10),
        days[1],
    ]
    day = right if is_true else draw.choice(wrong)
    words = draw.choice((f"{day.day} {day:%B %Y}", f"{day:%B} {day.day}, {day.year}"))
    if draw.random() < 0.2:
        return source, f"What is the date on which the {events[0]}?", f"On {words}."
    return (
        source,
        "",
        draw.choice((f"The {events[0]} on {words}.", f"On {words}, the {events[0]}.")),
    )


def look_alikes(draw: Random, is_true: bool) -> Made:
    groups, terms = draw.sample(_GROUPS, 4), draw.sample(_TERMS, 4)
    facts = [f"{group} {term}." for group, term in zip(groups, terms, strict=True)]
    source = " ".join(draw.sample(facts, 4))
    if draw.random() < 0.3:
        return (
            source,
            f"Which group is said to {terms[0].replace('must ', '').replace('may ', '')}?",
            groups[0 if is_true else 1],
        )
    opening = draw.choice(("", "", "Here, ", "As a rule, "))
    answer = f"{opening}{groups[0].lower()} {terms[0 if is_true else 1]}."
    return source, "", draw.choice((answer, answer.capitalize()))


Kind = Callable[[Random, bool], Made]
_KINDS: list[Kind] = [
    table,
    table,
    record,
    record,
    checklist,
    lead_in,
    scale,
    dates,
    look_alikes,
]


def layout_answers(count: int, draw: Random, kinds: list[Kind] = _KINDS) -> Iterator[Answer]:
    """Only each one's last claim is meant to be judged."""
    for number in range(count):
        is_true = draw.random() < 0.5
        source, question, text = draw.choice(kinds)(draw, is_true)
        yield Answer(f"layout-{number}", text, {0: source}, question, is_true)
