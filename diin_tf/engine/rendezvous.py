"""Workers meet here before they join in TensorFlow, which waits for a missing one without end.

They stay in touch until the run is over, so that each can say why another has failed.
"""

import _thread
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from diin_data.progress import log
from diin_tf.engine.links import Links, Message
from diin_tf.engine.watchdog import killed_after
from diin_tf.engine.workers import Workers
from diin_tf.errors import Interrupted, RunError, UserError

_JOIN_SECONDS = 120
_LINGER_SECONDS = 15  # a worker that fails waits so long for those that have not started
_LONGEST_CAUSE = 1000

_joined: set[Workers] = set()  # TensorFlow keeps our port until the process ends


@contextmanager
def meeting_workers() -> Iterator["Rendezvous | None"]:
    """Around all that a worker does. None if this process trains alone."""
    if (workers := Workers.find()) is None:
        yield None
        return
    with _environment(workers.environment()), Rendezvous(workers).attended() as rendezvous:
        yield rendezvous


class Rendezvous:
    """Until `training_begins`, SIGTERM or another worker's failure raises in the main thread."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.on_failure: Callable[[], None] = lambda: None  # called in another thread
        self._others = set() if workers in _joined else workers.others
        self._seconds = _join_seconds()
        self._links = Links(workers, self._receive)
        self._ready: dict[int, Mapping[str, Any]] = {}
        self._gone: set[int] = set()
        self._cause: str | None = None
        self._raised: BaseException | None = None
        self._is_training = False
        self._previous_handler: Any = None  # of SIGTERM, while it is ours

    @contextmanager
    def attended(self) -> Iterator["Rendezvous"]:
        deadline = threading.Timer(self._seconds, self._miss_the_absent)
        with ExitStack() as stack:
            stack.callback(self._links.close)
            stack.callback(deadline.cancel)
            stack.callback(self._return_sigterm)
            try:
                self._take_sigterm()
                if self.workers not in _joined:
                    deadline.start()
                    self._links.open()
                yield self
            except BaseException as error:
                self._return_sigterm()
                self._report(self._raised or error)
                if self._raised not in (None, error):  # an import, say, has wrapped it
                    raise self._raised from None  # type: ignore[misc]
                raise
            self._links.send({"left": None})

    @contextmanager
    def joining(self, facts: Mapping[str, Any]) -> Iterator[None]:
        """Waits until all are ready with the same `facts`, and lends our port to TensorFlow."""
        if self._others:
            log.info(f"This is {self.workers.name(self.workers.index)}; waiting for the others")
        self._wait_for(lambda: not self._absent())
        self._links.send({"ready": facts})
        self._wait_for(lambda: self._ready.keys() == self._others)
        for index, theirs in sorted(self._ready.items()):
            if keys := [key for key in facts if theirs.get(key) != facts[key]]:
                raise UserError(
                    f"{self.workers.name(index)} has another job, with other values for"
                    f" {', '.join(keys)}; start the same command on the same files"
                )
        self._links.free_port()
        last_words = (
            "diin: error: a worker died while all were joining, or they need more than"
            f" DIIN_JOIN_SECONDS={self._seconds}; start all workers again"
        )
        with killed_after(self._seconds, last_words):  # TensorFlow holds the interpreter's lock
            yield
        _joined.add(self.workers)
        if self._previous_handler is not None:  # TensorFlow has set a handler that ignores it
            signal.signal(signal.SIGTERM, self._on_sigterm)

    def training_begins(self) -> None:
        """From here on the loop handles signals, and a failure shows in its next collective."""
        self._return_sigterm()
        self._raise_if_failed()
        self._is_training = True

    def cause(self, patience: float = 1) -> str | None:
        """Why another worker has failed. TensorFlow may notice a moment before we hear of it."""
        with self._links.changed:
            return self._links.changed.wait_for(lambda: self._cause, patience)

    def _absent(self) -> set[int]:
        return self._others - (self._links.reached.keys() & self._links.heard.keys())

    def _wait_for(self, condition: Callable[[], bool]) -> None:
        with self._links.changed:
            while not (condition() or self._cause or self._raised):
                self._links.changed.wait(0.1)  # signal handlers run between the waits
        self._raise_if_failed()

    def _raise_if_failed(self) -> None:
        if self._raised:  # something has swallowed it
            raise self._raised
        if self._cause:
            raise RunError(self._cause)

    def _receive(self, index: int, message: Message | None) -> None:
        if message and "ready" in message:
            self._ready[index] = message["ready"]
        elif index not in self._gone:
            self._gone.add(index)
            silent = f"{self.workers.name(index)} was killed, has crashed or cannot be reached"
            if cause := message["left"] if message else silent:
                self._fail(cause)

    def _miss_the_absent(self) -> None:
        with self._links.changed:
            if absent := self._absent():
                self._gone |= absent
                self._fail(
                    f"{', '.join(map(self.workers.name, sorted(absent)))} did not start within"
                    f" {self._seconds} seconds, or cannot be reached; DIIN_JOIN_SECONDS allows"
                    " more time"
                )
                self._links.changed.notify_all()

    def _fail(self, cause: str) -> None:
        if self._cause is None:
            self._cause = cause
            self.on_failure()
            if self._previous_handler is not None:
                _thread.interrupt_main(signal.SIGTERM)

    def _report(self, error: BaseException) -> None:
        is_stopped = isinstance(error, Interrupted | KeyboardInterrupt)
        if self._is_training and isinstance(error, Interrupted):
            self._links.send({"left": None})  # all stop at this step, and the chief saves it
            return
        is_plain = isinstance(error, UserError | RunError)
        text = (str(error) if is_plain else f"{type(error).__name__}: {error}")[:_LONGEST_CAUSE]
        name = self.workers.name(self.workers.index)
        with self._links.changed:
            cause = self._cause or f"{name} {'was stopped' if is_stopped else f'failed: {text}'}"
            self._links.changed.wait_for(
                lambda: self._others <= self._links.reached.keys() | self._gone,
                1 if is_stopped or self._cause else _LINGER_SECONDS,
            )
        self._links.send({"left": cause})

    def _take_sigterm(self) -> None:
        if threading.current_thread() is threading.main_thread():  # no other gets signals
            self._previous_handler = (
                signal.signal(signal.SIGTERM, self._on_sigterm) or signal.SIG_DFL
            )

    def _return_sigterm(self) -> None:
        with self._links.changed:
            handler, self._previous_handler = self._previous_handler, None
        if handler is not None:
            signal.signal(signal.SIGTERM, handler)

    def _on_sigterm(self, number: int, _: object) -> None:
        if self._previous_handler is not None and self._raised is None:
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
