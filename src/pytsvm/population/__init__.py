"""What a certified model remembers of its rows, so that it can judge later ones.

Importing this needs no scikit-learn.
"""

from pytsvm.population._bins import Column, dense_columns, read_column
from pytsvm.population._digests import (
    as_numbers,
    first_appearances,
    rough_hashes,
    row_digests,
    short_hashes,
    table_digest,
)
from pytsvm.population._population import Counts, Population
from pytsvm.population._sketch import Sketch

__all__ = ["Counts", "Population"]
