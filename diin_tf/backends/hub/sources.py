"""Finds a model: in a folder, on the hub, or in the cache if the hub cannot be reached."""

import os
import re

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError

from diin_data.progress import log
from diin_tf.errors import UserError

_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")
_CONFIG = "config.json"


def source_of(name: str) -> str:
    """What `from_pretrained` takes. A folder comes before a model of the same name."""
    folder = os.path.expanduser(name)
    if os.path.isdir(folder):
        if not os.path.isfile(os.path.join(folder, _CONFIG)):
            raise UserError(f"{name} is no model in Hugging Face's format: it has no {_CONFIG}")
        return folder
    if not _HUB_NAME.fullmatch(name):
        raise UserError(f"{name} is neither a folder nor a name of the form OWNER/NAME")
    if (problem := _connection_problem(name)) is None:
        return name
    config = huggingface_hub.try_to_load_from_cache(name, _CONFIG)
    if not isinstance(config, str):
        raise UserError(
            f"{name} is no folder or downloaded model, and the hub cannot be reached ({problem})"
        )
    log.info(f"The hub cannot be reached, so the downloaded files of {name} are used")
    return os.path.dirname(config)


def _connection_problem(name: str) -> str | None:
    """Asks once. Without a network, `transformers` would retry each file for half a minute."""
    url = huggingface_hub.hf_hub_url(name, _CONFIG)
    try:
        huggingface_hub.get_hf_file_metadata(url)
    except HfHubHTTPError:  # the hub has answered, and loading will report what it said
        return None
    except Exception as error:  # the type depends on the hub's HTTP library
        if huggingface_hub.is_offline_mode():
            return "HF_HUB_OFFLINE is set"
        return str(error) or type(error).__name__
    return None
