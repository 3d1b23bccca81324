"""Fits the entries of `certify`, which share what they learn from the same prior rows."""

import argparse
import warnings
from typing import Any

from pytsvm import CertifiedClassifier, CertifiedRegressor
from pytsvm._support import progress_bar
from pytsvm.certificates import AutoGrid, SharedWork
from pytsvm.cli._console import shows_progress, warn
from pytsvm.cli._entries import Entry
from pytsvm.cli._models import ModelOptions, tuning_shortcut
from pytsvm.cli._provisos import annotator
from pytsvm.cli._reading import has_numeric_target
from pytsvm.io.tables import Dataset
from pytsvm.plot import Certified


class Certifier:
    """Each entry gets the model that the library gives for it alone, in whatever order."""

    def __init__(
        self,
        args: argparse.Namespace,
        data: Dataset,
        unlabeled: Dataset | None,
        goal: dict[str, Any],
        options: ModelOptions,
    ) -> None:
        self._data, self._options = data, options
        self._X_unlabeled = None if unlabeled is None else unlabeled.X
        self._annotate = annotator(data, args.file is not None, options.seed_is_random)
        self._shared = SharedWork()
        self._cautions: dict[Entry, list[str]] = {}

        # The sizes of the certifying groups must decide nothing, so with groups the cap always
        # stands. It changes nothing where the prior part is below it.
        n_prior = len(data.y) // 2 if data.groups is None else len(data.y)
        n_tuning = options.tuning_rows(n_prior)
        self.shortcuts = [] if n_tuning is None else [tuning_shortcut(n_tuning)]
        self._parameters = {
            **goal,
            "delta": args.delta,
            "param_grid": AutoGrid.without(options.settings),
            "max_tuning_rows": n_tuning,
            "verbose": shows_progress(),
        }
        if options.seed is not None:
            self._parameters["random_state"] = options.seed

    def certify(self, entry: Entry) -> Certified:
        with (
            progress_bar(f"Certifying {entry}", None, shows_progress()),
            warnings.catch_warnings(record=True) as caught,
        ):
            warnings.simplefilter("always")
            model = self._fitted(entry)
        shown = [warn(each.message) for each in caught]
        self._cautions[Entry(entry.model, model.certificate_.method)] = list(filter(None, shown))
        model.certificate_ = self._annotate(model.certificate_)
        return model.set_params(verbose=False)

    def cautions_of(self, name: str, model: Certified) -> list[str]:
        """Return the warnings that a model's fit was the first to give."""
        return self._cautions[Entry(name, model.certificate_.method)]

    def _fitted(self, entry: Entry) -> Certified:
        data = self._data
        estimator = self._options.estimator(entry.model, data)
        if has_numeric_target(data):
            model = CertifiedRegressor(estimator, method=entry.method, **self._parameters)
            return model.fit(data.X, data.y, groups=data.groups)
        model = CertifiedClassifier(estimator, method=entry.method, **self._parameters)
        return model._fit(data.X, data.y, self._X_unlabeled, data.groups, self._shared)
