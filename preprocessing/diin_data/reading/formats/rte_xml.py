"""The XML of the RTE challenges. It is read whole, and its DTD is not read."""

from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree

from diin_data.errors import InputError
from diin_data.reading.rows import Row, Scan, rows_of_items


def xml_rows(scan: Scan, file: IO[bytes]) -> Iterator[Row]:
    scan.layout = "RTE's XML"
    try:
        pairs = list(ElementTree.parse(file).iter("pair"))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"cannot read {scan.source} as XML: {error}") from error
    answers = [pair.get("entailment", pair.get("value", "")).strip() for pair in pairs]
    names = {"YES": "entailment", "TRUE": "entailment", "UNKNOWN": "neutral"}
    is_three_way = "UNKNOWN" in map(str.upper, answers)
    names |= dict.fromkeys(("NO", "FALSE"), "contradiction" if is_three_way else "not_entailment")
    rows = (
        {name: value for name, value in pair.attrib.items() if name not in ("entailment", "value")}
        | {"premise": _text(pair, "t"), "hypothesis": _text(pair, "h")}
        | {"label": names.get(answer.upper(), answer)}
        for pair, answer in zip(pairs, answers, strict=True)
    )
    return rows_of_items(scan, ((f"pair {number}", row) for number, row in enumerate(rows, 1)))


def _text(pair: ElementTree.Element, tag: str) -> str | None:
    element = pair.find(tag)
    return None if element is None else " ".join("".join(element.itertext()).split())
