"""With either compiler, the disk cache is never stale and never makes a call fail."""

import shutil
from pathlib import Path

import numba
import pytest
from processes import USE_STOCK_NUMBA, run_python

import seqcluster
from seqcluster.compute import cache

pytestmark = pytest.mark.slow

# A kernel that compiles quickly. It calls another kernel, and a function in another package.
PROBE = """
from seqcluster.compute.jit import kernel
from seqcluster.distances.kernels.callee import increment

@kernel
def identity(x):
    return x

@kernel
def probe(x):
    return increment(identity(x))
"""
CALLEE = """
from seqcluster.compute.jit import inline

@inline
def increment(x):
    return x + 1
"""
CALL_PROBE = """
from numba.core import event
from seqcluster.data.probe import probe
with event.install_recorder("numba:compile") as recorder:
    print(probe(4), "compiled" if recorder.buffer else "loaded")
"""

USER_RULE = """
from typing import Any, NamedTuple
import numpy as np
from seqcluster.compute.vector import add_saturating, greatest, least, magnitude
from seqcluster.distances.elastic import Elastic

class UserRule(NamedTuple):
    far: Any

    def cost(self, cell):
        best = least(least(cell.diagonal, cell.up), cell.left)
        return greatest(magnitude(cell.x - cell.y), best)

class UserDistance(Elastic):
    def rule(self, tokens, longest, channels):
        return UserRule(np.float64(np.inf))

print(UserDistance()([0, 5, 1, 9], [0, 4, 4, 1, 7]))
"""
EDITED_USER_RULE = USER_RULE.replace("return greatest", "return add_saturating")


@pytest.fixture(params=["default", "stock"])
def run(request, tmp_path):
    """Run code against a copy of the package in `tmp_path`, which starts with an empty cache."""
    package = tmp_path / "seqcluster"
    source = Path(seqcluster.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "data" / "probe.py").write_text(PROBE)
    (package / "distances" / "kernels" / "callee.py").write_text(CALLEE)
    prefix = USE_STOCK_NUMBA if request.param == "stock" else ""
    return lambda code, **environment: run_python(prefix + code, tmp_path, **environment)


def test_kernel_is_cached_until_a_callee_is_edited(run, tmp_path):
    assert [run(CALL_PROBE), run(CALL_PROBE)] == ["5 compiled", "5 loaded"]
    callee = tmp_path / "seqcluster/distances/kernels/callee.py"
    callee.write_text(CALLEE.replace("+ 1", "+ 10"))
    assert run(CALL_PROBE) == "14 compiled"


def test_each_cpu_has_its_own_cache_files(run, tmp_path):
    code = f"{CALL_PROBE}import numba; print(numba.__version__.replace('.', '_'))"
    generic = {"NUMBA_CPU_NAME": "generic"}
    for count, cpu in enumerate([{}, generic, generic | {"NUMBA_CPU_FEATURES": "-fma"}], start=1):
        output, version = run(code, **cpu).splitlines()
        assert output == "5 compiled"
        names = [path.name for path in tmp_path.rglob("probe.probe*.nbi")]
        assert len(names) == count
    assert sum(f"numba{version}_generic_" in name for name in names) >= 2
    assert all(f"numba{version}_" in name for name in names)


@pytest.mark.parametrize("features", [None, "+avx2"])
def test_cpu_features_match_those_that_numba_uses(features, monkeypatch):
    monkeypatch.setattr(numba.config, "CPU_FEATURES", features)
    for is_avx_enabled in (False, True):
        monkeypatch.setattr(numba.config, "ENABLE_AVX", is_avx_enabled)
        assert cache.get_cpu_features() == (features or numba.core.codegen.get_host_cpu_features())


def test_truncated_cache_file_is_recompiled(run, tmp_path):
    run(CALL_PROBE)
    for pattern, size in [("*.nbc", 100), ("*.nbi", 60), ("*.nbi", 0)]:
        (path,) = tmp_path.rglob(f"probe.probe{pattern}")
        path.write_bytes(path.read_bytes()[:size])
        assert run(CALL_PROBE) == "5 compiled"
    # numba's public API cannot repair a cache.
    code = f"{CALL_PROBE}from seqcluster.compute import jit; print(jit.USES_NUMBA_INTERNALS)"
    assert run(code) in ("5 loaded\nTrue", "5 compiled\nFalse")


def test_kernel_runs_without_a_writable_cache_directory(run, tmp_path):
    # Permissions do not restrict root, but a file in place of the directory does.
    for path in list(tmp_path.rglob("__init__.py")):
        path.with_name("__pycache__").touch()
    blocked = str(tmp_path / "seqcluster" / "__pycache__")
    assert run(CALL_PROBE, HOME=blocked, XDG_CACHE_HOME=blocked) == "5 compiled"
    assert not list(tmp_path.rglob("*.nbi"))


def test_kernel_runs_when_the_disk_is_full(run):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    assert run(limit + CALL_PROBE, PYTHONDONTWRITEBYTECODE="1") == "5 compiled"
    assert run(CALL_PROBE) == "5 compiled"


def test_user_recurrence_is_never_stale_or_cached(run, tmp_path):
    (tmp_path / "user_rule.py").write_text(USER_RULE)
    assert run("import user_rule") == "2.0"
    assert not [path for path in tmp_path.rglob("*.nb?") if b"UserRule" in path.read_bytes()]
    (tmp_path / "user_rule.py").write_text(EDITED_USER_RULE)
    # Like a notebook, one process then runs both versions of a cell.
    cells = f"import user_rule; exec({USER_RULE!r}); exec({EDITED_USER_RULE!r})"
    assert run(cells).split() == ["4.0", "2.0", "4.0"]


def test_import_fails_clearly_if_jit_is_disabled():
    code = "try: import seqcluster\nexcept ImportError as error: print(error)"
    assert "cannot work with NUMBA_DISABLE_JIT" in run_python(code, NUMBA_DISABLE_JIT="1")
