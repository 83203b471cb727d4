"""How a model came to one decision, as numbers and as a picture."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import tensorflow as tf
from matplotlib.figure import Figure

from diin_data.files import replacing, writing_to
from diin_tf import figures
from diin_tf.engine.micro_batches import Batch
from diin_tf.errors import UserError
from diin_tf.inference.results import Prediction
from diin_tf.runs.protection import check_output
from keras_models import PairClassifier


@dataclass(frozen=True, eq=False)
class Explanation:
    """`scores[i, j]` is the part of premise token i and hypothesis token j in the decision.

    A positive score speaks for `label`. `tokens` and the self-`attention` are by side.
    `alignment[i, j]` is the attention of hypothesis token j to premise token i, if there is any.
    """

    label: str
    probabilities: dict[str, float]
    cropped: bool
    tokens: dict[str, list[str]]
    scores: np.ndarray = field(repr=False)
    attention: dict[str, np.ndarray] = field(repr=False)
    alignment: np.ndarray | None = field(default=None, repr=False)

    def figure(self) -> Figure:
        title = f"{self.label} ({self.probabilities[self.label]:.0%})"
        alignment = {} if self.alignment is None else {"alignment": self.alignment}
        maps = {"interaction": self.scores, **alignment, **self.attention}
        return figures.explanation(maps, self.tokens, title)

    def save(self, path: str | Path) -> None:
        path = Path(path)
        if path.suffix.lower() not in (".png", ".pdf", ".svg"):
            raise UserError(f"an explanation is saved as .png, .pdf or .svg, not as {path}")
        check_output(path)
        with writing_to(path.parent), replacing(path) as partial:
            self.figure().savefig(partial, dpi=150)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.figure().savefig(picture, format="png", dpi=90)
        return picture.getvalue()


def explain(
    model: PairClassifier,
    inputs: Batch,
    tokens: dict[str, list[str]],
    answer: Prediction,
    cropped: bool,
) -> Explanation:
    maps = {name: m[0].numpy() for name, m in model.explain(inputs, _gradient).items()}
    if not maps:
        raise UserError("this model scores no pairs of words to explain; DIIN and ESIM do")
    if not all(tokens.values()):
        raise UserError("an explanation needs two sentences that are not empty")
    sizes = {side: len(words) for side, words in tokens.items()}
    grid = np.s_[: sizes["premise"], : sizes["hypothesis"]]
    return Explanation(
        **answer,
        cropped=cropped,
        tokens=tokens,
        scores=maps.pop("interaction")[grid],
        alignment=maps.pop("alignment")[grid] if "alignment" in maps else None,
        attention={side: values[: sizes[side], : sizes[side]] for side, values in maps.items()},
    )


def _gradient(function: Callable[[tf.Tensor], tf.Tensor], x: tf.Tensor) -> tf.Tensor:
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tf.convert_to_tensor(tape.gradient(y, x))
