"""Decoding, filtering and encoding at the same time, with the same result as in turn."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any

HandOver = Callable[[Callable[[], Any], Callable[[Any], object], int], None]
"""Takes `make`, `write` and the bytes that they hold, and sees that `write(make())` happens."""

_MOST_BYTES = 4 << 20
_BYTES_A_STEP = 4096  # for its futures


def in_turn(make: Callable[[], Any], write: Callable[[Any], object], size: int) -> None:
    write(make())


@contextmanager
def relay(writing: Callable[[], AbstractContextManager[None]]) -> Iterator[HandOver]:
    """Makes on one thread and writes on another, each in order, while the caller decodes.

    Each write is inside `writing()`. An error comes out of a later hand-over, or at the end.
    """
    maker, writer = ThreadPoolExecutor(1, "filter"), ThreadPoolExecutor(1, "encode")
    waiting: deque[tuple[Future[None], int]] = deque()
    held, has_failed = 0, False

    def finish(made: Future[Any], write: Callable[[Any], object]) -> None:
        nonlocal has_failed
        if has_failed:
            return
        try:
            with writing():
                write(made.result())
        except BaseException:
            has_failed = True
            raise

    def hand_over(make: Callable[[], Any], write: Callable[[Any], object], size: int) -> None:
        nonlocal held
        waiting.append((writer.submit(finish, maker.submit(make), write), size + _BYTES_A_STEP))
        held += size + _BYTES_A_STEP
        while len(waiting) > 2 and held > _MOST_BYTES:
            oldest, freed = waiting.popleft()
            oldest.result()
            held -= freed

    try:
        yield hand_over
        for step, _ in waiting:
            step.result()
    finally:
        maker.shutdown(wait=False, cancel_futures=True)
        writer.shutdown(cancel_futures=True)  # the output must not close under a write
        maker.shutdown()
