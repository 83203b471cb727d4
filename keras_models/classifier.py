"""What training, prediction and export need of a model."""

import copy
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self, Unpack

import keras
import numpy as np

from keras_models.layers.decaying_dropout import DecayingDropout, Noise
from keras_models.structure import sublayers
from keras_models.tensors import Derivative, LayerOptions, Tensor

SIDES = ("premise", "hypothesis")
SentenceArrays = Mapping[str, Tensor]

# Keras says so of every recurrent layer that is given a mask, though the layer does use it.
warnings.filterwarnings("ignore", r"Layer .* \(of type (FastGRU|LSTM|Bidirectional)\) was passed")
# An empty sentence has one row.
warnings.filterwarnings("ignore", "You are using a softmax over axis")


class Classifier(keras.Model):
    """Maps a dict of arrays named `premise_<name>` and `hypothesis_<name>` to logits."""

    classifier: keras.layers.Dense
    # Whether ONNX Runtime gives a pair the same sums in any batch, down to the last bit.
    batches_exactly = False

    def __new__(cls, *args: Any, **arguments: Any) -> Self:
        """Notes the constructor's arguments, so that no subclass needs a `get_config`."""
        model = super().__new__(cls, *args, **arguments)
        model._arguments = partial(copy.deepcopy, arguments)  # Keras would wrap a dict
        return model

    def __init__(
        self,
        *,
        length: int = 48,
        classes: int = 3,
        keep_rate: float = 1.0,
        keep_decay: float = 1.0,
        keep_decay_steps: int = 10_000,
        vocabulary_digest: str | None = None,
        **kwargs: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**kwargs)
        self.length = length
        self.classes = classes
        self.vocabulary_digest = vocabulary_digest
        self.dropout = DecayingDropout(keep_rate, keep_decay, keep_decay_steps, dtype=self.policy)
        self.features: tuple[tuple[str, tuple[int | None, ...]], ...] = ()
        self._feature_dtypes = {"length": "int32"}

    def get_config(self) -> dict[str, Any]:
        return self._arguments() | {"name": self.name, "dtype": self.policy}

    @property
    def policy(self) -> str:
        """The `dtype` for sublayers."""
        return self.dtype_policy.name

    def add_feature(
        self, name: str, shape: tuple[int | None, ...] = (), dtype: str = "int32"
    ) -> None:
        """Says that each sentence has an array (batch, rows, *shape), so that `build` makes one.

        `None` in `shape` is an axis over the other sentence's rows.
        """
        self.features += ((name, shape),)
        self._feature_dtypes[name] = dtype

    @property
    def input_shapes(self) -> dict[str, tuple[int | None, ...]]:
        shapes = {"length": (None,)} | {name: (None, None, *rest) for name, rest in self.features}
        return {f"{side}_{name}": shape for side in SIDES for name, shape in shapes.items()}

    def dropping(self, noise: Noise | None) -> Callable[[Tensor], Tensor]:
        return partial(self.drop, noise=noise)

    def build(self, input_shape: object = None) -> None:
        """Creates the weights by classifying empty pairs. All sizes are known from the start."""
        if not self.built:
            empty = {
                name: keras.ops.zeros(
                    [size or 2 for size in shape], self._feature_dtypes[name.split("_", 1)[1]]
                )
                for name, shape in self.input_shapes.items()
            }
            if keras.backend.backend() == "jax":  # which would compile each operation that it runs
                specs = {name: keras.KerasTensor(x.shape, x.dtype) for name, x in empty.items()}
                keras.Operation.compute_output_spec(self, specs)
            else:
                self.classify(*self.sentences(empty), None)

    def sentences(
        self, inputs: Mapping[str, Tensor], noise: Noise | None = None
    ) -> tuple[SentenceArrays, SentenceArrays]:
        """Each side's arrays, named without the side."""
        premise, hypothesis = (
            {name.removeprefix(start): x for name, x in inputs.items() if name.startswith(start)}
            for start in (f"{side}_" for side in SIDES)
        )
        return premise, hypothesis

    def call(
        self, inputs: Mapping[str, Tensor], training: bool | None = None, noise: Noise | None = None
    ) -> Tensor:
        noise = self.dropout.noise_for(training, noise)
        logits = self.classify(*self.sentences(inputs, noise), noise)
        return keras.ops.cast(logits, self.variable_dtype)

    def classify(
        self, premise: SentenceArrays, hypothesis: SentenceArrays, noise: Noise | None
    ) -> Tensor:
        """The logits (batch, classes). `noise` is None outside training."""
        raise NotImplementedError

    def drop(self, x: Tensor, noise: Noise | None) -> Tensor:
        """Dropout at the model's keep rate. A resumed run draws the same masks."""
        return self.dropout(x, training=noise is not None, noise=noise)

    def choose_kernels(self, on_gpu: bool, xla: bool) -> None:
        """Call it before tracing. It changes the speed and the rounding, and is not saved.

        cuDNN's recurrent kernels are the fastest on a GPU, but run on no CPU nor under XLA.
        """
        for _, layer in sublayers(self):
            if isinstance(layer, keras.layers.LSTM | keras.layers.GRU):
                layer.use_cudnn = "auto" if on_gpu and not xla else False

    @property
    def l2_kernels(self) -> list[keras.Variable]:
        """The weights under the L2 penalty."""
        return [weight for weight in self.trainable_weights if "kernel" in weight.name]

    @property
    def tied_kernels(self) -> list[tuple[keras.Variable, keras.Variable]]:
        """The pairs of weights that the difference penalty draws together."""
        return []

    def pretrain(self, batches: Iterable[Mapping[str, np.ndarray]]) -> dict[str, float]:
        """Fits any frozen part to the training inputs, before training. Returns what to report."""
        return {}

    def explain(self, inputs: Mapping[str, Tensor], gradient: Derivative) -> dict[str, Tensor]:
        """Scores for each pair of tokens in one decision, where the model has any.

        `interaction` and any `alignment` are (batch, premise rows, hypothesis rows), and `premise`
        and `hypothesis` are self-attention. `gradient(f, x)` is the backend's derivative of the
        scalar f(x).
        """
        return {}

    def sentence_vectors(self, sentence: SentenceArrays, side: int) -> Tensor | None:
        """(batch, width), from a model that encodes each sentence alone. Side 0 is the premise."""
        return None


def lead(logits: Tensor) -> Tensor:
    """What an explanation accounts for: the top logit minus the mean one, summed over the batch."""
    return keras.ops.sum(keras.ops.max(logits, axis=-1) - keras.ops.mean(logits, axis=-1))
