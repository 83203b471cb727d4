"""`PairClassifier`, the base of every model, which gives it one vector for each token."""

from collections.abc import Mapping
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from keras_models.classifier import Classifier, SentenceArrays
from keras_models.embedders import EMBEDDERS, TokenEmbedder
from keras_models.layers.basic import Lookup
from keras_models.layers.decaying_dropout import Noise
from keras_models.structure import weights_by_path
from keras_models.tensors import Fuse, LayerOptions, Tensor, mean_pool


class FeatureOptions(LayerOptions, total=False):
    """The keywords that every model passes on to `PairClassifier`."""

    length: int
    classes: int
    keep_decay_steps: int
    vocabulary_digest: str | None
    features: Mapping[str, Mapping[str, object]] | None
    word_count: int
    word_width: int
    freeze_given_words: bool
    char_count: int
    chars_per_word: int
    embed_chars: bool
    tag_count: int
    exact_match: bool
    alphabet_size: int


# A model with its own default for one of the other keywords takes the type that lacks it.
class CAFEOptions(FeatureOptions, total=False):
    keep_decay: float


class FrozenWordOptions(CAFEOptions, total=False):
    keep_rate: float


class DecayOptions(FeatureOptions, total=False):
    keep_rate: float
    train_words: bool


class PairOptions(FrozenWordOptions, total=False):
    train_words: bool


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

    A subclass creates its layers, names the last one `classifier`, and writes `classify`.

    Args:
        length: The rows of a fully padded sentence.
        classes: The number of logits.
        word_count, word_width, train_words: The word table's shape, and whether it is trained.
        freeze_given_words: Train only the rows that `word_table.is_trained` marks.
        char_count, chars_per_word, tag_count, exact_match, alphabet_size: As above.
        features: Further features: for each registered name, its embedder's arguments.
        keep_rate, keep_decay, keep_decay_steps: Dropout's schedule; see `DecayingDropout`.
        vocabulary_digest: Names the vocabulary that the ids come from. It is only stored.

    Example:
        class Means(PairClassifier):
            def __init__(self, **kwargs):
                super().__init__(**kwargs)
                self.classifier = keras.layers.Dense(self.classes)

            def classify(self, premise, hypothesis, noise):
                p, h = (self.mean(self.embed_tokens(s, noise), s) for s in (premise, hypothesis))
                return self.classifier(keras.ops.concatenate([p, h, p * h], axis=-1))

        words, length = np.array([[5, 9, 2, 0]]), np.array([3])
        batch = {"premise_words": words, "premise_length": length}
        batch |= {"hypothesis_words": words, "hypothesis_length": length}
        logits = Means(word_count=100)(batch)
    """

    def __init__(
        self, *, features: Mapping[str, Mapping[str, Any]] | None = None, **kwargs: Any
    ) -> None:
        chosen: dict[str, Mapping[str, Any]] = {}
        for name, kind in EMBEDDERS.items():
            own = {key: kwargs.pop(key) for key in kind.keywords if key in kwargs}
            if own and own.get(kind.keywords[0]):
                chosen[name] = own
        chosen |= features or {}
        if not chosen:
            raise ValueError("the model has no input features")
        super().__init__(**kwargs)
        self.word_table: Lookup | None = None
        self.char_table: Lookup | None = None
        self.embedders: dict[str, Any] = {
            name: _embedder_class(name)(feature=name, dtype=self.policy, **options)
            for name, options in chosen.items()
        }
        for embedder in self.embedders.values():
            embedder.attach(self)

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: object = None) -> Self:
        """A stored model has a character convolution only if it says so, or makes one itself."""
        arguments: dict[str, Any] = {"embed_chars": False} | config
        return cls(**arguments)

    def get_config(self) -> dict[str, Any]:
        return {"embed_chars": True} | super().get_config()

    def build(self, input_shape: object = None) -> None:
        for embedder in () if self.built else self.embedders.values():
            embedder.complete(self)
        super().build(input_shape)

    def add_char_feature(self, width: int = 8, filters: int = 100, kernel_size: int = 5) -> None:
        """Chooses the sizes of the character feature, if the input has characters."""
        if "chars" in self.embedders:
            self.embedders["chars"].add_layers(self, width, filters, kernel_size)

    def start_from(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Assigns each of a checkpoint's arrays that has the path and the shape of a weight."""
        for path, weight in weights_by_path(self).items() if arrays else ():
            if path in arrays and arrays[path].shape == weight.shape:
                weight.assign(arrays[path])

    def choose_embedder_kernels(self, on_gpu: bool, xla: bool, fuse: Fuse | None = None) -> None:
        """As `choose_kernels`. `fuse` is a decorator that compiles an elementwise function."""
        for embedder in self.embedders.values():
            embedder.choose_kernels(on_gpu, xla, fuse)

    def sentences(
        self, inputs: Mapping[str, Tensor], noise: Noise | None = None
    ) -> tuple[SentenceArrays, SentenceArrays]:
        for embedder in self.embedders.values():
            inputs = {**inputs, **embedder.read_pair(inputs, self.dropping(noise))}
        return super().sentences(inputs)

    def embed_tokens(self, sentence: SentenceArrays, noise: Noise | None) -> Tensor:
        """All features of each token, side by side: (batch, rows, width)."""
        parts = (e.embed(sentence, self.dropping(noise)) for e in self.embedders.values())
        vectors = [ops.cast(part, self.compute_dtype) for part in parts if part is not None]
        return ops.concatenate(vectors, axis=-1)

    def mean(self, x: Tensor, sentence: SentenceArrays) -> Tensor:
        """(batch, rows, width) -> (batch, width), without padding. Zeros for an empty sentence."""
        return mean_pool(x, sentence["length"])

    @property
    def l2_kernels(self) -> list[keras.Variable]:
        """All kernels but the character convolution's, as in DIIN's code."""
        spared = None if self.char_table is None else self.char_cnn.kernel
        return [kernel for kernel in super().l2_kernels if kernel is not spared]


def _embedder_class(name: str) -> type[TokenEmbedder]:
    if name not in EMBEDDERS:
        raise ValueError(f"the feature {name!r} is not registered; import the file that defines it")
    return EMBEDDERS[name]
