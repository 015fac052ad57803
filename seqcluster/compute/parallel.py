"""Run tasks on threads or on an executor, with a progress bar and cancellation.

A public function calls `open_execution_context`, and the code below it calls `run_tasks`. Tasks
depend only on the data and return in order, so the number of workers never changes a result.
"""

import os
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from threading import Thread
from typing import Any, Literal

from seqcluster import limits
from seqcluster.common.validation import validate_integer
from seqcluster.compute.blas import limit_blas_threads
from seqcluster.compute.executor import RemoteExecutor, Task
from seqcluster.compute.progress import ProgressBar, ProgressMode

BLOCK_SECONDS = 0.05
"""The approximate time that compiled code may run between two checks for cancellation."""

# The minimum estimated seconds that outweigh the overhead of a thread, and of an executor.
_MIN_THREAD_SECONDS = 2e-4
_MIN_EXECUTOR_SECONDS = 0.1


class _ExecutionContext:
    def __init__(self, title: str, workers: int, executor: Any, progress: ProgressMode) -> None:
        self.worker_count = workers
        self.thread_pool = ThreadPoolExecutor(max(workers - 1, 1), "seqcluster")
        self.executor = None if executor is None else RemoteExecutor(executor)
        self.progress_bar = ProgressBar(title, progress)
        self.is_closed = False


_context: ContextVar[_ExecutionContext | None] = ContextVar("execution_context", default=None)

# A forked worker that kept the context would submit tasks to its parent's executor and deadlock.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _context.set(None))


@contextmanager
def open_execution_context(
    title: str, workers: int | None = None, executor: Any = None, progress: ProgressMode = True
) -> Iterator[None]:
    """Configure `run_tasks`. A nested call has no effect: the outermost settings apply."""
    if _context.get() is not None:
        yield
        return
    if workers in (None, -1):
        workers = os.process_cpu_count() or 1
    context = _ExecutionContext(title, validate_integer("workers", workers), executor, progress)
    try:
        with _context.set(context), limit_blas_threads():
            yield
    finally:
        context.is_closed = True
        context.thread_pool.shutdown(wait=False, cancel_futures=True)
        context.progress_bar.close()


def get_worker_count() -> int:
    context = _context.get()
    return context.worker_count if context else 1


def check_cancelled() -> None:
    """Raise CancelledError if this thread's context was closed; otherwise redraw the bar."""
    if context := _context.get():
        if context.is_closed:
            raise CancelledError
        context.progress_bar.draw_if_due()


def track_progress[T](items: Iterable[T], stage: str) -> Iterator[T]:
    """Yield `items`, and count them in the progress bar unless an outer stage is displayed."""
    context = _context.get()
    if context is None:
        yield from items
        return
    total = len(items) if isinstance(items, Sized) else None
    with context.progress_bar.track_stage(stage, total) as record_step:
        for item in items:
            check_cancelled()
            yield item
            record_step()


def run_tasks[T](
    function: Callable[..., T],
    tasks: Sequence[Task],
    seconds: float = float("inf"),
    *,
    stage: str | None = None,
    send: Literal["if large", "never"] = "if large",
    threads: bool = True,
    collect: Callable[[int, T], None] | None = None,
) -> list[T]:
    """Return `[function(*task) for task in tasks]`, computed by the context's workers.

    `seconds` estimates the total time on one core. `function` and `tasks` must be picklable unless
    `send="never"` excludes the executor. `threads=False` suits code that holds the GIL. With
    `collect`, each result is passed to `collect(index, result)`, on any thread, and not stored.
    """
    context = _context.get()
    should_send = send == "if large" and seconds > _MIN_EXECUTOR_SECONDS
    executor = context.executor if context and should_send and len(tasks) > 1 else None
    if collect is None and executor is None and (context is None or seconds < _MIN_THREAD_SECONDS):
        return [function(*task) for task in tasks]
    if context is None:
        with open_execution_context("", workers=1, progress=False):
            return run_tasks(function, tasks, collect=collect)

    results: list[Any] = [None] * len(tasks)
    store_result = collect or results.__setitem__
    with context.progress_bar.track_stage(stage, len(tasks)) as record_step:
        if executor:
            remote_function = partial(_run_remote_task, limits.get_limits(), function)
            for index, result in executor.iter_results(remote_function, tasks, check_cancelled):
                store_result(index, result)
                record_step()
            return results
        queue = iter(range(len(tasks)))

        def process_queue() -> None:
            try:
                for index in queue:
                    check_cancelled()
                    store_result(index, function(*tasks[index]))
                    record_step()
            finally:
                deque(queue, maxlen=0)  # after a failure, the other threads start no more tasks

        thread_count = context.worker_count if threads and seconds >= _MIN_THREAD_SECONDS else 1
        # The caller takes tasks too, and waits only for threads that started, so nesting cannot
        # deadlock. A cancelled future stays in the pool's queue, and must not keep the data alive.
        futures = [
            context.thread_pool.submit(copy_context().run, weakref.proxy(process_queue))
            for _ in range(min(thread_count, len(tasks)) - 1)
        ]
        process_queue()
        for future in futures:
            if not future.cancel():
                _wait_for_result(future)
    return results


def call_interruptibly[T](call: Callable[[], T], seconds: float) -> T:
    """Return `call()`. A long call runs on a daemon thread, which Ctrl-C abandons."""
    if seconds < 2 * BLOCK_SECONDS:
        return call()
    future: Future[T] = Future()

    def run_call() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run_call, daemon=True, context=copy_context()).start()
    return _wait_for_result(future)


def _wait_for_result[T](future: Future[T]) -> T:
    while not future.done() and wait([future], BLOCK_SECONDS).not_done:
        check_cancelled()
    return future.result()


def _run_remote_task[T](caller_limits: dict[str, int], function: Callable[..., T], *task: Any) -> T:
    """Run one task on one thread, because the executor already distributes the cores."""
    vars(limits).update(caller_limits)
    with open_execution_context("", workers=1, progress=False):
        return function(*task)
