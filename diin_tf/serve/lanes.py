"""The queue. Jobs of like size share a lane, so long ones cannot delay or crowd out short ones."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from diin_data.featurisers import Arrays
from diin_data.reading.pairs import Pair
from diin_tf.inference.backend import Backend
from diin_tf.inference.relevance import WordStatistics
from diin_tf.serve.jobs import Job
from diin_tf.serve.limits import queue_full

Answer = asyncio.Future[list[Any]]
Outcome = list[Any] | Exception


class Lane(ABC):
    """Only the event loop calls it. Cancelling an answer drops its job."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.work = capacity, 0

    def submit(self, job: Job) -> Answer:
        if self.work + job.work > self.capacity:
            raise queue_full()
        answer = asyncio.get_running_loop().create_future()
        self._start(job, answer)
        self.work += job.work
        return answer

    @abstractmethod
    def _start(self, job: Job, answer: Answer) -> None:
        """Sees to it that the event loop later calls `_finish`, also for a dropped job."""

    def _finish(self, job: Job, answer: Answer, outcome: Outcome) -> None:
        self.work -= job.work
        if answer.cancelled():
            return
        if isinstance(outcome, Exception):
            answer.set_exception(outcome)
        else:
            answer.set_result(outcome)


class InOneThread(Backend):
    """Another backend, which stays in its caller's thread."""

    overlaps_featurising = False

    def __init__(self, backend: Backend) -> None:
        self._backend, self.kind = backend, backend.kind

    def logits(self, pairs: Sequence[Pair], features: Arrays) -> np.ndarray:
        return self._backend.logits(pairs, features)

    def word_statistics(self, words: Sequence[str]) -> WordStatistics:
        return self._backend.word_statistics(words)

    def weight_bytes(self) -> Iterable[bytes]:
        return self._backend.weight_bytes()
