"""`python -m tests.doc_tables` rewrites the parts of the manual that come from the code."""

import argparse
import re
from collections import defaultdict

from benchmarks.paths import ROOT
from diin_tf.cli.arguments import command_parsers
from diin_tf.experiments import EXPERIMENTS
from diin_tf.experiments.experiment import listed_scores
from diin_tf.experiments.settings import Settings

PAGES = [ROOT / "docs" / "experiments.md", ROOT / "docs" / "commands.md"]
_SHARED_BY = 3  # an option of so many commands is described once


def _listed(names):
    return ", ".join(f"`{name}`" for name in names)


def experiments():
    by_source = defaultdict(list)
    for experiment in EXPERIMENTS.values():
        by_source[experiment.source].append(experiment)
    by_source["Ours, in no paper"] = by_source.pop("ours")
    lines = ["| Name | Base | Change | Published (%) |", "|---|---|---|---|"]
    for source, group in by_source.items():
        lines.append(f"| **{source}** |")
        for e in group:
            cells = f"`{e.name}`", e.base_name or "", e.change, listed_scores(e.published)
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def settings():
    return "\n".join(
        f"- {group.__name__.removesuffix('Settings')}: {_listed(group.model_fields)}"
        for group in reversed(Settings.__bases__)
    )


def _as_typed(action):
    """argparse's own formatter changes with the Python version and the terminal's width."""
    value = action.metavar or "|".join(action.choices or [action.dest.upper()])
    value = {0: "", "+": f"{value}...", "?": f"[{value}]"}.get(action.nargs, value)
    return " ".join([*action.option_strings, value]).strip()


def _item(action):
    return f"- `{_as_typed(action)}`" + (f": {action.help}" if action.help else "")


def commands():
    parsers = command_parsers()
    actions = {
        name: [action for action in parser._actions if not isinstance(action, argparse._HelpAction)]
        for name, parser in parsers.items()
    }
    users = defaultdict(list)
    for name, own in actions.items():
        for action in own:
            users[_item(action)].append(name)

    parts = []
    for name, own in actions.items():
        usage = [_as_typed(a) for a in own if a.required or not a.option_strings]
        items = [_item(a) for a in own if a.help and len(users[_item(a)]) < _SHARED_BY]
        parts += [f"## {name}", f"`diin {' '.join([name, *usage])}`: {parsers[name].description}."]
        parts += ["\n".join(items)] if items else []

    shared = defaultdict(list)
    for item, names in users.items():
        if len(names) >= _SHARED_BY:
            shared[tuple(names)].append(item)
    parts.append("## Shared arguments")
    for names, items in shared.items():
        others = [name for name in parsers if name not in names]
        rest = f"every command but {_listed(others)}" if others else "every command"
        parts += [f"For {rest if len(others) < 4 else _listed(names)}:", "\n".join(items)]
    return "\n\n".join(parts)


def updated(page):
    writers = {write.__name__: write for write in (experiments, settings, commands)}
    return re.sub(
        r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{writers[found[2]]()}\n{found[3]}",
        page.read_text("utf-8"),
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(updated(page), "utf-8")
