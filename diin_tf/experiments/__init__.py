"""The named experiments and studies. They are data, and import no TensorFlow."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from diin_tf.errors import UserError, nearest
from diin_tf.experiments import cafe, diin, gru
from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.settings import Settings

_FAMILIES = (diin, gru, cafe)

EXPERIMENTS: dict[str, Experiment] = {e.name: e for f in _FAMILIES for e in f.EXPERIMENTS}
STUDIES: dict[str, list[Experiment]] = {k: v for f in _FAMILIES for k, v in f.STUDIES.items()}


def find(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        guess = nearest(name, EXPERIMENTS)
        raise UserError(f"no experiment is named {name!r}; the nearest is {guess!r}")
    return EXPERIMENTS[name]


def stored_settings(model: str, values: Mapping[str, Any]) -> Settings:
    """Settings as a run folder keeps them. One that it lacks takes its plain default."""
    classes = {subclass.model: subclass for subclass in Settings.__subclasses__()}
    if model not in classes:
        raise UserError(f"this release has no model {model!r}; upgrade diin-tf")
    return classes[model]().changed(values)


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
    if name in EXPERIMENTS or not name.replace("-", "").replace("_", "").isalnum():
        raise UserError(f"{path}: the name {name!r} must be new, and only letters, digits, - and _")
    change = ", ".join(f"{key}={value}" for key, value in config["changes"].items())
    return Experiment(name, find(config["base"]), change, str(path), config["changes"])
