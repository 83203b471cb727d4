"""`evaluate`."""

import json
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from diin_data.files import replacing, writing_to
from diin_data.progress import log, printable
from diin_data.reading.answers import Answer
from diin_data.reading.labels import TWO_WAY_LABELS
from diin_data.reading.sources import Source
from diin_tf.checking.evaluation import AnswerScores
from diin_tf.checking.result import CheckResult
from diin_tf.checking.scoring import in_words
from diin_tf.checking.verdicts import ENTAILMENT
from diin_tf.cli.predicting import open_model
from diin_tf.cli.reading_options import reading_choices
from diin_tf.cli.tables import table
from diin_tf.inference import outputs
from diin_tf.runs.protection import check_output, check_writable

_MISTAKE_COLUMNS = ("file", "id", "genre", "premise", "hypothesis", "gold_label", "label")
_MOST_LABELS_IN_A_MATRIX = 12
_MEASURES = {
    "auc": "AUC",
    "false_alarms": "false alarms (supported, but flagged)",
    "misses": "misses (unsupported, but passed)",
    "balanced_accuracy": "balanced accuracy",
    "f1": "F1 of flagging",
}


def evaluate(arguments: Namespace) -> None:
    errors: Path | None = arguments.errors
    if errors:
        check_output(errors, map(Source.named, [*arguments.files, *arguments.imports]))
        check_writable(errors.parent)
    predictor = open_model(arguments)
    choices = dict(reading_choices(arguments))
    if predictor.is_labelled_by_user:
        log.info("--labels names this model's outputs; --label-map renumbers a file's labels")
    else:
        choices["labels"] = arguments.labels

    def mistakes() -> Iterator[dict[str, Any]]:
        for name in arguments.files:
            file = predictor.read(name, choices, two_way=True)
            if answers := predictor.answer_evaluation(file, arguments.threshold):
                yield from (
                    _as_mistake(name, *mistake, predictor.labels) for mistake in answers.mistakes()
                )
                scores = answers.summary()
                print(json.dumps(scores) if arguments.json else _answer_tables(scores), flush=True)
                continue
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


def _as_mistake(
    file: str, answer: Answer, result: CheckResult, labels: Sequence[str]
) -> dict[str, Any]:
    """In the columns of a pair's, with the probabilities of the least supported claim."""
    each = [claim["probabilities"] for claim in result.claims]
    said = dict.fromkeys(labels, 0.0) | {ENTAILMENT: result.score}
    gold, wrong = TWO_WAY_LABELS if answer.is_supported else TWO_WAY_LABELS[::-1]
    texts = {"premise": "\n\n".join(answer.sources.values()), "hypothesis": answer.text}
    return {
        **{"file": file, "id": answer.id, "genre": "", **texts, "gold_label": gold, "label": wrong},
        "probabilities": min(each, key=lambda row: row[ENTAILMENT], default=said),
        "cropped": False,
        "mostly_unknown": False,
    }


def _answer_tables(summary: AnswerScores) -> str:
    units = {"answers": summary["answers"], "claims": summary["claims"]}
    found = {unit: scores for unit, scores in units.items() if scores}
    rows = [
        ["count", *(f"{s['count']:,} ({s['unsupported']:,} unsupported)" for s in found.values())],
        *(
            [title, *(in_words(s, name) for s in found.values())]
            for name, title in _MEASURES.items()
        ),
    ]
    parts = [
        f"{printable(summary['file'])}, at the threshold {summary['threshold']}, with 95%"
        " intervals by source",
        table(rows, ["", *found]),
    ]
    for unit, scores in found.items():
        named = {point["threshold"] for point in scores["thresholds"].values()}
        others = [("", point) for point in scores["curve"][1::2] if point["threshold"] not in named]
        points = [*scores["thresholds"].items(), *others]
        cells = [
            [str(p["threshold"]), f"{p['false_alarms']:.0%}", f"{p['misses']:.0%}", aim]
            for aim, p in sorted(points, key=lambda point: point[1]["threshold"])
        ]
        parts.append(
            table(cells, [f"threshold for {unit}", "false alarms", "misses", "chosen for"])
        )
    counts = {
        "Rows without a label": summary["unlabelled"],
        "Rows with a problem, which score 0": summary["problems"],
        "Rows with no claims, which score 1": summary["no_claims"],
        "Marked sentences that were skipped, which count as misses": summary["marked_but_skipped"],
    }
    notes = "\n".join(f"{what}: {count:,}" for what, count in counts.items() if count)
    return "\n\n".join(filter(None, [*parts, notes])) + "\n"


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
