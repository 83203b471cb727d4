"""A model of your own: each hypothesis word is compared with the premise words most like it.

diin train aligned-words --import examples/own_model.py --train pairs.csv --set width=100
"""

from typing import Any

import keras
from keras import ops

import diin_tf
from keras_models import PairClassifier, layers


class AlignedWordsSettings(diin_tf.Settings):
    """Each field is an argument of the model, and a key for `--set`."""

    width: int = 200


@diin_tf.register("aligned-words", AlignedWordsSettings, changes={"keep_rate": 0.9})
class AlignedWords(PairClassifier):
    """each word against its soft alignment in the other sentence"""

    def __init__(self, *, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)  # makes the word table
        self.project = keras.layers.Dense(width, "relu")
        self.align = layers.SoftAlignment()
        self.compare = keras.layers.Dense(width, "relu")
        self.classifier = keras.layers.Dense(self.classes)

    def classify(self, premise: Any, hypothesis: Any, noise: layers.Noise | None) -> Any:
        """The logits must not depend on the padding: `align` and `mean` leave it out."""
        p, h = (self.project(self.embed_tokens(side, noise)) for side in (premise, hypothesis))
        aligned_to_p, aligned_to_h = self.align(p, premise["length"], h, hypothesis["length"])
        summaries = [
            self.mean(self.compare(ops.concatenate([x, x - aligned, x * aligned], -1)), sentence)
            for x, aligned, sentence in ((p, aligned_to_p, premise), (h, aligned_to_h, hypothesis))
        ]
        return self.classifier(self.drop(ops.concatenate(summaries, axis=-1), noise))
