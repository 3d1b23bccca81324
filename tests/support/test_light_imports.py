"""What reading a table and running a saved model need loads none of the slow libraries."""

import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from pytsvm import _core
from pytsvm._support import (
    COUNT, StateReader, cached_attribute, canonical_csr, check_labels, is_sparse, map_row_chunks,
    progress_bar, public_in, replacing, require_memory, to_dense, usable_threads, warn_caller,
)
rows = StateReader({"rows": np.eye(2)}).matrix("rows", (2, 2))
assert not is_sparse(to_dense(rows)) and usable_threads(None) >= 1
check_labels(["no", "yes"])
loaded = {"sklearn", "scipy", "pandas"} & set(sys.modules)
assert not loaded, loaded
"""


def test_the_support_for_saved_models_needs_numpy_alone():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
