from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from diin_tf.engine.micro_batches import Batch
from diin_tf.export.graph_featurisers.features import graph_feature_class
from diin_tf.export.graph_featurisers.strings import leading_part
from preprocessing.reading.columns import SENTENCES
from preprocessing.reading.pairs import Pair

TEXT_SIGNATURE = {side: tf.TensorSpec([None], tf.string, side) for side in SENTENCES}


class GraphFeaturiser(tf.Module):
    """Turns an export's inputs into the model's. As a module, it tracks its lookup tables.

    The signature `text` goes through `from_text`, and `serving_default` through `from_request`.
    """

    def __init__(self, featuriser: Any) -> None:
        super().__init__()
        self.featuriser = featuriser
        self.features = {f.name: graph_feature_class(f)(f, featuriser) for f in featuriser.features}
        needs = (feature.tokens_needed for feature in self.features.values())
        self.tokens_needed = max([featuriser.length, *needs])

    def tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        raise NotImplementedError

    def token_ids(self, tokens: tf.Tensor) -> Batch:
        """The arrays of the padded tokens themselves, named without their side."""
        raise NotImplementedError

    def arrays(self, tokens: tf.Tensor, annotations: Mapping[str, tf.Tensor]) -> Batch:
        """The model's inputs. The rows of `tokens` are all premises, and then all hypotheses."""
        arrays = {"length": tf.reduce_sum(tf.cast(tokens != "", tf.int32), axis=1)}
        arrays |= {n: f.array(tokens, annotations.get(n)) for n, f in self.features.items()}
        return self.finished(by_side(arrays | self.token_ids(tokens)))

    def from_text(self, texts: Mapping[str, tf.Tensor]) -> Batch:
        tokenize = tf.function(self.tokenize, [tf.TensorSpec([None], tf.string)], autograph=False)
        check_same_size(texts)
        texts = self.visible(texts)
        parts = [leading_part(texts[side], tokenize, self.tokens_needed) for side in SENTENCES]
        tokens = tokenize(tf.concat(parts, 0))
        distinct, indices = tf.unique(tokens.values)
        annotations = {
            name: feature.annotate(distinct, tokens.with_values(indices))
            for name, feature in self.features.items()
            if feature.annotation_dtype
        }
        return self.arrays(self.padded(tokens), annotations)

    def visible(self, inputs: Mapping[str, tf.Tensor]) -> Mapping[str, tf.Tensor]:
        """For a model of the hypothesis only, empties the premise and the matches with it."""
        return {
            name: tf.zeros_like(x)
            if self.featuriser.hypothesis_only and name.startswith(("premise", "hypothesis_match"))
            else x
            for name, x in inputs.items()
        }

    def finished(self, batch: Batch) -> Batch:
        """The last step of both signatures."""
        return batch

    def padded(self, rows: tf.RaggedTensor) -> tf.Tensor:
        """(sentences, length), padded with zeros or empty strings."""
        shape = (None, self.featuriser.length)
        return tf.ensure_shape(rows.to_tensor(shape=shape), shape)

    @property
    def request_signature(self) -> dict[str, tf.TensorSpec]:
        return TEXT_SIGNATURE

    def from_request(self, inputs: Mapping[str, tf.Tensor]) -> Batch:
        return self.from_text(inputs)

    @staticmethod
    def request(featuriser: Any, pairs: Sequence[Pair]) -> dict[str, list[Any]]:
        """In Python: the inputs of `serving_default` for these pairs."""
        return {side: [getattr(pair, side).text for pair in pairs] for side in SENTENCES}


def check_same_size(inputs: Mapping[str, tf.Tensor]) -> None:
    sizes = tf.stack([tf.shape(tensor)[0] for tensor in inputs.values()])
    tf.debugging.Assert(tf.reduce_all(sizes == sizes[0]), ["every input needs a row for each pair"])


def by_side(arrays: Batch) -> Batch:
    return {
        f"{side}_{name}": half
        for name, array in arrays.items()
        for side, half in zip(SENTENCES, tf.split(array, 2), strict=True)
    }
