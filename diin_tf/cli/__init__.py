"""The `diin` command. Each command imports what it needs when it runs, so help comes at once."""

import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from diin_data.errors import needing_full_install
from diin_data.progress import printable, show_progress
from diin_tf.cli.arguments import parse
from diin_tf.errors import Interrupted, RunError, UserError

_BROKEN_PIPE = 141  # 128 + SIGPIPE, which Windows lacks


def main(argv: Sequence[str] | None = None) -> int:
    def command() -> int | None:
        with needing_full_install("--import"):
            arguments = parse(sys.argv[1:] if argv is None else argv)
        module, function = arguments.handler.split(".")
        with needing_full_install("training" if module == "training" else f"`diin {function}`"):
            return getattr(import_module(f"diin_tf.cli.{module}"), function)(arguments)

    return exit_status(command)


def exit_status(command: Callable[[], int | None]) -> int:
    """Runs a command, and reports what a user can mend as one line."""
    show_progress(force=True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = command()
        sys.stdout.flush()
        return status or 0
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except (UserError, OSError) as error:
        return _fail(f"error: {error}", 2)
    except RunError as error:
        return _fail(f"error: {error}", 1)
    except Interrupted as interruption:
        return _fail(str(interruption), 128 + interruption.signal_number)
    except KeyboardInterrupt:
        return _fail("interrupted", 128 + signal.SIGINT)


def _fail(message: str, status: int) -> int:
    print(f"diin: {printable(' '.join(message.splitlines()))}", file=sys.stderr)
    return status
