"""Share work between as many threads as Polars has. Every thread pool in fastlift is made here."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import polars as pl

from fastlift import limits

Task = TypeVar("Task")
Output = TypeVar("Output")


def thread_count() -> int:
    """Return the number of threads for work that keeps a core busy."""
    return min(pl.thread_pool_size(), limits.MAX_THREADS)


def share(items: Iterator[Task], work: Callable[[Iterator[Task]], Output], threads: int) -> list[Output]:
    """Call `work` once on each of several threads, and return what each call returned.

    Each call gets an iterator that takes the next of `items` when that thread is ready for one. None of the items
    may be None. After an error or an interrupt, no more are handed out.
    """
    if threads <= 1:
        return [work(items)]
    lock = threading.Lock()
    stopping = threading.Event()

    def take_turns() -> Iterator[Task]:
        while True:
            with lock:
                task = None if stopping.is_set() else next(items, None)
            if task is None:
                return
            yield task

    def run_one_thread() -> Output:
        try:
            return work(take_turns())
        except BaseException:
            stopping.set()
            raise

    with ThreadPoolExecutor(threads) as pool:
        try:
            futures = [pool.submit(run_one_thread) for _ in range(threads)]
            return [future.result() for future in futures]
        finally:
            stopping.set()


def in_parallel(work: Callable[[Task], Output], items: Iterable[Task], *, waits: bool = False) -> list[Output]:
    """Do what `list(map(work, items))` does, on several threads. If several items fail, raise the first one's error.

    Work that `waits` for a network gets more threads than there are cores.
    """
    tasks = list(items)
    outputs: dict[int, Output] = {}
    errors: dict[int, Exception] = {}

    def places_until_an_error() -> Iterator[int]:
        for place in range(len(tasks)):
            if errors:
                return
            yield place

    def work_through(places: Iterator[int]) -> None:
        for place in places:
            try:
                outputs[place] = work(tasks[place])
            except Exception as error:
                errors[place] = error

    most_threads = limits.MAX_THREADS if waits else thread_count()
    share(places_until_an_error(), work_through, min(most_threads, len(tasks)))
    if errors:  # the tasks start in order, so all those before a failed one have run
        raise errors[min(errors)]
    return [outputs[place] for place in range(len(tasks))]


def ahead(work: Callable[[Task], Output], items: Iterable[Task]) -> Iterator[Output]:
    """Do what `map(work, items)` does, but work on the next few items while the caller is busy."""
    threads = thread_count()
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Output]] = deque()
        for task in items:
            pending.append(pool.submit(work, task))
            if len(pending) > threads:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()
