"""`TokenEmbedder`, and the embedders that have no weights."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Unpack

import keras
from keras import ops

from keras_models.classifier import SentenceArrays
from keras_models.tensors import Fuse, LayerOptions, Tensor

if TYPE_CHECKING:
    from keras_models.pair_classifier import PairClassifier

Drop = Callable[[Tensor], Tensor]  # the model's dropout; outside training it changes nothing


class EmbedderOptions(LayerOptions):
    feature: str


class TokenEmbedder(keras.layers.Layer):
    """Turns one input feature into a vector for each token.

    `call` maps the feature's array, (batch, rows, *shape), to (batch, rows, width). This class
    passes the numbers on as they are. A subclass may have weights.

    Args:
        feature: The feature's name, which is also that of its array in each sentence.
        shape, array_dtype: One token's part of that array.

    Example:
        class LengthEmbedder(TokenEmbedder):
            def __init__(self, **kwargs):
                super().__init__(**kwargs)
                self.table = keras.layers.Embedding(21, 4)

            def call(self, lengths):
                return self.table(lengths)
    """

    # Keywords of `PairClassifier` that belong to this embedder. The first one turns it on.
    keywords: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self,
        *,
        feature: str,
        shape: Sequence[int] = (),
        array_dtype: str = "int32",
        **kwargs: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**kwargs)
        self.feature, self.shape, self.array_dtype = feature, tuple(shape), array_dtype

    def attach(self, model: "PairClassifier") -> None:
        """Declares the model's inputs for this feature."""
        model.add_feature(self.feature, self.shape, self.array_dtype)

    def complete(self, model: "PairClassifier") -> None:
        """Creates any layers that the model's own constructor has not chosen."""

    @property
    def pretrained_weights(self) -> list[keras.Variable]:
        """Those that were trained elsewhere, and learn at the share `encoder_rate` of the rate."""
        return []

    def choose_kernels(self, on_gpu: bool, xla: bool, fuse: Fuse | None) -> None:
        """As `Classifier.choose_kernels`."""

    def read_pair(self, inputs: Mapping[str, Tensor], drop: Drop) -> dict[str, Tensor]:
        """For a feature that reads both sides at once: arrays to add, named `<side>_<name>`."""
        return {}

    def embed(self, sentence: SentenceArrays, drop: Drop) -> Tensor | None:
        """(batch, rows, width), or None if the model reads the array by itself."""
        return self(sentence[self.feature])

    def call(self, values: Tensor) -> Tensor:
        return values if self.shape else values[..., None]


def one_hot_from_1(ids: Tensor, depth: int) -> Tensor:
    """Id 0, which is padding, becomes a row of zeros. ONNX's OneHot would read -1 as the last."""
    is_own = ops.equal(ops.cast(ids, "int32")[..., None], ops.arange(1, depth + 1, dtype="int32"))
    return ops.cast(is_own, "float32")


class TagEmbedder(TokenEmbedder):
    keywords = ("tag_count",)

    def __init__(self, *, tag_count: int, **kwargs: Unpack[EmbedderOptions]) -> None:
        super().__init__(**kwargs)
        self.count = tag_count

    def call(self, tags: Tensor) -> Tensor:
        return one_hot_from_1(tags, self.count)


class MatchEmbedder(TokenEmbedder):
    keywords = ("exact_match",)

    def __init__(self, *, exact_match: bool = True, **kwargs: Unpack[EmbedderOptions]) -> None:
        super().__init__(**kwargs)


class LetterEmbedder(TokenEmbedder):
    """One-hot characters, given as `one_hot` itself or as its columns, `letters`."""

    keywords = ("alphabet_size",)

    def __init__(self, *, alphabet_size: int, **kwargs: Unpack[EmbedderOptions]) -> None:
        super().__init__(shape=(alphabet_size,), **kwargs)

    def embed(self, sentence: SentenceArrays, drop: Drop) -> Tensor:
        if "one_hot" in sentence:
            return sentence["one_hot"]
        return one_hot_from_1(sentence["letters"], self.shape[0])
