"""NLTK's tagger and WordNet: found where NLTK looks, or else fetched into the data folder."""

import io
import stat
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from diin_data.errors import InputError
from diin_data.files import lock_for
from diin_data.progress import log

if TYPE_CHECKING:
    from nltk.data import PathPointer

TAGGER = "taggers/averaged_perceptron_tagger_eng"
WORDNET = "corpora/wordnet"
_MEGABYTES = {TAGGER: 2, WORDNET: 11}
# NLTK reads nothing that other users can write to, whatever the umask is.
_SHARED_WRITE = stat.S_IWGRP | stat.S_IWOTH
_FOLDER_MODE = 0o755
_LOCK = threading.Lock()  # NLTK's search path and downloader are global


def require(resources: Iterable[str], data_dir: Path) -> None:
    """Makes the resources available to NLTK. Writes nothing if they are there already."""
    if not (resources := list(resources)):
        return
    with _LOCK:
        import nltk

        folder = data_dir.resolve() / "nltk_data"
        if str(folder) not in nltk.data.path:
            nltk.data.path.append(str(folder))
        for resource in resources:
            if _find(resource) is None:
                _fetch(resource, folder)


def _fetch(resource: str, folder: Path) -> None:
    try:
        with lock_for(folder):
            if _find(resource) is None:  # or else another run has fetched it meanwhile
                _download(resource, folder)
    except (ValueError, OSError) as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"cannot download NLTK's {Path(resource).name} ({cause}); get it from"
            f" https://www.nltk.org/nltk_data/ and unpack it as {folder / resource}, or point"
            " NLTK_DATA at a folder that has it. NLTK reads no folder that others can write to:"
            " run chmod -R go-w on it"
        ) from error


def _download(resource: str, folder: Path) -> None:
    """Downloads into a temporary folder first, so that nobody finds it half unpacked."""
    import nltk

    package, target = Path(resource).name, folder / resource
    log.info(f"Downloading NLTK's {package} (about {_MEGABYTES[resource]} MB) to {folder}")
    for directory in (folder, target.parent):
        directory.mkdir(_FOLDER_MODE, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as partial:
        try:
            nltk.download(
                package, partial, quiet=True, raise_on_error=True, print_error_to=io.StringIO()
            )
        finally:
            if partial in nltk.data.path:  # the downloader adds it
                nltk.data.path.remove(partial)
        for path in Path(partial).rglob("*"):
            path.chmod(stat.S_IMODE(path.stat().st_mode) & ~_SHARED_WRITE)
        for path in sorted(Path(partial).glob(f"{resource}*")):  # a folder before its archive
            path.replace(target.with_name(path.name))


def read(resource: str, name: str) -> bytes:
    """One file of a resource that `require` has made available."""
    with _LOCK:
        if (folder := _find(resource)) is None:
            raise InputError(
                f"NLTK's {resource} is missing; point NLTK_DATA at a folder that has it"
            )
        with folder.join(name).open() as file:
            return file.read()


def _find(resource: str) -> "PathPointer | None":
    """The resource's folder, also inside an archive, or None."""
    import nltk

    for name in (f"{resource}/", f"{resource}.zip/{Path(resource).name}/"):
        with suppress(LookupError):  # NLTK warns of a folder that it refuses to read
            return nltk.data.find(name)
    return None
