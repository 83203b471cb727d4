"""Two LSTMs, with attention over the premise at each word of the hypothesis."""

from typing import Unpack

import keras
from keras import ops

from keras_models.aligning import AligningClassifier
from keras_models.classifier import SIDES, SentenceArrays
from keras_models.layers import Noise, SentenceLSTM
from keras_models.layers.alignment import attention_weights
from keras_models.layers.basic import Affine
from keras_models.pair_classifier import PairOptions
from keras_models.tensors import Tensor, last_real, project, register


@register
class WordByWordAttention(AligningClassifier):
    """With the premise's outputs y_i and the hypothesis's h_t, and from r_0 = 0:

        α_ti = softmax_i(w · tanh(y_i Wy + h_t Wh + r_{t−1} Wr))
        r_t  = Σ_i α_ti y_i + tanh(r_{t−1} Wt)

    The classifier reads tanh(r_N Wp + h_N Wx). The hypothesis's LSTM starts from the premise's last
    cell. Rocktäschel et al. (2015). `PairClassifier` describes the input and the other arguments.

    Args:
        hidden_width: The width of the projection, the LSTMs and the attention.

    Example:
        model = WordByWordAttention(word_count=100, hidden_width=32)
        logits = model(batch)  # `PairClassifier` shows the batch
    """

    def __init__(self, *, hidden_width: int = 100, **kwargs: Unpack[PairOptions]) -> None:
        super().__init__(**kwargs)
        dtype, square = self.policy, (hidden_width, hidden_width)
        self.add_char_feature()
        self.projection = Affine(hidden_width, dtype=dtype)
        self.lstms = [SentenceLSTM(hidden_width, dtype=dtype) for _ in SIDES]
        self.w_y, self.w_h, self.w_r, self.w_t, self.w_p, self.w_x = (
            self.add_weight(square, "glorot_uniform", name=f"{letter}_kernel")
            for letter in "yhrtpx"
        )
        self.w = self.add_weight((hidden_width, 1), "glorot_uniform", name="score_kernel")
        self.classifier = keras.layers.Dense(self.classes, dtype=dtype)
        self.build()

    def align_and_classify(
        self,
        premise: SentenceArrays,
        hypothesis: SentenceArrays,
        noise: Noise | None,
        probe: Tensor = None,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        p, h = (self.projection(self.embed_tokens(s, noise)) for s in (premise, hypothesis))
        y, cell = self.lstms[0](p, premise["length"], with_last_cell=True)
        h = self.lstms[1](h, hypothesis["length"], first_cell=cell)
        r, weights = self._attend(y, premise["length"], h, probe)
        r, h = last_real(r, hypothesis["length"]), last_real(h, hypothesis["length"])
        w_p, w_x = (ops.cast(kernel, r.dtype) for kernel in (self.w_p, self.w_x))
        features = ops.tanh(project(r, w_p) + project(h, w_x))
        return self.classifier(self.drop(features, noise)), {"alignment": weights}

    def _attend(
        self, y: Tensor, lengths: Tensor, h: Tensor, probe: Tensor
    ) -> tuple[Tensor, Tensor]:
        """r (batch, hypothesis rows, width), and α (batch, premise rows, hypothesis rows)."""
        kernels = self.w, self.w_y, self.w_h, self.w_r, self.w_t
        w, w_y, w_h, w_r, w_t = (ops.cast(kernel, y.dtype) for kernel in kernels)
        keys, queries = project(y, w_y), ops.swapaxes(project(h, w_h), 0, 1)

        def step(last: tuple[Tensor, Tensor], time: Tensor) -> tuple[tuple[Tensor, Tensor], ...]:
            r = last[0]
            query = ops.take(queries, time, axis=0) + ops.matmul(r, w_r)
            scores = project(ops.tanh(keys + query[:, None]), w)
            weights = attention_weights(ops.swapaxes(scores, 1, 2), lengths)[:, 0]
            if probe is not None:
                weights = weights * probe[:, :, time]
            r = ops.sum(weights[..., None] * y, axis=1) + ops.tanh(ops.matmul(r, w_t))
            return ((r, weights),) * 2

        start = ops.zeros_like(y[:, 0]), ops.zeros_like(y[:, :, 0])
        _, (r, weights) = ops.scan(step, start, ops.arange(ops.shape(h)[1], dtype="int32"))
        return ops.swapaxes(r, 0, 1), ops.transpose(weights, (1, 2, 0))
