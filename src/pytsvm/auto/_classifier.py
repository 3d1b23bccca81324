"""The table model for classes."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from pytsvm._support import (
    BOOLEAN,
    Floats,
    Indices,
    Rule,
    all_finite,
    check_class_count,
    check_labels,
    check_order,
    encode_labels,
    final_step,
    is_dask,
    lazy_on_dask,
    one_of,
    public_in,
)
from pytsvm.auto._base import SHARED_RULES, AutoEstimator, Choice
from pytsvm.auto._candidates import CLASSIFIERS
from pytsvm.auto._cluster import fit_collection
from pytsvm.auto._docstrings import with_shared_docs
from pytsvm.auto._inputs import require_targets
from pytsvm.auto._table import Table
from pytsvm.auto._tuning import Folded
from pytsvm.cells import LocalSVC
from pytsvm.estimators import SVC, class_weights
from pytsvm.exceptions import Option, Refusal

Loss = Callable[[NDArray[np.bool_], Any], Floats]


def _has_probabilities(estimator: "AutoSVC") -> bool:
    if not estimator.probability:
        raise AttributeError("predict_proba is not available when probability=False")
    return True


@public_in("pytsvm")
@with_shared_docs
class AutoSVC(ClassifierMixin, AutoEstimator):
    """A classifier for a table as it is, with text, dates and gaps. It tunes itself.

    It encodes the columns, warps them with a :class:`ColumnWarper`, chooses a kernel and its
    parameters by cross-validation, and fits a support vector machine.

    Parameters
    ----------
    model : {"svm", "twin", "ls-twin"}, default="svm"
        The last step: an :class:`SVC`, a :class:`TwinSVC` or a :class:`LeastSquaresTwinSVC`.
    class_weight : dict or "balanced", default=None
        A factor on the loss of each class's rows, in the warp, in tuning and in the fit.
        "balanced" gives each class the same total weight.
    probability : bool, default=False
        Whether to fit `predict_proba`. It needs ``model="svm"``.
    {parameters}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in order.
    {attributes}

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from pytsvm import AutoSVC
    >>> random = np.random.RandomState(0)
    >>> X = pd.DataFrame({"age": random.uniform(20, 80, 200), "shoe": random.normal(42, 2, 200)})
    >>> model = AutoSVC().fit(X, np.where(X["age"] > 65, "retired", "working"))
    >>> model.predict(pd.DataFrame({"age": [30, 75], "shoe": [None, 44]})).tolist()
    ['working', 'retired']
    >>> model.warp_curves()[0].name
    'age'
    """

    _models = CLASSIFIERS
    _local_model = LocalSVC
    _parameter_rules: ClassVar[dict[str, Rule]] = {
        **SHARED_RULES,
        "model": one_of(*CLASSIFIERS),
        "class_weight": SVC._parameter_rules["class_weight"],
        "probability": BOOLEAN,
    }

    def __init__(
        self,
        model: str = "svm",
        *,
        class_weight: dict[Any, float] | str | None = None,
        probability: bool = False,
        cell_rows: int | str | None = "auto",
        model_params: Mapping[str, Any] | None = None,
        source: dict[str, Any] | None = None,
        n_threads: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.model = model
        self.class_weight = class_weight
        self.probability = probability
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
        loss: Loss | None = None,
    ) -> "AutoSVC":
        """Learn the warp, tune the last step and fit it.

        Parameters
        ----------
        {rows}
        y : array-like of shape (n_samples,)
            Their labels.
        {beside_rows}
        loss : callable, default=None
            What tuning minimises in place of the error rate. ``loss(is_wrong, scores)`` returns a
            number for each row that was left out, whose scores are as in `decision_function`.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        require_targets(self, y)
        if is_dask(X):
            return fit_collection(self, X, y, sample_weight, groups, time, loss=loss)
        check_order(X=X, y=y)
        y = check_labels(y)
        table = Table.checked(X, len(y), sample_weight, groups, time)
        classes, labels = encode_labels(y)
        check_class_count(classes)
        of_classes = self._class_weights(classes, labels, table.weights)
        with np.errstate(over="ignore"):
            table = dataclasses.replace(table, weights=table.weights * of_classes[labels])
        if not all_finite(table.weights):
            raise ValueError("class_weight times sample_weight is too large to represent.")
        if len(np.unique(labels[table.weights > 0])) < 2:
            raise ValueError(
                "With this sample_weight and class_weight, at most one class has rows with a "
                "weight above zero; two are needed."
            )

        features = self._learn_features(table, labels, has_classes=True)
        choice = self._tune(self._fold(table, features, labels), classes, labels, loss)
        others: dict[str, Any] = {}
        if self.class_weight is not None:
            others["class_weight"] = dict(zip(classes.tolist(), of_classes.tolist(), strict=True))
        if self.probability:
            others["probability"] = True
        last = self._last_step(features, choice.params, **others)
        last.fit(features.X, y, table.sample_weight)
        self._set_fitted(self._fitted_attributes(features, last, choice))
        return self

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.probability and self.model != "svm":
            raise Refusal(
                "A twin model gives no probabilities. Use ",
                Option("model", "svm"),
                ", or leave out ",
                Option("probability", True),
                ".",
            )

    def _class_weights(self, classes: NDArray[Any], labels: Indices, weights: Floats) -> Floats:
        totals = np.bincount(labels, weights / weights.max())
        # A class whose rows have no weight takes no part, whatever its own weight.
        return class_weights(self.class_weight, classes, np.where(totals > 0, totals, totals.max()))

    def _tune(
        self, folded: Folded, classes: NDArray[Any], labels: Indices, loss: Loss | None
    ) -> Choice:
        candidates = self._candidates(folded)
        if not folded.folds:
            return Choice.untuned(candidates[0])
        models = [self._new_model(params, n_threads=1) for params in candidates]
        predicted = folded.predictions(models, labels, len(classes))
        errors = []
        for each in predicted:
            is_wrong = each.values != labels[folded.tested]
            errors.append(folded.mean_loss(loss(is_wrong, each.scores) if loss else is_wrong))
        best = int(np.argmin(errors))
        return Choice(
            candidates[best],
            [{"params": p, "cv_error": e} for p, e in zip(candidates, errors, strict=True)],
            errors[best],
            folded.out_of_fold(classes[predicted[best].values], predicted[best].scores),
        )

    @property
    def classes_(self) -> NDArray[Any]:
        check_is_fitted(self)
        return final_step(self.pipeline_).classes_

    @lazy_on_dask
    @with_shared_docs
    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the labels of rows.

        Parameters
        ----------
        {rows}

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from ``classes_``.
        """
        return self._apply("predict", X)

    @lazy_on_dask
    @with_shared_docs
    def decision_function(self, X: Any) -> Floats:
        """Score rows.

        Parameters
        ----------
        {rows}

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, positive for ``classes_[1]``. With more, one score for each class.
        """
        return self._apply("decision_function", X)

    @available_if(_has_probabilities)
    @lazy_on_dask
    @with_shared_docs
    def predict_proba(self, X: Any) -> Floats:
        """Estimate the probability of each class. It needs ``probability=True``.

        Parameters
        ----------
        {rows}

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``, as :meth:`SVC.predict_proba` gives them.
        """
        return self._apply("predict_proba", X)
