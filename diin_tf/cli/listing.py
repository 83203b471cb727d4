"""`list`: the experiments, as a table or as JSON."""

import json
from argparse import Namespace
from collections.abc import Iterable

from tabulate import tabulate

from diin_tf.experiments import EXPERIMENTS, STUDIES, Experiment, find
from diin_tf.experiments.experiment import listed_scores
from diin_tf.experiments.groups import Value

_TERMINAL_WIDTHS = [None, None, 28, 20, 22]


def _experiments_table(experiments: Iterable[Experiment]) -> str:
    rows = [
        [e.name, e.base_name or "", e.change, listed_scores(e.published), e.source]
        for e in experiments
    ]
    headers = ["Name", "Base", "Change", "Published (%)", "Source"]
    return tabulate(rows, headers, disable_numparse=True, maxcolwidths=_TERMINAL_WIDTHS)


def _settings_table(experiment: Experiment) -> str:
    fields = type(experiment.settings).model_fields
    settings = experiment.settings
    rows = [
        [key, _as_typed(value), fields[key].description]
        for key, value in (settings.network() | settings.model_dump()).items()
    ]
    headers = ["Setting", "Value", "Meaning"]
    return tabulate(rows, headers, disable_numparse=True, maxcolwidths=[None, None, 50])


def _as_typed(value: Value) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return value if isinstance(value, str) else str(value).lower()


def list_experiments(arguments: Namespace) -> None:
    name = arguments.name if arguments.name not in STUDIES else None  # of one experiment
    chosen = [find(name)] if name else STUDIES.get(arguments.name, list(EXPERIMENTS.values()))
    if arguments.json:
        described = [
            {"name": e.name, "base": e.base_name, "change": e.change, "source": e.source}
            | {"published": dict(e.published)}
            | ({"settings": e.settings.model_dump()} if name else {})
            for e in chosen
        ]
        print(json.dumps(described, indent=2))
        return
    print(_experiments_table(chosen), end="\n\n")
    if name:
        print(_settings_table(chosen[0]))
    else:
        print(f"Studies: {', '.join(STUDIES)}. `diin list NAME` shows an experiment's settings.")
