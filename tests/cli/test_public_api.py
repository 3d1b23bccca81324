"""The command does nothing that a user's own program could not."""

import ast
import importlib
from pathlib import Path

import pytest

import pytsvm.cli

SOURCES = sorted(Path(pytsvm.cli.__file__).parent.glob("*.py"))
# These know nothing of models, certificates or files.
PLUMBING = {
    "pytsvm._support": {"dask_client", "progress_bar", "replacing"},
    "pytsvm._columns": {"counted", "listed", "quoted"},
}


def faults(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "pytsvm":
            if node.module.startswith("pytsvm.cli"):
                continue
            public = getattr(importlib.import_module(node.module), "__all__", ())
            allowed = PLUMBING.get(node.module, ()) if "._" in node.module else public
            yield from (f"imports {each.name}" for each in node.names if each.name not in allowed)
        elif isinstance(node, ast.Attribute):
            owner = getattr(node.value, "id", None)
            if node.attr.startswith("_") and not node.attr.endswith("__") and owner != "self":
                yield f"uses {node.attr}"
            if owner == "args" and isinstance(node.ctx, ast.Store):
                yield f"changes args.{node.attr}"


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
def test_the_command_uses_public_names_and_leaves_its_options_alone(path):
    assert list(faults(path.read_text(encoding="utf-8"))) == []


@pytest.mark.parametrize(
    "source",
    [
        "from pytsvm.certificates import take",
        "from pytsvm.io.tables import read_data",
        "from pytsvm._support import final_step",
        "model._fit(X)",
        "args.seed = 0",
    ],
)
def test_each_kind_of_fault_would_be_noticed(source):
    assert len(list(faults(source))) == 1
