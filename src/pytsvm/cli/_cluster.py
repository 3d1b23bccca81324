"""The option --scheduler, which leaves the rows of a Parquet table to a Dask cluster."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pytsvm._support import dask_client
from pytsvm.cli._models import TABLE_MODELS
from pytsvm.cli._spelling import flag_of

# Each of these needs all the rows on one machine.
_IN_MEMORY = ("group", "time", "unlabeled", "compare", "best")


@contextmanager
def connection(args: argparse.Namespace) -> Iterator[None]:
    if args.scheduler is None:
        yield
        return
    _refuse_other_options(vars(args))
    with dask_client(args.scheduler):
        yield


def _refuse_other_options(options: dict[str, Any]) -> None:
    if options["file"] is None:
        raise ValueError("--scheduler needs a FILE: a Parquet file, or a folder of them.")
    given = [flag_of(name) for name in _IN_MEMORY if options.get(name)]
    if options.get("kernel") not in (None, "auto"):
        given.append(f"--kernel {options['kernel']}")
    given += [f"--method {name}" for name in options.get("method", ()) if name != "holdout"]
    models = options["model"] if isinstance(options["model"], list) else [options["model"]]
    if "kernel" in options:  # for `verify`, the model is a file
        given += [f"--model {name}" for name in models if name and name not in TABLE_MODELS]
    if given:
        raise ValueError(
            f"--scheduler cannot go with {given[0]}, which needs all the rows on one machine. "
            "Leave out either, or take a sample of the rows."
        )
