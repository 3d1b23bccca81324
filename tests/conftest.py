import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets that PYTSVM_DATA names."""
    folder = os.environ.get("PYTSVM_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("PYTSVM_DATA does not name a folder of data sets")
    return Path(folder).resolve()
