"""The lane for short jobs: those that arrive while the model is busy become its next batch."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

from diin_tf.inference.predictor import Predictor
from diin_tf.serve.jobs import Job
from diin_tf.serve.lanes import Answer, InOneThread, Lane, Outcome

_BATCH_WORK = 64


class BatchingLane(Lane):
    """It never waits for a batch to fill."""

    def __init__(self, model: Predictor, capacity: int) -> None:
        super().__init__(capacity)
        self._model = replace(model, backend=InOneThread(model.backend))
        self._thread = ThreadPoolExecutor(1, "batches")
        self._waiting: dict[Answer, Job] = {}
        self._running: asyncio.Task[None] | None = None

    def _start(self, job: Job, answer: Answer) -> None:
        self._waiting[answer] = job
        self._running = self._running or asyncio.create_task(self._run())

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        while batch := self._next_batch():
            outcomes = await loop.run_in_executor(self._thread, self._outcomes, [*batch.values()])
            for (answer, job), outcome in zip(batch.items(), outcomes, strict=True):
                self._finish(job, answer, outcome)
        self._running = None

    def _next_batch(self) -> dict[Answer, Job]:
        """The oldest job, and others of its kind."""
        batch: dict[Answer, Job] = {}
        kind, work = None, 0
        for answer, job in list(self._waiting.items()):
            if answer.cancelled():
                self._finish(self._waiting.pop(answer), answer, [])
            elif not batch or (job.kind == kind and work + job.work <= _BATCH_WORK):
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
