"""The options that say how files of pairs are read."""

from argparse import ArgumentTypeError, Namespace, _ActionsContainer
from typing import TypedDict

from diin_data.reading.names import NAMEABLE_ROLES
from diin_tf.errors import UserError


class ReadingChoices(TypedDict):
    """Fields of a `Reading`."""

    columns: dict[str, str]
    label_map: dict[str, str]
    where: dict[str, list[str]]


def add_reading_options(group: _ActionsContainer) -> None:
    group.add_argument("--labels", metavar="A,B,...", help="the labels, in the order of 0, 1, ...")
    for role in NAMEABLE_ROLES:
        text = f"the {role}'s column: a name, a position from 1, or a dotted path in JSON"
        group.add_argument(f"--{role}-column", metavar="NAME", help=text)
    group.add_argument(
        "--label-map",
        action="extend",
        type=_label_entries,
        metavar="NAME=CLASS[,...]",
        help="read the file's label NAME as CLASS, or as unlabelled if CLASS is -",
    )
    add_row_filter(group, "--where", "read only the rows with one of these values in the column")


def add_row_filter(group: _ActionsContainer, flag: str, text: str) -> None:
    metavar = "COLUMN=VALUE[,VALUE]"
    group.add_argument(flag, action="append", type=_condition, metavar=metavar, help=text)


def row_filter(conditions: list[tuple[str, list[str]]] | None) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for column, values in conditions or ():
        where.setdefault(column, []).extend(values)
    return where


def reading_choices(arguments: Namespace) -> ReadingChoices:
    named = {role: getattr(arguments, f"{role}_column") for role in NAMEABLE_ROLES}
    label_map: dict[str, str] = {}
    for name, label in arguments.label_map or ():
        if label_map.setdefault(name, label) != label:
            raise UserError(f"--label-map maps {name!r} to both {label_map[name]} and {label}")
    columns = {role: name for role, name in named.items() if name is not None}
    return {"columns": columns, "label_map": label_map, "where": row_filter(arguments.where)}


def _label_entries(text: str) -> list[tuple[str, str]]:
    entries = [entry.rpartition("=") for entry in text.split(",")]
    if not all(equals and label.strip() for _, equals, label in entries):
        raise ArgumentTypeError(f"expected NAME=CLASS, as in yes=entailment, not {text!r}")
    return [(name.strip(), label.strip()) for name, _, label in entries]


def _condition(text: str) -> tuple[str, list[str]]:
    column, equals, values = text.partition("=")
    if not equals or not column.strip():
        raise ArgumentTypeError(f"expected COLUMN=VALUE, as in split=train, not {text!r}")
    return column.strip(), [value.strip() for value in values.split(",")]
