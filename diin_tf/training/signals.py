"""Defers Ctrl-C and SIGTERM to the end of a step, so that the run can be saved."""

import signal
import threading
from typing import Any

import numpy as np

from diin_tf.engine.devices import Cluster
from diin_tf.errors import Interrupted


class StopRequests:
    """Notes signals while it is entered. A second Ctrl-C ends the run at once."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._received: list[int] = []
        self._previous_handlers: dict[int, Any] = {}

    def __enter__(self) -> None:
        if threading.current_thread() is threading.main_thread():  # no other gets signals
            numbers = (signal.SIGINT, signal.SIGTERM)
            self._previous_handlers = {n: signal.signal(n, self._note) for n in numbers}

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous_handlers.items():
            signal.signal(number, handler)

    def _note(self, number: int, _: object) -> None:
        if number == signal.SIGINT and number in self._received:
            raise KeyboardInterrupt
        self._received.append(number)

    def raise_if_any(self) -> None:
        """Every worker must call this at the same point. A signal to one stops them all."""
        if self._cluster.sum_over_workers(np.array([len(self._received)]))[0]:
            number = self._received[0] if self._received else signal.SIGTERM
            raise Interrupted("stopped; the same command resumes", number)
