"""How much of each part of the mix a checker trains on."""

import pickle
from pathlib import Path
from random import Random
from typing import NamedTuple
from zlib import crc32

from diin_data import nltk_data
from diin_data.files import cached, key_of
from diin_data.reading.pairs import Pair
from diin_tf.checking.model import UntrainedReader
from diin_tf.checking.pairing import CONTEXT_END
from diin_tf.checking.terms import shared_words
from diin_tf.experiments import find
from recipes.checker.mix import Mix


class Share(NamedTuple):
    pairs: int  # in proportion to the other parts
    false: float  # of those


SHARES = {
    "written": Share(32, 0.45),
    "no_evidence": Share(7, 1),
    "harmless": Share(1, 0),
    "ragtruth": Share(14, 0.22),
    "ragtruth_no_evidence": Share(0, 1),
    "quintd": Share(3, 0.35),
    "summedits": Share(5, 0.45),
    "factcg": Share(10, 0.5),
    "short_answers": Share(4, 0.5),
    "layouts": Share(4, 0.5),
    "tables": Share(0, 0.5),
    "rules": Share(3, 0.5),
    "topics": Share(3, 0.55),
    "not_business": Share(0, 1),
    "among_others": Share(2, 0.5),
    "pairs": Share(17, 0.64),
    "snli": Share(0, 2 / 3),
    "multinli": Share(0, 2 / 3),
}
_EVIDENCE_LENGTHS = 80, 128, 180, 256  # word pieces
# The share of a true claim's words that its evidence must have. With fewer, the search has often
# missed the support of a written claim, or RAGTruth's annotators have let an addition pass.
_GROUNDED = {"written": 0.4, "ragtruth": 0.6}
_LONGEST_FRAGMENT = 4  # words


def part_of(name: str, data: Path, folder: Path) -> list[Pair]:
    """Finding the evidence takes minutes, so `folder` keeps a part until a recipe changes."""

    def write(path: Path) -> None:
        nltk_data.require([nltk_data.TAGGER], data)
        settings = find("checker-large").settings
        featurisers = (settings.changed({"length": n}).featuriser() for n in _EVIDENCE_LENGTHS)
        mix = Mix(data, [UntrainedReader(featuriser, True) for featuriser in featurisers])
        path.write_bytes(pickle.dumps(list(mix.parts()[name]())))

    path = folder / f"{name}-{_recipes_key()}.pkl"
    return cached(path, write, lambda path: pickle.loads(path.read_bytes()))


def _recipes_key() -> str:
    files = sorted(Path(__file__).parents[1].rglob("*"))
    sources = (f for f in files if f.is_file() and f.suffix not in (".pyc", ".md"))
    return key_of(*(crc32(file.read_bytes()) for file in sources))


def grounded(name: str, pairs: list[Pair]) -> list[Pair]:
    """Without the true claims that would teach a model to pass what it has not read."""

    def is_kept(pair: Pair) -> bool:
        claim = pair.hypothesis.text.rpartition(CONTEXT_END)[2]
        if pair.label != 0 or len(claim.split()) <= _LONGEST_FRAGMENT:
            return True
        return shared_words(claim, pair.premise.text) >= _GROUNDED.get(name, 0)

    return list(filter(is_kept, pairs))


def sample(
    parts: dict[str, list[Pair]], count: int, shares: dict[str, Share], seed: int = 0
) -> list[Pair]:
    """A class with too few pairs gives each at most twice."""
    total, chosen = sum(shares[name].pairs for name in parts), []
    for name, pairs in parts.items():
        share, false = shares[name]
        for is_false, fraction in ((True, false), (False, 1 - false)):
            own = [pair for pair in pairs if (pair.label != 0) == is_false]
            Random(seed).shuffle(own)
            chosen += (2 * own)[: round(count * share / total * fraction)]
    return chosen
