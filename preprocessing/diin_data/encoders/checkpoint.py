"""Finds an encoder's files: in a folder, in the hub's cache, or on the hub."""

import hashlib
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from diin_data.errors import InputError
from diin_data.progress import log

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"

MINILM = "cross-encoder/ms-marco-MiniLM-L12-v2"
NLI_DEBERTA = "cross-encoder/nli-deberta-v3-xsmall"
FACT_DEBERTA = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
# The encoders of our experiments: the revision, and each file's SHA-256.
PINNED = {
    MINILM: (
        "7b0235231ca2674cb8ca8f022859a6eba2b1c968",
        {
            CONFIG: "69a745055b0307584d2903ea5cf4e1899254e511834f358be80d049918b144d8",
            TOKENIZER: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
            WEIGHTS: "1ed84b90cdf3518f76ec9bb93a16f97887eea7c4e7ee5dfb03cc297e394fbbc3",
        },
    ),
    NLI_DEBERTA: (
        "a150876415327c80daeff35ca6f68f5ed8cf5c24",
        {
            CONFIG: "8d9f07bf7ba54a6fc3b1962483056f94c39dcf188db4cf61843e1c88f94b2342",
            TOKENIZER: "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964",
            WEIGHTS: "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
        },
    ),
    FACT_DEBERTA: (
        "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
        {
            CONFIG: "a6c616d6dabeacf90fd0e776c741d3f0f30a05533ccf0bd3b5b62e94cfaa8d57",
            TOKENIZER: "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
            WEIGHTS: "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
        },
    ),
}
HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*(?:/[\w.-]+)?)(?:@(?P<revision>[\w./-]+))?")


@dataclass(frozen=True)
class Checkpoint:
    """`name` is a folder, `OWNER/NAME` or `OWNER/NAME@REVISION`. Files are fetched on demand."""

    name: str

    def file(self, filename: str) -> Path:
        if self.name not in PINNED and os.path.isdir(self.name):
            if not (path := Path(self.name, filename)).is_file():
                raise InputError(f"the encoder {self.name} has no {filename}")
            return path
        if not (parts := HUB_NAME.fullmatch(self.name)):
            raise InputError(f"the encoder {self.name} is neither a folder nor a name OWNER/NAME")
        repository = parts["repository"]
        revision, sums = PINNED.get(self.name, (parts["revision"], {}))

        def is_sound(path: Path) -> bool:
            return filename not in sums or file_digest(path) == sums[filename]

        cached = _cached(repository, filename, revision)
        if cached and is_sound(cached):
            return cached
        if cached:
            log.warning(f"{cached} is damaged, and is downloaded again")
        path = _downloaded(repository, filename, revision, again=bool(cached))
        if not is_sound(path):
            raise InputError(
                f"the hub's {filename} of {self.name} does not have the pinned SHA-256"
            )
        return path


def file_digest(path: Path) -> str:
    status = path.stat()
    return _digest(path, status.st_size, status.st_mtime_ns)


@lru_cache
def _digest(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cached(repository: str, filename: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, filename, revision=revision)
    return Path(found) if isinstance(found, str) else None


def _downloaded(repository: str, filename: str, revision: str | None, again: bool) -> Path:
    """The hub's client shows the progress, locks the file, and moves it into place when whole."""
    from huggingface_hub import errors, hf_hub_download

    log.info(f"Downloading {filename} of {repository} from the Hugging Face hub")
    try:
        return Path(hf_hub_download(repository, filename, revision=revision, force_download=again))
    except (
        errors.RepositoryNotFoundError,
        errors.RevisionNotFoundError,
        errors.RemoteEntryNotFoundError,
        errors.HFValidationError,
    ) as error:
        at = f" at {revision}" if revision else ""
        raise InputError(
            f"{repository} is no folder, and the hub has no {filename} of that name{at}"
        ) from error
    except Exception as error:  # the types depend on the hub's HTTP library
        if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
            raise InputError(f"cannot store {repository} in the hub's cache: {error}") from error
        raise InputError(
            f"{repository} has to be downloaded once, and the Hugging Face hub cannot be reached"
            f" ({type(error).__name__}). Either run `diin export MODEL FOLDER --format onnx` on a"
            " machine that can reach it, and copy that folder here, or use `pretrained`, which"
            " needs no download"
        ) from error
