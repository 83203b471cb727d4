"""What every model offers to training, evaluation and export."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Self

import keras
import numpy as np

from keras_models.layers.char_cnn import CharCNN
from keras_models.layers.decaying_dropout import DecayingDropout, Noise
from keras_models.layers.lookup import Lookup
from keras_models.tensors import Tensor

SIDES = ("premise", "hypothesis")
Sentence = Mapping[str, Tensor]

# Keras says so of every recurrent layer that is given a mask, though the layer does use it.
warnings.filterwarnings("ignore", r"Layer .* \(of type (FastGRU|LSTM|Bidirectional)\) was passed")


class PairClassifier(keras.Model):
    """Maps a batch of sentence pairs to logits (batch, classes).

    The input is a dict. For each side, `premise` and `hypothesis`, it holds `<side>_length`
    (batch,) and the features whose size is given, padded on the right with zeros:

        <side>_words    (batch, rows)                  ids below `word_count`
        <side>_chars    (batch, rows, chars_per_word)  ids below `char_count`
        <side>_tags     (batch, rows)                  ids up to `tag_count`; 0 is padding
        <side>_match    (batch, rows)                  0 or 1, with `exact_match`
        <side>_one_hot  (batch, rows, alphabet_size)

    `rows` is `length`, or any smaller number that leaves every sentence a padded row. The logits
    are the same either way.

    A subclass writes `classify`, names its last layer `classifier`, and calls `build`.
    """

    classifier: keras.layers.Dense

    def __new__(cls, **arguments: Any) -> Self:
        # Keras notes a layer's arguments for `get_config`, but not a model's.
        model = super().__new__(cls)
        vars(model)["_arguments"] = arguments
        return model

    def get_config(self) -> dict[str, Any]:
        return self._arguments | {"name": self.name, "dtype": self.policy}

    def __init__(
        self,
        *,
        length: int = 48,
        classes: int = 3,
        word_count: int = 0,
        word_width: int = 300,
        train_words: bool = True,
        char_count: int = 0,
        chars_per_word: int = 16,
        tag_count: int = 0,
        exact_match: bool = False,
        alphabet_size: int = 0,
        keep_rate: float = 1.0,
        keep_decay: float = 1.0,
        keep_decay_steps: int = 10_000,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.length = length
        self.classes = classes
        self.word_width = word_width
        self.char_count = char_count
        self.tag_count = tag_count
        offered = {
            "words": (word_count, ()),
            "chars": (char_count, (chars_per_word,)),
            "tags": (tag_count, ()),
            "match": (exact_match, ()),
            "one_hot": (alphabet_size, (alphabet_size,)),
        }
        self.features = tuple((name, shape) for name, (size, shape) in offered.items() if size)
        if not self.features:
            raise ValueError("the model has no input features")
        self.dropout = DecayingDropout(keep_rate, keep_decay, keep_decay_steps, dtype=self.policy)
        self.word_table: Lookup | None = None
        self.char_table: Lookup | None = None
        if word_count:
            normal = keras.initializers.RandomNormal(stddev=1.0)
            self.word_table = Lookup(
                word_count, word_width, normal, trainable=train_words, dtype=self.policy
            )

    @property
    def policy(self) -> str:
        """The `dtype` for sublayers."""
        return self.dtype_policy.name

    @property
    def input_shapes(self) -> dict[str, tuple[int | None, ...]]:
        shapes = {"length": (None,)} | {name: (None, None, *rest) for name, rest in self.features}
        return {f"{side}_{name}": shape for side in SIDES for name, shape in shapes.items()}

    def build(self, input_shape: Any = None) -> None:
        """Creates the weights by classifying empty pairs. All sizes are known from the start."""
        if not self.built:
            empty = {
                name: keras.ops.zeros([size or 2 for size in shape], "int32")
                for name, shape in self.input_shapes.items()
            }
            self.classify(*self.sentences(empty), None)

    def sentences(self, inputs: Mapping[str, Tensor]) -> tuple[Sentence, Sentence]:
        names = ["length", *(name for name, _ in self.features)]
        p, h = ({name: inputs[f"{side}_{name}"] for name in names} for side in SIDES)
        return p, h

    def call(
        self, inputs: Mapping[str, Tensor], training: bool | None = None, noise: Noise | None = None
    ) -> Tensor:
        logits = self.classify(*self.sentences(inputs), self.dropout.noise_for(training, noise))
        return keras.ops.cast(logits, self.variable_dtype)

    def classify(self, premise: Sentence, hypothesis: Sentence, noise: Noise | None) -> Tensor:
        """The logits. `noise` is None outside training."""
        raise NotImplementedError

    def drop(self, x: Tensor, noise: Noise | None) -> Tensor:
        return self.dropout(x, training=noise is not None, noise=noise)

    def add_char_feature(self, width: int, filters: int, kernel_size: int) -> None:
        """Creates `char_table` and `char_cnn`, if the input has characters."""
        if self.char_count:
            self.char_table = Lookup(self.char_count, width, "glorot_uniform", dtype=self.policy)
            self.char_cnn = CharCNN(filters, kernel_size, dtype=self.policy)

    @property
    def l2_kernels(self) -> list[keras.Variable]:
        """The weights under the L2 penalty: all kernels but the character convolution's."""
        spared = [self.char_cnn.kernel] if self.char_count else []
        kernels = (weight for weight in self.trainable_weights if "kernel" in weight.name)
        return [kernel for kernel in kernels if not any(kernel is other for other in spared)]

    @property
    def tied_kernels(self) -> list[tuple[keras.Variable, keras.Variable]]:
        """The pairs of weights that the difference penalty draws together."""
        return []

    def pretrain(self, batches: Iterable[Mapping[str, np.ndarray]]) -> dict[str, float]:
        """Fits any frozen part to the training inputs, before training. Returns what to report."""
        return {}

    def explain(self, inputs: Mapping[str, Tensor], gradient: Any) -> dict[str, Tensor]:
        """Maps of how one decision came about, where the model has any.

        `gradient(f, x)` is the backend's derivative of the scalar f(x).
        """
        return {}
