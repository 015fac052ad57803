"""Run every notebook in this directory and store its outputs: `python notebooks/run.py`."""

import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK_DIRECTORY = Path(__file__).parent


def execute_notebook(notebook):
    """Execute all cells of `notebook` on a new kernel in this directory, and return it."""
    # MPLBACKEND would override the inline backend, and no figure would be stored.
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    client = NotebookClient(
        notebook,
        record_timing=False,
        resources={"metadata": {"path": NOTEBOOK_DIRECTORY}},
    )
    client.execute(env=environment)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = normalize_outputs(cell.outputs)
    notebook.metadata.language_info = {"name": "python"}
    return notebook


def normalize_outputs(outputs):
    """Merge consecutive chunks of a stream, and drop the empty output of a closed progress bar."""
    merged = []
    for output in outputs:
        if merged and "name" in output and merged[-1].get("name") == output.name:
            merged[-1].text += output.text
        elif output.get("data") != {}:
            merged.append(output)
    return merged


if __name__ == "__main__":
    for path in sorted(NOTEBOOK_DIRECTORY.glob("*.ipynb")):
        nbformat.write(execute_notebook(nbformat.read(path, 4)), path)
        print(path.name)
