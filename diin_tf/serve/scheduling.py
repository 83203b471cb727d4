"""Sends each job to the lane for its size, and waits for it as long as its client does."""

import asyncio
import traceback
from typing import Any

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from diin_data.progress import log
from diin_tf.errors import UserError
from diin_tf.inference.predictor import Predictor
from diin_tf.serve.batching import BatchingLane
from diin_tf.serve.jobs import Job
from diin_tf.serve.lanes import Lane
from diin_tf.serve.slicing import SlicingLane

# In short pairs: each lane's largest job, and the work that it holds. The last takes any job.
_LANES = [(BatchingLane, 16, 512), (SlicingLane, 256, 2048), (SlicingLane, 4096, 16_384)]
_LAST_CAPACITY = 65_536


class Scheduler:
    def __init__(self, model: Predictor) -> None:
        self._lanes = [(largest, kind(model, capacity)) for kind, largest, capacity in _LANES]
        self._last = SlicingLane(model, _LAST_CAPACITY)

    async def results(self, job: Job, request: Request) -> list[Any]:
        answer = self._lane(job).submit(job)
        # Once the body is read, the next message says that the client has left or is answered.
        leaving = asyncio.ensure_future(request.receive())
        leaving.add_done_callback(lambda _: answer.cancel())
        try:
            return await answer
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

    def _lane(self, job: Job) -> Lane:
        for largest, lane in self._lanes:
            if job.work <= largest:
                return lane
        return self._last
