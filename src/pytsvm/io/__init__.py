"""Reading data files, and saving and loading models."""

from pytsvm.io._encoder import TableEncoder
from pytsvm.io._read_data import read_data

__all__ = ["TableEncoder", "read_data"]
