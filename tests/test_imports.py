"""A package that loads its parts on use still shows every name, and loads no more than it must."""

import ast
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import pytsvm

ROOT = Path(pytsvm.__file__).parent
LAZY_PACKAGES = sorted(
    ".".join(path.parent.relative_to(ROOT.parent).parts)
    for path in ROOT.rglob("__init__.py")
    if "load_on_use" in path.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("name", LAZY_PACKAGES)
def test_type_checkers_and_python_see_the_same_names(name):
    package = importlib.import_module(name)
    tree = ast.parse(Path(package.__file__).read_text(encoding="utf-8"))
    (branch,) = (node for node in tree.body if isinstance(node, ast.If))
    declared = {alias.name: line.module for line in branch.body for alias in line.names}
    table = ast.literal_eval(branch.orelse[0].value.args[1])
    assert declared == {each: f"{name}.{module}" for module in table for each in table[module]}
    for each, module in declared.items():
        assert getattr(package, each) is getattr(importlib.import_module(module), each)
    assert {*declared, *getattr(package, "__all__", ())} <= set(dir(package))


def test_importing_the_package_loads_no_part_of_it():
    script = (
        "import sys, pytsvm; assert 'numpy' not in sys.modules; assert 'SVC' in dir(pytsvm); "
        "pytsvm.exceptions.Refusal; assert not hasattr(pytsvm, 'SVM')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
