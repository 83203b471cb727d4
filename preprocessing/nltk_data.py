"""NLTK's tagger and WordNet: found where NLTK looks, or else fetched into the data folder."""

import io
import os
import shlex
import stat
import tempfile
import threading
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from preprocessing.errors import InputError
from preprocessing.files import lock_for
from preprocessing.progress import log

TAGGER = "taggers/averaged_perceptron_tagger_eng"
WORDNET = "corpora/wordnet"
_MEGABYTES = {TAGGER: 2, WORDNET: 11}
_PROXY_OPT_IN = "NLTK_ALLOW_PROXIED_URLOPEN"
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
    import nltk

    package = Path(resource).name
    if refusal := _refusal(folder, resource):
        raise InputError(refusal)
    copies = (Path(str(root)) for root in nltk.data.path if _copies(Path(str(root)), resource))
    if refusal := next(filter(None, (_refusal(root, resource) for root in copies)), None):
        log.warning(refusal)
    try:
        with lock_for(folder):
            if _find(resource) is None:  # or else another run has fetched it meanwhile
                _download(resource, folder)
    except (ValueError, OSError) as error:
        by_hand = (
            f"get it from https://www.nltk.org/nltk_data/ and unpack it as {folder / resource}"
            " (then run chmod -R go-w on it), or point NLTK_DATA at a folder that has it"
        )
        cause = " ".join(str(error).split())
        if _PROXY_OPT_IN in cause:
            cause = "a proxy is set, and NLTK refuses to download through one"
            by_hand = f"set {_PROXY_OPT_IN}=1 if you trust the proxy, or {by_hand}"
        failure = f"cannot download NLTK's {package} ({cause})"
        raise InputError(
            f"{refusal}. Also, {failure}" if refusal else f"{failure}; {by_hand}"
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


def _copies(root: Path, resource: str) -> list[Path]:
    return [path for path in (root / resource, root / f"{resource}.zip") if os.path.exists(path)]


def _refusal(root: Path, resource: str) -> str | None:
    """Why NLTK will not read the resource from this folder, and how to mend that."""
    if os.name != "posix":
        return None
    copies = _copies(root, resource)
    inside = (path for copy in copies for path in copy.glob("**/*"))
    for path in filter(os.path.exists, (root, (root / resource).parent, *copies, *inside)):
        status, start = path.stat(), f"NLTK refuses to read its data from {root}, because {path}"
        if status.st_uid not in (os.geteuid(), 0):
            return (
                f"{start} belongs to another user; copy the data to a folder of your own, and"
                " point NLTK_DATA at it"
            )
        if status.st_mode & _SHARED_WRITE:
            return (
                f"{start} is writable by its group or by others; if you trust its content, run"
                f" chmod -R go-w {shlex.quote(str(root))}"
            )
    return None


def read(resource: str, name: str) -> bytes:
    """One file of a resource that `require` has made available."""
    with _LOCK:
        if (folder := _find(resource)) is None:
            raise InputError(
                f"NLTK's {resource} is missing; point NLTK_DATA at a folder that has it"
            )
        with folder.join(name).open() as file:
            return file.read()


def _find(resource: str) -> Any:
    """The resource's folder, also inside an archive, or None."""
    import nltk

    for name in (f"{resource}/", f"{resource}.zip/{Path(resource).name}/"):
        with suppress(LookupError), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "NLTK will not read")  # `_refusal` says it
            return nltk.data.find(name)
    return None
