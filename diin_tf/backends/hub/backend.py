"""Runs a `transformers` model."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch

from diin_data.featurisers import Arrays
from diin_data.reading.labels import NLI_LABELS, are_nli
from diin_data.reading.pairs import Pair
from diin_tf.backends.hub import loading, speed
from diin_tf.backends.hub.featuriser import INPUTS, HubFeaturiser
from diin_tf.backends.hub.labels import are_placeholders, output_names
from diin_tf.backends.hub.sources import source_of
from diin_tf.inference.backend import Backend
from diin_tf.inference.predictor import Predictor


def open_hub_model(name: str, labels: Sequence[str] | None, approximate: bool) -> Predictor:
    """`name` is OWNER/NAME or a folder. With `approximate`, the precision is the fastest one."""
    with loading.plain_errors(name), loading.quietly():
        source = source_of(name)
        config = loading.load_config(source)
        stored = [str(config.id2label[index]) for index in range(config.num_labels)]
        outputs = output_names(name, stored, labels)  # before the long download
        labels = NLI_LABELS if are_nli(outputs) else tuple(outputs)
        featuriser = HubFeaturiser(loading.load_tokenizer(source), config)
        columns = [outputs.index(label) for label in labels]
        model = Predictor(
            name=f"hub:{name}",
            labels=labels,
            featuriser=featuriser,
            backend=HubBackend(loading.load_model(source, config), columns, approximate),
            long_premise="split",
            is_labelled_by_user=are_placeholders(stored),
        )
        # A model that cannot take a padded batch of pairs fails here, with a plain error.
        list(model.score([Pair.of_text("a", "a"), Pair.of_text("a a", "a")]))
    return model


class HubBackend(Backend):
    kind = "a hub model"
    block_size = 2048
    overlaps_featurising = False

    def __init__(self, model: Any, columns: list[int], approximate: bool) -> None:
        self._model, self._columns = model, columns
        speed.skip_unread_tokens(model)
        # Taken before any rounding, so that a teacher is the same one on every processor.
        self._sums = self._weight_sums() if approximate else None
        if approximate:
            model.to(speed.fastest_precision())

    def logits(self, pairs: Sequence[Pair], features: Arrays) -> np.ndarray:
        found = np.empty((len(pairs), len(self._columns)), np.float32)
        # Padding on the left moves the tokens to other positions, which many models notice.
        may_pad = bool(features["attention_mask"][:, 0].all())
        for rows in speed.batches(features["tokens"], may_pad):
            used = np.ix_(rows, features["attention_mask"][rows].any(axis=0))
            inputs = {n: torch.from_numpy(features[n][used]) for n in INPUTS if n in features}
            with torch.inference_mode():
                found[rows] = self._model(**inputs).logits.float().numpy()
        return found[:, self._columns]

    def weight_bytes(self) -> Iterable[bytes]:
        return [*(self._sums or self._weight_sums()), str(self._columns).encode()]

    def _weight_sums(self) -> list[bytes]:
        tensors = (tensor.detach() for _, tensor in sorted(self._model.named_parameters()))
        return [hashlib.sha256(tensor.numpy().tobytes()).digest() for tensor in tensors]
