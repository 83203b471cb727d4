"""The featurisers without a vocabulary of words: characters and word pieces."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import tensorflow as tf

from diin_data.featurisers.characters import CharacterFeaturiser
from diin_data.featurisers.pieces import HUB_INPUTS, PieceFeaturiser, hub_inputs
from diin_data.reading.names import SENTENCES
from diin_data.reading.pairs import Pair
from diin_data.text.characters import lowered
from diin_tf.engine.micro_batches import Batch
from diin_tf.errors import UserError
from diin_tf.export.graph_featurisers.base import GraphFeaturiser, of_same_size
from diin_tf.export.graph_featurisers.strings import CharacterMap, characters, lookup_table
from diin_tf.inference.backend import Request
from keras_models.embedders.pieces import sides_of


class GraphCharacterFeaturiser(GraphFeaturiser[CharacterFeaturiser]):
    def __init__(self, featuriser: CharacterFeaturiser) -> None:
        super().__init__(featuriser)
        self.clean = CharacterMap(lowered)
        self.letters = lookup_table(featuriser.letter_ids, 0)

    def tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return characters(tf.strings.strip(self.clean(texts)))

    def token_ids(self, tokens: tf.Tensor) -> Batch:
        return {"letters": self.letters.lookup(tokens)}


class GraphPieceFeaturiser(GraphFeaturiser[PieceFeaturiser]):
    """Takes the ids that `tokenizer.json` gives, as Hugging Face's exports do."""

    reads_text = False

    def __init__(self, featuriser: PieceFeaturiser) -> None:
        if featuriser.features:
            name = featuriser.features[0].name
            raise UserError(f"the feature {name} needs text, and this model's export takes ids")
        super().__init__(replace(featuriser, clean_text=False))
        ids = featuriser.tokenizer.get_vocab()
        self.is_word = np.zeros(max(ids.values()) + 1, bool)
        self.is_word[[i for piece, i in ids.items() if any(map(str.isalnum, piece))]] = True
        self.is_word[ids["[SEP]"]] = False

    @property
    def request_signature(self) -> dict[str, tf.TensorSpec]:
        return {name: tf.TensorSpec([None, None], tf.int32, name) for name in HUB_INPUTS}

    def from_request(self, inputs: Mapping[str, tf.Tensor]) -> Batch:
        inputs = of_same_size(inputs)
        ids, segments, mask = (inputs[name] for name in HUB_INPUTS)
        # TensorFlow Serving pads each input with its first value: [CLS], segment 0, and a mask of
        # 1. So a pair ends with the last piece of segment 1.
        mask *= tf.minimum(tf.cumsum(segments * mask, axis=1, reverse=True), 1)
        batch = sides_of(ids, segments, mask)
        for side in SENTENCES:
            is_hidden = self.featuriser.hypothesis_only and side == "premise"
            limit = 2 if is_hidden else self.featuriser.length
            pieces, length = batch[f"{side}_pieces"], batch[f"{side}_length"]
            end = tf.gather(pieces, tf.maximum(length - 1, 0)[:, None], batch_dims=1)
            is_last = tf.range(tf.shape(pieces)[1]) == limit - 1
            batch[f"{side}_pieces"] = tf.where(is_last, end, pieces)[:, :limit]
            batch[f"{side}_length"] = tf.minimum(length, limit)
        return batch

    def requested_hypotheses(self, inputs: Mapping[str, tf.Tensor]) -> tf.Tensor:
        """There is no text, so a stand-in tells whether each has a word."""
        is_own = inputs["token_type_ids"] * inputs["attention_mask"] > 0
        has_word = tf.reduce_any(is_own & tf.gather(self.is_word, inputs["input_ids"]), axis=1)
        return tf.where(has_word, "word", "")

    @staticmethod
    def request(featuriser: PieceFeaturiser, pairs: Sequence[Pair]) -> Request:
        return {name: array.tolist() for name, array in hub_inputs(featuriser(pairs)).items()}
