"""The settings that all models share. Each model family adds those of its network."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from diin_tf.errors import UserError, nearest
from preprocessing.reading.labels import NLI_LABELS, checked_labels

Count = Annotated[int, Field(ge=1, lt=2**31)]
CountOrZero = Annotated[int, Field(ge=0, lt=2**31)]
Share = Annotated[float, Field(gt=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]


def setting(default: Any, meaning: str, resumable: bool = False) -> Any:
    """A `resumable` setting may change when a run is continued."""
    return Field(default, description=meaning, json_schema_extra={"resumable": resumable})


class Settings(BaseModel):
    """A subclass names a class of `keras_models`, and its new fields are that class's arguments."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    model: ClassVar[str]

    # Data
    corpus: Literal["multinli", "snli", "synthetic"] = setting("multinli", "Used without --train")
    vectors: Literal["glove.840B", "glove.42B", "synthetic", "none"] = setting(
        "glove.840B", "Used without --vectors; with none, all word vectors start at random"
    )
    labels: tuple[str, ...] = setting(NLI_LABELS, "The classes, in the order of numeric labels")
    limit: Count | None = setting(None, "Train on a seeded sample of this many pairs")
    holdout: Annotated[float, Field(gt=0, lt=1)] = setting(0.1, "Share held out without --dev")
    holdout_seed: CountOrZero = setting(0, "Seeds that part, which all seeds of a run thus share")
    mix: Annotated[float, Field(ge=0, le=1)] = setting(0.0, "Share of SNLI or --mix in each epoch")
    drop_unknown: bool = setting(False, "Do not train on pairs with a word that has no vector")

    # Features
    tokenizer: Literal["treebank", "alphanumeric", "characters"] = setting(
        "treebank", "How a sentence is cut into positions"
    )
    ignore_parses: bool = setting(False, "Work from the raw text even where parses exist")
    length: Annotated[int, Field(ge=3, le=2000)] = setting(48, "Positions kept of a sentence")
    alphabet: Literal["full", "alphanumeric"] = setting("full", "53 or 36 one-hot characters")
    chars: bool = setting(True, "Feature: the characters of each word (treebank only)")
    chars_per_word: Count = setting(16, "Characters kept of a word")
    tags: bool = setting(True, "Feature: part of speech (treebank only)")
    exact_match: bool = setting(True, "Feature: a match in the other sentence (treebank only)")
    extra_words: CountOrZero = setting(100_000, "First words of the vectors file to add")
    word_width: Count = setting(300, "Width of word vectors, if no file gives it")
    train_words: bool = setting(True, "Train the word vectors")
    missing_vectors: Literal["random", "unknown"] = setting(
        "random", "A word without a vector starts at N(0, 1), or is the all-zero unknown word"
    )

    # Recipe
    seed: CountOrZero = setting(0, "Seeds the weights, the data order and dropout")
    batch_size: Count = setting(70, "Pairs in a step, over all devices")
    optimizer: Literal["adadelta", "adadelta-tf1", "rmsprop", "adam", "sgd"] = setting(
        "adadelta", "The update rule"
    )
    learning_rate: Positive = setting(0.5, "The optimiser's rate")
    rho: Annotated[float, Field(ge=0, lt=1)] = setting(0.95, "Decay in Adadelta and RMSProp")
    epsilon: Positive = setting(1e-8, "The optimiser's ε")
    warmup_steps: CountOrZero = setting(0, "The rate rises linearly over these steps")
    anneal_steps: Count | None = setting(None, "The rate falls linearly to 2% over these steps")
    sgd_after: Count | None = setting(None, "Switch to SGD after so many steps without gain")
    sgd_learning_rate: Positive = setting(3e-4, "The rate after that switch")
    clip_norm: Positive | None = setting(None, "Clip gradients to this global norm")
    keep_rate: Share = setting(1.0, "Dropout keeps this share at first")
    keep_decay: Share = setting(1.0, "The keep rate shrinks by this factor ...")
    keep_decay_steps: Count = setting(10_000, "... over this many steps")
    l2: Weight = setting(0.0, "L2 coefficient")
    l2_full_step: Count | None = setting(None, "L2 rises along a sigmoid until this step")
    difference_penalty: Weight = setting(0.0, "Draws the two sentences' encoders together")
    log_offset: Weight = setting(0.0, "The loss is −log(p + log_offset)")
    precision: Literal["float32", "bfloat16"] = setting("float32", "bfloat16 is mixed precision")
    fold: bool = setting(True, "Skip repeated padding; false gives each cell its own dropout")

    # Stopping
    steps: Count | None = setting(None, "The step to stop at; overrides max_epochs", True)
    max_epochs: Count | None = setting(None, "The epoch to stop at")
    patience: Count | None = setting(None, "Stop so many steps after the best score")
    patience_epochs: Count = setting(10, "Or so many epochs after it, if that is sooner")

    # Intervals and devices
    eval_every: Count | None = setting(1000, "Steps between evaluations; at most an epoch", True)
    log_every: Count = setting(20, "Steps between logged lines", True)
    checkpoint_every: Count = setting(1000, "Steps between checkpoints", True)
    checkpoint_minutes: Positive = setting(10.0, "Most minutes between checkpoints", True)
    devices: tuple[str, ...] | None = setting(None, "Such as GPU:0,GPU:1; by default all", True)
    tuned_for: Literal["auto", "cpu", "gpu"] = setting(
        "auto", "Group as for a cpu or a gpu; auto goes by the device", True
    )
    cpu_group_size: Count = setting(7, "Default group size on a CPU; a GPU takes 10 times it", True)
    group_size: Count | None = setting(None, "Pairs that run together, on any device", True)
    round_to: Count | None = setting(None, "Round a group's length up to a multiple of it", True)
    xla: bool = setting(False, "Compile each group's work with XLA", True)

    @field_validator("labels", "devices", mode="before")
    @classmethod
    def _split_lists(cls, value: Any) -> Any:
        return [item.strip() for item in value.split(",")] if isinstance(value, str) else value

    @field_validator("labels")
    @classmethod
    def _check_labels(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
        return checked_labels(labels)

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A checked copy. Values may be text, as typed after `--set`."""
        fields = type(self).model_fields
        values = self.model_dump()
        for key, value in changes.items():
            if key not in fields:
                guess = nearest(key, fields)
                raise UserError(f"unknown setting {key!r}; the nearest known one is {guess!r}")
            is_optional = type(None) in getattr(fields[key].annotation, "__args__", ())
            values[key] = None if is_optional and str(value).lower() in ("none", "null") else value
        try:
            return type(self)(**values)
        except ValidationError as error:
            first = error.errors()[0]
            reason = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            raise UserError(f"{first['loc'][0]} cannot be {first['input']!r}: {reason}") from None

    def for_inference(self) -> Self:
        """Without the choices that were made for the training machine."""
        choices = {"tuned_for": "auto", "group_size": None, "round_to": None, "xla": False}
        return self.changed(choices | {"fold": True})

    def network(self) -> dict[str, Any]:
        return self.model_dump(exclude=set(Settings.model_fields))

    def fixed(self) -> dict[str, Any]:
        """The settings that decide what a run computes, and so may not change when it resumes."""
        fields = type(self).model_fields.items()
        free = {key for key, field in fields if field.json_schema_extra == {"resumable": True}}
        return self.model_dump(mode="json", exclude=free)
