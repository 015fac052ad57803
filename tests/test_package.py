"""The package as a whole: what importing it loads, and its example data."""

import filecmp
import subprocess
import sys

import pytest
from processes import ROOT, run_python

pytestmark = pytest.mark.slow

PRINT_LOADED_LIBRARIES = """
import sys
libraries = {"matplotlib", "pandas", "sklearn", "jinja2", "distributed", "IPython", "tqdm"}
print(sorted(libraries & set(sys.modules)))
"""


def test_import_loads_no_large_library():
    assert run_python(f"import seqcluster{PRINT_LOADED_LIBRARIES}").strip() == "[]"


def test_command_loads_no_large_library_except_pandas():
    code = """
from seqcluster import *
from seqcluster.cli import main
main(["cluster", "data/sequences_str.csv"])
"""
    assert run_python(code + PRINT_LOADED_LIBRARIES).splitlines()[-1] in ("[]", "['pandas']")


def test_example_data_matches_its_generator(tmp_path):
    subprocess.run([sys.executable, ROOT / "data" / "generate.py", tmp_path], check=True)
    files = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.*")]
    assert filecmp.cmpfiles(tmp_path, ROOT / "data", files, shallow=False)[0] == files != []
