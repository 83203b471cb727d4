"""`python -m tests.doc_tables` rewrites the parts of the manual that come from the code."""

import argparse
import re
from collections import defaultdict

from benchmarks.paths import ROOT
from diin_tf.cli.arguments import command_parsers
from diin_tf.experiments import EXPERIMENTS
from diin_tf.experiments.settings import Settings

PAGES = [ROOT / "docs" / "experiments.md", ROOT / "docs" / "commands.md"]
_SHARED_BY = 3  # an option of so many commands is listed once


def _listed(names):
    return ", ".join(f"`{name}`" for name in names)


def experiments():
    by_source = defaultdict(list)
    for experiment in EXPERIMENTS.values():
        by_source[experiment.source.partition(";")[0]].append(experiment.name)
    by_source["Ours, in no paper"] = by_source.pop("ours")
    return "\n".join(f"- {source}: {_listed(names)}" for source, names in by_source.items())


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


def commands():
    parsers = command_parsers()
    usage, users = {}, defaultdict(list)
    for name, parser in parsers.items():
        actions = [a for a in parser._actions if not isinstance(a, argparse._HelpAction)]
        needed = [a for a in actions if a.required or not a.option_strings]
        usage[name] = " ".join(["diin", name, *map(_as_typed, needed)])
        for action in actions:
            if action not in needed:
                users[_as_typed(action) if action.choices else action.option_strings[0]].append(
                    name
                )

    lines = []
    for name, parser in parsers.items():
        own = [o for o, names in users.items() if name in names and len(names) < _SHARED_BY]
        lines.append(f"- `{usage[name]}`: {parser.description}. {_listed(own)}".rstrip())

    shared = defaultdict(list)
    for option, names in users.items():
        if len(names) >= _SHARED_BY:
            shared[tuple(names)].append(option)
    lines.append("\n## Shared options\n")
    for names, options in shared.items():
        others = [name for name in parsers if name not in names]
        rest = f"All commands but {_listed(others)}" if others else "All commands"
        lines.append(f"- {rest if len(others) < 3 else _listed(names)}: {_listed(options)}")
    return "\n".join(lines)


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
