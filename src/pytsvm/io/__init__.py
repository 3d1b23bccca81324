"""Reading data files, and saving and loading models."""

from pytsvm.io._encoder import TableEncoder
from pytsvm.io._model_file import load, save
from pytsvm.io._read_data import read_data

__all__ = ["TableEncoder", "load", "read_data", "save"]
