"""Reading tables, in two steps: `settle` decides how a file is written, and `apply` reads it so.

`_training_rows` and `_new_rows` run the steps, and `formats` opens the file. Nothing here imports
scikit-learn, and functions import pandas themselves, since `import pytsvm.io` must not need it.
"""

from pytsvm._columns import Kind, counted, listed, quoted, text_key
from pytsvm.io.tables._dataset import Dataset, Notes, Schema
from pytsvm.io.tables._lazy_rows import read_lazily
from pytsvm.io.tables._new_rows import read_new_batches, read_new_rows
from pytsvm.io.tables._options import ReadOptions
from pytsvm.io.tables._read_data import read_data
from pytsvm.io.tables._training_rows import read_training_rows
from pytsvm.io.tables.formats._content import UNPACKING_ERRORS, ZIP_SIGNATURE
from pytsvm.io.tables.formats._npz import parse_array
from pytsvm.io.tables.settle._labels import match_labels

__all__: list[str] = []  # the public names are in pytsvm.io
