"""The JSON files of a run folder and an export, checked as they are read."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, Literal, Self
from zipfile import BadZipFile
from zlib import error as DecompressionError

from pydantic import (
    BaseModel,
    ConfigDict,
    JsonValue,
    PositiveFloat,
    ValidationError,
    model_validator,
)

from diin_data.files import replacing
from diin_tf.errors import UserError
from diin_tf.experiments import SETTINGS_CLASSES
from diin_tf.experiments.groups import Changes
from diin_tf.experiments.settings import Settings
from diin_tf.runs.migration import FORMAT_VERSION, migrated_record
from diin_tf.runs.origins import official_split

PAIR_ROLES = ("train", "mix", "dev", "test")
ROLES = (*PAIR_ROLES, "vectors")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns a failure to make sense of a stored file into one line that names it."""
    try:
        yield
    except UserError:
        raise
    except FileNotFoundError:
        raise UserError(f"{path} is missing") from None
    except PermissionError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "its content"
        raise UserError(f"{path} is damaged: {place}: {first['msg'].lower()}") from None
    except KeyError as error:
        raise UserError(f"{path} is damaged: it lacks {error}") from None
    except (ValueError, TypeError, EOFError, OSError, BadZipFile, DecompressionError) as error:
        raise UserError(f"{path} is damaged: {str(error).partition(chr(10))[0]}") from None


class _Stored(BaseModel):
    model_config = ConfigDict(defer_build=True)
    leaves_out_none: ClassVar[bool] = False

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading(path):
            return cls.model_validate(json.loads(path.read_bytes()))

    def save(self, path: Path) -> None:
        content = self.model_dump(exclude_none=self.leaves_out_none)
        with replacing(path) as partial:
            partial.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


class ModelRecord(_Stored):
    """All that decides a model's answers, beside its vocabulary and its weights."""

    format_version: int = FORMAT_VERSION
    runtime: str  # the module of `diin_tf.backends` that runs it
    int8: bool = False  # whether that runtime computes in 8-bit integers
    experiment: str
    model: str
    settings: dict[str, JsonValue]  # with the labels, the features and the rule for long text
    vocabulary_digest: str
    word_width: int
    model_arguments: dict[str, JsonValue]  # for the network's constructor, beyond the settings
    temperature: PositiveFloat  # the logits are divided by it, which calibrates the probabilities
    threshold: float = 0.5  # the probability of entailment from which a claim is supported

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading(path):
            record = cls.model_validate(migrated_record(json.loads(path.read_bytes()), path))
            # A default in the place of a lost setting would silently give another model.
            if lost := _INPUT_SETTINGS.difference(record.settings):
                raise KeyError(f"settings.{min(lost)}")
        return record

    def checked_settings(self, path: Path) -> Settings:
        if self.model not in SETTINGS_CLASSES:
            raise UserError(
                f"{path} is of the model {self.model}, which is not registered. If it is your own,"
                " import the file that defines it, with --import FILE or from Python; else upgrade"
                " diin-tf"
            )
        return _stored_settings(SETTINGS_CLASSES[self.model], self.settings, path)

    def known_settings(self, path: Path) -> Settings:
        """Those that can be read without the user's own model and features."""
        kind = SETTINGS_CLASSES.get(self.model, Settings)
        known = {key: value for key, value in self.settings.items() if key in kind.model_fields}
        return _stored_settings(kind, known | {"features": ()}, path)


def _stored_settings(kind: type[Settings], values: Changes, path: Path) -> Settings:
    """A setting that is newer than the file takes its plain default."""
    try:
        return kind().changed(values)
    except UserError as error:
        cause = "cannot be opened" if "is not registered" in str(error) else "is damaged"
        raise UserError(f"{path} {cause}: {error}") from None


class DataFile(_Stored):
    name: str
    digest: str
    bytes: int
    given: bool  # by the user, as opposed to the experiment's default


class RunRecord(ModelRecord):
    """A model's record, and how it was trained."""

    base: str | None
    corpus_pairs: int
    train_pairs: int
    steps_per_epoch: int
    train_majority: float | None = None  # the share of the commonest label
    parameters: int
    pretraining: dict[str, float]
    init_from: str | None
    init_from_digest: str | None = None  # of its weights; without it, it is known by its name
    teacher: str | None = None
    teacher_digest: str | None = None  # without it, a teacher is known by its name
    files: dict[str, list[DataFile]]  # by role
    columns: Mapping[str, str]
    label_map: Mapping[str, str] = {}
    where: Mapping[str, Mapping[str, Sequence[str]]] = {}  # by role
    reader_version: int = 1  # a run resumes with the rules by which it first read its files
    official: dict[str, bool]  # for `train` and `vectors`: the experiment's own, and whole

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if lost := set(ROLES).difference(self.files):
            raise ValueError(f"it lacks files.{min(lost)}")
        return self

    def digests(self, role: str) -> list[str]:
        return [file.digest for file in self.files[role]]


class Accuracy(_Stored):
    pairs: int
    accuracy: float


class Score(Accuracy):
    role: Literal["dev", "test"]
    majority: float | None = None  # the share of the commonest gold label
    known_words: Accuracy | None = None  # on the pairs whose words all have vectors
    in_training: int | None = None  # how many of the pairs are also training pairs, if any
    official: str | None = None  # the published split that this is, such as `snli/dev`


class Results(_Stored):
    leaves_out_none = True

    step: int
    best_step: int
    stopped_early: bool
    training_seconds: float
    scores: dict[str, Score]

    @model_validator(mode="after")
    def _name_official_splits(self) -> Self:
        for name, score in self.scores.items():
            score.official = score.official or official_split(name, score.pairs)
        return self


_INPUT_SETTINGS = frozenset(
    "labels tokenizer ignore_parses length alphabet chars chars_per_word tags exact_match features"
    " long_premise".split()
)
