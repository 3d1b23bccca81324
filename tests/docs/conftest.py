import os
import sys
import sysconfig
import warnings

import pytest


@pytest.fixture(autouse=True)
def as_a_reader(tmp_path, monkeypatch):
    """An empty folder, this environment's commands, no screen and no data sets."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("PYTHONUTF8", "1")
    monkeypatch.delenv("PYTSVM_DATA", raising=False)
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
