"""A word's vector, and its spelling.

Their layers are attributes of the model, since that is where `.keras` files keep their weights.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Unpack

import keras

from keras_models.classifier import SentenceArrays
from keras_models.embedders.base import Drop, EmbedderOptions, TokenEmbedder
from keras_models.layers.basic import Lookup, PartlyFrozenLookup
from keras_models.layers.char_cnn import CharCNN
from keras_models.tensors import Tensor

if TYPE_CHECKING:
    from keras_models.pair_classifier import PairClassifier


class WordEmbedder(TokenEmbedder):
    keywords = ("word_count", "word_width", "train_words", "freeze_given_words")

    def __init__(
        self,
        *,
        word_count: int,
        word_width: int = 300,
        train_words: bool = True,
        freeze_given_words: bool = False,
        **kwargs: Unpack[EmbedderOptions],
    ) -> None:
        super().__init__(**kwargs)
        self.count, self.width = word_count, word_width
        self.is_trained, self.is_partly_frozen = train_words, freeze_given_words

    def attach(self, model: "PairClassifier") -> None:
        super().attach(model)
        kind = PartlyFrozenLookup if self.is_partly_frozen else Lookup
        normal = keras.initializers.RandomNormal(stddev=1.0)
        table = kind(self.count, self.width, normal, trainable=self.is_trained, dtype=model.policy)
        model.word_table, self._look_up = table, table.__call__

    def complete(self, model: "PairClassifier") -> None:
        assert model.word_table is not None
        model.word_table.build()  # also if the model does not read it

    def embed(self, sentence: SentenceArrays, drop: Drop) -> Tensor:
        return drop(self._look_up(sentence["words"]))


class CharacterEmbedder(TokenEmbedder):
    """A convolution over a word's characters. Without `embed_chars`, the model reads them."""

    keywords = ("char_count", "chars_per_word", "embed_chars")

    def __init__(
        self,
        *,
        char_count: int,
        chars_per_word: int = 16,
        embed_chars: bool = True,
        **kwargs: Unpack[EmbedderOptions],
    ) -> None:
        super().__init__(shape=(chars_per_word,), **kwargs)
        self.count, self.is_embedded = char_count, embed_chars
        self._spell: Callable[[Tensor, Drop], Tensor] | None = None

    def add_layers(
        self, model: "PairClassifier", width: int = 8, filters: int = 100, kernel_size: int = 5
    ) -> None:
        model.char_table = table = Lookup(self.count, width, "glorot_uniform", dtype=model.policy)
        model.char_cnn = cnn = CharCNN(filters, kernel_size, dtype=model.policy)
        self._spell = lambda characters, drop: cnn(drop(table(characters)))

    def complete(self, model: "PairClassifier") -> None:
        if self.is_embedded and model.char_table is None:
            self.add_layers(model)

    def embed(self, sentence: SentenceArrays, drop: Drop) -> Tensor | None:
        return self._spell(sentence["chars"], drop) if self._spell else None
