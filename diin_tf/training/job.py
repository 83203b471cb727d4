"""All that one training is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from diin_tf.experiments import Experiment
from diin_tf.experiments.settings import Settings
from preprocessing import downloads
from preprocessing.cache import Cache
from preprocessing.features import FeatureSet
from preprocessing.reading.pair_file import Reading
from preprocessing.reading.sources import Source
from preprocessing.synthetic import synthetic_file

ROLES = ("train", "dev", "test", "mix", "vectors")


def features_of(settings: Settings) -> FeatureSet:
    if settings.tokenizer != "treebank":
        return FeatureSet(settings.tokenizer, settings.length, alphabet=settings.alphabet)
    return FeatureSet(
        settings.tokenizer,
        settings.length,
        settings.ignore_parses,
        settings.chars_per_word if settings.chars else 0,
        settings.tags,
        settings.exact_match,
    )


@dataclass(frozen=True)
class Job:
    experiment: Experiment
    settings: Settings
    run_dir: Path
    data_dir: Path
    given: Mapping[str, list[Source]] = field(default_factory=dict)  # the user's files, by role
    columns: Mapping[str, str] = field(default_factory=dict)
    init_from: Path | None = None

    @property
    def cache(self) -> Cache:
        return Cache(self.data_dir / "cache")

    def reading(self, role: str) -> Reading:
        """The user's column names are about the user's files."""
        return Reading(self.settings.labels, columns=self.columns if role in self.given else {})

    def files(self, with_vectors: bool = True) -> dict[str, list[Source]]:
        """The files of each role: the user's, or else the paper's, downloaded if need be."""
        defaults = {
            role: self._defaults(role)
            for role in ROLES
            if role not in self.given and (with_vectors or role != "vectors")
        }
        needed = [item for items in defaults.values() for item in items if item[0] != "synthetic"]
        downloads.fetch_missing([(downloads.ARCHIVES[a], s) for a, s in needed], self.data_dir)
        found = {role: [self._local(*item) for item in items] for role, items in defaults.items()}
        files = {"vectors": [], **found, **self.given}
        return files if features_of(self.settings).has_words else files | {"vectors": []}

    def _defaults(self, role: str) -> list[tuple[str, str]]:
        """Pairs of an archive's name and a split."""
        settings = self.settings
        if role == "vectors":
            is_wanted = settings.vectors != "none" and features_of(settings).has_words
            return [(settings.vectors, role)] if is_wanted else []
        if role == "mix":
            return [("snli", "train")] if settings.mix else []
        if "train" in self.given:
            return []
        if settings.corpus == "synthetic":
            return [(settings.corpus, role)]
        splits = downloads.ARCHIVES[settings.corpus].members
        return [(settings.corpus, split) for split in splits if split.startswith(role)]

    def _local(self, archive: str, split: str) -> Source:
        if archive == "synthetic":
            return synthetic_file(split, self.data_dir)
        source = downloads.find_local(downloads.ARCHIVES[archive], split, self.data_dir)
        assert source is not None
        return source
