"""What a report calls its runs: the names that the user gave their folders."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from diin_tf.runs.folder import RunFolder

_SEED_FOLDER = re.compile(r"seed-?\d+(-limit-\d+)?")


def run_names(groups: Sequence[Sequence[RunFolder]]) -> list[str]:
    """A name for each group of seeds, from as few levels of their folders as tell them apart."""
    shortest = names = [_name(runs, 1) for runs in groups]
    for levels in range(2, max(len(runs[0].path.resolve().parts) for runs in groups)):
        counts = Counter(names)
        names = [
            name if counts[name] == 1 else _name(runs, levels)
            for name, runs in zip(names, groups, strict=True)
        ]
    # Those that are still alike lie in one folder, and differ only in the folders of their seeds.
    counts = Counter(names)
    return [
        name if counts[name] == 1 else f"{short}/{', '.join(run.path.name for run in runs)}"
        for name, short, runs in zip(names, shortest, groups, strict=True)
    ]


def _name(runs: Sequence[RunFolder], levels: int) -> str:
    folders = [run.path.resolve() for run in runs]
    limit = ""
    if all(_SEED_FOLDER.fullmatch(folder.name) for folder in folders):
        limit = f" (limit={runs[0].settings.limit})" * ("limit" in folders[0].name)
        folders = [folder.parent for folder in folders]
    names = list(dict.fromkeys(_last(folder, levels) for folder in folders))
    if len(names) == 1:
        return names[0] + limit
    return (os.path.commonprefix(names).rstrip("-_. /") or ", ".join(names)) + limit


def _last(path: Path, levels: int) -> str:
    return "/".join(path.parts[1:][-levels:])
