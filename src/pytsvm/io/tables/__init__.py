"""Reading tables. Functions import pandas themselves, since `import pytsvm` must not need it."""

from pytsvm._columns import counted, listed, quoted, text_key
from pytsvm.io.tables._content import UNPACKING_ERRORS, ZIP_SIGNATURE
from pytsvm.io.tables._labels import match_labels
from pytsvm.io.tables._new_rows import read_new_rows
from pytsvm.io.tables._npz import parse_array
from pytsvm.io.tables._read_data import describe, read_data
from pytsvm.io.tables._records import Dataset, Kind, Notes, ReadOptions, Schema
from pytsvm.io.tables._training_rows import read_training_rows

__all__: list[str] = []  # the public names are in pytsvm.io
