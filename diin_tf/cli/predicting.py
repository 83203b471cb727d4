"""`predict` and `export`."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice

from diin_data.downloads import data_folder
from diin_data.errors import needing_full_install
from diin_data.progress import log, progress_bar
from diin_data.reading.pair_file import PairFile, Reading
from diin_data.reading.pairs import Pair
from diin_data.reading.sources import Source
from diin_tf.backends.opening import is_hub_model, needs_tensorflow, open_predictor
from diin_tf.cli.reading_options import reading_choices
from diin_tf.engine.process import keep_freed_memory, start_tensorflow
from diin_tf.errors import UserError
from diin_tf.export.folder import check_export
from diin_tf.inference.outputs import PREDICTION_FORMATS
from diin_tf.inference.predictor import Predictor

FEW_PAIRS = 16  # for so few, tracing the model takes longer than running it eagerly


def open_model(arguments: Namespace, eager: bool = False) -> Predictor:
    if needs_tensorflow(arguments.run):
        with needing_full_install(f"{arguments.run}, which is no ONNX export,"):
            start_tensorflow()
    else:
        keep_freed_memory()
    data_dir = data_folder(arguments.data_dir)
    model = open_predictor(
        arguments.run, data_dir, arguments.ignore_parses, eager, labels=arguments.labels
    )
    return replace(model, long_premise=arguments.long_premise or model.long_premise)


def predict(arguments: Namespace) -> None:
    pairs = iter(_pairs(arguments))
    first = list(islice(pairs, FEW_PAIRS + 1))  # a file that cannot be read fails at once
    if arguments.explain and not is_hub_model(arguments.run):
        with needing_full_install("--explain"):
            start_tensorflow()
    predictor = open_model(arguments, eager=len(first) <= FEW_PAIRS)
    rows = _predictions(predictor, chain(first, pairs))
    first_row = next(rows)  # no header is printed before an error
    if arguments.explain:
        predictor.explain(arguments.premise, arguments.hypothesis).save(arguments.explain)
    PREDICTION_FORMATS[arguments.format](sys.stdout, chain([first_row], rows), predictor.labels)


def _pairs(arguments: Namespace) -> Iterable[Pair]:
    texts = [text for text in (arguments.premise, arguments.hypothesis) if text is not None]
    if len(texts) == 1 or (texts and arguments.file) or (arguments.explain and not texts):
        raise UserError("give a FILE, or both --premise and --hypothesis (which --explain needs)")
    if texts:
        return [Pair.of_text(*texts)]
    if not arguments.file and sys.stdin.isatty():
        raise UserError("give a FILE, pairs on standard input, or --premise and --hypothesis")
    reading = Reading(use_labels=False, **reading_choices(arguments))
    return PairFile(Source.named(arguments.file or "-"), reading)


def _predictions(predictor: Predictor, pairs: Iterable[Pair]) -> Iterator[Mapping[str, object]]:
    cropped = 0
    for block in predictor.score(progress_bar("Predicting", pairs)):
        cropped += block.features["cropped"].sum()
        for pair, result in zip(block.pairs, block.results(predictor.labels), strict=True):
            yield {**pair.fields(), **result}
    if cropped:
        hint = "; for long premises, try --long-premise split" * (predictor.long_premise == "crop")
        length = predictor.featuriser.length
        log.info(f"Pairs cropped to the model's length of {length}: {cropped:,}{hint}")


def export(arguments: Namespace) -> None:
    if is_hub_model(str(arguments.run)):
        raise UserError("export needs a single run folder, not a hub model")
    check_export(arguments.folder, arguments.format, arguments.int8)
    if arguments.format != "onnx" or needs_tensorflow(arguments.run):
        with needing_full_install("any export but a ready model's with --format onnx"):
            start_tensorflow()
    model = open_predictor(arguments.run, data_folder(arguments.data_dir))
    model.export(arguments.folder, arguments.format, arguments.int8)
    print(arguments.folder)
