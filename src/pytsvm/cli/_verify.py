"""The `verify` command."""

import argparse
import json
from typing import Any

import numpy as np

import pytsvm
from pytsvm._columns import listed, quoted
from pytsvm.cli import _reading
from pytsvm.cli._cluster import connection
from pytsvm.cli._console import one_line, show, tell
from pytsvm.cli._outputs import check_outputs
from pytsvm.cli._signed import Signed, as_classes, open_signed
from pytsvm.cli._spelling import spelled
from pytsvm.io import Dataset, ReadOptions, Schema


def run(args: argparse.Namespace) -> int:
    check_outputs({}, [args.model, args.file])
    with connection(args):
        return _read_and_verify(args)


def _read_and_verify(args: argparse.Namespace) -> int:
    signed = open_signed(args.model)
    options = ReadOptions(**_own_options(signed) | _reading.stated(_reading.read_options(args)))
    is_lazy = args.scheduler is not None or _reading.READ_LAZILY in (signed.predictor.source or {})
    data = _reading.read_for_training(args.file, options, is_lazy)
    _reading.announce(data, args.file, tell if args.json else show)
    document: dict[str, Any] = {
        "verified": False,
        "mismatch": None,
        "confirmed": [],
        "not_shown": [],
    }
    try:
        verification = _verify(signed, data)
    except ValueError as error:
        document["mismatch"] = spelled(error)
        text = f"Not verified. {one_line(spelled(error))}"
    else:
        document |= {"verified": True, "confirmed": verification.confirmed}
        document["not_shown"] = verification.not_shown
        text = f"{signed.model.certificate_.claim}\n\n{verification}"
    show(json.dumps(document, indent=2) if args.json else f"\n{text}")
    return 0 if document["verified"] else 1


def _own_options(signed: Signed) -> dict[str, Any]:
    """Return the options that the file was read with, or for a model from Python their like."""
    model, predictor = signed
    source, record = predictor.source or {}, model.certificate_.record
    stored = _reading.stored_options(source)
    if stored is not None:
        return stored
    return {
        "target": record.target,
        "has_target": not isinstance(model, pytsvm.CertifiedDetector),
        "numeric_target": predictor.classes is None,
        "group": record.group,
        "keep": predictor.feature_names or (),
        "beside": [] if record.time is None else [record.time],
        "skip_unlabeled": True,
        **{name: source[name] for name in ("encoding", "missing", "exact_text") if name in source},
    }


def _verify(signed: Signed, data: Dataset) -> Any:
    model, predictor = signed
    X, y, names = data.X, data.y, predictor.feature_names
    if hasattr(X, "columns") and names is not None:
        lacking = [quoted(name) for name in names if name not in X.columns]
        if lacking:
            raise ValueError(f"The file lacks the model's columns {listed(lacking)}.")
        X = Schema.of(predictor).with_durations(X[list(names)])
    elif hasattr(X, "columns"):
        X = X.to_numpy()
    if isinstance(y, np.ndarray) and hasattr(model, "classes_"):
        y, _ = as_classes(y, model.classes_)
    times = (
        column for column in data.beside.values() if column.name == model.certificate_.record.time
    )
    return pytsvm.verify(model, X, y, groups=data.groups, time=next(times, None))
