"""Writes a job's files, and turns its result into a run folder."""

import json
from collections.abc import Iterable
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np

from diin_data.featurisers import Featuriser
from diin_data.files import key_of
from diin_data.reading.columns import SENTENCES
from diin_data.reading.labels import entailment_index
from diin_data.reading.pairs import Pair, in_blocks
from diin_tf.experiments import Experiment
from diin_tf.experiments.settings import Settings
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.record import ROLES, DataFile, RunRecord
from recipes.on_jax.files import (
    MODEL,
    PIECE_TABLE,
    Part,
    Recipe,
    Trained,
    quantised,
    write_archive,
)


def tokenised(pairs: Iterable[Pair], featuriser: Featuriser) -> Part:
    """The part suits every encoder that has the featuriser's tokenizer."""
    numbers: dict[bytes, int] = {}
    texts, labels = [], []
    for block in in_blocks(pairs, 2000):
        arrays = featuriser(block)
        labels.append(arrays["label"])
        for row in range(len(block)):
            for side in SENTENCES:
                ids = arrays[f"{side}_pieces"][row, : arrays[f"{side}_length"][row]]
                texts.append(numbers.setdefault(ids.tobytes(), len(numbers)))
    return Part(
        np.frombuffer(b"".join(numbers), np.int32),
        np.array([len(text) // 4 for text in numbers], np.int32),
        np.array(texts, np.int32).reshape(-1, 2),
        np.concatenate(labels),
    )


def pack_model(folder: Path, settings: Settings) -> None:
    """The constructor's arguments and the recipe. They are all that compiling needs."""
    if settings.optimizer != "adamw" or settings.tokenizer != "pieces":
        raise ValueError("only a model on an encoder can be trained here, and only with AdamW")
    if settings.frozen_layers:
        raise ValueError("all of the encoder's layers are trained here; set frozen_layers=0")
    shared = settings.model_dump(include={"keep_rate", "keep_decay", "keep_decay_steps"})
    own = settings.featuriser().model_arguments | settings.network()
    description = {
        "model": settings.model,
        "arguments": {"classes": len(settings.labels)} | shared | own,
        "entailment": entailment_index(settings.labels),
        "batch_size": settings.batch_size,
        "recipe": settings.model_dump(include={field.name for field in fields(Recipe)}),
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MODEL).write_text(json.dumps(description, indent=2))


def pack_checkpoint(folder: Path, settings: Settings, parts: Iterable[Part]) -> None:
    """`encoder.*` is the same for any data. `pieces.*` has the table's rows that the parts use."""
    weights = dict(settings.featuriser().pretrained_weights(settings.labels))
    table = weights.pop(PIECE_TABLE)
    is_used = np.arange(len(table)) == 0  # padding
    for part in parts:
        is_used[part.pieces] = True
    write_archive(folder / "encoder", quantised(weights))
    write_archive(folder / "pieces", quantised({"rows": table[is_used]}) | {"is_used": is_used})


def unpack(
    trained: Trained,
    experiment: Experiment,
    settings: Settings,
    folder: Path,
    temperature: float = 1.0,
) -> RunFolder:
    """Writes a run folder with the best model. It has no checkpoint, and so cannot be resumed."""
    from diin_tf.runs.models import build_model, count_parameters
    from keras_models.structure import stored_weights

    run, recipe = RunFolder(folder), trained.recipe
    if run.record_path.exists():
        raise FileExistsError(f"{folder} holds a run; choose another folder")
    implied = {"anneal_epochs": recipe.max_epochs, "batch_size": trained.batch_size}
    settings = settings.changed(asdict(recipe) | implied)
    featuriser = settings.featuriser()
    model = build_model(settings.changed({"precision": "float32"}), featuriser, settings.word_width)
    weights = stored_weights(model)
    if weights.keys() != trained.weights.keys():
        raise ValueError("these weights belong to another network than the settings describe")
    for name, weight in weights.items():
        weight.assign(trained.weights[name])
    run.write_vocabulary(featuriser.vocabulary)
    model.save(run.best_model_path)
    parts = [  # known only by name, since their files stayed with the job
        DataFile(name=name, digest=key_of(name, share), bytes=0, given=True)
        for name, share in trained.shares.items()
    ]
    record = RunRecord(
        runtime="keras",
        experiment=experiment.name,
        base=experiment.base_name,
        model=settings.model,
        settings=settings.model_dump(mode="json"),
        vocabulary_digest=featuriser.vocabulary.digest,
        word_width=settings.word_width,
        model_arguments={},
        temperature=temperature,
        corpus_pairs=trained.pairs,
        train_pairs=trained.pairs,
        steps_per_epoch=trained.steps // recipe.max_epochs,
        parameters=count_parameters(model),
        pretraining={},
        init_from=None,
        files={role: parts if role == "train" else [] for role in ROLES},
        columns={},
        official={"train": False, "vectors": True},
    )
    run.write_record(record)
    return run
