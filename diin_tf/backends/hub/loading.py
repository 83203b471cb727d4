"""Reads a model from the hub or a folder, without running any code that comes with it."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pickle import UnpicklingError

import torch
import transformers
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from transformers import PretrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

from diin_data.progress import log
from diin_tf.backends.hub.sources import Source
from diin_tf.errors import UserError

_REFUSED = (401, 403, 404)
_FETCH_KERNELS = ("mra", "yoso")  # model types that download code, as many quantised ones do


def load_config(source: Source) -> PretrainedConfig:
    config = transformers.AutoConfig.from_pretrained(
        source.name, revision=source.revision, trust_remote_code=False
    )
    classes = config.architectures or []
    if classes and not any(name.endswith("ForSequenceClassification") for name in classes):
        raise _no_classifier(source, f"it is a {classes[0]}")
    if config.num_labels < 2 or config.problem_type not in (None, "single_label_classification"):
        raise _no_classifier(source, "it gives scores, and does not choose among labels")
    if config.model_type in _FETCH_KERNELS or getattr(config, "quantization_config", None):
        raise UserError(f"{source.name} may download kernels, and code from the hub is never run")
    return config


def load_tokenizer(source: Source) -> PreTrainedTokenizerBase:
    # A "</s>" in a user's text is text, and must not end the sentence.
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        source.name, revision=source.revision, trust_remote_code=False, split_special_tokens=True
    )
    # Without its files, transformers makes an empty tokenizer instead of failing.
    if not tokenizer.get_vocab().keys() - {*tokenizer.all_special_tokens, "▁"}:
        raise _no_classifier(source, "it has no tokenizer")
    return tokenizer


def load_model(source: Source, config: PretrainedConfig) -> PreTrainedModel:
    model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
        source.name,
        revision=source.revision,
        config=config,
        dtype=torch.float32,
        output_loading_info=True,
        trust_remote_code=False,
        weights_only=True,  # a pickle may hold tensors, and nothing that runs
        use_kernels=False,  # these are code from the hub
        attn_implementation=None,  # the config could name such a kernel
        experts_implementation=None,
    )
    if missing := report["missing_keys"]:  # they would be random
        raise _no_classifier(source, f"it has no weights for {min(missing)}")
    return model.eval()


@contextmanager
def plain_errors(name: str) -> Iterator[None]:
    """The libraries raise many types of error for a bad model, most with several paragraphs."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"cannot load {name}: {_reason(error)}") from error


@contextmanager
def quietly() -> Iterator[None]:
    """Hides the reports of `transformers`, and its progress bars except on a terminal."""
    settings = transformers.logging
    verbosity = settings.get_verbosity()
    is_watched = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)
    hides_bars = settings.is_progress_bar_enabled() and not is_watched
    settings.set_verbosity_error()
    if hides_bars:
        settings.disable_progress_bar()
    try:
        yield
    finally:
        settings.set_verbosity(verbosity)
        if hides_bars:
            settings.enable_progress_bar()


def _no_classifier(source: Source, reason: str) -> UserError:
    return UserError(f"{source.name} is no classifier of sentence pairs: {reason}")


def _reason(error: BaseException) -> str:
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    if any(isinstance(c, HfHubHTTPError) and c.response.status_code in _REFUSED for c in causes):
        return "there is no such folder, and the hub has no such model or revision, or refuses it"
    if any(isinstance(cause, LocalEntryNotFoundError) for cause in causes):
        return "some of its files are not downloaded, and the hub cannot be reached"
    if any(isinstance(cause, UnpicklingError) for cause in causes):
        return "its weights are damaged, or a pickle that holds more than tensors"
    if "trust_remote_code" in str(error):
        return "it needs code of its own, which is never run"
    return str(error).strip().partition("\n")[0] or type(error).__name__
