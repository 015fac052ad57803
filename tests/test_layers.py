"""The import rules of CONTRIBUTING.md."""

import ast
import graphlib
from pathlib import Path

import seqcluster

PACKAGE = Path(seqcluster.__file__).parent

# From the bottom up.
LAYERS = [
    {"common", "limits"},
    {"compute"},
    {"data"},
    {"distances"},
    {"readers"},
    {"preprocessing"},
    {"clustering"},
    {"evaluation"},
    {"plots"},
    {"reporting"},
    {"cli", "estimator"},
    {"", "__main__"},
]
LEVELS = {name: level for level, layer in enumerate(LAYERS) for name in layer}

# A result class may import these lazily, for the methods that display or save it.
RENDERERS = ("seqcluster.reporting.", "seqcluster.clustering.serialization.saving")


def get_module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


def get_layer(module):
    return f"{module}.".split(".")[1]


TREES = {
    get_module_name(path): ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")
}


def find_imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in TREES)
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, "this test does not resolve relative imports"
            if node.module in TREES and not (node.is_lazy and node.module.startswith(RENDERERS)):
                submodules = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from (name if name in TREES else node.module for name in submodules)


GRAPH = {module: set(find_imports(tree)) for module, tree in TREES.items()}


def test_lazy_imports_are_in_the_graph():
    tree = ast.parse("lazy from seqcluster.data import ragged")
    assert list(find_imports(tree)) == ["seqcluster.data.ragged"]


def test_imports_point_only_down():
    upward = [
        (module, imported)
        for module, imports in GRAPH.items()
        for imported in imports
        if LEVELS[get_layer(imported)] > LEVELS[get_layer(module)]
    ]
    assert upward == []


def test_import_graph_is_acyclic():
    assert len(list(graphlib.TopologicalSorter(GRAPH).static_order())) == len(GRAPH)


def test_kernels_and_centers_do_not_import_distance_classes():
    for module, imports in GRAPH.items():
        if module.startswith(("seqcluster.distances.kernels", "seqcluster.distances.centers")):
            assert "seqcluster.distances.base" not in imports, module


def test_top_level_modules_are_the_documented_ones():
    modules = {path.stem for path in PACKAGE.glob("*.py")} - {"__init__", "__main__"}
    assert modules == {"estimator", "limits"}


def test_only_the_distances_package_tests_distance_types():
    def list_subclasses(base):
        return {
            name for cls in base.__subclasses__() for name in (cls.__name__, *list_subclasses(cls))
        }

    class_names = list_subclasses(seqcluster.Distance)
    for module, tree in TREES.items():
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
        for call in calls:
            if get_layer(module) != "distances" and ast.unparse(call.func) == "isinstance":
                names = {node.id for node in ast.walk(call.args[1]) if isinstance(node, ast.Name)}
                assert not names & class_names, module
