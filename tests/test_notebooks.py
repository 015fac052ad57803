"""The notebooks, on a real kernel."""

import json
import os
import re
import runpy
from pathlib import Path

import pytest

nbformat = pytest.importorskip("nbformat")
pytest.importorskip("nbclient")
pytest.importorskip("ipykernel")

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.fixture
def execute_notebook(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    return runpy.run_path(str(ROOT / "notebooks" / "run.py"))["execute_notebook"]


def get_output_kinds(notebook):
    """Return the kind of each output of each code cell."""

    def get_kind(output):
        data = output.get("data", {})
        return "figure" if "image/png" in data else "html" if "text/html" in data else "text"

    return [
        list(map(get_kind, cell.outputs)) for cell in notebook.cells if cell.cell_type == "code"
    ]


def assert_valid_outputs(notebook):
    for cell in notebook.cells:
        outputs = cell.get("outputs", [])
        assert all(output.get("name") != "stderr" for output in outputs)
        figures = [
            output.data["image/png"] for output in outputs if "image/png" in output.get("data", {})
        ]
        assert len(figures) == len(set(figures))
        assert bool(figures) == (cell.cell_type == "code" and "plot_" in cell.source)
        for output in outputs:
            text = json.dumps([output.get("text"), output.get("data", {}).get("text/plain")])
            assert not re.search(r"Warning|\[\d\d:\d\d\]|site-packages|/(tmp|home|Users)/", text)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_reproduces_the_stored_output_kinds(path, execute_notebook):
    stored, actual = nbformat.read(path, 4), execute_notebook(nbformat.read(path, 4))
    assert_valid_outputs(stored)
    assert_valid_outputs(actual)
    assert get_output_kinds(actual) == get_output_kinds(stored)


def test_each_figure_is_displayed_once_and_in_order(execute_notebook):
    cells = {
        "import seqcluster as sc\nfrom matplotlib import pyplot as plt": [],
        "sc.plot_data(['ab'])": ["figure"],
        "figure = sc.plot_data(['ab'])": ["figure"],
        "figure": ["figure"],
        "import pickle\npickle.loads(pickle.dumps(sc.plot_data(['ab']))).dpi": ["figure", "text"],
        "for rows in (['ab'], []):\n print(rows)\n sc.plot_data(rows)": ["text", "figure"] * 2,
        "figure, ax = plt.subplots()\n_ = sc.plot_data(['ab'], ax=ax)": ["figure"],
        "sc.plot_data(['ab'], ax=plt.figure())": ["figure"],
        "sc.plot_data(['ab'], ax=plt.figure())\nplt.show()": ["figure"],
        "plt.plot([1])\nsc.plot_data(['ab'])\n_ = plt.plot([2])": ["figure"] * 2,
    }
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    assert get_output_kinds(execute_notebook(notebook)) == list(cells.values())
