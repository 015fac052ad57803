"""The keys that identify compiled code, so that neither disk nor memory serves a stale kernel."""

import hashlib
import re
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import llvmlite
import numba
from llvmlite import binding as llvm

SHARED_PACKAGES = ("compute", "distances")
"""The only packages whose compiled functions may be called by kernels in other files."""

_class_numbers = count()


def get_cpu_features() -> str:
    """Return the LLVM feature string of the CPU that numba compiles for."""
    if numba.config.CPU_FEATURES is not None:
        return numba.config.CPU_FEATURES
    with suppress(RuntimeError):  # LLVM cannot detect the features of every CPU
        features = llvm.get_host_cpu_features().flatten()
        return features if numba.config.ENABLE_AVX else features.replace("+avx", "-avx")
    return ""


@cache
def get_cache_tag() -> str:
    """Return the part of a cache file's name that identifies the compiler, CPU and callees.

    numba detects edits to a kernel's own file only. It also numbers the code for all CPUs in one
    index, so after a failed or concurrent write an entry could point to another CPU's code.
    """
    digest = hashlib.sha256(f"{llvmlite.__version__} {get_cpu_features()}".encode())
    for package in SHARED_PACKAGES:
        for path in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(path.read_bytes())
    cpu_name = numba.config.CPU_NAME or llvm.get_host_cpu_name()
    return re.sub(r"\W", "_", f"numba{numba.__version__}_{cpu_name}_{digest.hexdigest()[:10]}")


def is_package_class(cls: type) -> bool:
    return cls.__module__.startswith("seqcluster.")


def is_user_record(cls: Any) -> bool:
    """Return True for a user's named tuple, such as a recurrence, whose code is never cached.

    The cache tag does not cover its source, and an index that refers to its module would be
    unreadable in a process that cannot import that module.
    """
    return hasattr(cls, "_fields") and not is_package_class(cls)


def make_type_unique(record: Any) -> Any:
    """Return a named tuple in a class that numba cannot confuse with an earlier one.

    numba identifies named tuples by name, so a notebook cell that is edited and run again would
    get the code of its first run.
    """
    cls: Any = type(record)
    return record if is_package_class(cls) else _make_numbered_class(cls)(*record)


@cache
def _make_numbered_class(cls: Any) -> Any:
    name = f"{cls.__name__}_{next(_class_numbers)}"
    return type(name, (cls,), {"__module__": cls.__module__, "__slots__": ()})
