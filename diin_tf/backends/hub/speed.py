"""Makes a loaded model faster on a CPU."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

_TOKENS_IN_A_BATCH = 1024
_READ_ONLY_THE_FIRST_TOKEN = ("bert", "deberta-v2", "roberta", "xlm-roberta")


def batches(lengths: np.ndarray, may_pad: bool) -> Iterator[np.ndarray]:
    """The indices of pairs of similar length, so that little of a batch is padding."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(_TOKENS_IN_A_BATCH // max(lengths[order[0]], 1), 1)
        size = size if may_pad else int(np.sum(lengths[order[:size]] == lengths[order[0]]))
        yield order[:size]
        order = order[size:]


def skip_unread_tokens(model: Any) -> None:
    """After the last attention, goes on with the one token that the classifier reads."""
    config = model.config
    if config.model_type in _READ_ONLY_THE_FIRST_TOKEN and not config.chunk_size_feed_forward:
        after_attention = model.base_model.encoder.layer[-1].attention.output
        after_attention.register_forward_pre_hook(lambda _, xs: tuple(x[:, :1] for x in xs))


def fastest_precision() -> Any:
    """Without its own instructions, bfloat16 is slower than float32.

    int8 either changes many answers or is slower than bfloat16; see `docs/hub.md`.
    """
    has = torch.cpu.get_capabilities().get
    return torch.bfloat16 if has("avx512_bf16") or has("amx_bf16") else torch.float32
