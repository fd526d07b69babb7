"""Rules for the source as a whole, which import-linter's layers do not cover."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import vizpar


def test_no_files_import_each_other_in_a_circle():
    graph = grimp.build_graph("vizpar", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # It raises on a circle, and names it.
    assert order.index("vizpar.learn.network") < order.index("vizpar.learn.trainer")


def test_no_public_class_name_is_used_twice():
    names = Counter(
        node.name
        for path in Path(vizpar.__file__).parent.rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert [name for name, count in names.items() if count > 1] == []
