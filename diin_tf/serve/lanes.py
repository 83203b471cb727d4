"""The queue. Jobs of like size share a lane, so long ones cannot delay or crowd out short ones."""

import asyncio
import threading
import traceback
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import cast

import numpy as np
from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from diin_data.featurisers import Arrays
from diin_data.progress import log
from diin_data.reading.pairs import Pair
from diin_tf.checking.relevance import WordStatistics
from diin_tf.errors import UserError
from diin_tf.inference.backend import Backend
from diin_tf.inference.predictor import Predictor
from diin_tf.serve.jobs import Item, Job, Output
from diin_tf.serve.limits import queue_full

_BATCH_WORK = 64
_THREADS = 2  # one batch is featurised, or answered over HTTP, while the model runs the other
_SLICE_TOKENS = 1024

Answer = asyncio.Future[list[object]]
Outcome = list[object] | Exception
Batch = dict[Answer, Job]


class Scheduler:
    """Sends each job to the lane for its size, and waits for it as long as its client does."""

    def __init__(self, model: Predictor) -> None:
        # In short pairs: each lane's largest job, and the work that it holds.
        self._lanes = [
            (16, BatchingLane(model, 512)),
            (256, SlicingLane(model, 2048)),
            (4096, SlicingLane(model, 16_384)),
        ]
        self._last = SlicingLane(model, 65_536)  # takes any job

    async def results(self, job: Job[Item, Output], request: Request) -> list[Output]:
        answer = self._lane(job).submit(job)
        # Once the body is read, the next message says that the client has left or is answered.
        leaving = asyncio.ensure_future(request.receive())
        leaving.add_done_callback(lambda _: answer.cancel())
        try:
            return cast(list[Output], await answer)
        except asyncio.CancelledError:
            if leaving.done():
                raise ClientDisconnect from None
            raise
        except (UserError, HTTPException):
            raise
        except Exception as error:
            # Its message may quote the request.
            places = (f"{f.filename}:{f.lineno}" for f in traceback.extract_tb(error.__traceback__))
            log.error(f"a request failed with {type(error).__name__} at {' > '.join(places)}")
            raise HTTPException(500, f"the model failed with {type(error).__name__}") from None

    def _lane(self, job: Job) -> "Lane":
        for largest, lane in self._lanes:
            if job.work <= largest:
                return lane
        return self._last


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


class BatchingLane(Lane):
    """Short jobs that arrive while the model is busy become its next batch. No timer fills it.

    Clients that wait for each answer settle into two batches of equal size. A batch takes at most
    half of the lane's work, and a second starts only when as much waits as is running.
    """

    def __init__(self, model: Predictor, capacity: int) -> None:
        super().__init__(capacity)
        self._model = replace(model, backend=_InOneThread(model.backend))
        self._threads = ThreadPoolExecutor(_THREADS, "batches")
        self._waiting: Batch = {}
        self._running: dict[asyncio.Future[list[Outcome]], int] = {}  # with their work

    def _start(self, job: Job, answer: Answer) -> None:
        self._waiting[answer] = job
        # After the other requests that the event loop has already read.
        answer.get_loop().call_soon(lambda: self._dispatch(self.work))

    def _dispatch(self, load: int) -> None:
        loop = asyncio.get_running_loop()
        while len(self._running) < _THREADS and self.work >= 2 * sum(self._running.values()):
            if not (batch := self._next_batch(min((load + 1) // _THREADS, _BATCH_WORK))):
                return
            jobs = list(batch.values())
            outcomes = loop.run_in_executor(self._threads, self._outcomes, jobs)
            outcomes.add_done_callback(partial(self._finish_batch, batch))
            self._running[outcomes] = sum(job.work for job in jobs)

    def _finish_batch(self, batch: Batch, outcomes: asyncio.Future[list[Outcome]]) -> None:
        del self._running[outcomes]
        load = self.work  # with this batch, whose clients are likely to be back
        for (answer, job), outcome in zip(batch.items(), outcomes.result(), strict=True):
            self._finish(job, answer, outcome)
        self._dispatch(load)

    def _next_batch(self, most_work: int) -> Batch:
        """The oldest job, and others of its kind."""
        batch: Batch = {}
        kind, work = None, 0
        for answer, job in list(self._waiting.items()):
            if answer.cancelled():
                self._finish(self._waiting.pop(answer), answer, [])
            elif not batch or (job.kind == kind and work + job.work <= most_work):
                batch[answer] = self._waiting.pop(answer)
                kind, work = job.kind, work + job.work
        return batch

    def _outcomes(self, jobs: list[Job]) -> list[Outcome]:
        """If a batch fails, each job is tried alone, so that only the one at fault fails."""
        try:
            results = iter(jobs[0].answer(self._model, [i for job in jobs for i in job.items]))
        except Exception as error:
            return [error] if len(jobs) == 1 else [self._outcomes([job])[0] for job in jobs]
        return [list(islice(results, len(job.items))) for job in jobs]


class _Dropped(Exception):
    """Nobody waits for the answer any more."""


class SlicingLane(Lane):
    """Each longer job has a thread, and they take turns, a slice of work at a time."""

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


class _InOneThread(Backend):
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


class _Sliced(_InOneThread):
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
