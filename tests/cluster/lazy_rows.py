"""Rows for the tests of Dask collections."""

import os

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

QUICK = {"cell_rows": 300, "model_params": {"kernel": "laplace", "C": 10}}


def rings(n_rows, seed=0, noise=0.0):
    """Labels that take many rows to learn."""
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (n_rows, 2))
    y = (np.sin(9 * np.hypot(*X.T)) > 0) ^ (random.random(n_rows) < noise)
    return X, y.astype(int)


def table(n_rows, seed=0):
    """Text, dates and gaps, each of which tells of the target."""
    random = np.random.default_rng(seed)
    size, days = random.normal(size=n_rows), random.integers(0, 400, n_rows)
    town = random.choice(["Ayr", "Bath", "Cork"], n_rows)
    target = size + 2 * (town == "Bath") + days / 200
    frame = pd.DataFrame(
        {
            "size": np.where(random.random(n_rows) < 0.02, np.nan, size),
            "town": town,
            "born": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
        }
    )
    return frame, pd.Series(target, name="target")


def lazy(values, chunk_rows):
    if isinstance(values, np.ndarray):
        return da.from_array(values, chunks=(chunk_rows, *values.shape[1:]))
    return dd.from_pandas(values, chunksize=chunk_rows, sort=False)


def only_on_workers(X):
    """Return a Dask array that cannot be read in this process."""
    parent = os.getpid()

    def read(chunk):
        assert os.getpid() != parent
        return chunk

    return X.map_blocks(read, meta=X._meta)
