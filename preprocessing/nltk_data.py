"""NLTK's tagger and WordNet: found where NLTK looks, or else fetched into the data folder."""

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
        package = Path(resource).name
        with lock_for(folder):
            if _is_present(resource):
                continue
            log.info(f"Downloading NLTK's {package} (about {_MEGABYTES[resource]} MB) to {folder}")
            folder.mkdir(exist_ok=True)
            try:
                nltk.download(package, str(folder), quiet=True, raise_on_error=True)
            except (ValueError, OSError) as error:
                raise InputError(
                    f"cannot download NLTK's {package} ({' '.join(str(error).split())}); get it"
                    f" from https://www.nltk.org/nltk_data/ and unpack it as {folder / resource},"
                    " or point NLTK_DATA at a folder that has it"
                ) from error


def _is_present(resource: str) -> bool:
    import nltk

    for name in (f"{resource}/", f"{resource}.zip/{Path(resource).name}/"):
        try:
            nltk.data.find(name)
        except LookupError:
            continue
        return True
    return False
