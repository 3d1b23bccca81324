"""The docstrings' examples run, and the API page lists exactly what is public."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import pytest

import pytsvm

MODULES = ["pytsvm"] + [
    module.name
    for module in pkgutil.walk_packages(pytsvm.__path__, "pytsvm.")
    if not module.name.endswith("__main__")
]
API_PAGE = Path(__file__).parents[2] / "docs" / "reference" / "api.md"


def public_objects():
    """Maps each exported class and function to the shortest name that it has."""
    names = {}
    for name in sorted(MODULES, key=len):
        if "._" not in name and name != "pytsvm.cli":
            module = importlib.import_module(name)
            for attribute in module.__all__:
                if callable(getattr(module, attribute, None)):
                    names.setdefault(getattr(module, attribute), f"{name}.{attribute}")
    return names


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert not doctest.testmod(importlib.import_module(name), optionflags=flags).failed


def test_every_public_object_has_an_example():
    assert [
        name for thing, name in public_objects().items() if ">>>" not in (thing.__doc__ or "")
    ] == []


def test_api_page_lists_every_public_name():
    listed = re.findall(r"^ +(pytsvm\.[\w.]+)$", API_PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    assert sorted(listed) == sorted(public_objects().values())
