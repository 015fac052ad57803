"""Every compiled function that another file calls is covered by the cache tag."""

import ast
from pathlib import Path

import seqcluster
from seqcluster.compute.cache import SHARED_PACKAGES

PACKAGE = Path(seqcluster.__file__).parent
DECORATORS = {"kernel", "inline", "subroutine"}


def find_imported_callees(tree):
    """Yield the module of each imported name that compiled code calls."""
    imports = [node for node in tree.body if isinstance(node, ast.ImportFrom)]
    modules = {alias.asname or alias.name: node.module for node in imports for alias in node.names}
    for function in ast.walk(tree):
        if DECORATORS & set(map(ast.unparse, getattr(function, "decorator_list", ()))):
            for node in ast.walk(function):
                if isinstance(node, ast.Call) and ast.unparse(node.func) in modules:
                    yield modules[ast.unparse(node.func)]


def test_compiled_code_calls_only_into_shared_packages():
    trees = [ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")]
    modules = {module for tree in trees for module in find_imported_callees(tree)}
    packages = {module.split(".")[1] for module in modules if module.startswith("seqcluster.")}
    assert packages == set(SHARED_PACKAGES), sorted(modules)
