"""The features of tokens, in a graph."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, Generic, TypeVar

import tensorflow as tf

from diin_data.featurisers import Featuriser, TokenFeaturiser
from diin_data.featurisers.token_features import TAG_IDS, Characters, ExactMatch, Relations, Tags
from diin_data.featurisers.words import TreebankFeaturiser
from diin_data.reading.names import SENTENCES
from diin_data.reading.pairs import Pair
from diin_data.vocabulary import PADDING, UNKNOWN
from diin_tf.errors import UserError
from diin_tf.export.graph_featurisers.matching import GraphMatcher, spelling_matches
from diin_tf.export.graph_featurisers.relations import GraphRelations
from diin_tf.export.graph_featurisers.strings import CharacterMap, characters, lookup_table
from diin_tf.export.graph_featurisers.tagger import GraphTagger

Feature = TypeVar("Feature", bound=TokenFeaturiser)
Rows = Sequence[Sequence[str | int]]  # for each sentence, a value for each token

_MOST_BYTES_IN_A_CHARACTER = 4


class GraphFeature(tf.Module, Generic[Feature]):
    """A feature that has `graph_values`. Rows are all premises, and then all hypotheses.

    Tags and matches have an annotation, which a caller of `serving_default` may have already.
    """

    annotation_dtype: ClassVar[tf.DType | None] = None
    tokens_needed: ClassVar[int] = 0

    def __init__(self, feature: Feature, owner: Featuriser) -> None:
        super().__init__()
        self.feature, self.owner = feature, owner

    def annotate(self, distinct: tf.Tensor, indices: tf.RaggedTensor) -> tf.Tensor:
        """(sentences, length), for the uncropped tokens `distinct[indices]`."""
        raise NotImplementedError

    @staticmethod
    def request(
        feature: Feature, owner: TreebankFeaturiser, pairs: Sequence[Pair]
    ) -> Mapping[str, Rows]:
        """In Python: the annotations, by side."""
        raise NotImplementedError

    def array(self, tokens: tf.Tensor, annotation: tf.Tensor | None) -> tf.Tensor:
        """The model's input, from padded tokens (sentences, length)."""
        values = self.feature.graph_values(tokens, tf.roll(tokens, tf.shape(tokens)[0] // 2, 0))
        values = tf.ensure_shape(values, (*tokens.shape, *self.feature.shape))
        dtype = tf.float32 if tf.as_dtype(self.feature.dtype).is_floating else tf.int32
        is_real = (tokens != "")[..., *[None] * len(self.feature.shape)]
        return tf.where(is_real, tf.cast(values, dtype), tf.zeros((), dtype))


class _Characters(GraphFeature[Characters]):
    def __init__(self, feature: Characters, owner: Featuriser) -> None:
        super().__init__(feature, owner)
        self.ids = lookup_table(owner.vocabulary.character_ids | {"": PADDING}, UNKNOWN)

    def array(self, tokens: tf.Tensor, annotation: None) -> tf.Tensor:
        width = self.feature.chars_per_word
        starts = tf.strings.substr(tokens, 0, width * _MOST_BYTES_IN_A_CHARACTER)
        distinct, indices = tf.unique(tf.reshape(starts, [-1]))
        spelled = self.ids.lookup(characters(distinct).to_tensor(shape=(None, width)))
        return tf.reshape(tf.gather(spelled, indices), (-1, self.owner.length, width))


class _Tags(GraphFeature[Tags]):
    annotation_dtype = tf.string

    def __init__(self, feature: Tags, owner: Featuriser) -> None:
        super().__init__(feature, owner)
        self.ids = lookup_table(TAG_IDS | {"": PADDING}, UNKNOWN)
        self.lower, self.tagger = CharacterMap(str.lower), GraphTagger()

    def annotate(self, distinct: tf.Tensor, indices: tf.RaggedTensor) -> tf.Tensor:
        return self.tagger(distinct, self.lower(distinct), indices, self.owner.length)

    @staticmethod
    def request(
        feature: Tags, owner: TreebankFeaturiser, pairs: Sequence[Pair]
    ) -> Mapping[str, Rows]:
        return {s: feature.names(owner, [getattr(pair, s) for pair in pairs]) for s in SENTENCES}

    def array(self, tokens: tf.Tensor, annotation: tf.Tensor) -> tf.Tensor:
        return tf.where(tokens == "", PADDING, self.ids.lookup(annotation))


class _Match(GraphFeature[ExactMatch]):
    annotation_dtype = tf.int32
    tokens_needed = 500  # at least so many of a sentence can match, though most are then cropped

    def __init__(self, feature: ExactMatch, owner: Featuriser) -> None:
        super().__init__(feature, owner)
        by_meaning = feature.match_by == "meaning"
        self.matcher = GraphMatcher(owner.vocabulary.words) if by_meaning else spelling_matches
        self.lower = CharacterMap(str.lower)

    def annotate(self, distinct: tf.Tensor, indices: tf.RaggedTensor) -> tf.Tensor:
        flags = self.matcher(self.lower(distinct), indices)
        return flags.to_tensor(shape=(None, self.owner.length))

    @staticmethod
    def request(
        feature: ExactMatch, owner: TreebankFeaturiser, pairs: Sequence[Pair]
    ) -> Mapping[str, Rows]:
        return feature.flags(owner.tokenize(pairs))

    def array(self, tokens: tf.Tensor, annotation: tf.Tensor) -> tf.Tensor:
        return tf.where(tokens == "", PADDING, annotation)


class _Relations(GraphFeature[Relations]):
    def __init__(self, feature: Relations, owner: Featuriser) -> None:
        super().__init__(feature, owner)
        self.relations = GraphRelations(owner.length)

    def array(self, tokens: tf.Tensor, annotation: None) -> tf.Tensor:
        return self.relations(tokens)


_BUILT_IN: dict[str, type[GraphFeature]] = {
    "chars": _Characters,
    "tags": _Tags,
    "match": _Match,
    "relations": _Relations,
}


def graph_feature_class(feature: TokenFeaturiser) -> type[GraphFeature]:
    return _BUILT_IN.get(feature.name, GraphFeature)


def check_graph_values(features: Iterable[TokenFeaturiser]) -> None:
    """Before the slow tables of the other features are built."""
    for feature in features:
        is_unwritten = type(feature).graph_values is TokenFeaturiser.graph_values
        if is_unwritten and feature.name not in _BUILT_IN:
            raise UserError(
                f"the feature {feature.name} has no graph_values, which a SavedModel needs; write"
                " that method, or export in the format onnx"
            )
