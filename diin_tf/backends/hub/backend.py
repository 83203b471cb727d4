"""Runs a `transformers` model."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from transformers import PreTrainedModel

from diin_data.featurisers import Arrays
from diin_data.reading.labels import NLI_LABELS, are_nli
from diin_data.reading.pairs import Pair
from diin_tf.backends.hub import loading
from diin_tf.backends.hub.featuriser import INPUTS, HubFeaturiser
from diin_tf.backends.hub.labels import are_placeholders, output_names
from diin_tf.backends.hub.sources import source_of
from diin_tf.inference.backend import Backend
from diin_tf.inference.predictor import Predictor

_TOKENS_IN_A_BATCH = 1024
_READ_ONLY_THE_FIRST_TOKEN = ("bert", "deberta-v2", "roberta", "xlm-roberta")


def open_hub_model(name: str, labels: Sequence[str] | None, approximate: bool) -> Predictor:
    """`name` is OWNER/NAME[@REVISION] or a folder. `approximate` takes the fastest precision."""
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

    def __init__(self, model: PreTrainedModel, columns: list[int], approximate: bool) -> None:
        self._model, self._columns = model, columns
        _skip_unread_tokens(model)
        # Taken before any rounding, so that a teacher is the same one on every processor.
        self._sums = self._weight_sums() if approximate else None
        if approximate:
            model.to(_fastest_precision())

    def logits(self, pairs: Sequence[Pair], features: Arrays) -> np.ndarray:
        found = np.empty((len(pairs), len(self._columns)), np.float32)
        # Padding on the left moves the tokens to other positions, which many models notice.
        may_pad = bool(features["attention_mask"][:, 0].all())
        for rows in _batches(features["tokens"], may_pad):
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


def _batches(lengths: np.ndarray, may_pad: bool) -> Iterator[np.ndarray]:
    """The indices of pairs of similar length, so that little of a batch is padding."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(_TOKENS_IN_A_BATCH // max(lengths[order[0]], 1), 1)
        size = size if may_pad else int(np.sum(lengths[order[:size]] == lengths[order[0]]))
        yield order[:size]
        order = order[size:]


def _skip_unread_tokens(model: PreTrainedModel) -> None:
    """After the last attention, goes on with the one token that the classifier reads."""
    config = model.config
    if config.model_type in _READ_ONLY_THE_FIRST_TOKEN and not config.chunk_size_feed_forward:
        after_attention = model.base_model.encoder.layer[-1].attention.output
        after_attention.register_forward_pre_hook(lambda _, xs: tuple(x[:, :1] for x in xs))


def _fastest_precision() -> torch.dtype:
    """Without its own instructions, bfloat16 is slower than float32.

    int8 either changes many answers or is slower than bfloat16; see `docs/hub.md`.
    """
    has = torch.cpu.get_capabilities().get
    return torch.bfloat16 if has("avx512_bf16") or has("amx_bf16") else torch.float32
