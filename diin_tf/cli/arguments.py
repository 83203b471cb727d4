"""The command line's grammar."""

import argparse
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import diin_tf
from diin_tf.cli.reading_options import add_reading_options, add_row_filter
from diin_tf.errors import UserError, nearest
from diin_tf.export import FORMATS as EXPORT_FORMATS
from diin_tf.inference.outputs import PREDICTION_FORMATS

_RUN_HELP = "pretrained[-large|-xl], a run, an export or hub:OWNER/NAME; with commas, an ensemble"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break with tomorrow's option.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message} (see {self.prog} --help)")


def _data_dir(parser: argparse.ArgumentParser) -> None:
    text = "for downloads and caches (default: DIIN_DATA_DIR, else the user's cache folder)"
    parser.add_argument("--data-dir", type=Path, metavar="DIR", help=text)


def _reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files")
    add_reading_options(group)
    group.add_argument("--ignore-parses", action="store_true", help="work from the raw text")
    _data_dir(parser)


def _training(parser: argparse.ArgumentParser) -> None:
    for flag, text in (
        ("--train", "training pairs (default: the paper's corpus)"),
        ("--dev", "scored during training; the first picks the best model"),
        ("--test", "scored once, at the end"),
        ("--mix", "extra training data; each epoch adds a new random sample of it (default: SNLI)"),
    ):
        parser.add_argument(flag, nargs="+", action="extend", metavar="FILE", help=text)
    parser.add_argument("--vectors", metavar="FILE", help="word vectors, or none (default: GloVe)")
    parser.add_argument("--steps", metavar="N", help="the step to stop at")
    parser.add_argument("--limit", metavar="N", help="train on a seeded sample of N pairs")
    parser.add_argument("--seed", metavar="N", help="the random seed (default: 0)")
    text = "start from a run or a ready model; without NAME, fine-tune it by a short recipe"
    parser.add_argument("--init-from", type=Path, metavar="RUN", help=text)
    text = "learn from this model's probabilities, also on unlabelled pairs"
    parser.add_argument("--teacher", metavar="RUN", help=text)
    parser.add_argument(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="any setting; `diin list NAME` shows them",
    )
    _reading(parser)
    for role in ("dev", "test"):
        add_row_filter(parser, f"--{role}-where", f"as --where, for the --{role} files")


def _long_premise(parser: argparse.ArgumentParser) -> None:
    text = "crop a long premise, or judge its most relevant sentences (default: the model's rule)"
    parser.add_argument("--long-premise", choices=("crop", "split"), help=text)


def _score(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number from 0 to 1, not {text!r}")


def _check(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=_RUN_HELP)
    text = "a log, or other pairs whose premise is the sources (default: standard input)"
    parser.add_argument("file", nargs="?", metavar="FILE", help=text)
    text = "the file to check, instead of a log; - is standard input"
    parser.add_argument("--text", dest="texts", action="append", metavar="FILE", help=text)
    parser.add_argument("--question", metavar="TEXT", help="the question that it answers")
    text = "its sources: files, or folders of them; - is standard input"
    parser.add_argument(
        "--source", dest="sources", nargs="+", action="extend", metavar="PATH", help=text
    )
    formats = ("table", "json", "html")
    parser.add_argument("--format", choices=formats, default="table", help="default: table")
    text = "the support that a claim needs (default: the model's)"
    parser.add_argument("--threshold", type=_score, metavar="SCORE", help=text)
    text = "as --threshold, and exit with status 3 if a text fails"
    parser.add_argument("--fail-under", type=_score, metavar="SCORE", help=text)
    text = "exit with status 3 only if a larger share of the rows fails, such as 0.05"
    parser.add_argument("--max-failing", type=_score, metavar="SHARE", help=text)
    text = "a text also fails for a wrong citation; exit with status 3 if one fails"
    parser.add_argument("--check-citations", action="store_true", help=text)
    parser.add_argument("--summary", type=Path, metavar="FILE", help="write the summary as JSON")
    text = "split a log's summary by this column; times by their day"
    parser.add_argument("--by", metavar="COLUMN", help=text)
    parser.set_defaults(long_premise=None)
    _reading(parser)


def _classify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=_RUN_HELP)
    text = "a table, or a .txt file with a text on each line (default: standard input)"
    parser.add_argument("file", nargs="?", metavar="FILE", help=text)
    text = "the labels to choose among, in plain words"
    parser.add_argument("--labels", dest="classes", required=True, metavar="A,B,...", help=text)
    text = "the sentence that a text with the label entails (default: 'This text is about {}.')"
    parser.add_argument("--template", metavar="TEXT", help=text)
    parser.add_argument("--multi-label", action="store_true", help="judge each label on its own")
    parser.add_argument("--text-column", metavar="NAME", help="default: text")
    parser.add_argument("--id-column", metavar="NAME", help="default: id, else the row's number")
    add_row_filter(parser, "--where", "read only the rows with one of these values in the column")
    formats = ("jsonl", "csv")
    parser.add_argument("--format", choices=formats, default="jsonl", help="default: jsonl")
    parser.set_defaults(long_premise=None, labels=None, ignore_parses=False)
    _data_dir(parser)


def _port(text: str) -> int:
    if text.isdecimal() and int(text) <= 65535:
        return int(text)
    raise argparse.ArgumentTypeError(f"expected a port from 0 to 65535, not {text!r}")


def _serve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=_RUN_HELP)
    text = "any but a loopback address needs DIIN_API_KEY (default: 127.0.0.1)"
    parser.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help=text)
    text = "0 takes a free one (default: 8000)"
    parser.add_argument("--port", type=_port, default=8000, metavar="N", help=text)
    text = "the outputs, in order, of a hub model whose config does not name them"
    parser.add_argument("--labels", metavar="A,B,...", help=text)
    parser.set_defaults(ignore_parses=False)
    _long_premise(parser)
    _data_dir(parser)


def _phenomena(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--annotations", type=Path, metavar="DIR", help="MultiNLI's tag files")
    parser.add_argument("--all-tags", action="store_true", help="count pairs of several tags too")


def _imports(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--import",
        dest="imports",
        action="append",
        default=[],
        metavar="FILE_OR_MODULE",
        help="Python code that registers a model or a feature of your own",
    )


def _parser() -> tuple[argparse.ArgumentParser, Mapping[str, argparse.ArgumentParser]]:
    parser = _Parser(
        prog="diin",
        description="Trains and studies models of natural language inference.",
        epilog="`diin NAME ...` is short for `diin train NAME ...`. To begin, run `diin demo`.",
    )
    parser.add_argument("--version", action="version", version=f"diin-tf {diin_tf.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: str, text: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=text, description=text)
        added.set_defaults(handler=handler)
        _imports(added)
        return added

    sub = command("list", "listing.list_experiments", "show the experiments, or one's settings")
    sub.add_argument("name", nargs="?", metavar="NAME")
    sub.add_argument("--json", action="store_true", help="print JSON")

    for name, text in (
        ("train", "train an experiment, or resume it"),
        ("prepare", "download an experiment's data and build its cache, without training"),
    ):
        sub = command(name, f"training.{name}", text)
        sub.add_argument("name", nargs="?", metavar="NAME", help="an experiment; see `diin list`")
        sub.add_argument("--config", type=Path, metavar="FILE", help="your own variant, in JSON")
        sub.add_argument("--run-dir", type=Path, metavar="DIR", help="default: runs/NAME/seed-N")
        _training(sub)

    sub = command("evaluate", "evaluating.evaluate", "score a trained model on labelled files")
    sub.add_argument("run", metavar="RUN", help=_RUN_HELP)
    sub.add_argument("files", nargs="+", metavar="FILE")
    sub.add_argument("--json", action="store_true", help="print JSON")
    text = "write the wrongly classified pairs: .csv, .tsv, or else JSON lines"
    sub.add_argument("--errors", type=Path, metavar="FILE", help=text)
    text = "for labelled answers (default: the model's)"
    sub.add_argument("--threshold", type=float, metavar="P", help=text)
    _long_premise(sub)
    _reading(sub)

    sub = command("predict", "predicting.predict", "classify a file's pairs, or one pair")
    sub.add_argument("run", metavar="RUN", help=_RUN_HELP)
    sub.add_argument("file", nargs="?", metavar="FILE", help="pairs (default: standard input)")
    sub.add_argument("--premise", metavar="TEXT", help="one pair's premise, instead of FILE")
    sub.add_argument("--hypothesis", metavar="TEXT", help="that pair's hypothesis")
    sub.add_argument("--format", choices=PREDICTION_FORMATS, default="jsonl", help="default: jsonl")
    sub.add_argument(
        "--explain", type=Path, metavar="OUT.png", help="draw the reasons for its answer"
    )
    _long_premise(sub)
    _reading(sub)

    _check(command("check", "checking.check", "check a text against its sources, claim by claim"))
    _classify(command("classify", "classifying.classify", "label texts, without any training"))
    _serve(command("serve", "serving.serve", "answer over HTTP, with a page to try the model"))

    sub = command("inspect", "inspecting.inspect", "show how a file is understood")
    sub.add_argument("file", metavar="FILE")
    sub.add_argument("--json", action="store_true", help="print JSON")
    sub.add_argument(
        "--experiment",
        default="diin",
        metavar="NAME",
        help="count and crop tokens as this experiment does (default: diin)",
    )
    _reading(sub)

    sub = command("export", "predicting.export", "write a run's best model as a SavedModel or ONNX")
    sub.add_argument("run", type=Path, metavar="RUN")
    sub.add_argument("folder", type=Path, metavar="DIR")
    text = "for TensorFlow (the default), or for ONNX Runtime"
    sub.add_argument("--format", choices=EXPORT_FORMATS, default="saved_model", help=text)
    sub.add_argument("--int8", action="store_true", help="with onnx: compute in 8-bit integers")
    _data_dir(sub)

    sub = command("study", "studying.study", "run a paper's table, and write its report")
    text = "studies such as uray, mitura or classic; experiments; or --config files"
    sub.add_argument("names", nargs="+", metavar="NAME", help=text)
    sub.add_argument("--seeds", nargs="+", metavar="N", help="the seeds to run, such as 0 1 2")
    sub.add_argument("--limits", nargs="+", metavar="N", help="training-set sizes, or `all`")
    text = "also train each experiment without its premises"
    sub.add_argument("--hypothesis-only", action="store_true", help=text)
    sub.add_argument("--run-dir", type=Path, default="runs", metavar="DIR", help="default: runs")
    sub.add_argument("--out", type=Path, metavar="DIR", help="default: report-NAME in --run-dir")
    sub.add_argument("--print-commands", action="store_true", help="only list unfinished runs")
    _phenomena(sub)
    _training(sub)

    sub = command("report", "studying.report", "compare finished runs in tables and figures")
    sub.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="a run, or a folder of runs")
    sub.add_argument("--out", type=Path, required=True, metavar="DIR")
    text = "measure every gain against this run (default: the one that each builds on)"
    sub.add_argument("--base", type=Path, metavar="RUN", help=text)
    _phenomena(sub)
    return parser, commands.choices


def command_parsers() -> Mapping[str, argparse.ArgumentParser]:
    """By name. `docs/commands.md` is generated from them."""
    return _parser()[1]


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser, commands = _parser()
    # A user's experiments must be registered before their names are looked up.
    _imports(early := _Parser(prog="diin", add_help=False))
    first, words = early.parse_known_args(argv)
    for name in first.imports:
        from diin_tf.cli.importing import import_user_code

        import_user_code(name)
    words = words or ["--help"]
    if words[0] not in (*commands, "-h", "--help", "--version"):
        from diin_tf.experiments import EXPERIMENTS

        if words[0] not in EXPERIMENTS and not words[0].startswith(("--config", "--init-from")):
            guess = nearest(words[0], [*commands, *EXPERIMENTS])
            raise UserError(f"{words[0]!r} is no command or experiment; the nearest is {guess!r}")
        words.insert(0, "train")
    arguments, rest = parser.parse_known_args(words)
    arguments.imports = first.imports
    # argparse gives up on an optional positional once an option has come between.
    if len(rest) == 1 and getattr(arguments, "file", "") is None and not rest[0].startswith("--"):
        arguments.file = rest.pop()
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if getattr(arguments, "file", "") is None and os.path.isfile(getattr(arguments, "run", "")):
        raise UserError(
            f"{arguments.run} is a file; name a model first, such as pretrained or a run's folder"
        )
    return arguments
