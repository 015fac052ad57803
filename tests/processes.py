"""Run code in a new Python process."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]

USE_STOCK_NUMBA = "import numba; numba.__version__ = '99.0.0'\n"
"""Code that makes seqcluster treat the installed numba as an untested release."""


def run_python(code, cwd=ROOT, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment = {**inherited, "PYTHONPATH": str(cwd), **environment}
    process = subprocess.run(
        [sys.executable, "-c", code], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()
