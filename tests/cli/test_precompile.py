"""The subprocess that shortens the command's first run."""

import subprocess
from contextlib import nullcontext

import pytest
from numba import njit
from processes import run_python

from seqcluster.cli import precompile
from seqcluster.compute.jit import USES_NUMBA_INTERNALS
from seqcluster.compute.parallel import open_execution_context
from seqcluster.distances.centers.mean import _add_rows
from seqcluster.distances.kernels.edit_pass import _edit_center
from seqcluster.evaluation.choose_k.valleys import _join_neighbors

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not USES_NUMBA_INTERNALS, reason="the stock cache has no precompilation"),
]

COUNT_SIGNATURES = """
import pkgutil
import seqcluster as sc
from seqcluster.cli.precompile import compile_kernels

data = sc.Sequences({rows})
compile_kernels(data.kind)
kernels = list(map(pkgutil.resolve_name, {names}))
before = [len(kernel.signatures) for kernel in kernels]
sc.choose_k(data, seed=0).clustering(1)
print(before, [len(kernel.signatures) for kernel in kernels])
"""


@pytest.fixture
def processes(monkeypatch):
    started, popen = [], subprocess.Popen

    def record_process(*args, **kwargs):
        started.append(popen(*args, **kwargs))
        return started[-1]

    monkeypatch.setattr(precompile.subprocess, "Popen", record_process)
    return started


@pytest.mark.parametrize(
    ("rows", "center_kernel"),
    [(["abc", "abd", "xyz", "xyw"], _edit_center), ([[0.5], [1.5], [8.5], [9.5]], _add_rows)],
    ids=["tokens", "numbers"],
)
def test_precompiled_signatures_match_those_of_the_command(rows, center_kernel):
    kernels = (center_kernel, _join_neighbors)
    names = [f"{kernel.__module__}:{kernel.__name__}" for kernel in kernels]
    assert run_python(COUNT_SIGNATURES.format(rows=rows, names=names)) == "[1, 1] [1, 1]"


@pytest.mark.parametrize(("workers", "compilations", "expected"), [(2, 2, 1), (2, 0, 0), (1, 2, 0)])
@pytest.mark.parametrize("is_interrupted", [False, True])
def test_subprocess_starts_on_compilation_and_ends_with_the_command(
    workers, compilations, expected, is_interrupted, processes
):
    with (
        pytest.raises(KeyboardInterrupt) if is_interrupted else nullcontext(),
        open_execution_context("", workers),
        precompile.precompile_in_background("tokens"),
    ):
        for _ in range(compilations):
            njit(lambda: 1)()
        if is_interrupted:
            raise KeyboardInterrupt
    assert len(processes) == expected
    assert all(process.returncode is not None for process in processes)
