"""A lane for longer jobs: each has a thread, and they take turns, a slice of work at a time."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from diin_data.featurisers import Arrays
from diin_data.reading.pairs import Pair
from diin_tf.inference.backend import Backend
from diin_tf.inference.predictor import Predictor
from diin_tf.inference.relevance import WordStatistics
from diin_tf.serve.jobs import Job
from diin_tf.serve.lanes import Answer, InOneThread, Lane, Outcome

_SLICE_TOKENS = 1024


class _Dropped(Exception):
    """Nobody waits for the answer any more."""


class SlicingLane(Lane):
    def __init__(self, model: Predictor, capacity: int) -> None:
        super().__init__(capacity)
        self._model, self._turns = model, _Turns()

    def _start(self, job: Job, answer: Answer) -> None:
        threading.Thread(target=self._run, args=(job, answer), daemon=True).start()

    def _run(self, job: Job, answer: Answer) -> None:
        def stop_if_dropped() -> None:
            if answer.cancelled():
                raise _Dropped

        def pause() -> None:
            stop_if_dropped()
            self._turns.release()
            self._turns.acquire()
            stop_if_dropped()

        model = replace(self._model, backend=_Sliced(self._model.backend, pause))
        self._turns.acquire()
        try:
            stop_if_dropped()
            outcome: Outcome = job.answer(model, job.items)
        except Exception as error:
            outcome = error
        finally:
            self._turns.release()
        with suppress(RuntimeError):  # the server has stopped
            answer.get_loop().call_soon_threadsafe(self._finish, job, answer, outcome)


class _Turns:
    """A lock that threads get in the order in which they asked, which Python's is not."""

    def __init__(self) -> None:
        self._guard, self._line = threading.Lock(), deque[threading.Event]()

    def acquire(self) -> None:
        with self._guard:
            self._line.append(turn := threading.Event())
            self._line[0].set()
        turn.wait()

    def release(self) -> None:
        with self._guard:
            self._line.popleft()
            if self._line:
                self._line[0].set()


class _Sliced(InOneThread):
    """Pauses before each slice of pairs, and before each search for evidence."""

    def __init__(self, backend: Backend, pause: Callable[[], None]) -> None:
        super().__init__(backend)
        self._pause = pause

    def logits(self, pairs: Sequence[Pair], features: Arrays) -> np.ndarray:
        order = np.argsort(features["tokens"], kind="stable")  # like lengths need less padding
        slice_numbers = np.cumsum(features["tokens"][order]) // _SLICE_TOKENS
        found = []
        for rows in np.split(order, np.flatnonzero(np.diff(slice_numbers)) + 1):
            self._pause()
            own = {name: array[rows] for name, array in features.items()}
            found.append(super().logits([pairs[row] for row in rows], own))
        return np.concatenate(found)[np.argsort(order)]

    def word_statistics(self, words: Sequence[str]) -> WordStatistics:
        self._pause()
        return super().word_statistics(words)
