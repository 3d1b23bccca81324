"""The `reproduce` subcommand."""

import argparse
import dataclasses
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from pytsvm._support import dask_client
from pytsvm.papers import _feng_output, _feng_run, _xie_sun_output, _xie_sun_run
from pytsvm.papers._datasets import SOURCES, PaperRows, load_datasets
from pytsvm.papers._stages import StageRunner
from pytsvm.papers._tables import write_csv
from pytsvm.plot import NEEDS_MATPLOTLIB, has_matplotlib


class _Results(NamedTuple):
    title: str
    markdown: str
    tables: dict[str, list[dict[str, Any]]]
    draw: Any


def run(args: argparse.Namespace) -> int:
    _check(args)
    names = [name for name in SOURCES if name in args.datasets]
    datasets, notes = load_datasets(names, args.data_dir)
    for note in notes:
        print(note, file=sys.stderr)
    if args.paper == "xie-sun" and not datasets:
        raise ValueError("None of the data sets could be had, so there is nothing to rerun.")

    out = args.out or Path("reproduction", args.paper + ("-quick" if args.quick else ""))
    try:
        (out / "stages").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(f"--out {out} cannot be used as a folder: {error.strerror}.") from error
    rerun = _xie_sun if args.paper == "xie-sun" else _feng
    with _backend(args.scheduler):
        results = rerun(args, datasets, StageRunner(out / "stages", args.jobs))

    for name, rows in results.tables.items():
        write_csv(out / f"{name}.csv", rows)
    page = "\n\n".join([f"## {results.title}", *notes, results.markdown]) + "\n"
    (out / f"{args.paper}.md").write_text(page, encoding="utf-8")
    if has_matplotlib():
        results.draw().savefig(out / f"{args.paper}.png", dpi=110)
    else:
        print(NEEDS_MATPLOTLIB, file=sys.stderr)
    encoding = sys.stdout.encoding or "utf-8"
    print(page.encode(encoding, "replace").decode(encoding), end="")
    print(f"The results are in {out}.", file=sys.stderr)
    return 0


def _check(args: argparse.Namespace) -> None:
    if args.data_dir is not None and not args.data_dir.is_dir():
        raise ValueError(f"--data-dir {args.data_dir} is not a folder.")
    if args.jobs == 0:
        raise ValueError("--jobs must not be 0: give a number of processes, or -1 for all cores.")
    # The Feng tables show standard errors, which need two splits.
    least = 2 if args.paper == "feng" else 1
    if args.splits is not None and args.splits < least:
        raise ValueError(f"--splits must be at least {least}.")


@contextmanager
def _backend(scheduler: str | None) -> Iterator[None]:
    """Without a scheduler, whichever backend of joblib the caller has set stays in force."""
    if scheduler is None:
        yield
        return
    with dask_client(scheduler), joblib.parallel_config(backend="dask"):
        yield


def _xie_sun(
    args: argparse.Namespace, datasets: Sequence[PaperRows], runner: StageRunner
) -> _Results:
    protocol = _xie_sun_run.QUICK if args.quick else _xie_sun_run.Protocol()
    protocol = dataclasses.replace(protocol, n_splits=args.splits or protocol.n_splits)
    records = _xie_sun_run.run_protocol(datasets, protocol, runner, sys.stderr.isatty())
    cells = _xie_sun_output.summarise(records)
    return _Results(
        "Xie and Sun's tables",
        _xie_sun_output.as_markdown(cells, protocol),
        {"cells": cells, "splits": records},
        lambda: _xie_sun_output.draw(cells),
    )


def _feng(args: argparse.Namespace, datasets: Sequence[PaperRows], runner: StageRunner) -> _Results:
    effort = _feng_run.QUICK if args.quick else _feng_run.Effort()
    effort = dataclasses.replace(effort, n_splits=args.splits or effort.n_splits)
    tables = _feng_run.run_experiments(datasets, effort, runner, sys.stderr.isatty())
    return _Results(
        "Feng's results",
        _feng_output.as_markdown(tables, effort),
        tables,
        lambda: _feng_output.draw(tables),
    )
