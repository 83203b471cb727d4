"""All that one training is asked to do. The command line and `diin_tf.train` both make one."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypedDict

from diin_data import downloads
from diin_data.cache import Cache
from diin_data.reading.answers import Answer
from diin_data.reading.columns.selection import Splits
from diin_data.reading.pair_file import PairFile, Reading
from diin_data.reading.sources import Source
from diin_data.synthetic import synthetic_file
from diin_tf.backends.opening import open_predictor
from diin_tf.errors import UserError
from diin_tf.experiments import EXPERIMENTS, Experiment
from diin_tf.experiments.groups import Changes, Value
from diin_tf.experiments.settings import Settings
from diin_tf.inference.predictor import Predictor
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.record import ROLES, DataFile, RunRecord
from diin_tf.runs.stored_model import StoredModel

_TEXT_RULES = ("clean_text", "long_premise", "premise_sentences")
_MIX_SHARE = 0.15
_READER_VERSION = 2  # 1 knew no splits, and doubted no numeric label

Files = Mapping[str, list[Source]]  # by role
Described = dict[str, list[DataFile]]


class LabelledAnswers(NamedTuple):
    held_out: list[Answer]  # the threshold is fitted on them
    only_threshold: bool = False  # they are too few to tune on


class RecordedReading(TypedDict):
    """How the user's files are read, as a run's record keeps it."""

    columns: Mapping[str, str]
    label_map: Mapping[str, str]
    where: Mapping[str, Mapping[str, Sequence[str]]]  # by role
    reader_version: int


@dataclass(frozen=True)
class Job:
    experiment: Experiment
    changes: Changes = field(default_factory=dict)  # to the experiment's settings
    given: Files = field(default_factory=dict)  # the user's files
    folder: Path | None = None
    data_dir: Path = field(default_factory=downloads.data_folder)
    init_from: Path | None = None
    teacher: str | None = None  # anything that `load` opens
    loaded: Mapping[str, Predictor] = field(default_factory=dict)  # of those two, if they are open
    # How the user's files are read:
    columns: Mapping[str, str] = field(default_factory=dict)
    label_map: Mapping[str, str] = field(default_factory=dict)
    where: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)  # by role
    answers: LabelledAnswers | None = None  # if the training files were labelled answers

    @cached_property
    def settings(self) -> Settings:
        own = {"mix": self._mix(), "anneal_steps": self._anneal_steps(), **self._text_rules()}
        return self.experiment.settings.changed({**own, **self.changes})

    def _text_rules(self) -> Changes:
        """A run goes on reading text as it began to, also if its experiment has changed since."""
        begun = self._begun.settings if self._begun else {}
        return {key: begun[key] for key in _TEXT_RULES if key in begun}

    def _anneal_steps(self) -> Value:
        """A rate that falls over all of a recipe's steps also does so over a longer run."""
        recipe = self.experiment.settings
        if not recipe.anneal_steps or recipe.anneal_steps != recipe.steps:
            return recipe.anneal_steps
        if self._begun:
            return self._begun.settings["anneal_steps"]
        return max(recipe.anneal_steps, recipe.changed(self.changes).steps or 0)

    def _mix(self) -> float:
        """An experiment's SNLI goes with its own corpus, and not with the user's pairs."""
        experiment, share = self.experiment, self.experiment.settings.mix
        if "mix" in self.given:
            return share or _MIX_SHARE
        is_asked = experiment.name not in EXPERIMENTS and "mix" in experiment.changes
        if not share or is_asked or "train" not in self.given:
            return share
        return share if self._begun and self._begun.settings["mix"] else 0.0

    @property
    def run_dir(self) -> Path:
        seed = self.experiment.settings.changed(self.changes).seed
        default = Path("runs", self.experiment.name, f"seed-{seed}")
        return Path(os.path.expanduser(self.folder or default))

    @cached_property
    def _begun(self) -> RunRecord | None:
        """The record of the run that this job resumes, whose data is read as it was then."""
        run = RunFolder(self.run_dir)
        return run.record if run.checkpoint_path.is_file() else None

    @property
    def _reader_version(self) -> int:
        return self._begun.reader_version if self._begun else _READER_VERSION

    @cached_property
    def cache(self) -> Cache:
        """A parent's words and a teacher's answers may be as private as a file of the user's."""
        is_private = any(self.given.values()) or self.init_from or self.teacher
        return Cache.private(self.data_dir) if is_private else Cache.shared(self.data_dir)

    @cached_property
    def parent(self) -> Predictor:
        """The model of `init_from`. One that the caller has loaded counts as it is now."""
        opened = self.loaded.get("init_from")
        return opened or open_predictor(str(self.init_from), self.data_dir)

    def check_files_exist(self) -> None:
        """Finds a mistyped name before anything slow begins. Resuming needs no vectors."""
        resumes = RunFolder(self.run_dir).checkpoint_path.is_file()
        for role, sources in self.given.items():
            for source in sources:
                if not (source.exists() or source.is_stdin or (role == "vectors" and resumes)):
                    raise UserError(f"--{role}: there is no file {source}")

    def pair_file(self, role: str, source: Source) -> PairFile:
        """The user's choices apply to the user's files alone."""
        reading = Reading(self.settings.labels)
        if source.is_plain:
            return PairFile(source, replace(reading, two_way=True))
        if role in self.given:
            wanted = "train" if role == "mix" else role
            flag = "where" if wanted == "train" else f"{role}-where"
            split = self._splits(role, source).role_for(wanted, flag)
            reading = replace(self.reading(role), split=split)
        elif role != "mix" and "train" in self.given:  # those rows of a training file
            where = {**self.where.get("train", {}), **self.where.get(role, {})}
            reading = replace(self.reading(role), split=role, where=where)
        is_taught = bool(self.teacher) and role in ("train", "mix")
        two_way = self.settings.two_way_rows
        return PairFile(source, replace(reading, keep_unlabelled=is_taught, two_way=two_way))

    def reading(self, role: str) -> Reading:
        where = self.where.get(role, {})
        labels = self.settings.labels
        stated_order = labels if "labels" in self.changes else None
        reading = Reading(labels, stated_order, self.columns, self.label_map, where)
        return replace(reading, trusts_numbers=self._reader_version < 2)

    def _splits(self, role: str, source: Source) -> Splits:
        if self._reader_version < 2:
            return Splits(source)
        if (key := (role, source)) not in self._found_splits:
            file = PairFile(source, self.reading(role))
            file.is_quiet = True  # training gives its warnings
            self._found_splits[key] = file.splits()
        return self._found_splits[key]

    @cached_property
    def _found_splits(self) -> dict[tuple[str, Source], Splits]:
        return {}

    def is_users(self, source: Source) -> bool:
        return any(source in sources for sources in self.given.values())

    def with_rows_for(self, role: str) -> list[Source]:
        """The user's files for dev or test: those given, or training files that have such rows."""
        if role in self.given:
            return self.given[role]
        found = [(source, self._splits("train", source)) for source in self.given.get("train", [])]
        return [source for source, s in found if "train" in s.roles and role in s.labelled]

    def files(self, with_vectors: bool = True) -> Files:
        """The files of each role: the user's, or else the paper's, downloaded if need be."""
        defaults = {
            role: self._defaults(role)
            for role in ROLES
            if role not in self.given and (with_vectors or role != "vectors")
        }
        needed = [item for items in defaults.values() for item in items if item[0] != "synthetic"]
        downloads.fetch_missing([(downloads.ARCHIVES[a], s) for a, s in needed], self.data_dir)
        found = {role: [self._local(*item) for item in items] for role, items in defaults.items()}
        if "train" in self.given:
            found |= {role: self.with_rows_for(role) for role in ("dev", "test")}
        files = {"vectors": [], **found, **self.given}
        return files if self.settings.featuriser_class().has_words else files | {"vectors": []}

    def _defaults(self, role: str) -> list[tuple[str, str]]:
        """Each default file's archive and split."""
        settings = self.settings
        if role == "vectors":
            is_wanted = settings.vectors != "none" and settings.featuriser_class().has_words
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

    def describe(self, files: Files) -> Described:
        """Names each file by its content. Vectors that are gone are left out: a run has its own."""
        return {
            role: [
                DataFile(
                    name=source.name,
                    digest=source.digest(self.cache.folder, unpacked=role != "vectors"),
                    bytes=source.size,
                    given=self.is_users(source),
                )
                for source in sources
                if role != "vectors" or source.exists()
            ]
            for role, sources in files.items()
        }

    def differences(self, run: RunFolder, files: Described) -> list[str]:
        """What keeps this job, with these files, from continuing that run."""
        settings, record = self.settings, run.record
        if settings.model != record.model:
            return [f"the model was {record.model}, now {settings.model}"]
        before = record.model_dump() | run.settings.fixed()
        now = {**settings.fixed(), **self.reading_choices()}
        if self.init_from and record.init_from_digest and self._has_parent():
            if self.parent.weights_digest != record.init_from_digest:
                return [f"it began from other weights than {self.init_from} has now"]
        elif self.init_from:
            now["init_from"] = str(self.init_from)
        found = [f"{k} was {before[k]}, now {now[k]}" for k in now if before[k] != now[k]]
        if bool(record.teacher) != bool(self.teacher):  # its digest is compared once it is open
            found.append(f"the teacher was {record.teacher}, now {self.teacher}")
        for role in ("train", "dev", "mix", *(["vectors"] if files["vectors"] else [])):
            old, new = record.files[role], files[role]
            if record.digests(role) != [file.digest for file in new]:
                was, is_now = (", ".join(f.name for f in side) or "none" for side in (old, new))
                content = " with other content" if old and new else ""
                found.append(f"the {role} data was {was}, now {is_now}{content}")
        return found

    def _has_parent(self) -> bool:
        """Resuming needs it only for rehearsal."""
        return "init_from" in self.loaded or StoredModel.named(str(self.init_from)).has_model

    def reading_choices(self) -> RecordedReading:
        train, dev = self.reading("train"), self.reading("dev")
        where = {role: r.where for role, r in (("train", train), ("dev", dev)) if r.where}
        return RecordedReading(
            columns=train.columns,
            label_map=train.label_map,
            where=where,
            reader_version=self._reader_version,
        )
