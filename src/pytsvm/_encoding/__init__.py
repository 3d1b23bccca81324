"""Turning a table's columns into numbers for a kernel."""

from pytsvm._encoding._encoder import TableEncoder

__all__: list[str] = []  # TableEncoder is public in pytsvm.io
