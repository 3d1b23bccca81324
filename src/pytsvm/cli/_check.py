"""The `check` command."""

import argparse
import dataclasses
import json
import os
import sys
from typing import Any

import numpy as np

import pytsvm
from pytsvm._columns import counted, listed, quoted
from pytsvm._support import progress_bar
from pytsvm.cli import _reading, _record
from pytsvm.cli._console import show, shows_progress, tell
from pytsvm.cli._outputs import check_outputs
from pytsvm.cli._signed import as_classes, open_signed
from pytsvm.cli._spelling import spell
from pytsvm.io import Dataset, Schema, read_new_rows
from pytsvm.report import summary, write_report

_ALARMING = ("contradicted", "drifted")


def run(args: argparse.Namespace) -> int:
    check_outputs({"--report": args.report}, [args.model, args.file])
    _record.require_matplotlib(args)
    model, predictor = open_signed(args.model)
    say = tell if args.json else show
    options = _reading.read_options(args)
    options = dataclasses.replace(
        options,
        beside=[column for column, _ in args.by],
        independent=True,
        has_target=not args.ordinary,
    )
    data = read_new_rows(args.file, options, Schema.of(predictor))
    _reading.announce(data, args.file, say)
    data, remarks = _with_true_answers(data, model, args)
    data = _reading.stamped(data)
    with progress_bar("Checking", None, shows_progress()):
        result = pytsvm.check(
            model,
            data.X,
            data.y,
            groups=data.groups,
            by=_reading.subgroups_by(args, data),
            allow_copies=args.allow_copies or None,
            assume=args.assume,
        )
    for remark in remarks:
        say(f"  {remark}")

    signed = model.certificate_.claim
    if args.json:
        document = {**result.to_dict(), "signed": signed, "version": pytsvm.__version__}
        show(json.dumps(document, indent=2, allow_nan=False))
    else:
        text = summary(result, spell=spell, cautions_apart=sys.stdout.isatty())
        show(f"\n{text}\n\nSigned: {signed}")
    if args.report is not None:
        record = {"Signed statement": signed, **_record.about_run(args)}
        if os.path.isfile(args.model):
            record["SHA-256 of the model file"] = _record.file_digest(args.model)
        write_report(
            args.report,
            result,
            title=_record.file_title(args.file),
            population=_record.about_file(args.file, data),
            record=record,
            cautions=[*data.notes.cautions, *remarks],
        )
        tell(f"Wrote the report to {args.report}")
    return 1 if result.verdict in _ALARMING else 0


def _with_true_answers(
    data: Dataset, model: Any, args: argparse.Namespace
) -> tuple[Dataset, list[str]]:
    """Return the rows with `y` as the library takes it, and what was done to get there."""
    is_detector = isinstance(model, pytsvm.CertifiedDetector)
    if args.ordinary and not is_detector:
        raise ValueError("--ordinary is for a model of --model one-class.")
    if args.ordinary:
        return dataclasses.replace(data, y=np.ones(data.X.shape[0], dtype=int)), []
    if args.no_labels or is_detector:
        return dataclasses.replace(data, y=None), []
    if data.y is None and data.notes.cautions:
        raise ValueError("The target cannot be read. To look for drift alone, say --no-labels.")
    is_labelled = np.zeros(0, dtype=bool) if data.y is None else _is_labelled(data.y)
    if not is_labelled.any():
        target = model.certificate_.record.target
        if target is None and data.notes.unused and args.target is None:
            raise ValueError(
                f"The model does not know its target's name, and {args.file} also has "
                f"{listed(data.notes.unused)}. Name the labels with --target, or to look for "
                "drift alone, say --no-labels."
            )
        column = "its target" if target is None else quoted(target)
        remark = f"There are no values of {column}. If another column has them, say --target."
        return dataclasses.replace(data, y=None), [remark]

    remarks = []
    if not is_labelled.all():
        rows = counted(int(np.sum(~is_labelled)), "row")
        if not args.skip_unlabeled:
            raise ValueError(
                f"{args.file} has {rows} without a label, which may be the hard ones. To leave "
                "them out, say --skip-unlabeled. To look for drift alone, say --no-labels."
            )
        data = _only_rows(data, is_labelled)
        remarks.append(f"Left out {rows} without a label, so the verdict is about the others.")
    if hasattr(model, "classes_"):
        y, unknown = as_classes(data.y, model.classes_)
        data = dataclasses.replace(data, y=y)
        if unknown:
            labels = listed([quoted(label) for label in unknown], 5)
            remarks.append(f"Labels that are none of the model's classes count as errors: {labels}")
    return data, remarks


def _is_labelled(y: np.ndarray) -> np.ndarray:
    if y.dtype.kind == "f":
        return ~np.isnan(y)
    return np.array([label is not None for label in y], dtype=bool)


def _only_rows(data: Dataset, is_kept: np.ndarray) -> Dataset:
    stamps = {name: cells[is_kept] for name, cells in data.notes.stamps.items()}
    return dataclasses.replace(
        data,
        notes=dataclasses.replace(data.notes, stamps=stamps),
        X=data.X[is_kept],
        y=data.y[is_kept],
        groups=None if data.groups is None else data.groups[is_kept],
        beside={name: column[is_kept] for name, column in data.beside.items()},
    )
