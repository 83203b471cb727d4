"""Natural language inference in TensorFlow and Keras. `docs/python.md` lists the interface.

Each name is imported when it is first used, so that `diin --help` need not wait for them.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from diin_tf.errors import UserError

if TYPE_CHECKING:
    from diin_data.featurisers import TokenFeaturiser
    from diin_tf.api import load, train
    from diin_tf.experiments.registering import register, register_feature
    from diin_tf.experiments.settings import Settings

__all__ = [
    "Settings",
    "TokenFeaturiser",
    "UserError",
    "load",
    "register",
    "register_feature",
    "train",
]

__version__ = "0.3.0"

# Without these, ONNX Runtime and the hub's client report on their use, and `transformers` asks the
# hub to convert a model's `.bin` weights. The first two are read when those libraries are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")

_MODULES = {
    "load": "diin_tf.api",
    "train": "diin_tf.api",
    "register": "diin_tf.experiments.registering",
    "register_feature": "diin_tf.experiments.registering",
    "Settings": "diin_tf.experiments.settings",
    "TokenFeaturiser": "diin_data.featurisers",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'diin_tf' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
