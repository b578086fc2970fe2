"""Shares a list of jobs among forked copies of this process."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_PROCESSES = 8  # A login node has many cores, and other users.

_function: Callable[[Any], Any]


def each_result(function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """Yield the function's result for each job, in order.

    The first job runs here, so that the copies inherit whatever it loads. Only Linux forks
    safely, and a fresh process would take longer to start than most lists take to finish.
    """
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    processes = min(cores, _MOST_PROCESSES, len(jobs) - 1)
    if processes < 2:
        yield from map(function, jobs)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    yield function(jobs[0])
    pool = ProcessPoolExecutor(processes, get_context("fork"), _start, (function,))
    try:
        yield from pool.map(_call, jobs[1:])
    finally:
        pool.shutdown(cancel_futures=True)


def _start(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function  # A fork inherits it, so it need not be picklable.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl+C.


def _call(job: Any) -> Any:
    return _function(job)
