"""The `certify` command, without the start of its process."""

import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np

from pytsvm.cli import main

from .problems import dense_rows

OPTIONS = {
    "default": [],
    "compare": ["--compare"],
    "rbf": ["--kernel", "rbf", "--method", "pick-to-learn"],
}


class CertifyCommand:
    params = tuple(OPTIONS)
    param_names = ("options",)

    def setup(self, _):
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "rows.npz")
        X, y = dense_rows(600)
        np.savez(self.path, X=X, y=y)

    def teardown(self, _):
        self.folder.cleanup()

    def time_certify(self, options):
        with contextlib.redirect_stdout(io.StringIO()):
            assert main(["certify", str(self.path), *OPTIONS[options]]) == 0
