"""`evaluate`."""

import json
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from diin_data.files import replacing, writing_to
from diin_data.progress import log, printable
from diin_data.reading.sources import Source
from diin_tf.cli.predicting import open_model
from diin_tf.cli.reading_options import reading_choices
from diin_tf.cli.tables import table
from diin_tf.inference import outputs
from diin_tf.runs.protection import check_output, check_writable

_MISTAKE_COLUMNS = ("file", "id", "genre", "premise", "hypothesis", "gold_label", "label")
_MOST_LABELS_IN_A_MATRIX = 12


def evaluate(arguments: Namespace) -> None:
    errors: Path | None = arguments.errors
    if errors:
        check_output(errors, map(Source.named, [*arguments.files, *arguments.imports]))
        check_writable(errors.parent)
    predictor = open_model(arguments)
    choices = reading_choices(arguments)
    if predictor.is_labelled_by_user:
        log.info("--labels names this model's outputs; --label-map renumbers a file's labels")
    else:
        choices["labels"] = arguments.labels

    def mistakes() -> Iterator[dict[str, Any]]:
        for name in arguments.files:
            file = predictor.read(name, choices, two_way=True)
            evaluation = predictor.evaluation(file)
            yield from evaluation.mistakes()
            summary = evaluation.summary()
            print(json.dumps(summary) if arguments.json else _readable(summary), flush=True)

    if errors is None:
        for _ in mistakes():
            pass
        return
    with (
        writing_to(errors.parent),
        replacing(errors) as partial,
        partial.open("w", encoding="utf-8", newline="") as out,
    ):
        if delimiter := {".csv": ",", ".tsv": "\t"}.get(errors.suffix.lower()):
            outputs.write_csv(out, mistakes(), _MISTAKE_COLUMNS, predictor.labels, delimiter)
        else:
            outputs.write_jsonl(out, mistakes(), _MISTAKE_COLUMNS)


def _readable(summary: Mapping[str, Any]) -> str:
    low, high = summary["interval"]
    lines = [
        printable(summary["file"]),
        f"accuracy {summary['accuracy']:.2%} on {summary['pairs']:,} pairs"
        f" ({summary['skipped']:,} unlabelled skipped, {summary['cropped']:,} cropped,"
        f" {summary['unknown_token_share']:.2%} of tokens unknown)",
        f"95% interval {low:.2%} to {high:.2%}, majority baseline {summary['majority']:.2%}",
        f"macro F1 {summary['macro_f1']:.2%}, calibration error {summary['calibration_error']:.2%}",
    ]
    if known := summary.get("known_words"):
        lines.append(f"{known['accuracy']:.2%} on the {known['pairs']:,} without unknown words")
    parts = ["\n".join(lines), _scores_table("label", summary["per_label"])]
    if thresholds := summary.get("thresholds"):
        rows = {f"{row['threshold']:.1f}": dict(row, threshold=None) for row in thresholds}
        parts.append(_scores_table(f"threshold for {summary['positive_label']}", rows))
    if summary["genres"]:
        parts.append(_scores_table("genre", summary["genres"]))
    if len(labels := summary["labels"]) <= _MOST_LABELS_IN_A_MATRIX:
        counts = [[label, *row] for label, row in zip(labels, summary["confusion"], strict=True)]
        parts.append(table(counts, ["gold \\ predicted", *labels], numbers_from=1))
    return "\n\n".join(parts) + "\n"


def _scores_table(title: str, scores: Mapping[str, Mapping[str, Any]]) -> str:
    columns = [name for name, value in next(iter(scores.values())).items() if value is not None]
    rows = [
        [name, *(f"{row[c]:.2%}" if isinstance(row[c], float) else f"{row[c]:,}" for c in columns)]
        for name, row in scores.items()
    ]
    return table(rows, [title, *columns], numbers_from=1)
