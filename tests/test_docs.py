"""The examples in the documentation run, its links resolve, and it lists every public name."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import seqcluster
from seqcluster.cli import main

ROOT = Path(__file__).parents[1]
MANUAL_PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ALL_PAGES = [*MANUAL_PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]


def find_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def read_prose(page):
    """Return the text without code blocks, whose comments would be taken for headings."""
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def list_relative_links(page):
    """Return the target path and the anchor, which may be empty, of each link and image."""
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read_prose(page))
    return [(page.parent / target if target else page, anchor) for target, anchor in links]


def find_broken_links(page):
    return [
        (target.name, anchor)
        for target, anchor in list_relative_links(page)
        if not target.exists() or (anchor and anchor not in list_anchors(target))
    ]


@pytest.fixture
def example_directory(tmp_path, monkeypatch):
    """Change to a temporary directory with a copy of `data/`, since the examples write files."""
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in MANUAL_PAGES if find_code_blocks(page, "python")],
    ids=lambda page: page.name,
)
def test_python_examples_run_without_warnings(page, example_directory):
    script = example_directory / "examples.py"
    script.write_text("\n".join(find_code_blocks(page, "python")), "utf-8")
    warning_flags = ["-W", "error::UserWarning", "-W", "error::DeprecationWarning"]
    process = subprocess.run(
        [sys.executable, *warning_flags, script], capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr


@pytest.mark.slow
@pytest.mark.usefixtures("example_directory")
def test_command_examples_succeed():
    script = "".join(block for page in MANUAL_PAGES for block in find_code_blocks(page, "sh"))
    commands = re.findall(r"(?:^|bin/)seqcluster (.*)", script, re.M)
    assert commands
    for command in commands:
        assert main(shlex.split(command)) == 0, command


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    assert find_broken_links(page) == []


def test_link_check_reports_missing_files_and_anchors(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `title`\n```python\n# comment\n```\n[a](#a-title) [b](#comment) [c](absent.md)\n"
    )
    assert find_broken_links(page) == [("page.md", "comment"), ("absent.md", "")]


def test_readme_links_to_every_manual_page():
    readme, *pages = MANUAL_PAGES
    assert set(pages) <= {target for target, _ in list_relative_links(readme)}


def test_api_page_lists_every_public_name():
    words = set(re.findall(r"\w+", (ROOT / "docs" / "api.md").read_text("utf-8")))
    assert set(seqcluster.__all__) - words == {"__version__"}
