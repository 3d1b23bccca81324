"""Lets a package name all of its parts, and import each only when it is first used.

scikit-learn takes a second to import, and neither ``pytsvm --help`` nor a saved model needs it.
Such a package lists each name twice: in imports that only type checkers follow, and in the table
that it hands to `load_on_use`. tests/test_imports.py checks that the two agree.
"""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Mapping, Sequence


def load_on_use(
    package: str, names_by_module: Mapping[str, Sequence[str]]
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """Return the `__getattr__` and the `__dir__` of a package (PEP 562)."""
    homes = {name: module for module, names in names_by_module.items() for name in names}

    def find(name: str) -> object:
        if name in homes:
            value = getattr(importlib.import_module(f"{package}.{homes[name]}"), name)
            setattr(sys.modules[package], name, value)
            return value
        is_public = name.isidentifier() and not name.startswith("_")
        if is_public and importlib.util.find_spec(f"{package}.{name}"):
            return importlib.import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    def list_names() -> list[str]:
        return sorted({*vars(sys.modules[package]), *homes})

    return find, list_names
