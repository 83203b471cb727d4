"""The baselines that came with SNLI."""

from typing import Unpack

from keras import ops
from keras.layers import Dense

from keras_models.classifier import SentenceArrays
from keras_models.encoders import EncodingClassifier
from keras_models.layers import Noise, SentenceLSTM
from keras_models.layers.basic import Affine
from keras_models.pair_classifier import PairOptions
from keras_models.tensors import Tensor, last_real, register, sum_pool


@register
class BowmanEncoders(EncodingClassifier):
    """Each sentence is the sum of its projected words, or an LSTM's last output; then tanh layers.

    Bowman et al. (2015). `PairClassifier` describes the input and the remaining arguments.

    Args:
        encoder: "sum" or "lstm".
        hidden_width: The width of the projection and the LSTM.
        dense_layers, dense_width: The tanh layers before the classifier.

    Example:
        model = BowmanEncoders(word_count=100, encoder="lstm")
        logits = model(batch)  # `PairClassifier` shows the batch
    """

    def __init__(
        self,
        *,
        encoder: str = "sum",
        hidden_width: int = 100,
        dense_layers: int = 3,
        dense_width: int = 200,
        **kwargs: Unpack[PairOptions],
    ) -> None:
        super().__init__(**kwargs)
        if encoder not in ("sum", "lstm"):
            raise ValueError(f"the encoder is sum or lstm, not {encoder!r}")
        dtype = self.policy
        self.add_char_feature()
        self.projection = Affine(hidden_width, "tanh", dtype=dtype)
        self.lstm = SentenceLSTM(hidden_width, dtype=dtype) if encoder == "lstm" else None
        self.hidden = [Dense(dense_width, "tanh", dtype=dtype) for _ in range(dense_layers)]
        self.classifier = Dense(self.classes, dtype=dtype)
        self.build()

    def encode(self, sentence: SentenceArrays, noise: Noise | None) -> Tensor:
        x, lengths = self.projection(self.embed_tokens(sentence, None)), sentence["length"]
        x = self.drop(x, noise)
        if self.lstm is None:
            return self.drop(sum_pool(x, lengths), noise)
        return self.drop(last_real(self.lstm(x, lengths), lengths), noise)

    def classify(
        self, premise: SentenceArrays, hypothesis: SentenceArrays, noise: Noise | None
    ) -> Tensor:
        x = ops.concatenate([self.encode(premise, noise), self.encode(hypothesis, noise)], axis=-1)
        for dense in self.hidden:
            x = dense(x)
        return self.classifier(x)
