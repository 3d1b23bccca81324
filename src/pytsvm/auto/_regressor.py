"""The table model for numbers."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from pytsvm._lowering import with_scaled_target
from pytsvm._predictor import Predictor
from pytsvm._support import (
    Floats,
    Rule,
    StateReader,
    check_order,
    check_targets,
    is_dask,
    lazy_on_dask,
    one_of,
    public_in,
)
from pytsvm.auto._base import SHARED_RULES, AutoEstimator, Choice
from pytsvm.auto._candidates import REGRESSORS, Params
from pytsvm.auto._cluster import fit_collection
from pytsvm.auto._docstrings import with_shared_docs
from pytsvm.auto._inputs import require_targets
from pytsvm.auto._table import Table
from pytsvm.auto._target import TargetMap, suits_logarithm
from pytsvm.auto._tuning import Folded
from pytsvm.cells import LocalSVR
from pytsvm.exceptions import Option, Refusal


@public_in("pytsvm")
@with_shared_docs
class AutoSVR(RegressorMixin, AutoEstimator):
    """A regressor for a table as it is, with text, dates and gaps. It tunes itself.

    It encodes the columns, warps them with a :class:`ColumnWarper`, chooses a kernel and its
    parameters by their cross-validated mean absolute error, and fits a support vector machine.

    Parameters
    ----------
    model : {"svr", "twin-svr"}, default="svr"
        The last step: an :class:`SVR` or a :class:`TwinSVR`.
    target : {"auto", "identity", "log"}, default="auto"
        Whether the last step learns the target or its logarithm. Either is standardised first.
        "auto" tries the logarithm of a positive target with a long upper tail, and keeps it if
        that lowers the error. Predictions are always in the target's own units.
    {parameters}

    Attributes
    ----------
    target_map_ : pytsvm.auto.TargetMap
        Maps targets to what the last step learns. ``pipeline_.predict`` is in those units.
    {attributes}

    Examples
    --------
    >>> import numpy as np
    >>> from pytsvm import AutoSVR
    >>> X = np.random.RandomState(0).uniform(0, 10, size=(200, 3))
    >>> model = AutoSVR().fit(X, 1000 + X[:, 0] ** 2)
    >>> model.predict([[3, 5, 5], [7, 5, 5]]).round(-1).tolist()
    [1010.0, 1050.0]
    """

    _models = REGRESSORS
    _local_model = LocalSVR
    _parameter_rules: ClassVar[dict[str, Rule]] = {
        **SHARED_RULES,
        "model": one_of(*REGRESSORS),
        "target": one_of("auto", "identity", "log"),
    }

    target_map_: TargetMap

    def __init__(
        self,
        model: str = "svr",
        *,
        target: str = "auto",
        cell_rows: int | str | None = "auto",
        model_params: Mapping[str, Any] | None = None,
        source: dict[str, Any] | None = None,
        n_threads: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.model = model
        self.target = target
        self.cell_rows = cell_rows
        self.model_params = model_params
        self.source = source
        self.n_threads = n_threads
        self.random_state = random_state
        self.verbose = verbose

    @with_shared_docs
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        time: ArrayLike | None = None,
    ) -> "AutoSVR":
        """Learn the warp, tune the last step and fit it.

        Parameters
        ----------
        {rows}
        y : array-like of shape (n_samples,)
            Their targets.
        {beside_rows}

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        require_targets(self, y)
        if is_dask(X):
            return fit_collection(self, X, y, sample_weight, groups, time)
        check_order(X=X, y=y)
        y = check_targets(y)
        table = Table.checked(X, len(y), sample_weight, groups, time)
        maps = self._target_maps(y[table.weights > 0])
        features = self._learn_features(table, maps[0].forward(y), has_classes=False)
        target_map, choice = self._tune(self._fold(table, features, None), y, maps)
        last = self._last_step(features, choice.params)
        last.fit(features.X, target_map.forward(y), table.sample_weight)
        attributes = self._fitted_attributes(features, last, choice)
        self._set_fitted(attributes | {"target_map_": target_map})
        return self

    def _target_maps(self, y: Floats) -> list[TargetMap]:
        """Return the maps to try, the likeliest first."""
        if self.target == "log" and y.min() <= 0:
            raise Refusal(
                f"The target goes down to {y.min():g}, which has no logarithm. Use ",
                Option("target", "identity"),
                ".",
            )
        if self.target == "auto" and suits_logarithm(y):
            return [TargetMap.of(y, log=True), TargetMap.of(y, log=False)]
        return [TargetMap.of(y, log=self.target == "log")]

    def _tune(self, folded: Folded, y: Floats, maps: list[TargetMap]) -> tuple[TargetMap, Choice]:
        """Try every candidate under the first map, and the best of them under any other."""
        candidates = self._candidates(folded)
        if not folded.folds:
            return maps[0], Choice.untuned(candidates[0])
        tried: list[tuple[TargetMap, Params, Floats]] = []
        errors: list[float] = []
        for target_map in maps:
            models = [self._new_model(params, n_threads=1) for params in candidates]
            predicted = folded.predictions(models, target_map.forward(y))
            for params, each in zip(candidates, predicted, strict=True):
                predictions = target_map.inverse(each.values)
                tried.append((target_map, params, predictions))
                errors.append(folded.mean_loss(np.abs(predictions - y[folded.tested])))
            best_map, best_params, best_predictions = tried[int(np.argmin(errors))]
            candidates = [best_params]
        results = [
            {"params": params, "cv_error": error, "target": "log" if used.log else "identity"}
            for (used, params, _), error in zip(tried, errors, strict=True)
        ]
        out_of_fold = folded.out_of_fold(best_predictions, None)
        return best_map, Choice(best_params, results, min(errors), out_of_fold)

    @lazy_on_dask
    @with_shared_docs
    def predict(self, X: Any) -> Floats:
        """Predict the targets of rows.

        Parameters
        ----------
        {rows}

        Returns
        -------
        ndarray of shape (n_samples,)
            In the target's own units.
        """
        mapped = self._apply("predict", X)
        return self.target_map_.inverse(mapped)

    def _lower(self) -> Predictor:
        target = self.target_map_
        return with_scaled_target(super()._lower(), target.scale, target.shift, bool(target.log))

    def _get_state(self) -> dict[str, Any]:
        state = super()._get_state()
        fields = dataclasses.asdict(self.target_map_)
        return state | {f"target_{name}": value for name, value in fields.items()}

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        shift, scale, floor = (
            reader.scalar(f"target_{name}", float) for name in ("shift", "scale", "floor")
        )
        if scale <= 0:
            reader.refuse("target_scale", "is not above 0")
        target_map = TargetMap(reader.scalar("target_log", bool), shift, scale, floor)
        return super()._read_state(reader) | {"target_map_": target_map}
