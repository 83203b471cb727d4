"""CSV and tab-separated files: the delimiter, the header, and rows that fit it."""

from collections.abc import Iterator, Sequence
from itertools import chain

from diin_data.reading.formats import delimited
from diin_data.reading.formats.headers import Start, checked_header, find_start, lines_with_columns
from diin_data.reading.names import SENTENCES, is_corpus_header, plain
from diin_data.reading.rows import Row, Scan
from diin_data.reading.sources import Lines

Top = Sequence[tuple[int, str]]


def find_table(scan: Scan, top: Top) -> tuple[Start, str]:
    """Where the table starts, and the delimiter under which the most lines have the columns."""
    lines = [line for _, line in top]
    cells = {
        delimiter: [delimited.first_row(lines[index:], delimiter) for index in range(len(lines))]
        for delimiter in delimited.DELIMITERS
    }
    delimiter = max(cells, key=lambda d: len(lines_with_columns(scan, cells[d])))
    if not lines_with_columns(scan, cells[delimiter]):
        delimiter = max(cells, key=lambda d: sum(len(row) > 1 for row in cells[d]))
    return find_start(scan, cells[delimiter]), delimiter


def table_rows(scan: Scan, top: Top, rest: Lines, start: Start, delimiter: str) -> Iterator[Row]:
    names, (number, head) = start.names, top[start.line]
    columns = checked_header(scan, number, start)
    lines = chain(top[start.first_row :], rest)
    if delimiter != "\t":
        scan.layout = f"separated by {delimiter!r}"
        rows = delimited.csv_rows(scan, lines, delimiter, head, len(names))
    elif start.has_header and is_corpus_header(head.strip().split("\t")):
        scan.layout = "tab-separated, as the corpora are"
        rows = delimited.corpus_rows(lines, len(names))
    else:
        scan.layout = "tab-separated"
        rows = delimited.tab_rows(lines, len(names))
    if not start.has_header:
        scan.layout += ", no header"
    for number, row in rows:
        cells = tuple(cell.strip() for cell in row)
        if not any(cells) or cells == names:  # joined files repeat their header
            continue
        if len(row) > len(names) and delimiter == "\t" and not start.has_header:
            # The STS benchmark's own files add a source to some rows.
            scan.warn(f"{scan.source}: fields past the first row's {len(names)} are ignored")
        elif len(row) != len(names):
            row = _fitted(scan, number, row, start, columns)
        yield Row(number, names, row[: len(names)])


def _fitted(
    scan: Scan, number: int, row: list[str], start: Start, columns: dict[str, int]
) -> list[str]:
    """The row with a cell for each column, if it is clear which cells are spare or missing."""
    names, missing = start.names, len(start.names) - len(row)
    first = "the header" if start.has_header else "the first row"
    counts = f"the row has {len(row)} fields and {first} {len(names)}"
    if missing < 0:
        named = max(index for index, name in enumerate(names, 1) if name)
        if any(cell.strip() for cell in row[named:]):
            raise scan.source.error(number, f"{counts}; quote text that holds the separator")
        return row
    if "label1" in map(plain, names[: len(row) - 1]) and plain(names[-1]) == "goldlabel":
        return [*row[:-1], *[""] * missing, row[-1]]  # GLUE leaves out absent annotators
    lacks_sentence = any(columns.get(side, 0) >= len(row) for side in SENTENCES)
    label_moved = columns.get("label", -1) >= len(row) and scan.is_label(row[-1])
    if lacks_sentence or label_moved:
        raise scan.source.error(number, f"{counts}: {row[-1][:60]!r} is its last")
    return [*row, *[""] * missing]
