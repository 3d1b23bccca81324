import os
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def run():
    """Runs a command with this environment's tools, and returns its output."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]

    def run_command(*command, **options):
        result = subprocess.run(
            command, capture_output=True, text=True, env={**os.environ, "PATH": path}, **options
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run_command


@pytest.fixture(scope="session")
def cancer():
    X, y = load_breast_cancer(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    return scale(X)[order], y[order]
