"""All of a run's settings under flat keys. Each model family adds those of its network."""

from typing import ClassVar, Self

from pydantic import ValidationError

from diin_tf.errors import UserError, nearest
from diin_tf.experiments.feature_settings import FeatureSettings, WordSettings
from diin_tf.experiments.groups import (
    Changes,
    DataSettings,
    DeviceSettings,
    OptimiserSettings,
    ScheduleSettings,
    StoppingSettings,
    Value,
    ignored_if,
)


# The keys are listed from the last group to the first.
class Settings(
    DeviceSettings,
    StoppingSettings,
    ScheduleSettings,
    OptimiserSettings,
    WordSettings,
    FeatureSettings,
    DataSettings,
):
    """A run's settings. `diin list NAME` shows each with its meaning.

    A subclass belongs to one model class. Its new fields are that class's arguments, and keys for
    `--set`.

    Example:
        class MySettings(diin_tf.Settings):
            width: int = 200
    """

    model: ClassVar[str]  # the class's name

    def changed(self, changes: Changes) -> Self:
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
        choices: dict[str, Value] = {"tuned_for": "auto", "group_size": None, "round_to": None}
        if self.reads_context:  # its small groups were for long claims, and pairs may be short
            choices["cpu_group_size"] = max(self.cpu_group_size, 16)
        return self.changed(
            choices | {"xla": False, "xla_on_gpu": False, "fold": True, "onednn": False}
        )

    def ignored(self) -> dict[str, str]:
        is_unused = not self.has_tied_kernels()
        return super().ignored() | ignored_if(
            (is_unused, "a model without tied encoders", "difference_penalty")
        )

    def has_tied_kernels(self) -> bool:
        return False

    def network(self) -> dict[str, Value]:
        """The arguments that are particular to the model's class."""
        return self.model_dump(exclude=set(Settings.model_fields))

    def fixed(self) -> dict[str, Value]:
        """The settings that decide what a run computes, and so may not change when it resumes."""
        fields = type(self).model_fields.items()
        free = {key for key, field in fields if field.json_schema_extra == {"resumable": True}}
        return self.model_dump(mode="json", exclude=free)
