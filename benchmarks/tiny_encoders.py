"""Tiny checkpoints in Hugging Face's format, with random weights."""

import json
import string
import tempfile
from pathlib import Path

import numpy as np
from filelock import FileLock
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from diin_data.encoders.architecture import architecture
from diin_data.encoders.checkpoint import Checkpoint
from diin_data.encoders.weights import encoder_entries
from diin_data.files import key_of

_LETTERS = string.ascii_lowercase + string.digits + ".,[]"
_WORDS = "the a is man dog not sleeps".split()
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *_WORDS, *_LETTERS[1:], *(f"##{c}" for c in _LETTERS)]
_SHARED = {
    "vocab_size": len(PIECES),
    "hidden_size": 8,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 12,
    "id2label": {"0": "contradiction", "1": "entailment", "2": "neutral"},
}
CONFIGS = {
    "bert": _SHARED | {"model_type": "bert", "max_position_embeddings": 64},
    "deberta": _SHARED
    | {
        "model_type": "deberta-v2",
        "max_position_embeddings": 24,
        "position_buckets": 8,
        "relative_attention": True,
        "share_att_key": True,
        "pos_att_type": ["p2c", "c2p"],
        "norm_rel_ebd": "layer_norm",
        "position_biased_input": False,
        "pooler_hidden_size": 8,
    },
}


def write_encoder(folder, kind, seed=0, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    config = CONFIGS[kind] | changes
    (folder / "config.json").write_text(json.dumps(config))

    ids = {piece: index for index, piece in enumerate(PIECES)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.add_special_tokens(PIECES[:4])
    tokenizer.save(str(folder / "tokenizer.json"))

    entries = encoder_entries(architecture(Checkpoint(str(folder))))
    shapes = {f"{kind}.{name}": shape for _, name, shape in entries}
    pooler = "bert.pooler.dense" if kind == "bert" else "pooler.dense"
    shapes |= {f"{pooler}.weight": (8, 8), f"{pooler}.bias": (8,)}
    shapes |= {"classifier.weight": (3, 8), "classifier.bias": (3,)}
    random = np.random.default_rng(seed)
    tensors = {
        name: random.normal(name.endswith("Norm.weight"), 0.4, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    return folder


def tiny_encoder(kind):
    """A folder that all processes share, so that a run of one opens in another."""
    folder = Path(tempfile.gettempdir(), f"diin-tiny-{kind}-{key_of(Path(__file__).read_text())}")
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "model.safetensors").is_file():
            write_encoder(folder, kind, num_hidden_layers=1)
    return folder
