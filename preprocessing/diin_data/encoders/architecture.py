"""From a checkpoint's config to the sizes of `TransformerEncoder`, or to a refusal."""

import json
from typing import Any, TypedDict, cast

from diin_data.encoders.checkpoint import CONFIG, Checkpoint
from diin_data.errors import InputError

_SIZES = {
    "piece_count": "vocab_size",
    "width": "hidden_size",
    "depth": "num_hidden_layers",
    "heads": "num_attention_heads",
    "inner_width": "intermediate_size",
    "max_positions": "max_position_embeddings",
}
# For each key: the only value that is implemented, and the one that an absent key means.
_SHARED = {"hidden_act": ("gelu", "gelu"), "is_decoder": (False, False)}
_REQUIRED: dict[str, dict[str, tuple[object, object]]] = {
    "bert": {
        "position_embedding_type": ("absolute", "absolute"),
        "add_cross_attention": (False, False),
    },
    "deberta-v2": {
        "relative_attention": (True, False),
        "share_att_key": (True, False),
        "pos_att_type": (["c2p", "p2c"], []),
        "norm_rel_ebd": ("layer_norm", "none"),
        "position_biased_input": (False, True),
        "conv_kernel_size": (0, 0),
        "pooler_hidden_act": ("gelu", "gelu"),
    },
}


class Sizes(TypedDict):
    piece_count: int
    width: int
    depth: int
    heads: int
    inner_width: int
    max_positions: int
    segment_count: int
    position_buckets: int  # 0 for absolute positions
    epsilon: float


def read_config(checkpoint: Checkpoint) -> dict[str, Any]:
    path = checkpoint.file(CONFIG)
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is not a model's config: {error}") from error


def architecture(checkpoint: Checkpoint) -> Sizes:
    config = read_config(checkpoint)

    def refuse(key: str, value: object, supported: str) -> InputError:
        return InputError(
            f"the encoder {checkpoint.name} has {key}={value!r}; only {supported} is implemented"
        )

    if (kind := config.get("model_type")) not in _REQUIRED:
        raise refuse("model_type", kind, "'bert' or 'deberta-v2' (as in DeBERTa-v3)")
    is_deberta = kind == "deberta-v2"
    counts = [*_SIZES.values(), *["position_buckets"] * is_deberta]
    for key in counts:
        if not isinstance(config.get(key), int) or config[key] < 1:
            raise refuse(key, config.get(key), "a positive number")
    sizes = {name: config[key] for name, key in _SIZES.items()}
    head_width = sizes["width"] // sizes["heads"]
    widths = {"embedding_size": (sizes["width"],) * 2, "attention_head_size": (head_width,) * 2}
    for key, (supported, default) in (_SHARED | _REQUIRED[kind] | widths).items():
        value = config.get(key, default)
        if key == "pos_att_type":
            value = sorted(value.split("|") if isinstance(value, str) else value or [])
        if value != supported:
            raise refuse(key, value, repr(supported))
    if is_deberta and config.get("max_relative_positions", -1) > 0:
        sizes["max_positions"] = config["max_relative_positions"]
    sizes |= {
        "segment_count": config.get("type_vocab_size", 0 if is_deberta else 2),
        "position_buckets": config["position_buckets"] if is_deberta else 0,
        "epsilon": config.get("layer_norm_eps", 1e-7 if is_deberta else 1e-12),
    }
    return cast(Sizes, sizes)
