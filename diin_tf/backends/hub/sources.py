"""Finds a model: in a folder, in the hub's cache, or else on the hub."""

import json
import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError

from diin_data.encoders.checkpoint import HUB_NAME
from diin_tf.errors import UserError

_CONFIG = "config.json"
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")


class Source(NamedTuple):
    """What `from_pretrained` takes."""

    name: str  # of a folder, or of a model on the hub
    revision: str | None = None


def source_of(name: str) -> Source:
    """A folder comes before a model of the same name."""
    folder = os.path.expanduser(name)
    if os.path.isdir(folder):
        if not os.path.isfile(os.path.join(folder, _CONFIG)):
            raise UserError(f"{name} is no model in Hugging Face's format: it has no {_CONFIG}")
        return Source(folder)
    if not (parts := HUB_NAME.fullmatch(name)):
        raise UserError(f"{name} is neither a folder nor a name of the form OWNER/NAME[@REVISION]")
    source = Source(parts["repository"], parts["revision"])
    if downloaded := _downloaded(source):
        return Source(str(downloaded))  # given a name, `transformers` asks the hub about each file
    if problem := _connection_problem(source):
        raise UserError(
            f"{name} is no folder or downloaded model, and the hub cannot be reached ({problem})"
        )
    return source


def _downloaded(source: Source) -> Path | None:
    """The model's folder in the cache, unless its download stopped early."""
    find = partial(huggingface_hub.try_to_load_from_cache, source.name, revision=source.revision)
    config = find(_CONFIG)
    # The cache also remembers that a model lacks a file.
    tokenizer = find("tokenizer_config.json")
    if not isinstance(config, str) or tokenizer is None:
        return None
    folder = Path(config).parent
    return folder if any(_is_whole(folder / weights) for weights in _WEIGHTS) else None


def _is_whole(weights: Path) -> bool:
    if not (index := weights.with_name(f"{weights.name}.index.json")).is_file():
        return weights.is_file()
    shards = json.loads(index.read_text())["weight_map"].values()
    return all(weights.with_name(shard).is_file() for shard in shards)


def _connection_problem(source: Source) -> str | None:
    """Asks once. Without a network, `transformers` would retry each file for half a minute."""
    url = huggingface_hub.hf_hub_url(source.name, _CONFIG, revision=source.revision)
    try:
        huggingface_hub.get_hf_file_metadata(url)
    except HfHubHTTPError:  # the hub has answered, and loading will report what it said
        return None
    except Exception as error:  # the type depends on the hub's HTTP library
        if huggingface_hub.is_offline_mode():
            return "HF_HUB_OFFLINE is set"
        return str(error) or type(error).__name__
    return None
