"""`PairClassifier`, the base of every model, with the features that they share."""

from typing import Any

import keras
from keras import ops

from keras_models.classifier import Classifier, Sentence
from keras_models.layers.char_cnn import CharCNN
from keras_models.layers.decaying_dropout import Noise
from keras_models.layers.lookup import Lookup, PartlyFrozenLookup
from keras_models.pooling import mean_pool
from keras_models.tensors import Tensor


class PairClassifier(Classifier):
    """Maps a batch of sentence pairs to logits (batch, classes).

    The input is a dict. For each side, `premise` and `hypothesis`, it holds `<side>_length`
    (batch,) and the features whose size is given, padded on the right with zeros:

        <side>_words    (batch, rows)                  ids below `word_count`
        <side>_chars    (batch, rows, chars_per_word)  ids below `char_count`
        <side>_tags     (batch, rows)                  ids up to `tag_count`; 0 is padding
        <side>_match    (batch, rows)                  0 or 1, with `exact_match`
        <side>_one_hot  (batch, rows, alphabet_size)   or its columns, from 1, as <side>_letters

    `rows` is `length`, or any smaller number that leaves every sentence a padded row. The logits
    are the same either way.

    A subclass creates its layers, names the last one `classifier`, and writes `classify`:

        class Means(PairClassifier):
            def __init__(self, **kwargs):
                super().__init__(**kwargs)
                self.classifier = keras.layers.Dense(self.classes)

            def classify(self, premise, hypothesis, noise):
                p, h = (self.mean(self.embed_tokens(s, noise), s) for s in (premise, hypothesis))
                return self.classifier(keras.ops.concatenate([p, h, p * h], axis=-1))

    Args:
        length: The rows of a fully padded sentence.
        classes: The number of logits.
        word_count, word_width, train_words: The word table's shape, and whether it is trained.
        freeze_given_words: Train only the rows that `word_table.is_trained` marks.
        char_count, chars_per_word, tag_count, exact_match, alphabet_size: As above.
        keep_rate, keep_decay, keep_decay_steps: Dropout's schedule; see `DecayingDropout`.
        vocabulary_digest: Names the vocabulary that the ids come from. It is only stored.
    """

    def __init__(
        self,
        *,
        word_count: int = 0,
        word_width: int = 300,
        train_words: bool = True,
        freeze_given_words: bool = False,
        char_count: int = 0,
        chars_per_word: int = 16,
        tag_count: int = 0,
        exact_match: bool = False,
        alphabet_size: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._network: dict[str, Any] = {}  # for the arguments of a subclass
        self.word_count = word_count
        self.word_width = word_width
        self.train_words = train_words
        self.freeze_given_words = freeze_given_words
        self.char_count = char_count
        self.chars_per_word = chars_per_word
        self.tag_count = tag_count
        self.exact_match = exact_match
        self.alphabet_size = alphabet_size
        for name, is_present, shape in (
            ("words", word_count, ()),
            ("chars", char_count, (chars_per_word,)),
            ("tags", tag_count, ()),
            ("match", exact_match, ()),
            ("one_hot", alphabet_size, (alphabet_size,)),
        ):
            if is_present:
                self.add_feature(name, shape)
        if not self.features:
            raise ValueError("the model has no input features")
        # The tables are the model's own layers, since stored weights are found by their owners.
        self.word_table: Lookup | None = None
        self.char_table: Lookup | None = None
        if word_count:
            normal = keras.initializers.RandomNormal(stddev=1.0)
            table = PartlyFrozenLookup if freeze_given_words else Lookup
            self.word_table = table(
                word_count, word_width, normal, trainable=train_words, dtype=self.policy
            )

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            **self._network,
            "word_count": self.word_count,
            "word_width": self.word_width,
            "train_words": self.train_words,
            "freeze_given_words": self.freeze_given_words,
            "char_count": self.char_count,
            "chars_per_word": self.chars_per_word,
            "tag_count": self.tag_count,
            "exact_match": self.exact_match,
            "alphabet_size": self.alphabet_size,
        }

    def build(self, input_shape: Any = None) -> None:
        super().build(input_shape)
        if self.word_table is not None:
            self.word_table.build()  # also if `classify` does not read it

    def add_char_feature(self, width: int = 8, filters: int = 100, kernel_size: int = 5) -> None:
        """Creates `char_table` and `char_cnn`, if the input has characters."""
        if self.char_count:
            self.char_table = Lookup(self.char_count, width, "glorot_uniform", dtype=self.policy)
            self.char_cnn = CharCNN(filters, kernel_size, dtype=self.policy)

    def embed_words(self, sentence: Sentence, noise: Noise | None) -> list[Tensor]:
        """The word vectors and the character feature, if the model has them, with dropout."""
        parts = []
        if self.word_table is not None:
            parts.append(self.drop(self.word_table(sentence["words"]), noise))
        if self.char_table is not None:
            parts.append(self.char_cnn(self.drop(self.char_table(sentence["chars"]), noise)))
        return parts

    def embed_tokens(self, sentence: Sentence, noise: Noise | None) -> Tensor:
        """All features of each token, side by side: (batch, rows, width).

        Characters are among them if the constructor has called `add_char_feature`.
        """
        parts = self.embed_words(sentence, noise)
        if self.tag_count:
            parts.append(_one_hot_from_1(sentence["tags"], self.tag_count))
        if self.exact_match:
            parts.append(sentence["match"][..., None])
        if self.alphabet_size:
            parts.append(self.one_hot_letters(sentence))
        return ops.concatenate([ops.cast(part, self.compute_dtype) for part in parts], axis=-1)

    def one_hot_letters(self, sentence: Sentence) -> Tensor:
        if "one_hot" in sentence:
            return sentence["one_hot"]
        return _one_hot_from_1(sentence["letters"], self.alphabet_size)

    def mean(self, x: Tensor, sentence: Sentence) -> Tensor:
        """(batch, rows, width) -> (batch, width), without padding. Zeros for an empty sentence."""
        return mean_pool(x, sentence["length"])

    @property
    def l2_kernels(self) -> list[keras.Variable]:
        """All kernels but the character convolution's, as in DIIN's code."""
        spared = None if self.char_table is None else self.char_cnn.kernel
        return [kernel for kernel in super().l2_kernels if kernel is not spared]


def _one_hot_from_1(ids: Tensor, depth: int) -> Tensor:
    """Id 0, which is padding, becomes a row of zeros."""
    return ops.one_hot(ops.cast(ids, "int32") - 1, depth)
