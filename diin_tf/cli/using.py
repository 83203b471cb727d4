"""`evaluate`, `predict` and `export`: the commands that use a trained model."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tabulate import tabulate

from diin_tf.cli.arguments import chosen_columns
from diin_tf.engine.process import start_tensorflow
from diin_tf.errors import UserError
from diin_tf.inference import outputs
from diin_tf.inference.evaluation import Evaluation
from diin_tf.runs.folder import RunFolder
from preprocessing.downloads import data_folder
from preprocessing.files import replacing
from preprocessing.progress import log, progress_bar
from preprocessing.reading.labels import checked_labels
from preprocessing.reading.pair_file import PairFile, Reading
from preprocessing.reading.pairs import Pair
from preprocessing.reading.sources import Source

if TYPE_CHECKING:
    from diin_tf.inference.predictor import Predictor

_MISTAKE_COLUMNS = ("file", "id", "genre", "premise", "hypothesis", "gold_label", "label")


def _predictor(arguments: Namespace) -> "Predictor":
    start_tensorflow()
    from diin_tf.inference.predictor import open_predictor

    return open_predictor(arguments.run, data_folder(arguments.data_dir), arguments.ignore_parses)


def _pair_file(name: str, predictor: "Predictor", arguments: Namespace) -> PairFile:
    order = checked_labels(arguments.labels.split(",")) if arguments.labels else None
    return PairFile(Source.named(name), Reading(predictor.labels, order, chosen_columns(arguments)))


def evaluate(arguments: Namespace) -> None:
    errors: Path | None = arguments.errors
    if errors and errors.resolve() in [Source.named(f).path.resolve() for f in arguments.files]:
        raise UserError(f"--errors would overwrite {errors}, which is being evaluated")
    predictor = _predictor(arguments)

    def mistakes() -> Iterator[dict[str, Any]]:
        for name in arguments.files:
            evaluation = Evaluation(predictor, _pair_file(name, predictor, arguments))
            yield from evaluation.mistakes()
            summary = evaluation.summary()
            print(json.dumps(summary) if arguments.json else _readable(summary), flush=True)

    if errors is None:
        for _ in mistakes():
            pass
        return
    with replacing(errors) as partial, partial.open("w", encoding="utf-8", newline="") as out:
        if delimiter := {".csv": ",", ".tsv": "\t"}.get(errors.suffix.lower()):
            outputs.write_csv(out, mistakes(), _MISTAKE_COLUMNS, predictor.labels, delimiter)
        else:
            outputs.write_jsonl(out, mistakes(), _MISTAKE_COLUMNS)


def _readable(summary: Mapping[str, Any]) -> str:
    parts = [
        f"{summary['file']}\naccuracy {summary['accuracy']:.2%} on {summary['pairs']:,} pairs"
        f" ({summary['skipped']:,} unlabelled skipped, {summary['cropped']:,} cropped,"
        f" {summary['unknown_token_share']:.2%} of tokens unknown)"
    ]
    if known := summary.get("known_words"):
        parts[0] += f"\n{known['accuracy']:.2%} on the {known['pairs']:,} without unknown words"
    if genres := summary["genres"].items():
        rows = [[name, f"{g['accuracy']:.2%}", g["pairs"]] for name, g in genres]
        parts.append(tabulate(rows, ["genre", "accuracy", "pairs"]))
    labels = summary["labels"]
    parts.append(tabulate(summary["confusion"], ["gold \\ predicted", *labels], showindex=labels))
    return "\n\n".join(parts) + "\n"


def predict(arguments: Namespace) -> None:
    texts = [text for text in (arguments.premise, arguments.hypothesis) if text is not None]
    if len(texts) == 1 or (texts and arguments.file) or (arguments.explain and not texts):
        raise UserError("give a FILE, or both --premise and --hypothesis (which --explain needs)")
    if not texts and not arguments.file and sys.stdin.isatty():
        raise UserError("give a FILE, pairs on standard input, or --premise and --hypothesis")
    predictor = _predictor(arguments)
    pairs: Iterable[Pair]
    if texts:
        pairs = [pair := Pair.of_text(*texts)]
        if arguments.explain:
            from diin_tf.inference.explanation import explain

            explain(predictor, pair, arguments.explain)
    else:
        pairs = progress_bar("Predicting", _pair_file(arguments.file or "-", predictor, arguments))
    rows = _predictions(predictor, pairs)
    first = list(islice(rows, 1))  # so that a file which cannot be read prints no header
    outputs.PREDICTION_FORMATS[arguments.format](sys.stdout, chain(first, rows), predictor.labels)


def _predictions(predictor: "Predictor", pairs: Iterable[Pair]) -> Iterator[dict[str, Any]]:
    cropped = 0
    for block, probabilities, features in predictor.score(pairs):
        cropped += features["cropped"].sum()
        for pair, row in zip(block, probabilities, strict=True):
            yield {**pair.fields(), **outputs.prediction(predictor.labels, row)}
    if cropped:
        log.info(f"Pairs cropped to the model's length of {predictor.settings.length}: {cropped:,}")


def export(arguments: Namespace) -> None:
    start_tensorflow()
    from diin_tf.export import saved_model

    saved_model.export(RunFolder(arguments.run), arguments.folder)
    print(arguments.folder)
