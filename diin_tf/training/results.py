"""A finished run's scores and predictions."""

from collections.abc import Iterator, Mapping

import numpy as np

from diin_data.batches import Selection
from diin_tf.inference.calibration import fit_temperature, logits_of, softmax
from diin_tf.inference.results import prediction
from diin_tf.runs.checkpoint import Progress
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.record import Accuracy, DataFile, Results, Score
from diin_tf.training.data import Data
from diin_tf.training.scoring import are_right, gold_name, right_classes


def write_results(
    run: RunFolder,
    data: Data,
    test_files: list[DataFile],
    progress: Progress,
    probabilities: Mapping[str, np.ndarray],
) -> Results:
    """Earlier test scores stay, as long as they are those of the same best model."""
    temperature = _temperature(run, data, probabilities)
    if temperature != 1:
        probabilities = {n: softmax(logits_of(p), temperature) for n, p in probabilities.items()}
    scores = {}
    for name, pairs in (data.dev | data.test).items():
        is_correct = are_right(pairs.column("label"), probabilities[name], run.settings.labels)
        known = pairs.column("all_known") & run.settings.drop_unknown
        scores[name] = Score(
            role="dev" if name in data.dev else "test",
            **_accuracy(is_correct).model_dump(),
            majority=pairs.majority(),
            in_training=data.in_training[name] or None,
            known_words=_accuracy(is_correct[known]) if known.any() else None,
        )
    kept = [
        (name, score, file)
        for name, score, file in _earlier_tests(run, progress)
        if name not in scores and all(file.digest != other.digest for other in test_files)
    ]
    results = Results(
        step=progress.step,
        best_step=progress.best_step,
        stopped_early=progress.out_of_patience,
        training_seconds=round(progress.seconds, 1),
        scores=scores | {name: score for name, score, _ in kept},
    )

    for name, pairs in (data.dev | data.test).items():
        run.write_predictions(name, _rows(pairs, probabilities[name], run.settings.labels))
    files = run.record.files | {"test": [*test_files, *(file for _, _, file in kept)]}
    run.write_record(run.record.model_copy(update={"files": files, "temperature": temperature}))
    results.save(run.results_path)
    run.earlier_results_path.unlink(missing_ok=True)
    run.remove_predictions(keep=results.scores)
    return results


def _temperature(run: RunFolder, data: Data, probabilities: Mapping[str, np.ndarray]) -> float:
    wish = run.settings.calibrate
    if not (run.record.init_from if wish is None else wish):
        return 1.0
    logits = logits_of(np.concatenate([probabilities[name] for name in data.dev]))
    gold = np.concatenate([pairs.column("label") for pairs in data.dev.values()])
    return fit_temperature(logits, right_classes(gold, run.settings.labels))


def _earlier_tests(run: RunFolder, progress: Progress) -> list[tuple[str, Score, DataFile]]:
    earlier = run.latest_results()
    if earlier is None or earlier.best_step != progress.best_step:
        return []
    tests = [(name, score) for name, score in earlier.scores.items() if score.role == "test"]
    return [(*test, file) for test, file in zip(tests, run.record.files["test"], strict=False)]


def _accuracy(is_correct: np.ndarray) -> Accuracy:
    return Accuracy(pairs=len(is_correct), accuracy=float(is_correct.mean()))


def _rows(
    pairs: Selection, probabilities: np.ndarray, labels: tuple[str, ...]
) -> Iterator[Mapping[str, object]]:
    texts = (text for block in pairs.blocks() for text in block.texts())
    for text, gold, row in zip(texts, pairs.column("label"), probabilities, strict=True):
        yield {**text, "gold_label": gold_name(gold, labels), **prediction(labels, row)}
