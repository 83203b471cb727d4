"""How a model came to one decision, as numbers and as a picture."""

import io
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from diin_data.files import replacing, writing_to
from diin_tf import figures
from diin_tf.errors import UserError
from diin_tf.runs.protection import check_output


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
