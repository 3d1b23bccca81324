"""The `predict` command. It works a batch at a time, and imports no scikit-learn."""

import argparse
import itertools
import shlex
from collections import Counter
from typing import Any

import numpy as np

from pytsvm import Predictor, load_predictor
from pytsvm._columns import counted, listed, quoted
from pytsvm._support import progress_bar
from pytsvm.cli import _reading
from pytsvm.cli._console import shows_progress, tell, warn
from pytsvm.cli._csv_output import csv_text, writing_to
from pytsvm.cli._new_rows import DriftWatch, check_units
from pytsvm.cli._outputs import check_outputs
from pytsvm.cli._scoreboard import Scoreboard
from pytsvm.io import Dataset, Schema, read_new_batches

# Rows are predicted and written this many at a time, whatever the size of the reader's batches.
_ROWS_PER_STEP = 20_000


def run(args: argparse.Namespace) -> int:
    check_outputs({"--output": args.output}, [args.model, args.file], args.output is None)
    predictor = load_predictor(args.model)
    options = _reading.read_options(args)
    batches = read_new_batches(args.file, options, Schema.of(predictor), args.copy)
    scoreboard, watch, unseen = Scoreboard(predictor), DriftWatch(predictor), Counter[str]()
    # A bar would be drawn over predictions that go to the same terminal.
    has_bar = shows_progress() and args.output is not None
    with writing_to(args.output) as write, progress_bar("Predicting", None, has_bar):
        for batch in batches:
            _tell_notes(batch)
            check_units(predictor, batch.X, options.keep)
            unseen.update(predictor.count_unseen(batch.X))
            for part in _parts(batch):
                answers = predictor.answer(part.X, args.threads)
                named = [*part.copied.items(), *_columns(predictor, answers, args.scores)]
                is_first = scoreboard.n_rows == 0
                write(csv_text([[name, *cells] if is_first else cells for name, cells in named]))
                scoreboard.add(part.y, answers)
            watch.add(batch)

    written = "" if args.output is None else f", and wrote the predictions to {args.output}"
    tell(f"Read {counted(scoreboard.n_rows, 'row')} of {args.file} ({batch.format}){written}.")
    if unseen:
        columns = [f"{quoted(name)} ({counted(count, 'row')})" for name, count in unseen.items()]
        tell(f"Categories that the model has not learnt, and ignores: {listed(columns)}")
    if args.scores:
        _explain_scores(predictor)
    for line in scoreboard.lines():
        tell(line)
    _tell_certificate(predictor, watch.finding() or scoreboard.finding(), args)
    return 0


def _tell_notes(batch: Dataset) -> None:
    for remark in batch.notes.remarks:
        tell(remark)
    for caution in batch.notes.cautions:
        warn(caution)


def _parts(batch: Dataset) -> list[Dataset]:
    parts = []
    for start in range(0, batch.X.shape[0], _ROWS_PER_STEP):
        rows = slice(start, start + _ROWS_PER_STEP)
        y = None if batch.y is None else batch.y[rows]
        copied = {name: cells[rows] for name, cells in batch.copied.items()}
        parts.append(Dataset(batch.format, batch.X[rows], y, copied=copied))
    return parts


def _columns(predictor: Predictor, answers: Any, with_scores: bool) -> list[tuple[str, list[str]]]:
    predictions = answers.predictions
    if predictions.dtype == bool and len(_labels(predictor)) == 2:
        predictions = np.array(_labels(predictor))[predictions.astype(np.intp)]
    columns = [("prediction", predictions)]
    if answers.interval is not None:
        columns += zip(["lower", "upper"], answers.interval.T, strict=True)
    if answers.accepted is not None:
        columns.append(("accepted", answers.accepted))
    if with_scores and predictor.classes is not None:
        columns += _score_columns(predictor, answers.scores)
        if answers.probabilities is not None:
            names = [f"probability_{label}" for label in _labels(predictor)]
            columns += zip(names, answers.probabilities.T, strict=True)
    return [(name, _texts(values)) for name, values in columns]


def _labels(predictor: Predictor) -> list[Any]:
    """Return the classes, with booleans as the training file wrote them."""
    assert predictor.classes is not None
    return (predictor.source or {}).get("spelt_labels") or list(predictor.classes)


def _score_columns(predictor: Predictor, scores: np.ndarray) -> list[tuple[str, np.ndarray]]:
    assert predictor.classes is not None
    if scores.ndim == 1:
        return [("score", scores)]
    if predictor.scores_pairs:
        names = [f"score_{a}_vs_{b}" for a, b in itertools.combinations(predictor.classes, 2)]
    else:
        names = [f"score_{label}" for label in _labels(predictor)]
    return list(zip(names, scores.T, strict=True))


def _texts(values: np.ndarray) -> list[str]:
    # Python's own numbers are written faster, but its dates are not written as NumPy's are.
    return list(map(str, values if values.dtype.kind in "mM" else values.tolist()))


def _explain_scores(predictor: Predictor) -> None:
    if predictor.classes is None:
        tell("--scores adds nothing, since a regressor's prediction is its score.")
    elif len(predictor.classes) == 2:
        tell(f"A score above 0 stands for {quoted(predictor.classes[1])}.")


def _tell_certificate(predictor: Predictor, doubt: str | None, args: argparse.Namespace) -> None:
    if predictor.sentence is None:
        return
    if doubt is None:
        tell(predictor.sentence)
        return
    command = shlex.join(["pytsvm", "check", args.model, args.file])
    warn(f"{doubt} So its certificate is not quoted for them. For a verdict, run: {command}")
