"""A cluster on this machine, and collections that count as large from a few thousand rows."""

import pytest

from pytsvm.auto import _sampling

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(_sampling, "SAMPLE_ROWS", 300)


# Its threads must end before any test that traces memory, which would count theirs too.
@pytest.fixture(scope="module")
def client():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def on_cluster(client):
    with dask.config.set(scheduler=client):
        yield
