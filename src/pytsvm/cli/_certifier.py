"""Fits and certifies the entries of `certify`, each as the library does for it alone."""

import argparse
import warnings
from typing import Any, TypeAlias

from pytsvm import CertifiedClassifier, CertifiedDetector, CertifiedRegressor
from pytsvm._support import progress_bar
from pytsvm.certificates import AutoGrid
from pytsvm.cli import _models
from pytsvm.cli._arguments import DETECTOR
from pytsvm.cli._console import shows_progress, warn
from pytsvm.cli._entries import Entry, options_of
from pytsvm.cli._provisos import annotator
from pytsvm.cli._reading import has_numeric_target, stamped, subgroups_by
from pytsvm.io import Dataset

Certified: TypeAlias = CertifiedClassifier | CertifiedRegressor | CertifiedDetector


class Certifier:
    def __init__(
        self,
        args: argparse.Namespace,
        data: Dataset,
        unlabeled: Dataset | None,
        goal: dict[str, Any],
        options: _models.ModelOptions,
    ) -> None:
        self._data, self._goal, self._options = data, goal, options
        self._annotate = annotator(args, data, options.seed_is_random)
        self._cautions: dict[Entry, list[str]] = {}
        self._parameters = {
            "delta": args.delta,
            "allow_copies": args.allow_copies,
            "assume": args.assume,
            "keep": _judged_columns(data),
        }
        if options.seed is not None:
            self._parameters["random_state"] = options.seed
        if args.prior_fraction is not None:
            self._parameters["prior_fraction"] = args.prior_fraction
        data = stamped(data)
        self._X, self._y = data.X, data.y
        self._beside = {"groups": data.groups, "by": subgroups_by(args, data)}
        if args.time is not None:
            self._beside["time"] = data.beside[args.time]
        if unlabeled is not None:
            self._beside["X_unlabeled"] = unlabeled.X

    def tuning_rows(self, entry: Entry) -> int | None:
        """Return the cap on the rows of a model's search. The table model has its own."""
        if entry.model == DETECTOR or options_of(entry, self._options).is_table_model(entry.model):
            return None
        # The sizes of the certifying groups must decide nothing. The cap changes nothing where the
        # prior part is below it, so with groups it may go by all rows.
        n_rows = self._data.X.shape[0]
        return self._options.tuning_rows(n_rows // 2 if self._data.groups is None else n_rows)

    def certify(self, entry: Entry) -> Certified:
        model = self._unfitted(entry)
        _models.set_verbose(model, shows_progress())
        with (
            progress_bar(f"Certifying {entry}", None, shows_progress()),
            warnings.catch_warnings(record=True) as caught,
        ):
            warnings.simplefilter("always")
            model.fit(self._X, self._y, **self._beside)
        for part in (model, model.estimator_):
            _models.set_verbose(part, False)
        shown = [warn(each.message) for each in caught]
        self._cautions[Entry(entry.model, model.certificate_.method)] = list(filter(None, shown))
        model.certificate_ = self._annotate(model.certificate_)
        grid = model.get_params().get("param_grid")
        if isinstance(grid, AutoGrid):
            # The saved model says what was tuned, which --set may have cut down.
            model.set_params(param_grid=grid.stated([r["params"] for r in model.search_results_]))
        return model

    def cautions_of(self, name: str, model: Certified) -> list[str]:
        """Return the warnings that a model's fit was the first to give."""
        return self._cautions[Entry(name, model.certificate_.method)]

    def _unfitted(self, entry: Entry) -> Certified:
        options = options_of(entry, self._options)
        estimator = options.estimator(entry.model, self._data)
        if entry.model == DETECTOR:
            return CertifiedDetector(estimator, **self._parameters)
        tunes_itself = options.is_table_model(entry.model)
        kind = CertifiedRegressor if has_numeric_target(self._data) else CertifiedClassifier
        return kind(
            estimator,
            method=entry.method,
            param_grid=None if tunes_itself else AutoGrid.without(self._options.settings),
            max_tuning_rows=self.tuning_rows(entry),
            **self._goal,
            **self._parameters,
        )


def _judged_columns(data: Dataset) -> list[str | int] | None:
    """List the columns that the guards may pass over. The reader has judged all but the dates."""
    if not hasattr(data.X, "columns"):
        return [*data.notes.judged] or None
    kept = data.source.get("kept", ())
    judged = [name for name, dtype in data.X.dtypes.items() if dtype.kind != "M" or name in kept]
    return judged + [name for name, cells in data.notes.stamps.items() if cells.dtype.kind != "M"]
