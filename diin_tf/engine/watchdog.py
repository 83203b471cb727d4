"""Ends a process that hangs in native code, where no thread and no signal handler of ours runs."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGKILL = 9  # Windows lacks the name, and kills for this number too


@contextmanager
def killed_after(seconds: float, last_words: str) -> Iterator[None]:
    """Kills this process, with a line on standard error, unless the block ends in time."""
    command = [sys.executable, "-I", "-S", __file__, str(os.getpid()), str(seconds), last_words]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()


def _watch(process: int, seconds: float, last_words: str) -> None:
    reader = threading.Thread(target=os.read, args=(0, 1), daemon=True)  # ends if the process does
    reader.start()
    reader.join(seconds)
    if reader.is_alive():
        print(last_words, file=sys.stderr, flush=True)
        os.kill(process, _SIGKILL)


if __name__ == "__main__":
    _watch(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3])
