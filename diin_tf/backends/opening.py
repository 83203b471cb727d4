"""Opens what RUN names: a run folder, `pretrained`, an export, a hub model, or an ensemble.

TensorFlow and PyTorch are each imported only for a model that needs them.
"""

import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from diin_data import nltk_data
from diin_data.errors import needing_full_install
from diin_tf import backends
from diin_tf.backends.ensemble import ensemble_of
from diin_tf.errors import UserError
from diin_tf.inference.predictor import Predictor
from diin_tf.runs.stored_model import StoredModel

HUB = "hub:"
_ON_TENSORFLOW = ("keras", "saved_model")


def open_predictor(
    path: str | Path,
    data_dir: Path,
    ignore_parses: bool = False,
    eager: bool = False,
    *,
    labels: Sequence[str] | None = None,
    approximate: bool = False,
) -> Predictor:
    """`ignore_parses` and `eager` are for our own models, and the others for hub models.

    `labels` names outputs that have no names. `approximate` allows a faster, lower precision.
    """
    members = [
        _open_hub_model(name.removeprefix(HUB), labels, approximate)
        if is_hub_model(name)
        else _open_stored(StoredModel.named(name), data_dir, ignore_parses, eager)
        for name in _member_names(str(path))
    ]
    return members[0] if len(members) == 1 else ensemble_of(members)


def needs_tensorflow(path: str | Path) -> bool:
    """In order to predict."""
    stored = (StoredModel.named(n) for n in _member_names(str(path)) if not is_hub_model(n))
    return any(model.record.runtime in _ON_TENSORFLOW for model in stored)


def _exists(name: str) -> bool:
    return os.path.exists(os.path.expanduser(name))


def is_hub_model(name: str) -> bool:
    return name.startswith(HUB) and not _exists(name)


def _member_names(name: str) -> list[str]:
    """A folder whose own name has a comma comes first."""
    if _exists(name) or _exists(name.removeprefix(HUB)):
        return [name]
    return [part for part in name.split(",") if part] or [name]


def _open_hub_model(name: str, labels: Sequence[str] | None, approximate: bool) -> Predictor:
    if not name:
        raise UserError(f"{HUB} needs a name, as in {HUB}OWNER/NAME or {HUB}FOLDER")
    try:
        import_module("torch")
        import_module("transformers")
    except ImportError as error:
        raise UserError(
            f"hub models need the extra hub ({error}); in the project's folder, run:"
            ' pip install ".[hub]"'
        ) from error
    from diin_tf.backends.hub.backend import open_hub_model

    return open_hub_model(name, labels, approximate)


def _open_stored(
    stored: StoredModel, data_dir: Path, ignore_parses: bool, eager: bool
) -> Predictor:
    record, settings = stored.record, stored.settings
    if record.runtime not in {module.name for module in iter_modules(backends.__path__)}:
        raise UserError(f"{stored.path} needs the runtime {record.runtime!r}; upgrade diin-tf")
    changes = {"ignore_parses": True} if ignore_parses else {}
    featuriser = stored.featuriser(**changes)
    nltk_data.require(featuriser.nltk_resources, data_dir)
    with needing_full_install(f"{stored.path}, which is no ONNX export,"):
        runtime = import_module(f"{backends.__name__}.{record.runtime}")
    return Predictor(
        name=stored.name,
        labels=settings.labels,
        featuriser=featuriser,
        backend=runtime.open_backend(stored, featuriser, data_dir, eager),
        long_premise=settings.long_premise,
        premise_sentences=settings.most_premise_sentences(),
        reads_context=settings.reads_context,
        temperature=record.temperature,
        threshold=record.threshold,
        drops_unknown_words=settings.drop_unknown,
    )
