"""Work on several cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8


def open_pool() -> ThreadPoolExecutor:
    """A thread for each core."""
    return ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1))


def split_rows(height: int, rows: int) -> list[slice]:
    """Strips of rows, for arithmetic on large images in little memory."""
    return [slice(top, min(top + rows, height)) for top in range(0, height, rows)]


def run_in_bands(work: Callable[[slice], None], height: int, rows: int = 64) -> None:
    """Work through an image in strips of `rows`, on all cores."""
    if height <= 4 * rows:
        work(slice(0, height))
        return
    with open_pool() as pool:
        list(pool.map(work, split_rows(height, rows)))


def prefetch(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, but another thread works on the next item while the caller has this one."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(1) as worker:
        for item in items:
            pending.append(worker.submit(work, item))
            if len(pending) > 1:
                yield pending.popleft().result()
        if pending:
            yield pending.popleft().result()
