"""NLTK's tagger and WordNet: found where NLTK looks, or else fetched into the data folder."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from preprocessing.errors import InputError
from preprocessing.files import lock_for
from preprocessing.progress import log

TAGGER = "taggers/averaged_perceptron_tagger_eng"
WORDNET = "corpora/wordnet"
_MEGABYTES = {TAGGER: 2, WORDNET: 11}


def require(resources: Iterable[str], data_dir: Path) -> None:
    if not (resources := list(resources)):
        return
    import nltk

    folder = data_dir.resolve() / "nltk_data"
    if str(folder) not in nltk.data.path:
        nltk.data.path.append(str(folder))
    for resource in resources:
        if _is_present(resource):
            continue
        with lock_for(folder):
            if not _is_present(resource):  # or else another run has fetched it meanwhile
                _download(resource, folder)


def _download(resource: str, folder: Path) -> None:
    """Into a folder of its own first, so that nobody finds it half unpacked."""
    import nltk

    package, target = Path(resource).name, folder / resource
    log.info(f"Downloading NLTK's {package} (about {_MEGABYTES[resource]} MB) to {folder}")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as partial:
        try:
            nltk.download(package, partial, quiet=True, raise_on_error=True)
        except (ValueError, OSError) as error:
            raise InputError(
                f"cannot download NLTK's {package} ({' '.join(str(error).split())}); get it from"
                f" https://www.nltk.org/nltk_data/ and unpack it as {target}, or point NLTK_DATA"
                " at a folder that has it"
            ) from error
        for path in sorted(Path(partial).glob(f"{resource}*")):  # a folder before its archive
            path.replace(target.with_name(path.name))


def _is_present(resource: str) -> bool:
    import nltk

    for name in (f"{resource}/", f"{resource}.zip/{Path(resource).name}/"):
        try:
            nltk.data.find(name)
        except LookupError:
            continue
        return True
    return False
