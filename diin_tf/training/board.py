"""A run's TensorBoard events."""

import io
import time
from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.plugins import projector
from tensorboard.plugins.histogram.summary_v2 import histogram_pb
from tensorboard.plugins.hparams import api as hparams

from diin_data.batches import Selection
from diin_tf import figures
from diin_tf.inference.outputs import as_markdown
from diin_tf.inference.scores import confusion_matrix
from diin_tf.runs.folder import RunFolder
from diin_tf.training.scoring import gold_name, likeliest_right
from keras_models import PairClassifier

_MARKDOWN_SPECIAL = "\\`*_{}[]()#+-.!"
_MISTAKES = 10
_PROJECTED_WORDS = 5000
_HISTOGRAM_SAMPLE = 10_000
_TAGS = {
    "loss": "loss/total",
    "cross_entropy": "loss/cross_entropy",
    "l2": "loss/l2",
    "difference": "loss/difference",
    "keep_rate": "schedule/keep_rate",
    "l2_coefficient": "schedule/l2_coefficient",
    "learning_rate": "schedule/learning_rate",
    "gradient_norm": "step/gradient_norm",
    "pairs_per_second": "step/pairs_per_second",
}


class Board:
    def __init__(self, folder: RunFolder, first_step: int) -> None:
        self.path = folder.tensorboard_path
        self.labels = folder.settings.labels
        self._mark_restart(first_step)
        self._writer = tf.summary.create_file_writer(str(self.path), flush_millis=10_000)
        settings = {"experiment": folder.record.experiment, **folder.record.settings}
        with self._writer.as_default():
            hparams.hparams(
                {k: v if isinstance(v, int | float) else str(v) for k, v in settings.items()},
                trial_id=f"{settings['experiment']} {folder.path}",
            )

    def _mark_restart(self, first_step: int) -> None:
        """Tells TensorBoard to forget what a killed run logged after its checkpoint."""
        # TensorBoard reads files in the order of their names, which count whole seconds. This one
        # must come after those of the last start, and before the writer's.
        if self.path.exists():
            time.sleep(1 - time.time() % 1)
        self.path.mkdir(exist_ok=True)
        restart = SessionLog(status=SessionLog.START)
        event = Event(wall_time=time.time(), step=first_step + 1, session_log=restart)
        name = f"events.out.tfevents.{int(time.time())}.-restart"
        with tf.io.TFRecordWriter(str(self.path / name)) as file:
            file.write(
                Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString()
            )
            file.write(event.SerializeToString())

    def __enter__(self) -> "Board":
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()

    def flush(self) -> None:
        self._writer.flush()

    def add_step(self, step: int, values: Mapping[str, float]) -> None:
        with self._writer.as_default(step):
            for name, value in values.items():
                tf.summary.scalar(_TAGS[name], value)

    def add_accuracies(self, step: int, accuracies: Mapping[str, float]) -> None:
        with self._writer.as_default(step):
            for name, accuracy in accuracies.items():
                tf.summary.scalar(f"accuracy/{name}", accuracy)

    def add_weights(self, step: int, model: PairClassifier) -> None:
        with self._writer.as_default(step):
            for index, layer in enumerate(model.layers):
                flat = [weight.numpy().ravel() for weight in layer.trainable_weights]
                if flat:
                    stride = sum(map(len, flat)) // _HISTOGRAM_SAMPLE | 1
                    sample = np.concatenate([values[::stride] for values in flat])
                    # In NumPy, since `tf.summary.histogram` traces a graph at every call.
                    summary = histogram_pb(f"weights/{index:02}_{type(layer).__name__}", sample)
                    tf.summary.experimental.write_raw_pb(summary.SerializeToString())

    def add_mistakes(self, step: int, name: str, pairs: Selection, scores: np.ndarray) -> None:
        given, predicted = pairs.column("label"), scores.argmax(axis=1)
        gold = likeliest_right(given, scores, self.labels)
        picture = io.BytesIO()
        matrix = confusion_matrix(gold, predicted, len(self.labels))
        figures.confusion({"": matrix}, self.labels, name).savefig(picture, format="png", dpi=100)

        wrong = np.flatnonzero(gold != predicted)
        worst = np.sort(wrong[np.argsort(-scores[wrong].max(axis=1))[:_MISTAKES]])
        mistakes = []
        for row, text in zip(worst, pairs[worst].texts(), strict=True):
            right, said = gold_name(given[row], self.labels), self.labels[predicted[row]]
            outcome = f"{right}, taken for {said} ({scores[row].max():.0%})"
            verdict, premise, hypothesis = (
                as_markdown(part, _MARKDOWN_SPECIAL)
                for part in (outcome, text["premise"], text["hypothesis"])
            )
            mistakes.append(f"**{verdict}**  \nPremise: {premise}  \nHypothesis: {hypothesis}")

        with self._writer.as_default(step):
            tf.summary.image(f"confusion/{name}", tf.io.decode_png(picture.getvalue())[None])
            tf.summary.text(f"mistakes/{name}", "\n\n".join(mistakes) or "None.")

    def add_embeddings(self, words: Sequence[str], vectors: np.ndarray) -> None:
        """The first words, which in a vectors file are the most frequent."""
        # The projector skips blank lines, so a word that is a space needs a visible name.
        names = [word if word.strip() else ascii(word) for word in words[:_PROJECTED_WORDS]]
        (self.path / "words.tsv").write_text("\n".join(names) + "\n", encoding="utf-8")
        np.savetxt(self.path / "vectors.tsv", vectors[: len(names)], "%.4g", delimiter="\t")
        config = projector.ProjectorConfig()
        config.embeddings.add(
            tensor_name="words", tensor_path="vectors.tsv", metadata_path="words.tsv"
        )
        projector.visualize_embeddings(str(self.path), config)
