"""A bidirectional LSTM with maximum pooling, as a general sentence encoder."""

from typing import Unpack

from keras_models.classifier import SentenceArrays
from keras_models.encoders import EncodingClassifier, pytorch_bilstm, pytorch_dense
from keras_models.layers import Noise
from keras_models.pair_classifier import FrozenWordOptions
from keras_models.tensors import Tensor, max_pool, register


@register
class InferSent(EncodingClassifier):
    """u, v = max(BiLSTM(words)); [u; v; |u − v|; u ⊙ v] -> two dense layers -> logits.

    Conneau et al. (2017). As in their code, the dense layers have no activation by default.
    `PairClassifier` describes the input and the remaining arguments.

    Args:
        hidden_width: The width of each direction of the LSTM.
        dense_width, dense_activation: Those of the two layers before the classifier.
        train_words: Train the word table.

    Example:
        model = InferSent(word_count=100, hidden_width=32)
        logits = model(batch)  # `PairClassifier` shows the batch
    """

    def __init__(
        self,
        *,
        hidden_width: int = 2048,
        dense_width: int = 512,
        dense_activation: str = "linear",
        train_words: bool = False,
        **kwargs: Unpack[FrozenWordOptions],
    ) -> None:
        super().__init__(train_words=train_words, **kwargs)
        dtype = self.policy
        self.add_char_feature()
        self.encoder = pytorch_bilstm(hidden_width, dtype)
        self.hidden = [pytorch_dense(dense_width, dense_activation, dtype) for _ in range(2)]
        self.classifier = pytorch_dense(self.classes, None, dtype)
        self.build()

    def encode(self, sentence: SentenceArrays, noise: Noise | None) -> Tensor:
        lengths = sentence["length"]
        return max_pool(self.encoder(self.embed_tokens(sentence, None), lengths), lengths)
