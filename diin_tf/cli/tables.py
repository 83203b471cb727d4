"""Tables for the terminal, in which users' text stays text."""

from collections.abc import Iterable, Sequence

from tabulate import tabulate

from diin_data.progress import printable


def table(
    rows: Iterable[Sequence[str | float]],
    headers: Sequence[str] = (),
    numbers_from: int | None = None,
) -> str:
    """The columns from `numbers_from` on are aligned to the right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    left = len(headers) if numbers_from is None else numbers_from
    return tabulate(
        cells,
        [printable(header) for header in headers],
        "simple" if headers else "plain",
        disable_numparse=True,
        colalign=["left"] * left + ["right"] * (len(headers) - left) if cells else None,
    )
