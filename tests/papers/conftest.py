import numpy as np
import pytest

from pytsvm.papers import _datasets


@pytest.fixture(autouse=True)
def _no_network(monkeypatch):
    def unreachable(**arguments):
        raise OSError("no network")

    monkeypatch.setattr(_datasets, "fetch_openml", unreachable)


@pytest.fixture
def small_folder(tmp_path):
    """A data folder whose only set has Pima's shape, and generated rows."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    (tmp_path / "data").mkdir()
    np.savez(tmp_path / "data" / "pima.npz", X=rng.normal(y[:, None], size=(300, 8)), y=y)
    return tmp_path / "data"
