import ast
import subprocess
import sys
from pathlib import Path

import pytest

import vizpar
from vizpar.learn.rules import RULES, register
from vizpar.support.errors import InputError


def test_listing_the_rules_loads_no_kernels():
    code = (
        "import sys; from vizpar.learn.rules import RULES, Rule; "
        "[Rule(name).title for name in RULES]; sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_name_can_be_registered_only_once():
    with pytest.raises(InputError, match="already a rule 'batch'"):
        register(RULES["batch"])


def test_no_code_asks_which_rule_it_has():
    """Code may choose a rule by name. To learn what a rule does, it must ask the `RuleSpec`."""
    classes = {type(spec).__name__ for spec in RULES.values()}
    found = []
    for path in Path(vizpar.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            written = repr
            if isinstance(node, ast.Compare):
                # "pattern" also names a variable, and a unit to step by.
                names = RULES.keys() - ([] if "rule" in ast.unparse(node) else ["pattern"])
                operands = [node.left, *node.comparators]
            elif isinstance(node, ast.MatchValue):
                names, operands = RULES.keys() - ["pattern"], [node.value]
            elif isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance":
                names, operands, written = classes, node.args[1:], str
            else:
                continue
            parts = [part for each in operands for part in getattr(each, "elts", [each])]
            if any(ast.unparse(part) in map(written, names) for part in parts):
                found.append(f"{path.name}:{node.lineno}")
    assert not found
