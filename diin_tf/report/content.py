"""What a report is made of."""

from dataclasses import dataclass, field

from matplotlib.figure import Figure

Cell = str | float | None
Row = dict[str, Cell]


class Percent(float):
    """A share, which every format shows as a percentage with two decimals."""

    def __new__(cls, share: float) -> "Percent":
        return super().__new__(cls, round(100 * share, 2))


@dataclass(frozen=True)
class Table:
    name: str  # of its CSV file
    rows: list[Row]
    is_detail: bool = False  # folded away in the page

    @property
    def columns(self) -> list[str]:
        """Those that hold anything."""
        return [name for name in self.rows[0] if any(row[name] is not None for row in self.rows)]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    figures: dict[str, Figure] = field(default_factory=dict)  # by the name of the PNG file
    tables: list[Table] = field(default_factory=list)
