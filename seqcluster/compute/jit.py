"""The decorators through which every compiled function in the package is defined."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pickle import UnpicklingError
from typing import Any

import llvmlite
import numba
from numba.extending import overload, register_jitable

from seqcluster.compute.cache import get_cache_tag, is_user_record

if numba.config.DISABLE_JIT:
    raise ImportError(
        "seqcluster cannot work with NUMBA_DISABLE_JIT set, because its vector instructions exist "
        "only in compiled code."
    )

_OPTIONS = frozendict[str, Any](error_model="numpy")
INLINE_OPTIONS = {**_OPTIONS, "forceinline": True}
# Without an explicit value, numba inherits `forceinline` from the caller.
_SUBROUTINE_OPTIONS = {**_OPTIONS, "forceinline": False}

USES_NUMBA_INTERNALS = False
"""False if numba's stock compiler and cache are used. Change the versions only after testing."""

if numba.__version__.startswith("0.68.") and llvmlite.__version__.startswith("0.50."):
    with suppress(ImportError, AttributeError):
        from seqcluster.compute import numba_internals

        INLINE_OPTIONS |= numba_internals.INLINE_OPTIONS
        _SUBROUTINE_OPTIONS |= numba_internals.SUBROUTINE_OPTIONS
        USES_NUMBA_INTERNALS = True


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, release the GIL, and cache the machine code on disk if possible.

    Kernels are serial. Threads come from `compute.parallel`, because numba's `parallel=True` is
    unsafe after a fork and when called from two threads.
    """
    function.__qualname__ += f"_{get_cache_tag()}"  # numba names the cache files after it
    if USES_NUMBA_INTERNALS:
        return numba_internals.make_kernel(function, nogil=True, **_OPTIONS)
    return _make_stock_kernel(function, nogil=True, **_OPTIONS)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function that allocates nothing callable from kernels, without call overhead."""
    return register_jitable(**INLINE_OPTIONS)(function)


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function callable from kernels, if it allocates or is too large to inline."""
    return register_jitable(**_SUBROUTINE_OPTIONS)(function)


def _make_stock_kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Use only numba's public API, which caches all of a dispatcher's signatures or none."""
    function.__qualname__ += "_stock"
    cached = uncached = numba.njit(**options)(function)
    # numba raises if no directory is writable. Cache files are pickles, so a shared temporary
    # directory would not be a safe fallback.
    with suppress(RuntimeError):
        cached = numba.njit(cache=True, **options)(function)

    @wraps(function)
    def dispatch_call(*args: Any, **kwargs: Any) -> Any:
        nonlocal cached
        if not any(map(is_user_record, map(type, args))):
            try:
                return cached(*args, **kwargs)
            except OSError, EOFError, UnpicklingError:  # a full disk or a truncated cache file
                cached = uncached
        return uncached(*args, **kwargs)

    dispatch_call.__qualname__ = function.__name__  # for pickle
    make_callable_from_kernels = overload(dispatch_call, _SUBROUTINE_OPTIONS, strict=False)
    make_callable_from_kernels(lambda *_, **__: function)
    return dispatch_call
