"""Progress and warnings, which all go to standard error."""

import logging
import re
import sys
from collections.abc import Iterable
from functools import partial
from typing import Any

from tqdm import tqdm

log = logging.getLogger("diin_tf")

# Control characters, and those that reorder a line, can command a terminal.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Users' text as one harmless line: an escape character shows as `\\x1b`."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def _make_printable(record: logging.LogRecord) -> bool:
    record.msg, record.args = printable(record.getMessage()), None
    return True


log.addFilter(_make_printable)


class _ProgressLines(tqdm):
    """A bar for log files: plain lines, which are never redrawn or erased."""

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if msg is None:
            self.bar_format = (
                "{desc}: {n_fmt}/{total_fmt} [{elapsed}<{remaining}{postfix}]"
                if self.total and self.n <= self.total
                else "{desc}: {n_fmt} [{elapsed}{postfix}]"
            )
            print(self, file=self.fp, flush=True)

    def clear(self, nolock: bool = False) -> None:
        pass


_ON_SCREEN = partial(tqdm, delay=1, mininterval=0.2)
_IN_LOG = partial(_ProgressLines, delay=30, mininterval=30, maxinterval=60)


class _StandardError(logging.Handler):
    """Writes above any progress bar, to whatever `sys.stderr` is at the time."""

    def emit(self, record: logging.LogRecord) -> None:
        line = ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()
        if _can_redraw():
            tqdm.write(line, file=sys.stderr)
        else:
            print(line, file=sys.stderr, flush=True)


def show_progress(force: bool = False) -> None:
    """Turns on messages and progress bars. Unless forced, a program's own set-up wins."""
    if force or log.level == logging.NOTSET:
        log.setLevel(logging.INFO)
    if force or not log.hasHandlers():
        log.handlers, log.propagate = [_StandardError()], False


def _can_redraw() -> bool:
    """A notebook is no terminal, but redraws a line as one does."""
    return sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")


def progress_bar(description: str, items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """Appears only on long work, and in a log file as a line now and then."""
    bar = _ON_SCREEN if _can_redraw() else _IN_LOG
    style = {"unit": " pairs", "leave": False, **options}
    return bar(items, printable(description), disable=not log.isEnabledFor(logging.INFO), **style)
