"""The features that have no weights."""

from typing import Any

from keras_models.classifier import SentenceArrays
from keras_models.embedders.base import Drop, TokenEmbedder, one_hot_from_1
from keras_models.tensors import Tensor


class TagEmbedder(TokenEmbedder):
    keywords = ("tag_count",)

    def __init__(self, *, tag_count: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.count = tag_count

    def call(self, tags: Tensor) -> Tensor:
        return one_hot_from_1(tags, self.count)


class MatchEmbedder(TokenEmbedder):
    keywords = ("exact_match",)

    def __init__(self, *, exact_match: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)


class LetterEmbedder(TokenEmbedder):
    """One-hot characters, given as `one_hot` itself or as its columns, `letters`."""

    keywords = ("alphabet_size",)

    def __init__(self, *, alphabet_size: int, **kwargs: Any) -> None:
        super().__init__(shape=(alphabet_size,), **kwargs)

    def embed(self, sentence: SentenceArrays, drop: Drop) -> Tensor:
        if "one_hot" in sentence:
            return sentence["one_hot"]
        return one_hot_from_1(sentence["letters"], self.shape[0])
