"""Share work between as many threads as Polars has."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import polars as pl

from fastlift import limits

Item = TypeVar("Item")
T = TypeVar("T")


def thread_count() -> int:
    return min(pl.thread_pool_size(), limits.MAX_THREADS)


def share(items: Iterator[Item], work: Callable[[Iterator[Item]], T], threads: int) -> list[T]:
    """Run `work` on several threads, each taking the next item when it is ready for one."""
    if threads <= 1:
        return [work(items)]
    lock, stopping = threading.Lock(), threading.Event()

    def taken() -> Iterator[Item]:
        while True:
            with lock:
                item = None if stopping.is_set() else next(items, None)
            if item is None:
                return
            yield item

    def run() -> T:
        try:
            return work(taken())
        except BaseException:
            stopping.set()
            raise

    with ThreadPoolExecutor(threads) as pool:
        try:
            return [future.result() for future in [pool.submit(run) for _ in range(threads)]]
        finally:
            stopping.set()


def in_parallel(work: Callable[[Item], T], items: Iterable[Item], *, waits: bool = False) -> list[T]:
    """Like `map`. Work that `waits` for a network gets more threads than there are cores."""
    numbered = list(enumerate(items))
    threads = min(limits.MAX_THREADS if waits else thread_count(), len(numbered))
    shares = share(iter(numbered), lambda own: {n: work(item) for n, item in own}, threads)
    results = {number: result for own in shares for number, result in own.items()}
    return [results[number] for number in range(len(numbered))]


def ahead(work: Callable[[Item], T], items: Iterable[Item]) -> Iterator[T]:
    """Like `map`, with the next few items worked on while the caller is busy."""
    with ThreadPoolExecutor(threads := thread_count()) as pool:
        due: deque[Future[T]] = deque()
        for item in items:
            due.append(pool.submit(work, item))
            if len(due) > threads:
                yield due.popleft().result()
        yield from (own.result() for own in due)
