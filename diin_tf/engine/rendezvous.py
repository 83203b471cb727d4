"""Workers wait for each other by notes in the run folder, until TensorFlow can take over.

Once they have joined, TensorFlow's coordination service finds a dead worker and passes errors on.
While they join, it waits for a missing one without end, and cannot say why that one has failed.
"""

import _thread
import errno
import json
import os
import re
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from diin_data.files import writing_to
from diin_data.progress import log
from diin_tf.engine.watchdog import killed_after
from diin_tf.engine.workers import Workers
from diin_tf.errors import Interrupted, RunError, UserError

_JOIN_SECONDS = 120
_LINGER_SECONDS = 15  # a worker that fails waits so long for those that have not started
_PAUSE_SECONDS = 0.5
_LONGEST_CAUSE = 1000

_joined: set[Workers] = set()  # TensorFlow keeps our port until the process ends


class _Note(NamedTuple):
    time: int = 0  # only a note that changes counts, since an earlier attempt leaves its own
    facts: Mapping[str, object] | None = None  # once the worker is ready to join
    cause: str | None = None  # once it has failed


@contextmanager
def meeting_workers(run_dir: str | os.PathLike[str] | None) -> Iterator["Rendezvous | None"]:
    """Around all that a worker does. None if this process trains alone."""
    if (workers := Workers.find()) is None:
        yield None
        return
    rendezvous = Rendezvous(workers, Path(os.path.expanduser(run_dir or "runs")))
    with _environment(workers.environment()), rendezvous.attended():
        yield rendezvous


class Rendezvous:
    """Until `training_begins`, SIGTERM or another worker's failure raises in the main thread."""

    def __init__(self, workers: Workers, folder: Path) -> None:
        self.workers = workers
        self.abort_others: Callable[[str], None] = lambda message: None  # set once all have joined
        self._folder = folder / ".workers"
        self._paths = [self._folder / f"{quote(a, safe='')}.json" for a in workers.addresses]
        self._seconds = _join_seconds()
        self._own = _Note()
        self._notes: dict[int, _Note] = {}
        self._last_read: dict[int, tuple[bytes, float]] = {}  # and when it last changed
        self._lock, self._is_over = threading.RLock(), threading.Event()
        self._is_joining = self._is_training = False
        self._cause: str | None = None  # another worker's
        self._raised: BaseException | None = None
        self._sigterm = ExitStack()
        self._has_sigterm = False

    @contextmanager
    def attended(self) -> Iterator["Rendezvous"]:
        with writing_to(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            for index, path in enumerate(self._paths):
                path.touch()  # a network file system remembers that a file was missing
                self._last_read[index] = path.read_bytes(), time.monotonic()
        try:
            self._take_sigterm()
            threading.Thread(target=self._watch, daemon=True).start()
            if self.workers not in _joined:
                self._check_port()
            yield self
        except BaseException as error:
            self._stop_watching()
            self._report(raised := self._raised or error)
            if raised is not error:  # an import, say, has wrapped it
                raise raised from None
            raise
        finally:
            self._stop_watching()

    @contextmanager
    def joining(self, facts: Mapping[str, object]) -> Iterator[None]:
        """Waits until all are ready with the same `facts`."""
        name, others = self.workers.name, self.workers.others
        if others:
            log.info(f"This is {name(self.workers.index)}; waiting for the others")
        self._exchange(facts=facts)
        while any(self._notes.get(index, _Note()).facts is None for index in others):
            self._raise_if_failed()
            time.sleep(_PAUSE_SECONDS / 10)
        self._raise_if_failed()
        for index in sorted(others):
            theirs = self._notes[index].facts or {}
            if keys := [key for key in facts if theirs.get(key) != facts[key]]:
                raise UserError(
                    f"{name(index)} has another job, with other values for {', '.join(keys)};"
                    " start the same command on the same files"
                )
        self._is_joining = True
        last_words = (
            f"diin: error: the workers did not connect within DIIN_JOIN_SECONDS={self._seconds}:"
            f" one has died, or cannot be reached at {', '.join(self.workers.addresses)}"
        )
        with killed_after(self._seconds, last_words):  # TensorFlow holds the interpreter's lock
            yield
        _joined.add(self.workers)
        if self._has_sigterm:  # TensorFlow has set a handler that ignores it
            signal.signal(signal.SIGTERM, self._on_sigterm)

    def training_begins(self) -> None:
        """From here on the loop handles signals, and a failure shows in its next collective."""
        self._stop_watching()
        self._raise_if_failed()
        self._is_training = True

    def cause(self, message: str) -> str:
        """Why a collective has failed, given TensorFlow's message."""
        self._exchange()  # the chief may have left before TensorFlow passed its cause on
        if reported := re.search("<cause>(.*?)</cause>", message, re.S):
            self._cause = reported[1]
        elif not self._cause and (task := re.search(r"aborted by.*?/task:(\d+)", message, re.S)):
            name = self.workers.name(int(task[1]))
            self._cause = f"{name} was killed, has crashed or cannot be reached"
        self._cause = self._cause or " ".join(message.split())[-200:]
        return self._cause

    def _exchange(self, **changes: object) -> None:
        """Reads first, so that a worker whose note we have seen also sees ours change."""
        with self._lock:
            found = {}
            for index in self.workers.others:
                with suppress(OSError, ValueError):  # it is being written
                    text = self._paths[index].read_bytes()
                    if text != self._last_read[index][0]:
                        found[index] = _Note(*json.loads(text))
                        self._last_read[index] = text, time.monotonic()
            self._own = self._own._replace(time=time.time_ns(), **changes)  # type: ignore[arg-type]
            with suppress(OSError):  # in place, since other machines see a renamed file late
                self._paths[self.workers.index].write_text(json.dumps(self._own))
            self._cause = self._cause or next((n.cause for n in found.values() if n.cause), None)
            self._notes |= found

    def _watch(self) -> None:
        while True:
            with self._lock:
                if self._is_over.is_set():
                    return
                self._exchange()
                self._cause = self._cause or self._absence()
                if self._cause:
                    if self._has_sigterm:
                        _thread.interrupt_main(signal.SIGTERM)
                    return
            self._is_over.wait(_PAUSE_SECONDS)

    def _absence(self) -> str | None:
        for index in () if self._is_joining else sorted(self.workers.others):
            if time.monotonic() - self._last_read[index][1] > self._seconds:
                if index in self._notes:
                    return f"{self.workers.name(index)} was killed or has crashed"
                return (
                    f"{self.workers.name(index)} did not start within {self._seconds} seconds, or"
                    f" does not see {self._folder.parent}; DIIN_JOIN_SECONDS allows more time"
                )
        return None

    def _raise_if_failed(self) -> None:
        if self._raised:  # something has swallowed it
            raise self._raised
        if self._cause:
            raise RunError(self._cause)

    def _report(self, error: BaseException) -> None:
        if self._is_training and isinstance(error, Interrupted):
            return  # all stop at this step, and the chief saves it
        is_own, is_stopped = not self._cause, isinstance(error, Interrupted | KeyboardInterrupt)
        is_plain = isinstance(error, UserError | RunError)
        text = (str(error) if is_plain else f"{type(error).__name__}: {error}")[:_LONGEST_CAUSE]
        name = self.workers.name(self.workers.index)
        cause = self._cause or f"{name} {'was stopped' if is_stopped else f'failed: {text}'}"
        self._exchange(cause=cause)
        if is_own:
            self.abort_others(f"<cause>{cause}</cause>")
        deadline = time.monotonic() + (_LINGER_SECONDS if is_own and not is_stopped else 1)
        while self._notes.keys() != self.workers.others and time.monotonic() < deadline:
            time.sleep(_PAUSE_SECONDS)
            self._exchange()

    def _check_port(self) -> None:
        port = self.workers.host_and_port(self.workers.index)[1]
        try:
            socket.create_server(("", port)).close()
        except OSError as error:
            cause = "is in use" if error.errno == errno.EADDRINUSE else f"is refused ({error})"
            name = self.workers.name(self.workers.index)
            raise UserError(f"port {port} of {name} {cause}; give that worker another") from error

    def _take_sigterm(self) -> None:
        if threading.current_thread() is threading.main_thread():  # no other gets signals
            previous = signal.signal(signal.SIGTERM, self._on_sigterm) or signal.SIG_DFL
            self._sigterm.callback(signal.signal, signal.SIGTERM, previous)
            self._has_sigterm = True

    def _stop_watching(self) -> None:
        self._has_sigterm = False
        with self._lock:
            self._is_over.set()
        self._sigterm.close()

    def _on_sigterm(self, number: int, _: object) -> None:
        if self._has_sigterm and self._raised is None:
            stopped = Interrupted("stopped before training began", number)
            self._raised = RunError(self._cause) if self._cause else stopped
            raise self._raised


def _join_seconds() -> int:
    text = os.environ.get("DIIN_JOIN_SECONDS") or str(_JOIN_SECONDS)
    if not text.isdecimal() or not 0 < int(text) <= threading.TIMEOUT_MAX:
        raise UserError(f"DIIN_JOIN_SECONDS must be a whole number from 1, not {text!r}")
    return int(text)


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)
