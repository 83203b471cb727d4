"""Progress and warnings, which all go to standard error."""

import logging
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

log = logging.getLogger("diin_tf")

_STYLES: dict[bool, dict[str, Any]] = {
    True: {"delay": 1, "mininterval": 0.2},
    False: {
        "delay": 30,
        "mininterval": 30,
        "maxinterval": 60,
        "position": 0,
        "bar_format": "{desc}: {n_fmt}/{total_fmt} [{elapsed}<{remaining}{postfix}]\n",
    },
}


def progress_bar(description: str, items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """Appears only on long work, and in a log file as a line now and then."""
    style = {"unit": " pairs", "leave": False, **_STYLES[sys.stderr.isatty()], **options}
    return tqdm(items, description, disable=not log.isEnabledFor(logging.INFO), **style)


def logging_above_bars() -> AbstractContextManager[None]:
    return logging_redirect_tqdm([log]) if sys.stderr.isatty() else nullcontext()
