"""What every export has beside its graph, and how its folder appears."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from diin_data.featurisers import Featuriser
from diin_tf.errors import UserError
from diin_tf.export import FORMATS
from diin_tf.runs.protection import check_output, check_writable
from diin_tf.runs.record import ModelRecord
from diin_tf.runs.stored_model import EXPORT_RECORD, StoredModel

_SCRATCH = ".diin-export-"  # how the name of an unfinished export starts


def check_export(folder: Path, format: str, int8: bool) -> None:
    """Before the slow work."""
    if format not in FORMATS:
        raise UserError(f"the format is {' or '.join(FORMATS)}, not {format!r}")
    if int8 and format != "onnx":
        raise UserError("int8 needs the format onnx")
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} exists and is not an empty folder")
    if held := [path.name for path in folder.glob("*") if not path.name.startswith(_SCRATCH)]:
        raise UserError(f"{folder} exists and is not an empty folder: it holds {min(held)}")
    check_output(folder)
    check_writable(folder)


@contextmanager
def new_export(
    folder: Path, run: StoredModel, featuriser: Featuriser, runtime: str, int8: bool = False
) -> Iterator[StoredModel]:
    """The caller writes the graph. A server that waits for a new folder never sees half of it."""
    settings = run.record.settings | featuriser.public_options
    changes = {"runtime": runtime, "int8": int8, "settings": settings}
    record = ModelRecord.model_validate(run.record.model_dump() | changes)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    # An existing folder stays, since it may be a mount point or a shell's working directory.
    place = folder if folder.exists() else folder.parent
    _remove_killed_exports(place)
    with (
        tempfile.TemporaryDirectory(dir=place, prefix=_SCRATCH) as scratch,
        FileLock(Path(scratch, "lock")),
    ):
        export = StoredModel(Path(scratch, "export"), EXPORT_RECORD)
        export.path.mkdir()
        yield export
        export.write_record(record)
        export.write_vocabulary(featuriser.vocabulary)
        featuriser.save_files(export.path)
        if place == folder:
            for part in sorted(export.path.iterdir(), key=export.record_path.is_relative_to):
                part.replace(folder / part.name)  # the record comes last
        else:
            export.path.replace(folder)


def _remove_killed_exports(place: Path) -> None:
    """A living export holds its lock from before it writes anything."""
    for scratch in (begun.parent for begun in place.glob(f"{_SCRATCH}*/export")):
        with suppress(OSError):  # it is alive, or another account's
            with FileLock(scratch / "lock", blocking=False):
                pass
            shutil.rmtree(scratch)
