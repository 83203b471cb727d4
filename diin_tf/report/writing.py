"""Writes a report as one HTML page, and again as Markdown, CSV and PNG files."""

import base64
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import jinja2
from tabulate import tabulate

from diin_data.progress import log
from diin_tf.inference.outputs import as_markdown, write_table
from diin_tf.report import breakdowns, comparison, scores
from diin_tf.report.content import Cell, Percent, Section, Table
from diin_tf.report.variants import find_runs, group_runs


def write_report(
    runs: Sequence[Path],
    out: Path,
    base: Path | None,
    annotations: Path | None,
    all_tags: bool,
    notes: Sequence[str],
) -> list[str]:
    """Returns the findings that it opens with. `notes` follow them, with those on the runs."""
    if base and base.is_dir():
        runs = [base, *runs]
    variants, left_out = group_runs(find_runs(runs))
    notes = [*notes, *left_out]
    for note in notes:
        log.warning(note)
    chosen = comparison.named_base(base, variants) if base else None
    findings = comparison.findings(variants, chosen)
    largest = [series[-1] for series in scores.size_series(variants)]
    sets = breakdowns.data_sets(largest)
    possible = [
        scores.comparison_section(largest),
        scores.scores_section(variants, comparison.choose_bases(variants, chosen)),
        scores.runs_section(variants),
        scores.epochs_section(largest),
        scores.sizes_section(variants),
        breakdowns.phenomena_section(sets, annotations, all_tags),
        breakdowns.genres_section(sets),
        breakdowns.lengths_section(sets),
        breakdowns.confusion_section(sets),
        breakdowns.mistakes_section(sets),
    ]
    sections = [section for section in possible if section]

    out.mkdir(parents=True, exist_ok=True)
    pictures = {}
    for section in sections:
        for name, figure in section.figures.items():
            figure.savefig(out / f"{name}.png", dpi=200)
            pictures[name] = base64.b64encode((out / f"{name}.png").read_bytes()).decode()
        for table in section.tables:
            with (out / f"{table.name}.csv").open("w", encoding="utf-8", newline="") as file:
                cells = ([row[column] for column in table.columns] for row in table.rows)
                write_table(file, [table.columns, *cells])
    (out / "report.md").write_text(_markdown(sections, findings + notes), encoding="utf-8")

    template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    content = page.render(
        sections=sections, findings=findings, notes=notes, pictures=pictures, shown=_shown
    )
    (out / "report.html").write_text(content, encoding="utf-8")
    return findings


def _shown(cell: Cell) -> str:
    if isinstance(cell, Percent):
        return f"{cell:.2f}"
    if isinstance(cell, int | float):
        return f"{cell:,}" if isinstance(cell, int) else f"{cell:g}"
    return "" if cell is None else cell


def _escaped(text: str) -> str:
    return as_markdown(text, special="\\`*_[]|$~")


def _markdown_table(table: Table) -> str:
    cells = [[_escaped(_shown(row[column])) for column in table.columns] for row in table.rows]
    return tabulate(cells, table.columns, "github", disable_numparse=True)


def _markdown(sections: Sequence[Section], opening: Sequence[str]) -> str:
    parts = ["# Report", *map(_escaped, opening)]
    for section in sections:
        parts += [f"## {section.title}", _escaped(section.text)]
        parts += [f"![{name}]({name}.png)" for name in section.figures]
        parts += map(_markdown_table, section.tables)
    return "\n\n".join(parts) + "\n"
