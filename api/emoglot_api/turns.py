"""Long work, such as an upload or an export, on threads that short requests do not need.

One owner gets only some of those threads, so that others find one free.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Iterator
from typing import Any

import anyio
from anyio import from_thread, to_thread
from fastapi import Request
from starlette.requests import ClientDisconnect

THREADS = 8
THREADS_PER_OWNER = 2


class Turns:
    def __init__(self) -> None:
        self._threads = anyio.CapacityLimiter(THREADS)
        self._owners: defaultdict[str, anyio.Semaphore] = defaultdict(
            lambda: anyio.Semaphore(THREADS_PER_OWNER)
        )

    async def run[T](self, owner: str, work: Callable[[], T]) -> T:
        async with self._owners[owner]:
            return await to_thread.run_sync(work, limiter=self._threads)


async def in_turn[T](request: Request, work: Callable[[], T]) -> T:
    """Run work once the request's body has been read. If the client leaves, drop the work.

    Work that has begun stops only where it calls `while_wanted`.
    """
    outcomes: list[Any] = []

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        tasks.cancel_scope.cancel()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(watch)
        try:
            outcomes.append(await request.app.state.turns.run(request.state.owner, work))
        except Exception as error:  # the task group would wrap it, and so hide it from its handler
            outcomes.append(error)
        tasks.cancel_scope.cancel()
    outcome: T | Exception = outcomes[0] if outcomes else ClientDisconnect()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def while_wanted[T](items: Iterable[T]) -> Iterator[T]:
    """For work `in_turn`: pass the items on, but stop the work if its client has left."""
    for item in items:
        from_thread.check_cancelled()
        yield item


async def streamed(request: Request, chunks: Generator[bytes]) -> AsyncIterator[bytes]:
    """Make each chunk of a download in a turn of its own, so that a slow client keeps none."""
    turns: Turns = request.app.state.stream_turns
    try:
        while (
            chunk := await turns.run(request.state.owner, lambda: next(chunks, None))
        ) is not None:
            yield chunk
    finally:
        with anyio.CancelScope(shield=True):
            await to_thread.run_sync(chunks.close)
