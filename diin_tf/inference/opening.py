"""Opens what RUN names: a run folder, `pretrained`, an export, a hub model, or an ensemble.

TensorFlow and PyTorch are each imported only for a model that needs them.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from diin_tf.errors import UserError
from diin_tf.experiments.settings import Settings
from diin_tf.export import RECORD, VOCABULARY
from diin_tf.inference.ensemble import Ensemble
from diin_tf.inference.hub.importing import import_libraries
from diin_tf.inference.predictor import Predictor
from diin_tf.runs.folder import RunFolder, read_vocabulary
from diin_tf.runs.record import ModelRecord
from preprocessing import nltk_data
from preprocessing.featurisers import Featuriser
from preprocessing.vocabulary import Vocabulary

HUB = "hub:"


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
        else _open_folder(Path(os.path.expanduser(name)), data_dir, ignore_parses, eager)
        for name in _member_names(str(path))
    ]
    return members[0] if len(members) == 1 else Ensemble(members)


def needs_tensorflow(path: str | Path) -> bool:
    return not all(map(is_hub_model, _member_names(str(path))))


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
    import_libraries()
    from diin_tf.inference.hub.predictor import HubPredictor

    return HubPredictor(name, labels, approximate)


def _open_folder(folder: Path, data_dir: Path, ignore_parses: bool, eager: bool) -> Predictor:
    from diin_tf.inference.export_predictor import ExportPredictor
    from diin_tf.inference.run_predictor import RunPredictor

    def featuriser(settings: Settings, vocabulary: Vocabulary) -> Featuriser:
        changes = {"ignore_parses": True} if ignore_parses else {}
        made = settings.changed(changes).featuriser(vocabulary)
        nltk_data.require(made.nltk_resources, data_dir)
        return made

    if (folder / RECORD).is_file():
        record = ModelRecord.load(folder / RECORD)
        settings = record.checked_settings(folder / RECORD).for_inference()
        vocabulary = read_vocabulary(folder / VOCABULARY, record)
        return ExportPredictor(folder, settings, featuriser(settings, vocabulary))
    run = RunFolder.named(folder)
    return RunPredictor(run, featuriser(run.settings, run.vocabulary()), eager)
