"""A predictor that holds a `transformers` model and its tokenizer."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from diin_tf.errors import UserError
from diin_tf.inference.digests import model_digest
from diin_tf.inference.evidence import Room, with_best_part
from diin_tf.inference.hub import loading, speed
from diin_tf.inference.hub.labels import are_placeholders, output_names
from diin_tf.inference.hub.sources import source_of
from diin_tf.inference.predictor import Predictor
from preprocessing.featurisers import Arrays
from preprocessing.reading.labels import NLI_LABELS, are_nli
from preprocessing.reading.pairs import Pair, Sentence

_USUAL_POSITIONS = 512
_RESERVED_POSITIONS = 2  # RoBERTa's first token has position 2
_INPUTS = ("input_ids", "token_type_ids", "attention_mask")


class HubPredictor(Predictor):
    """`name` is OWNER/NAME or a folder. With `approximate`, the precision is the fastest one."""

    block_size = 2048

    def __init__(
        self, name: str, labels: Sequence[str] | None = None, approximate: bool = False
    ) -> None:
        self._tokenizing = threading.Lock()  # each call changes the tokenizer's settings
        with loading.plain_errors(name), loading.quietly():
            source = source_of(name)
            config = loading.load_config(source)
            stored = [str(config.id2label[index]) for index in range(config.num_labels)]
            self._outputs = output_names(name, stored, labels)  # before the long download
            self.is_labelled_by_user = are_placeholders(stored)
            self.labels = NLI_LABELS if are_nli(self._outputs) else tuple(self._outputs)
            self._tokenizer = loading.load_tokenizer(source)
            self.length = _length(config, self._tokenizer)
            self._model = loading.load_model(source, config)
            speed.skip_unread_tokens(self._model)
            if approximate:
                self._model.to(speed.fastest_precision())
            # A model that cannot take a padded batch of pairs fails here, with a plain error.
            list(self.score([Pair.of_text("a", "a"), Pair.of_text("a a", "a")]))

    @property
    def digest(self) -> str:
        """It also changes with the precision, as the answers do."""
        tensors = (tensor for _, tensor in sorted(self._model.named_parameters()))
        weights = (t.detach().flatten().view(torch.uint8).numpy().tobytes() for t in tensors)
        with self._tokenizing:
            vocabulary = self._tokenizer.get_vocab()
        return model_digest(weights, self._outputs, self.length, vocabulary)

    def featurise(self, pairs: list[Pair]) -> Arrays:
        encoded = self._encode(pairs, truncation=True, max_length=self.length, padding=True)
        features = {name: np.array(encoded[name]) for name in _INPUTS if name in encoded}
        tokens = features["attention_mask"].sum(axis=1)
        cropped = tokens == self.length
        for index in np.flatnonzero(cropped):  # it may have fitted exactly
            cropped[index] = len(self._encode([pairs[index]])["input_ids"][0]) > self.length
        is_unknown = features["input_ids"] == self._tokenizer.unk_token_id
        unknown = (is_unknown * features["attention_mask"]).sum(axis=1)
        return features | {"cropped": cropped, "tokens": tokens, "unknown_tokens": unknown}

    def probabilities(self, pairs: list[Pair], features: Arrays) -> np.ndarray:
        found = np.empty((len(pairs), len(self.labels)), np.float32)
        for rows in speed.batches(features["tokens"]):
            used = np.ix_(rows, features["attention_mask"][rows].any(axis=0))
            inputs = {n: torch.from_numpy(features[n][used]) for n in _INPUTS if n in features}
            with torch.inference_mode():
                found[rows] = self._model(**inputs).logits.float().softmax(-1).numpy()
        return found[:, [self._outputs.index(label) for label in self.labels]]

    def with_evidence(self, pair: Pair) -> Pair:
        # The two sentences share the length. Truncation leaves each at least half of it.
        both = self.length - self._tokenizer.num_special_tokens_to_add(pair=True)
        tokens = max(both - self._count_tokens(pair.hypothesis), both // 2)
        return with_best_part(pair, Room(tokens, self._count_tokens))

    def _encode(self, pairs: list[Pair], **options: Any) -> Any:
        texts = [pair.premise.text for pair in pairs], [pair.hypothesis.text for pair in pairs]
        with self._tokenizing:
            return self._tokenizer(*texts, return_attention_mask=True, verbose=False, **options)

    def _count_tokens(self, sentence: Sentence) -> int:
        with self._tokenizing:
            return len(self._tokenizer.tokenize(sentence.text, verbose=False))

    def _needs_a_run(self, what: str) -> UserError:
        return UserError(f"{what} needs a single run folder, not a hub model")


def _length(config: Any, tokenizer: Any) -> int:
    """The most tokens of a pair. A tokenizer that has no limit gives a huge number."""
    positions = getattr(config, "max_position_embeddings", None) or 0
    positions = positions if positions > 0 else _USUAL_POSITIONS
    limit = tokenizer.model_max_length
    return int(limit if limit <= positions else positions - _RESERVED_POSITIONS)
