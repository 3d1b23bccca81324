"""The `pytsvm` command."""

from pytsvm.cli._main import main

__all__ = ["main"]
