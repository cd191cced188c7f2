"""Makes a pool's runs on a Dask cluster: each is a task, placed by the scheduler."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, Self
from uuid import uuid4

import distributed
from msgspec import json

from mayday.agents.line import Asker
from mayday.core.errors import InputError, Paused
from mayday.runner import host
from mayday.runner.host import HostReply, HostRequest
from mayday.runner.slots import Gone, WorkerSlot
from mayday.runner.wire import WorkerRequest, WorkerResponse

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 120
"""So long, a run waits for a worker to come, or to come back."""
MOST_SLOTS = 256
_NEEDS = "docs/overnight.md says what each worker needs"


class Cluster:
    def __init__(self, address: str, halted: threading.Event) -> None:
        self._address, self._halted, self._pool = address, halted, uuid4().hex
        self._agents: dict[str, str] = {}
        # Dask logs each lost connection with a traceback. What it means here is said once.
        logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
        try:
            self._client: Any = distributed.Client(  # type: ignore[no-untyped-call]
                address, timeout=CONNECT_SECONDS, set_as_default=False, name="mayday"
            )
        except (OSError, ValueError, TypeError, AssertionError) as error:
            raise InputError(
                f"--cluster: no Dask scheduler answers at {address}: {error}"
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(Exception):  # workers that cannot be reached end their processes when idle
            if self._client.status == "running":
                self._client.run(_dismiss, self._pool, on_error="ignore")
        self._client.close()

    def slots(self, wanted: int | None) -> list[WorkerSlot]:
        """By default two for each of the cluster's threads, so that none waits for its next run."""
        threads = sum(self._client.nthreads().values())
        return [self] * (wanted or min(max(2 * threads, 4), MOST_SLOTS))

    def ask(self, request: WorkerRequest, patience: float, model: Asker) -> WorkerResponse | Gone:
        order = HostRequest(self._pool, host.code_of(request.spec), request, patience)
        worker, told = self._task(None, host.begin, json.encode(order))
        while told.response and told.response.question:
            answer = json.encode(model(told.response.question))
            _, told = self._task(worker, host.go_on, told.hosted, answer)
        if told.response is None:
            return told.gone or Gone()
        response, agent = told.response, request.spec.agent
        if response.error:
            raise InputError(f"on the Dask worker {worker}: {response.error}; {_NEEDS}")
        if self._agents.setdefault(agent, response.agent_hash) != response.agent_hash:
            raise InputError(f"the Dask workers do not all have the same code for {agent}")
        return response

    def watch(self) -> None:
        """Each worker watches its own processes."""

    def abandon(self) -> None:
        """A thread that waits for a run sees for itself that the pool has halted."""

    def close(self) -> None:
        """The processes are ended together, when the pool is left."""

    def _task(
        self, on: str | None, work: Callable[..., bytes], *given: object
    ) -> tuple[str, HostReply]:
        """Who did it, and what came of it. Dask places it again if it was for no one worker."""
        try:
            task = self._client.submit(_signed, work, *given, pure=False, workers=on and [on])
            # Dask's own timeout cancels a fetch, which the results of other threads may share.
            result = asyncio.run_coroutine_threadsafe(
                _fetched(task), self._client.loop.asyncio_loop
            )
            try:
                worker, told = self._awaited(result, on)
            finally:
                result.cancel()
        except distributed.KilledWorker:
            return "", HostReply(gone=Gone())
        except (InterruptedError, Paused):
            raise
        except Exception as error:
            if self._client.status != "running" or isinstance(error, CancelledError | OSError):
                raise Paused(f"the Dask scheduler at {self._address} has gone") from None
            raise InputError(f"the Dask cluster cannot make runs: {error}; {_NEEDS}") from None
        return worker, json.decode(told, type=HostReply)

    def _awaited(self, result: Future[Any], on: str | None) -> Any:
        staffed = time.monotonic()
        while not self._halted.is_set():
            with suppress(TimeoutError):
                return result.result(timeout=1)
            workers = self._client.nthreads()
            if on and on not in workers:
                return on, json.encode(HostReply(gone=Gone()))
            if workers:
                staffed = time.monotonic()
            elif time.monotonic() - staffed > WORKERLESS_SECONDS:
                raise Paused(f"the Dask cluster has had no worker for {WORKERLESS_SECONDS} s")
        raise InterruptedError("the pool was stopped")


async def _fetched(task: Any) -> Any:
    return await task


def _signed(work: Callable[..., bytes], *given: object) -> tuple[str, bytes]:
    return distributed.get_worker().address, work(*given)


async def _dismiss(pool: str) -> None:
    """Not a task, which would wait for the very runs that it is to end."""
    await asyncio.to_thread(host.dismiss, pool)
