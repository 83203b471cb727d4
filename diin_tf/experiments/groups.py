"""How settings are declared, and those that all models share, in a small group for each use."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from diin_data.reading.labels import NLI_LABELS, checked_labels

Value = bool | int | float | str | Sequence["Value"] | Mapping[str, "Value"] | None
Changes = Mapping[str, Value]  # to settings, by their keys

Count = Annotated[int, Field(ge=1, lt=2**31)]
CountOrZero = Annotated[int, Field(ge=0, lt=2**31)]
Share = Annotated[float, Field(gt=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Names = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda x: x.replace(",", " ").split() if isinstance(x, str) else x),
]


def setting(default: Value, meaning: str, resumable: bool = False) -> Any:
    """A `resumable` setting may change when a run is continued."""
    return Field(default, description=meaning, json_schema_extra={"resumable": resumable})


def ignored_if(*rules: tuple[bool, str, str]) -> dict[str, str]:
    """Each rule is a condition, how to put it to the user, and the settings that it disables."""
    return {name: reason for holds, reason, names in rules if holds for name in names.split()}


class Group(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def ignored(self) -> dict[str, str]:
        """The settings that have no effect beside the others, each with the reason."""
        return {}


class DataSettings(Group):
    """Which pairs a run trains on, and in what order."""

    corpus: Literal["multinli", "snli", "synthetic"] = setting(
        "multinli", "The corpus to use without --train"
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
    rehearse: Weight = setting(
        0.0, "General pairs added for each training pair, with the answers of --init-from"
    )
    augment: CountOrZero = setting(0, "Number of augmented training pairs to add")
    teacher_weight: Annotated[float, Field(ge=0, le=1)] = setting(
        0.5, "The teacher's share beside a gold label; at 0 it sees only unlabelled pairs"
    )
    drop_unknown: bool = setting(False, "Do not train on pairs with a word that has no vector")
    drop_cropped: bool = setting(False, "Do not train on pairs with a sentence beyond length")
    two_way_rows: bool = setting(
        False, "Train a not_entailment row on the summed probability of neutral and contradiction"
    )
    seed: CountOrZero = setting(0, "Seeds the weights, the data order and dropout")
    batch_size: Count = setting(70, "Pairs in a step, over all devices")
    sort_batches: Count = setting(
        1, "Sort the pairs of so many batches by length, so that each batch has little padding"
    )

    @field_validator("labels", mode="before")
    @classmethod
    def _check_labels(cls, labels: Value) -> Value:
        return checked_labels(labels) if isinstance(labels, Iterable) else labels


class OptimiserSettings(Group):
    """The loss, and how its gradient changes the weights."""

    optimizer: Literal["adadelta", "adadelta-tf1", "adagrad", "rmsprop", "adam", "adamw", "sgd"] = (
        setting("adadelta", "The update rule")
    )
    weight_decay: Weight = setting(0.01, "AdamW's decay of the matrices, times the learning rate")
    encoder_rate: Positive = setting(1.0, "Factor on the learning rate for a pretrained encoder")
    frozen_layers: CountOrZero = setting(0, "An encoder's lowest layers that stay as they are")
    rho: Annotated[float, Field(ge=0, lt=1)] = setting(0.95, "Decay in Adadelta and RMSProp")
    epsilon: Positive = setting(1e-8, "The optimiser's ε")
    clip_norm: Positive | None = setting(None, "Clip gradients to this global norm")
    clip_each: bool = setting(False, "Clip each weight's gradient to clip_norm on its own")
    difference_penalty: Weight = setting(
        0.0, "L2 on the differences between the two sentences' encoders"
    )
    log_offset: Weight = setting(0.0, "The loss is −log(p + log_offset)")
    precision: Literal["float32", "bfloat16", "auto"] = setting(
        "float32", "bfloat16 is mixed precision; auto takes it on a CPU that is built for it"
    )

    def ignored(self) -> dict[str, str]:
        return super().ignored() | ignored_if(
            (
                self.optimizer in ("adagrad", "adam", "adamw", "sgd"),
                f"optimizer={self.optimizer}",
                "rho",
            ),
            (self.optimizer != "adamw", f"optimizer={self.optimizer}", "weight_decay"),
            (self.optimizer == "sgd", "optimizer=sgd", "epsilon"),
            (self.clip_norm is None, "clip_norm=none", "clip_each"),
        )


class ScheduleSettings(Group):
    """What changes with the step: the learning rate, the keep rate and the L2 coefficient."""

    learning_rate: Positive = setting(0.5, "The learning rate")
    warmup_steps: CountOrZero = setting(0, "The rate rises linearly over these steps")
    anneal_steps: Count | None = setting(None, "The rate falls linearly to 2% over these steps")
    warmup_epochs: Weight = setting(0.0, "As warmup_steps, in epochs")
    anneal_epochs: Positive | None = setting(None, "As anneal_steps, in epochs")
    rate_decay: Share = setting(1.0, "Factor on the rate after each rate_decay_epochs")
    rate_decay_epochs: Count = setting(1, "Epochs between those decays")
    rate_decay_steps: Count | None = setting(None, "Steps between them; overrides the epochs")
    rate_cut: Share = setting(1.0, "Factor on the rate after each evaluation without gain")
    sgd_after: Count | None = setting(None, "Switch to SGD after so many steps without gain")
    sgd_learning_rate: Positive = setting(3e-4, "The rate after that switch")
    keep_rate: Share = setting(1.0, "Dropout's keep rate at the first step")
    keep_decay: Share = setting(1.0, "Factor on the keep rate for each keep_decay_steps")
    keep_decay_steps: Count = setting(10_000, "Steps over which keep_decay applies once")
    l2: Weight = setting(0.0, "L2 coefficient")
    l2_full_step: Count | None = setting(None, "L2 rises along a sigmoid until this step")

    def ignored(self) -> dict[str, str]:
        return super().ignored() | ignored_if(
            (self.sgd_after is None, "sgd_after=none", "sgd_learning_rate"),
            (self.rate_decay == 1, "rate_decay=1", "rate_decay_epochs rate_decay_steps"),
            (self.keep_decay == 1, "keep_decay=1", "keep_decay_steps"),
            (not self.l2, "l2=0", "l2_full_step"),
        )


class StoppingSettings(Group):
    """When a run is evaluated, logged and saved, and when it ends."""

    steps: Count | None = setting(None, "The step to stop at; overrides max_epochs", True)
    max_epochs: Count | None = setting(None, "The epoch to stop at")
    patience: Count | None = setting(None, "Stop so many steps after the best score")
    patience_epochs: Count = setting(
        10, "Stop so many epochs after the best score, if that is sooner"
    )
    max_setbacks: Count | None = setting(None, "Stop at this many evaluations without gain in all")
    restore_best: bool = setting(
        False, "Go back to the best weights after an evaluation without gain"
    )
    later_wins_ties: bool = setting(False, "Of two models with the best score, keep the later one")
    calibrate: bool | None = setting(
        None, "At the end, fit a temperature on the dev pairs; by default, after --init-from", True
    )
    min_learning_rate: Weight = setting(0.0, "Stop once decays and cuts bring the rate below this")
    eval_every: Count | None = setting(1000, "Steps between evaluations; at most an epoch", True)
    log_every: Count = setting(20, "Steps between logged lines", True)
    checkpoint_every: Count = setting(1000, "Steps between checkpoints", True)
    checkpoint_minutes: Positive = setting(10.0, "Most minutes between checkpoints", True)

    def ignored(self) -> dict[str, str]:
        unused = ignored_if((self.steps is not None, f"steps={self.steps}", "max_epochs"))
        return super().ignored() | unused


class DeviceSettings(Group):
    """Where a batch runs, and how it is cut up."""

    devices: Names | None = setting(None, "Such as GPU:0,GPU:1; by default all", True)
    tuned_for: Literal["auto", "cpu", "gpu"] = setting(
        "auto", "Choose micro-batches for a cpu or a gpu; auto goes by the device", True
    )
    fold: bool = setting(True, "Skip repeated padding; false gives each cell its own dropout")
    cpu_group_size: Count = setting(
        7, "Pairs in a micro-batch on a CPU; a GPU takes up to 10 times it", True
    )
    group_size: Count | None = setting(None, "Pairs in a micro-batch, on any device", True)
    round_to: Count | None = setting(
        None, "Round a micro-batch's lengths up to a multiple of this", True
    )
    xla: bool = setting(False, "Compile the step with XLA, on any device", True)
    xla_on_gpu: bool = setting(False, "Compile the step with XLA on a GPU", True)
    onednn: bool = setting(False, "Train with oneDNN's CPU kernels, which suit an encoder", True)
    tf32: bool = setting(False, "Let a GPU multiply in TF32: faster, but to 3 digits", True)

    def ignored(self) -> dict[str, str]:
        return super().ignored() | ignored_if(
            (self.group_size is not None, f"group_size={self.group_size}", "cpu_group_size"),
            (not self.fold, "fold=false", "round_to"),
        )
