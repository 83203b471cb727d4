"""The named experiments and studies. They are data, and import no TensorFlow."""

import copyreg
import json
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from diin_tf.errors import UserError, nearest
from diin_tf.experiments import cafe, classic, contextual, diin, esim, gru, ready
from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.settings import Settings

_CLASSIC = [*classic.EXPERIMENTS, *esim.EXPERIMENTS]
_FAMILIES = (diin, gru, cafe, classic, esim, ready, contextual)

EXPERIMENTS: dict[str, Experiment] = {e.name: e for f in _FAMILIES for e in f.EXPERIMENTS}
STUDIES: dict[str, list[Experiment]] = {
    **diin.STUDIES,
    **gru.STUDIES,
    **cafe.STUDIES,
    "uray": [*diin.URAY, *contextual.COMPARED],
    "classic": _CLASSIC,
    "classic-snli": [experiment for experiment in _CLASSIC if experiment.name.endswith("-snli")],
}
SETTINGS_CLASSES: dict[str, type[Settings]] = {
    e.base.model: e.base for e in EXPERIMENTS.values() if not isinstance(e.base, Experiment)
}
USER_MODELS: dict[str, type] = {}  # classes that `register` added, by name


def find(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        guess = nearest(name, EXPERIMENTS)
        raise UserError(f"no experiment is named {name!r}; the nearest is {guess!r}")
    return EXPERIMENTS[name]


def _pickled(experiment: Experiment) -> tuple[Callable[..., Experiment], tuple[object, ...]]:
    """A registered one goes by its name, since a user's settings class is made at run time."""
    if EXPERIMENTS.get(experiment.name) is experiment:
        return find, (experiment.name,)
    return Experiment, tuple(getattr(experiment, field.name) for field in fields(experiment))


copyreg.pickle(Experiment, _pickled)


def check_name(name: str, place: str = "") -> None:
    """A new experiment's name becomes that of a folder."""
    if name in EXPERIMENTS or not name.replace("-", "").replace("_", "").isalnum():
        raise UserError(f"{place}the name {name!r} must be new, and only letters, digits, - and _")


def from_config(path: Path) -> Experiment:
    """A user's variant: a JSON object with `name`, `base` and `changes`."""
    try:
        config = json.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not JSON in UTF-8: {error}") from None
    kinds = {"name": str, "base": str, "changes": dict}
    if not isinstance(config, dict) or {key: type(v) for key, v in config.items()} != kinds:
        raise UserError(f'{path} must hold just "name", "base" and an object of "changes"')
    name = config["name"]
    check_name(name, f"{path}: ")
    change = ", ".join(f"{key}={value}" for key, value in config["changes"].items())
    return Experiment(name, find(config["base"]), change, str(path), config["changes"])
