"""Shortcut-stacked and residual sentence encoders."""

from collections.abc import Sequence
from typing import Unpack

from keras import ops

from keras_models.classifier import SentenceArrays
from keras_models.encoders import EncodingClassifier, pytorch_bilstm, pytorch_dense
from keras_models.layers import Noise
from keras_models.pair_classifier import PairOptions
from keras_models.tensors import Tensor, max_pool, register


@register
class StackedEncoders(EncodingClassifier):
    """Each BiLSTM reads the words beside all earlier layers' outputs, or beside their sum.

    Nie and Bansal (2017). A sentence is the maximum of the last layer's outputs.
    `PairClassifier` describes the input and the remaining arguments.

    Args:
        hidden_widths: For each BiLSTM, the width of each direction.
        connection: "shortcut" joins the earlier outputs side by side, and "residual" sums them.
        dense_layers, dense_width: The ReLU layers before the classifier.

    Example:
        model = StackedEncoders(word_count=100, hidden_widths=(16, 32), dense_width=64)
        logits = model(batch)  # `PairClassifier` shows the batch
    """

    def __init__(
        self,
        *,
        hidden_widths: Sequence[int] = (512, 1024, 2048),
        connection: str = "shortcut",
        dense_layers: int = 2,
        dense_width: int = 1600,
        **kwargs: Unpack[PairOptions],
    ) -> None:
        super().__init__(**kwargs)
        if connection not in ("shortcut", "residual"):
            raise ValueError(f"the connection is shortcut or residual, not {connection!r}")
        self.is_residual = connection == "residual"
        if self.is_residual and len(set(hidden_widths[:-1])) > 1:
            raise ValueError("residual layers are summed, so all but the last need the same width")
        dtype = self.policy
        self.add_char_feature()
        self.encoders = [pytorch_bilstm(width, dtype) for width in hidden_widths]
        self.hidden = [pytorch_dense(dense_width, "relu", dtype) for _ in range(dense_layers)]
        self.classifier = pytorch_dense(self.classes, None, dtype)
        self.build()

    def encode(self, sentence: SentenceArrays, noise: Noise | None) -> Tensor:
        words, lengths = self.embed_tokens(sentence, None), sentence["length"]
        outputs: list[Tensor] = []
        for encoder in self.encoders:
            earlier = [sum(outputs)] if self.is_residual and outputs else outputs
            outputs.append(encoder(ops.concatenate([words, *earlier], axis=-1), lengths))
        return max_pool(outputs[-1], lengths)
