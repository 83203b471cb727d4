"""The settings that all models share. Each model family adds those of its network."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from diin_tf.errors import UserError, nearest
from diin_tf.experiments.constructors import constructor_defaults
from preprocessing.reading.labels import NLI_LABELS, checked_labels
from preprocessing.vocabulary import Vocabulary

if TYPE_CHECKING:
    from preprocessing.featurisers import Featuriser

Count = Annotated[int, Field(ge=1, lt=2**31)]
CountOrZero = Annotated[int, Field(ge=0, lt=2**31)]
Share = Annotated[float, Field(gt=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]


def setting(default: Any, meaning: str, resumable: bool = False) -> Any:
    """A `resumable` setting may change when a run is continued."""
    return Field(default, description=meaning, json_schema_extra={"resumable": resumable})


def ignored_if(*rules: tuple[bool, str, str]) -> dict[str, str]:
    """Each rule is a condition, how to put it to the user, and the settings that it disables."""
    return {name: reason for holds, reason, names in rules if holds for name in names.split()}


def argument(meaning: str) -> Any:
    """A setting whose default is that of the network's constructor."""
    return Field(description=meaning)


class Settings(BaseModel):
    """A subclass belongs to one model class, and its new fields are that class's arguments."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    model: ClassVar[str]  # the class's name
    model_module: ClassVar[str | None] = None  # for one of ours, its module in `keras_models`

    # Data
    corpus: Literal["multinli", "snli", "synthetic"] = setting(
        "multinli", "The corpus to use without --train"
    )
    vectors: Literal["glove.840B", "glove.42B", "synthetic", "none"] = setting(
        "glove.840B", "The vectors to use without --vectors; none starts them at random"
    )
    labels: tuple[str, ...] = setting(NLI_LABELS, "The classes, in the order of numeric labels")
    limit: Count | None = setting(None, "Train on a seeded sample of this many pairs")
    holdout: Annotated[float, Field(gt=0, lt=1)] = setting(
        0.1, "Share of pairs held out without --dev"
    )
    holdout_seed: CountOrZero = setting(
        0, "Seed of the held-out split. It is separate from --seed, so all seeds use the same split"
    )
    mix: Annotated[float, Field(ge=0, le=1)] = setting(
        0.0, "Share of SNLI, or of --mix, that is added to each epoch"
    )
    augment: CountOrZero = setting(0, "Add so many training pairs that are made by rule")
    teacher_weight: Annotated[float, Field(ge=0, le=1)] = setting(
        0.5, "The teacher's share beside a gold label; at 0 it sees only unlabelled pairs"
    )
    drop_unknown: bool = setting(False, "Do not train on pairs with a word that has no vector")
    drop_cropped: bool = setting(False, "Do not train on pairs with a sentence beyond length")
    hypothesis_only: bool = setting(False, "Hide every premise from the model, for a baseline")

    # Features
    tokenizer: Literal["treebank", "alphanumeric", "characters"] = setting(
        "treebank", "How a sentence is cut into tokens"
    )
    ignore_parses: bool = setting(False, "Work from the raw text even where parses exist")
    length: Annotated[int, Field(ge=3, le=2000)] = setting(48, "Tokens kept of a sentence")
    train_length: Count | None = setting(None, "Positions kept in training, markers included")
    markers: Literal["none", "start", "both"] = setting(
        "none", "Put <s> before each sentence, or </s> after it too"
    )
    alphabet: Literal["full", "alphanumeric"] = setting("full", "53 or 36 one-hot characters")
    chars: bool = setting(True, "Feature: the characters of each word (treebank only)")
    chars_per_word: Count = setting(16, "Characters kept of a word")
    tags: bool = setting(True, "Feature: part of speech (treebank only)")
    exact_match: bool = setting(True, "Feature: a match in the other sentence (treebank only)")
    match_by: Literal["meaning", "spelling"] = setting(
        "meaning", "Words match by stem or synonym, or else only by their letters, in any case"
    )
    min_count: CountOrZero = setting(
        0, "Apart from extra_words, a word must occur so often in training to get a vector"
    )
    extra_words: CountOrZero = setting(
        100_000, "The vocabulary also takes so many first words of the vectors file"
    )
    word_width: Count = setting(300, "Width of word vectors, if no file gives it")
    train_words: bool = setting(True, "Train the word vectors")
    missing_vectors: Literal["random", "unknown"] = setting(
        "random", "A word without a vector starts at random, or is the all-zero unknown word"
    )
    missing_std: Positive = setting(1.0, "Standard deviation of the random word vectors")
    unknown_words: Literal["keep", "skip", "hash", "lower"] = setting(
        "keep",
        "A word outside the vocabulary stays, is left out, or takes one of 100 vectors; lower is as"
        " hash, but first tries the word in lower case",
    )
    unit_vectors: bool = setting(False, "Word vectors start at length 1")
    freeze_given_words: bool = setting(False, "Train only the words that the vectors file lacks")

    # Recipe
    seed: CountOrZero = setting(0, "Seeds the weights, the data order and dropout")
    batch_size: Count = setting(70, "Pairs in a step, over all devices")
    optimizer: Literal["adadelta", "adadelta-tf1", "adagrad", "rmsprop", "adam", "sgd"] = setting(
        "adadelta", "The update rule"
    )
    learning_rate: Positive = setting(0.5, "The learning rate")
    rho: Annotated[float, Field(ge=0, lt=1)] = setting(0.95, "Decay in Adadelta and RMSProp")
    epsilon: Positive = setting(1e-8, "The optimiser's ε")
    warmup_steps: CountOrZero = setting(0, "The rate rises linearly over these steps")
    anneal_steps: Count | None = setting(None, "The rate falls linearly to 2% over these steps")
    rate_decay: Share = setting(1.0, "Factor on the rate after each rate_decay_epochs")
    rate_decay_epochs: Count = setting(1, "Epochs between those decays")
    rate_decay_steps: Count | None = setting(None, "Steps between them; overrides the epochs")
    rate_cut: Share = setting(1.0, "Factor on the rate after each evaluation without gain")
    restore_best: bool = setting(False, "Go back to the best weights after such an evaluation")
    sgd_after: Count | None = setting(None, "Switch to SGD after so many steps without gain")
    sgd_learning_rate: Positive = setting(3e-4, "The rate after that switch")
    clip_norm: Positive | None = setting(None, "Clip gradients to this global norm")
    clip_each: bool = setting(False, "Clip each weight's gradient to clip_norm on its own")
    keep_rate: Share = setting(1.0, "Dropout's keep rate at the first step")
    keep_decay: Share = setting(1.0, "Factor on the keep rate for each keep_decay_steps")
    keep_decay_steps: Count = setting(10_000, "Steps over which keep_decay applies once")
    l2: Weight = setting(0.0, "L2 coefficient")
    l2_full_step: Count | None = setting(None, "L2 rises along a sigmoid until this step")
    difference_penalty: Weight = setting(
        0.0, "L2 on the differences between the two sentences' encoders"
    )
    log_offset: Weight = setting(0.0, "The loss is −log(p + log_offset)")
    precision: Literal["float32", "bfloat16"] = setting("float32", "bfloat16 is mixed precision")
    fold: bool = setting(True, "Skip repeated padding; false gives each cell its own dropout")

    # Stopping
    steps: Count | None = setting(None, "The step to stop at; overrides max_epochs", True)
    max_epochs: Count | None = setting(None, "The epoch to stop at")
    patience: Count | None = setting(None, "Stop so many steps after the best score")
    patience_epochs: Count = setting(
        10, "Stop so many epochs after the best score, if that is sooner"
    )
    max_setbacks: Count | None = setting(None, "Stop at this many evaluations without gain in all")
    later_wins_ties: bool = setting(False, "Of two models with the best score, keep the later one")
    min_learning_rate: Weight = setting(0.0, "Stop once decays and cuts bring the rate below this")

    # Intervals and devices
    eval_every: Count | None = setting(1000, "Steps between evaluations; at most an epoch", True)
    log_every: Count = setting(20, "Steps between logged lines", True)
    checkpoint_every: Count = setting(1000, "Steps between checkpoints", True)
    checkpoint_minutes: Positive = setting(10.0, "Most minutes between checkpoints", True)
    devices: tuple[str, ...] | None = setting(None, "Such as GPU:0,GPU:1; by default all", True)
    tuned_for: Literal["auto", "cpu", "gpu"] = setting(
        "auto", "Choose micro-batches for a cpu or a gpu; auto goes by the device", True
    )
    cpu_group_size: Count = setting(
        7, "Pairs in a micro-batch on a CPU; a GPU takes up to 10 times it", True
    )
    group_size: Count | None = setting(None, "Pairs in a micro-batch, on any device", True)
    round_to: Count | None = setting(
        None, "Round a micro-batch's lengths up to a multiple of this", True
    )
    xla: bool = setting(False, "Compile the step with XLA, on any device", True)
    xla_on_gpu: bool = setting(False, "Compile the step with XLA on a GPU", True)
    tf32: bool = setting(False, "Let a GPU multiply in TF32: faster, but to 3 digits", True)

    @model_validator(mode="before")
    @classmethod
    def _fill_in_arguments(cls, values: dict[str, Any]) -> dict[str, Any]:
        defaults: dict[str, Any] = {}
        for base in reversed(cls.__mro__):
            if module := vars(base).get("model_module"):
                defaults |= constructor_defaults(module)
        own = cls.model_fields.keys() - Settings.model_fields.keys()
        return {name: value for name, value in defaults.items() if name in own} | values

    @field_validator("devices", mode="before")
    @classmethod
    def _split_devices(cls, value: Any) -> Any:
        return [item.strip() for item in value.split(",")] if isinstance(value, str) else value

    @field_validator("labels", mode="before")
    @classmethod
    def _check_labels(cls, labels: Any) -> Any:
        return checked_labels(labels) if isinstance(labels, Iterable) else labels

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
        return self.changed(choices | {"xla_on_gpu": False, "fold": True})

    def featuriser_class(self) -> "type[Featuriser]":
        from preprocessing.featurisers import FEATURISERS  # not needed to list the experiments

        return FEATURISERS[self.tokenizer]

    def featuriser(self, vocabulary: Vocabulary | None = None) -> "Featuriser":
        kind = self.featuriser_class()
        options = {name: getattr(self, name) for name in kind.option_names()}
        return kind(vocabulary=vocabulary or Vocabulary(), **options)

    def ignored(self) -> dict[str, str]:
        """The settings that have no effect beside the others, each with the reason."""
        kind = self.featuriser_class()
        options = "ignore_parses alphabet chars chars_per_word tags exact_match match_by"
        words = (
            "vectors extra_words word_width train_words missing_vectors drop_unknown markers"
            " missing_std unknown_words unit_vectors freeze_given_words min_count"
        )
        unread = [name for name in options.split() if name not in kind.option_names()]
        return ignored_if(
            (not self.chars, "chars=false", "chars_per_word"),
            (not self.exact_match, "exact_match=false", "match_by"),
            (True, f"tokenizer={self.tokenizer}", " ".join(unread)),
            (not kind.has_words, f"tokenizer={self.tokenizer}", words),
            (self.optimizer in ("adagrad", "adam", "sgd"), f"optimizer={self.optimizer}", "rho"),
            (self.optimizer == "sgd", "optimizer=sgd", "epsilon"),
            (self.sgd_after is None, "sgd_after=none", "sgd_learning_rate"),
            (self.rate_decay == 1, "rate_decay=1", "rate_decay_epochs rate_decay_steps"),
            ((self.train_length or 0) >= self.length, f"length={self.length}", "train_length"),
            (self.clip_norm is None, "clip_norm=none", "clip_each"),
            (not self.train_words, "train_words=false", "freeze_given_words"),
            (self.keep_decay == 1, "keep_decay=1", "keep_decay_steps"),
            (not self.l2, "l2=0", "l2_full_step"),
            (self.steps is not None, f"steps={self.steps}", "max_epochs"),
            (self.group_size is not None, f"group_size={self.group_size}", "cpu_group_size"),
            (not self.fold, "fold=false", "round_to"),
            (not self.has_tied_kernels, "a model without twin encoders", "difference_penalty"),
        )

    @property
    def has_tied_kernels(self) -> bool:
        return self.model_module is None  # a user's model may have some

    def network(self) -> dict[str, Any]:
        """The arguments that are particular to the model's class."""
        return self.model_dump(exclude=set(Settings.model_fields))

    def fixed(self) -> dict[str, Any]:
        """The settings that decide what a run computes, and so may not change when it resumes."""
        fields = type(self).model_fields.items()
        free = {key for key, field in fields if field.json_schema_extra == {"resumable": True}}
        return self.model_dump(mode="json", exclude=free)
