"""Run tasks on the user's executor: a `concurrent.futures.Executor` or a Dask client."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any

_MAX_SUBMITTED_TASKS = 256  # bounds the memory of results that have not been collected
_MAX_RETRIES = 3  # of a task whose data Dask lost with a worker

type Task = tuple[Any, ...]


class Broadcastable:
    """Marks data that is sent to each Dask worker once, however many tasks use it."""


class RemoteExecutor:
    """An executor, and the data that has been scattered to its workers."""

    def __init__(self, executor: Any) -> None:
        if not callable(getattr(executor, "submit", None)):
            raise TypeError(
                "executor must be a concurrent.futures.Executor or a dask.distributed.Client; "
                f"got {executor!r}."
            )
        self._executor = executor
        self._is_dask = hasattr(executor, "scatter")
        # By `id`. Each entry references its data, so that no other object can reuse that `id`.
        self._scattered: dict[int, tuple[Broadcastable, Any]] = {}
        self._lock = Lock()

    def iter_results(
        self, function: Callable[..., Any], tasks: Sequence[Task], on_poll: Callable[[], None]
    ) -> Iterator[tuple[int, Any]]:
        """Yield each task's index and result, in order of completion."""
        options = {"pure": False} if self._is_dask else {}
        pending = deque(range(len(tasks)))
        completed: SimpleQueue[int] = SimpleQueue()
        submitted: dict[int, tuple[Any, Task]] = {}
        failure_counts: Counter[int] = Counter()
        self._scatter_arguments(tasks)  # all the data in one message
        try:
            while pending or submitted:
                while pending and len(submitted) < _MAX_SUBMITTED_TASKS:
                    index = pending.popleft()
                    (arguments,) = self._scatter_arguments([tasks[index]])
                    future = self._executor.submit(function, *arguments, **options)
                    future.add_done_callback(lambda _, index=index: completed.put(index))
                    submitted[index] = (future, arguments)
                on_poll()
                try:
                    index = completed.get(timeout=0.1)
                except Empty:
                    continue
                future, arguments = submitted.pop(index)
                try:
                    yield index, future.result()
                except CancelledError:
                    failure_counts[index] += 1
                    if not self._is_dask or failure_counts[index] > _MAX_RETRIES:
                        raise
                    self._drop_handles(arguments)
                    pending.append(index)
        finally:
            for future, _ in submitted.values():
                future.cancel()

    def _scatter_arguments(self, tasks: Sequence[Task]) -> Sequence[Task]:
        """Return the tasks with each `Broadcastable` replaced by a Dask handle."""
        if not self._is_dask:
            return tasks
        with self._lock:
            scattered = self._scattered
            shared = [value for task in tasks for value in task if isinstance(value, Broadcastable)]
            if unsent := {id(value): value for value in shared if id(value) not in scattered}:
                handles = self._executor.scatter(list(unsent.values()), broadcast=True, hash=False)
                for value, handle in zip(unsent.values(), handles, strict=True):
                    scattered[id(value)] = (value, handle)
            return [
                tuple(scattered[id(arg)][1] if id(arg) in scattered else arg for arg in task)
                for task in tasks
            ]

    def _drop_handles(self, arguments: Task) -> None:
        """Force a resend. Dask prunes idle replicas, so the last one can die with its worker."""
        with self._lock:
            for key, (_, handle) in list(self._scattered.items()):
                if any(handle is argument for argument in arguments):
                    del self._scattered[key]
