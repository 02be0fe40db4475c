"""Using every core for work whose steps let go of Python's lock: decoding, networks and array arithmetic."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import cache, wraps
from threading import Lock
from typing import Any, ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], at_once: int = 2
) -> Generator[Result, None, None]:
    """Each item's result, in order.

    Only a few are started ahead, so that memory stays flat and an interruption ends the work at once.

    >>> list(in_threads(abs, [-1, 2, -3]))
    [1, 2, 3]
    """
    started: deque[Future[Result]] = deque()
    threads = ThreadPoolExecutor(at_once)
    try:
        for item in items:
            started.append(threads.submit(work, item))
            if len(started) > 2 * at_once:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        threads.shutdown(cancel_futures=True)


def meanwhile(work: Callable[[], Result]) -> Callable[[], Result]:
    """Start the work on a thread of its own. What this gives waits for its result."""
    thread = ThreadPoolExecutor(1)
    started = thread.submit(work)
    thread.shutdown(wait=False)
    return started.result


def one_at_a_time(work: Callable[[Item], Result]) -> Callable[[Item], Result]:
    lock = Lock()

    def in_turn(item: Item) -> Result:
        with lock:
            return work(item)

    return in_turn


def made_once(make: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """`functools.cache` for threads: of those that ask for the same thing, one makes it and the rest wait."""
    kept: Any = cache(make)
    locks: dict[object, Lock] = {}

    @wraps(make)
    def get(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        with locks.setdefault((arguments, *named.items()), Lock()):
            return kept(*arguments, **named)

    return get


class _SerialProducts:
    """The limit is the whole process's, so the first thread in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._inside = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.close()


_serial_products = _SerialProducts()


def serial_products() -> AbstractContextManager[object]:
    """Inside, NumPy multiplies matrices on the calling thread alone.

    Its own threads spin for a while after each product, and take the cores from a network or from ours.
    """
    return _serial_products


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
