"""One function over many items, on many cores."""

import itertools
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from moodgen.core.errors import MoodgenError, checked_integer

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_JOBS = 1024
_POOL_PAYS_S = 1.5
"""Starting workers costs about half a second, so shorter work is done in the caller's process."""
_CHUNK_S = 0.1
_CHUNKS_AHEAD = 4


def run_all(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Iterator[Result]:
    """Yield `work(item)` for each item, in order, and tell `progress` the share done.

    `jobs` is the most processes to use; None is one per core. Items run here until their pace
    shows that workers would pay. Workers are fresh interpreters with one BLAS thread, so `work`
    must be importable (or a `partial` of such a function), and a calling script needs the usual
    `if __name__ == "__main__"`. Only a few results wait in memory. An exception, Ctrl-C or
    closing the iterator stops the workers at once.
    """
    jobs = _cores() if jobs is None else checked_integer("jobs", jobs, 1, _MOST_JOBS)
    for done, result in enumerate(_results(work, items, jobs), start=1):
        if progress:
            progress(done / len(items))
        yield result


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _results(work: Callable[[Item], Result], items: Sequence[Item], jobs: int) -> Iterator[Result]:
    spent_s = 0.0
    for index, item in enumerate(items):
        started = time.perf_counter()
        result = work(item)
        took_s = time.perf_counter() - started
        yield result
        # The first item also pays for imports, so it sets the pace only if it was slow anyway.
        if index == 0 and took_s < _POOL_PAYS_S:
            continue
        spent_s += took_s
        pace_s, left = spent_s / max(index, 1), len(items) - index - 1
        if min(jobs, left) > 1 and pace_s * left > _POOL_PAYS_S:
            rest = itertools.islice(items, index + 1, None)
            yield from _pooled(work, rest, min(jobs, left), max(1, int(_CHUNK_S / pace_s)))
            return


def _pooled(
    work: Callable[[Item], Result], items: Iterator[Item], jobs: int, chunk_size: int
) -> Iterator[Result]:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    chunks = iter(lambda: list(itertools.islice(items, chunk_size)), [])
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
    futures = (pool.submit(_run_chunk, work, chunk) for chunk in chunks)
    try:
        waiting = deque(itertools.islice(futures, jobs * _CHUNKS_AHEAD))
        while waiting:
            results, failure = waiting.popleft().result()
            waiting.extend(itertools.islice(futures, 1))
            yield from results
            if failure:
                raise failure
    except BrokenExecutor as error:
        raise MoodgenError(
            "a worker process died: it ran out of memory, or the calling script lacks "
            "`if __name__ == '__main__'`; one job needs no workers"
        ) from error
    except BaseException:
        # The executor has no public way to stop running work before Python 3.14.
        for process in list(pool._processes.values()):
            process.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    from threadpoolctl import threadpool_limits

    # Ctrl-C reaches every process of the terminal; the parent alone answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The variables reach libraries that are not loaded yet, and the call those that are.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    threadpool_limits(1)


def _run_chunk(
    work: Callable[[Item], Result], chunk: list[Item]
) -> tuple[list[Result], MoodgenError | None]:
    results = []
    try:
        for item in chunk:
            results.append(work(item))
    except MoodgenError as error:
        return results, error
    return results, None
