"""The papers' corpora and vectors: found in the data folder, or fetched into it."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from diin_data.errors import InputError
from diin_data.files import lock_for
from diin_data.progress import log, progress_bar
from diin_data.reading.sources import Source

if TYPE_CHECKING:
    import requests

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Archive:
    url: str
    size: int
    sha256: str
    members: Mapping[str, str]  # for each split, its file in the archive

    @property
    def name(self) -> str:
        return self.url.rsplit("/", 1)[1]


def _jsonl_files(corpus: str, *splits: str) -> dict[str, str]:
    return {split: f"{corpus}/{corpus}_{split}.jsonl" for split in splits}


ARCHIVES = {
    "snli": Archive(
        "https://nlp.stanford.edu/projects/snli/snli_1.0.zip",
        94550081,
        "afb3d70a5af5d8de0d9d81e2637e0fb8c22d1235c2749d83125ca43dab0dbd3e",
        _jsonl_files("snli_1.0", "train", "dev", "test"),
    ),
    "multinli": Archive(
        "https://cims.nyu.edu/~sbowman/multinli/multinli_1.0.zip",
        226850426,
        "049f507b9e36b1fcb756cfd5aeb3b7a0cfcb84bf023793652987f7e7e0957822",
        _jsonl_files("multinli_1.0", "train", "dev_matched", "dev_mismatched"),
    ),
    "glove.840B": Archive(
        "https://nlp.stanford.edu/data/glove.840B.300d.zip",
        2176768927,
        "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
        {"vectors": "glove.840B.300d.txt"},
    ),
    "glove.42B": Archive(
        "https://nlp.stanford.edu/data/glove.42B.300d.zip",
        1877800501,
        "03d5d7fa28e58762ace4b85fb71fe86a345ef0b5ff39f5390c14869da0fc1970",
        {"vectors": "glove.42B.300d.txt"},
    ),
}


def data_folder(given: Path | str | None = None) -> Path:
    chosen = given or os.environ.get("DIIN_DATA_DIR") or platformdirs.user_cache_path("diin-tf")
    return Path(os.path.expanduser(chosen))


def find_local(archive: Archive, split: str, data_dir: Path) -> Source | None:
    """The file unpacked (also gzipped, or without its folder), or else the archive."""
    member = Path(archive.members[split])
    for place in (member, member.name, Path(archive.name).stem / member):
        for path in (data_dir / place, data_dir / f"{place}.gz"):
            if path.is_file():
                return Source(path)
    path = data_dir / archive.name
    return Source(path, member.as_posix()) if path.is_file() else None


def fetch_missing(needed: Iterable[tuple[Archive, str]], data_dir: Path) -> None:
    """Downloads the archives of those splits that are not there, saying first how much that is."""
    missing = {a.name: a for a, split in needed if find_local(a, split, data_dir) is None}
    if missing:
        sizes = ", ".join(f"{name} ({a.size / 1e6:,.0f} MB)" for name, a in missing.items())
        log.info(f"Downloading to {data_dir}: {sizes}")
    for archive in missing.values():
        download(archive, data_dir)


def download(archive: Archive, data_dir: Path) -> None:
    import requests  # slow to import, and seldom needed

    target = data_dir / archive.name
    partial = data_dir / f"{archive.name}.partial"

    def failure(cause: object) -> InputError:
        return InputError(f"cannot download {archive.url} ({cause}); put it at {target} by hand")

    try:
        with lock_for(target):
            if target.is_file():  # another run has fetched it meanwhile
                return
            if not _complete(archive, partial):
                raise failure("the connection was cut")
            with partial.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            if digest != archive.sha256:
                partial.unlink()
                raise failure("its size or SHA-256 sum is not the published one")
            partial.replace(target)
    except requests.HTTPError as error:
        raise failure(f"{error.response.status_code} {error.response.reason}") from error
    except requests.RequestException as error:
        raise failure(f"no connection: {type(error).__name__}") from error
    except OSError as error:
        raise failure(f"cannot write to {data_dir}: {error.strerror}") from error


def _complete(archive: Archive, partial: Path) -> bool:
    """Downloads the rest of the file. False if the replies keep ending without new bytes.

    pooch and its like start a cut download again from its first byte.
    """
    import requests
    from urllib3.util import Retry

    # It waits 0, 2, 4 and 8 seconds, or as long as the server asks.
    busy = (429, *range(500, 600))
    retry = Retry(4, backoff_factor=1, status_forcelist=busy, raise_on_status=False)
    partial.touch()
    # The adapter retries a request, but not a reply that is cut midway: that is resumed here.
    stalls, most = retry, partial.stat().st_size
    with requests.Session() as session:
        session.adapters = {"http": requests.adapters.HTTPAdapter(max_retries=retry)}  # and https
        while partial.stat().st_size < archive.size:
            _continue_download(session, archive, partial)
            if (size := partial.stat().st_size) > most:
                stalls, most = retry, size
            elif not stalls.total:
                return False
            else:
                stalls = stalls.increment()
                stalls.sleep()
    return True


def _continue_download(session: "requests.Session", archive: Archive, partial: Path) -> None:
    import requests

    start = partial.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with session.get(archive.url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as reply:
        reply.raise_for_status()
        start = start if reply.status_code == requests.codes.partial_content else 0
        bar = progress_bar(
            archive.name, total=archive.size, initial=start, unit="B", unit_scale=True
        )
        mode = "ab" if start else "wb"
        with bar, partial.open(mode) as file, suppress(requests.RequestException):
            for block in reply.iter_content(1 << 16):
                bar.update(file.write(block))
                if file.tell() > archive.size:
                    return
