"""How a setting is declared."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

Count = Annotated[int, Field(ge=1, lt=2**31)]
CountOrZero = Annotated[int, Field(ge=0, lt=2**31)]
Share = Annotated[float, Field(gt=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Names = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda x: x.replace(",", " ").split() if isinstance(x, str) else x),
]


def setting(default: Any, meaning: str, resumable: bool = False) -> Any:
    """A `resumable` setting may change when a run is continued."""
    return Field(default, description=meaning, json_schema_extra={"resumable": resumable})


def ignored_if(*rules: tuple[bool, str, str]) -> dict[str, str]:
    """Each rule is a condition, how to put it to the user, and the settings that it disables."""
    return {name: reason for holds, reason, names in rules if holds for name in names.split()}
