"""The lane for short jobs: those that arrive while the model is busy become its next batch."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice

from diin_tf.inference.predictor import Predictor
from diin_tf.serve.jobs import Job
from diin_tf.serve.lanes import Answer, InOneThread, Lane, Outcome

_BATCH_WORK = 64
_THREADS = 2  # one batch is featurised, or answered over HTTP, while the model runs the other

Batch = dict[Answer, Job]


class BatchingLane(Lane):
    """An idle model starts at once: there is no timer for a batch to fill.

    Clients that wait for each answer settle into two batches of equal size. A batch takes at most
    half of the lane's work, and a second starts only when as much waits as is running.
    """

    def __init__(self, model: Predictor, capacity: int) -> None:
        super().__init__(capacity)
        self._model = replace(model, backend=InOneThread(model.backend))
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
