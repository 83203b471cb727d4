"""Keeps outputs from replacing an input, or a part of a run or an export."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

from diin_data.files import writing_to
from diin_data.reading.sources import Source
from diin_tf.errors import UserError
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.stored_model import EXPORT_RECORD

_EXPORT_PARTS = (
    "saved_model.pb fingerprint.pb variables assets assets.extra model.onnx tokenizer.json".split()
)


def check_output(path: Path, inputs: Iterable[Source] = ()) -> None:
    target = path.resolve()
    for source in inputs:
        if target.exists() and source.path.exists() and target.samefile(source.path):
            raise UserError(f"writing {path} would overwrite the input {source}")
    for folder in target.parents:
        run, parts = RunFolder(folder), []
        if run.record_path.is_file():
            parts += run.parts
        if (folder / EXPORT_RECORD).is_file():
            parts += [folder / name for name in _EXPORT_PARTS]
        if any(target.is_relative_to(part) for part in parts):
            raise UserError(f"writing {path} would overwrite a part of the model in {folder}")


def check_writable(folder: Path) -> None:
    """Before slow work whose result goes there. It creates nothing."""
    with writing_to(folder):
        TemporaryFile(
            dir=next(p for p in (folder, *folder.absolute().parents) if p.exists())
        ).close()


def check_run_folder(run: RunFolder, inputs: Iterable[Source]) -> None:
    """Training may write only over what an earlier attempt at the run wrote."""
    check_output(run.path)
    for source in inputs:
        if any(source.path.resolve().is_relative_to(p.resolve()) for p in run.parts):
            raise UserError(f"training in {run.path} would overwrite the input {source}")
    if run.has_model and not run.checkpoint_path.is_file():
        raise UserError(f"{run.path} holds a model but no checkpoint; choose another --run-dir")
    if run.record_path.exists():
        run.record  # noqa: B018 (refuses another program's file of that name)
    elif foreign := [part.name for part in run.parts if part.exists()]:
        raise UserError(
            f"{run.path} has no run.json, but holds {foreign[0]}; choose another --run-dir"
        )
