"""numba's private API is used only on tested versions, and does not change any result."""

import json

import numpy as np
import pytest
from numba import njit
from processes import USE_STOCK_NUMBA, run_python

from seqcluster.compute.jit import USES_NUMBA_INTERNALS

pytestmark = pytest.mark.slow
requires_tested_numba = pytest.mark.skipif(not USES_NUMBA_INTERNALS, reason="untested numba")

PRINT_COMPILER = """
import sys
from seqcluster.compute import jit
print(jit.USES_NUMBA_INTERNALS, "seqcluster.compute.numba_internals" in sys.modules)
"""

# SIMD recurrences with float and integer lanes, and a lockstep kernel.
WORKLOAD = """
import json, numpy as np, seqcluster as sc
from numba.core import event
rng = np.random.default_rng(0)
series, words = rng.normal(size=(40, 9)), ["".join(rng.choice(list("abc"), 7)) for _ in range(40)]
with event.install_recorder("numba:compile") as recorder:
    cases = [(series, "dtw"), (series, "euclidean"), (words, "optimal-matching")]
    matrices = [sc.pairwise(rows, name, workers=1).tolist() for rows, name in cases]
print(json.dumps([matrices, bool(recorder.buffer)]))
"""


@requires_tested_numba
def test_tested_versions_use_internals():
    assert run_python(PRINT_COMPILER) == "True True"


@pytest.mark.parametrize(
    "setup",
    [
        USE_STOCK_NUMBA,
        "import numba, llvmlite; llvmlite.__version__ = '99.0.0'",
        "from numba.core import codegen; vars(codegen).pop('JITCodeLibrary', None)",
        "from numba.core import caching; caching.Cache._load_overload = 0\n"
        "del caching.Cache._load_overload",
    ],
    ids=["numba version", "llvmlite version", "missing class", "missing method"],
)
def test_other_releases_do_not_load_internals(setup):
    assert run_python(setup + PRINT_COMPILER) == "False False"


def test_stock_compiler_gives_equal_results_and_caches_them(tmp_path):
    expected, _ = json.loads(run_python(WORKLOAD))
    for should_compile in (True, False):
        output = run_python(USE_STOCK_NUMBA + WORKLOAD, NUMBA_CACHE_DIR=str(tmp_path))
        assert json.loads(output) == [expected, should_compile]
    assert all("_stock" in path.name for path in tmp_path.rglob("*.nb?"))


@requires_tested_numba
def test_memoized_type_inference_matches_stock_compiler():
    from seqcluster.compute.numba_internals import KernelCompiler

    def compute_mixed_types(count):
        total = 0
        for _ in range(count):
            total = total + 0.5  # an integer in the first iteration of type inference, then a float
        small, large = np.zeros(count, dtype=np.int8), np.zeros(count, dtype=np.float64)
        return total + total, count + count, small, large

    custom, stock = (
        njit(pipeline_class=KernelCompiler)(compute_mixed_types),
        njit(compute_mixed_types),
    )
    assert custom(3)[:2] == stock(3)[:2] == (3.0, 6)
    assert custom.nopython_signatures == stock.nopython_signatures
