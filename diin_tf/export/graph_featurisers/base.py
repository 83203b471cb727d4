"""What the graph featurisers have in common."""

from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

import tensorflow as tf

from diin_data.featurisers import Featuriser
from diin_data.reading.names import SENTENCES
from diin_data.reading.pairs import Pair
from diin_tf.engine.micro_batches import Batch
from diin_tf.export.graph_featurisers.cleaning import GraphCleaner
from diin_tf.export.graph_featurisers.features import check_graph_values, graph_feature_class
from diin_tf.export.graph_featurisers.strings import leading_part
from diin_tf.inference.backend import Request

Kind = TypeVar("Kind", bound=Featuriser)
TEXT_SIGNATURE = {side: tf.TensorSpec([None], tf.string, side) for side in SENTENCES}


class GraphFeaturiser(tf.Module, Generic[Kind]):
    """Turns an export's inputs into the model's. As a module, it tracks its lookup tables.

    `serving_default` goes through `from_request`, and `text` through the steps of `from_text`.
    """

    reads_text = True  # if not, there is no signature `text`

    def __init__(self, featuriser: Kind) -> None:
        super().__init__()
        check_graph_values(featuriser.features)
        self.featuriser = featuriser
        self.features = {f.name: graph_feature_class(f)(f, featuriser) for f in featuriser.features}
        needs = (feature.tokens_needed for feature in self.features.values())
        self.tokens_needed = max([featuriser.length, *needs])
        self.cleaner = GraphCleaner(featuriser.usual_capitals) if featuriser.clean_text else None
        if self.reads_text:
            self._tokenize = tf.function(
                self.tokenize, [TEXT_SIGNATURE["premise"]], autograph=False
            )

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
        texts = of_same_size(texts)
        texts = self.visible(texts)
        return self.read(*self.recased(*self.cleaned(*(texts[side] for side in SENTENCES))))[0]

    def cleaned(self, *sides: tf.Tensor) -> Sequence[tf.Tensor]:
        return tf.split(self.cleaner.clean(tf.concat(sides, 0)), 2) if self.cleaner else sides

    def recased(self, *sides: tf.Tensor) -> Sequence[tf.Tensor]:
        return tf.split(self.cleaner.recased(tf.concat(sides, 0)), 2) if self.cleaner else sides

    def leading_tokens(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """All of each text's tokens that the model needs, and a few more if it has them."""
        return self._tokenize(leading_part(texts, self._tokenize, self.tokens_needed))

    def is_cropped(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        return tokens.row_lengths() > self.featuriser.max_tokens

    def is_mostly_unknown(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> tf.Tensor:
        return tf.zeros_like(premise, tf.bool)

    def read(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> tuple[Batch, tf.Tensor]:
        """The model's inputs for texts as they are, and whether each pair was cropped."""
        tokens = self.leading_tokens(tf.concat([premise, hypothesis], 0))
        distinct, indices = tf.unique(tokens.values)
        annotations = {
            name: feature.annotate(distinct, tokens.with_values(indices))
            for name, feature in self.features.items()
            if feature.annotation_dtype
        }
        cropped = tf.logical_or(*tf.split(self.is_cropped(tokens), 2))
        return self.arrays(self.padded(tokens), annotations), cropped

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

    def requested_hypotheses(self, inputs: Mapping[str, tf.Tensor]) -> tf.Tensor:
        texts = inputs["hypothesis"]
        return self.cleaner.clean(texts) if self.cleaner else texts

    @staticmethod
    def request(featuriser: Kind, pairs: Sequence[Pair]) -> Request:
        """In Python: the inputs of `serving_default` for these pairs."""
        return {side: [getattr(pair, side).text for pair in pairs] for side in SENTENCES}


def of_same_size(inputs: Mapping[str, tf.Tensor]) -> Batch:
    """The inputs, checked before anything reads them."""
    sizes = tf.stack([tf.shape(tensor)[0] for tensor in inputs.values()])
    message = ["every input needs a row for each pair"]
    with tf.control_dependencies([tf.debugging.Assert(tf.reduce_all(sizes == sizes[0]), message)]):
        return {name: tf.identity(tensor) for name, tensor in inputs.items()}


def by_side(arrays: Batch) -> Batch:
    return {
        f"{side}_{name}": half
        for name, array in arrays.items()
        for side, half in zip(SENTENCES, tf.split(array, 2), strict=True)
    }
