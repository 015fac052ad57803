"""Limit BLAS to one thread while an execution context is open.

Our matrices are too small to gain from more, and after each product the idle BLAS threads
busy-wait on the cores that our worker threads need.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

# The limit is process-wide, so the first context sets it and the last one restores it.
_lock = Lock()
_thread_counts: list[int] = []
_context_count = 0
# `ThreadpoolController.limit` would add a tenth to the time of a small call.
_get_libraries = cache(lambda: ThreadpoolController().select(user_api="blas").lib_controllers)


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    global _context_count
    with _lock:
        if _context_count == 0:
            _thread_counts[:] = [library.num_threads for library in _get_libraries()]
            for library in _get_libraries():
                library.set_num_threads(1)
        _context_count += 1
    try:
        yield
    finally:
        with _lock:
            _context_count -= 1
            if _context_count == 0:
                for library, count in zip(_get_libraries(), _thread_counts, strict=True):
                    library.set_num_threads(count)
