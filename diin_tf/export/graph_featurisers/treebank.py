from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from diin_data.featurisers.words import TreebankFeaturiser
from diin_data.reading.names import SENTENCES
from diin_data.reading.pairs import Pair
from diin_data.text.tokenizer import BRACKETS, RULES
from diin_tf.engine.micro_batches import Batch
from diin_tf.export.graph_featurisers.base import of_same_size
from diin_tf.export.graph_featurisers.features import graph_feature_class
from diin_tf.export.graph_featurisers.strings import substituted
from diin_tf.export.graph_featurisers.words import GraphWordFeaturiser


class GraphTreebankFeaturiser(GraphWordFeaturiser):
    """Its `serving_default` takes tokens, tags and matches, which the caller may have already."""

    def tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return tf.strings.split(substituted(" " + texts + " ", RULES))

    @property
    def request_signature(self) -> dict[str, tf.TensorSpec]:
        return {
            f"{side}_{part}": tf.TensorSpec([None, None], dtype, f"{side}_{part}")
            for side in SENTENCES
            for part, dtype in self._request_parts.items()
        }

    @property
    def _request_parts(self) -> dict[str, tf.DType]:
        dtypes = {name: feature.annotation_dtype for name, feature in self.features.items()}
        return {"tokens": tf.string} | {name: dtype for name, dtype in dtypes.items() if dtype}

    def from_request(self, inputs: Mapping[str, tf.Tensor]) -> Batch:
        inputs = of_same_size(inputs)
        inputs = self.visible(inputs)
        parts = {
            part: tf.concat([self._fitted(inputs[f"{side}_{part}"]) for side in SENTENCES], 0)
            for part in self._request_parts
        }
        return self.arrays(_until_empty(parts["tokens"]), parts)

    def _fitted(self, rows: tf.Tensor) -> tf.Tensor:
        return self.padded(tf.RaggedTensor.from_tensor(rows[:, : self.featuriser.length]))

    def requested_hypotheses(self, inputs: Mapping[str, tf.Tensor]) -> tf.Tensor:
        tokens = _until_empty(self._fitted(inputs["hypothesis_tokens"]))
        texts = tf.strings.reduce_join(tokens, axis=1, separator=" ")
        return tf.strings.regex_replace(texts, "|".join(BRACKETS.values()), "")

    @staticmethod
    def request(featuriser: TreebankFeaturiser, pairs: Sequence[Pair]) -> dict[str, list[Any]]:
        def padded(rows: Sequence[Sequence[Any]], dtype: tf.DType) -> list[list[Any]]:
            padding = "" if dtype == tf.string else 0
            kept = [list(map(type(padding), row[: featuriser.length])) for row in rows]
            # What a batcher adds to a full row is cropped, by older exports too.
            return [row + [padding] * (featuriser.length - len(row)) for row in kept]

        pairs = list(map(featuriser.visible, pairs))
        inputs = {
            f"{s}_tokens": padded(x, tf.string) for s, x in featuriser.tokenize(pairs).items()
        }
        for feature in featuriser.features:
            if dtype := (kind := graph_feature_class(feature)).annotation_dtype:
                for side, rows in kind.request(feature, featuriser, pairs).items():
                    inputs[f"{side}_{feature.name}"] = padded(rows, dtype)
        return inputs


def _until_empty(tokens: tf.Tensor) -> tf.Tensor:
    """A sentence ends at its first "". TensorFlow Serving pads with a request's first token."""
    has_ended = tf.cumsum(tf.cast(tokens == "", tf.int32), axis=1) > 0
    return tf.where(has_ended, "", tokens)
