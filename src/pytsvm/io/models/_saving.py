"""Writing a model file."""

import os
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

import pytsvm
from pytsvm import _core
from pytsvm._lowering import CannotLower, lower, refuse_uncertified_steps
from pytsvm._predictor import Predictor, to_tree
from pytsvm._support import replacing
from pytsvm.io.models._container import ArrayWriter, container_bytes
from pytsvm.io.models._estimators import EstimatorWriter, is_fitted, is_model
from pytsvm.io.models._values import ValueWriter

_PREDICTOR_KEYS = ("predictor", "folding", "certificate", "source", "population")


def save(model: BaseEstimator, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file of arrays and JSON, which every later version can load.

    The file appears whole or not at all: if saving fails, an older file of that name is kept.
    A kernel model's file holds its support vectors, which are rows of the training data.

    Parameters
    ----------
    model : estimator
        One of pytsvm's models, a :class:`pytsvm.io.TableEncoder`, scikit-learn's
        ``StandardScaler``, ``MinMaxScaler``, ``SimpleImputer``, ``OneHotEncoder``, ``PCA``,
        ``CalibratedClassifierCV`` or ``FrozenEstimator``, or a ``Pipeline`` or a
        ``ColumnTransformer`` of these. To keep the result of a search, save its
        ``best_estimator_``.
    path : str or path
        Where to write it.

    Raises
    ------
    ValueError
        If the model is not fitted, or holds any other object, such as a kernel function. Or if a
        part of a certified model was refitted after it was certified.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pytsvm import TwinSVC, load, save
    >>> model = TwinSVC().fit([[0.0], [1.0], [3.0], [4.0]], ["no", "no", "yes", "yes"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(model, pathlib.Path(folder, "model.tsvm"))
    ...     load(pathlib.Path(folder, "model.tsvm")).predict([[3.5]]).tolist()
    ['yes']
    """
    content = file_content(model)
    with replacing(path) as file:
        file.write(content)


def file_content(model: BaseEstimator) -> bytes:
    """Return the bytes that `save` writes."""
    arrays = ArrayWriter()
    writer = EstimatorWriter(arrays)
    estimator = writer.encode(model, "the model")
    if not is_model(model):
        raise ValueError(f"save takes a model and then a path, not a {type(model).__name__}.")
    if not is_fitted(model):
        raise NotFittedError(f"This {type(model).__name__} is not fitted: call fit before save.")
    refuse_uncertified_steps(model)
    try:
        entries = _predictor_entries(lower(model), arrays) | {"python_only": None}
    except CannotLower as reason:
        if writer.has_certificate:
            # Without a digest, nothing shows that it is still the function that was certified.
            raise ValueError(f"Cannot save this certified model. {reason}") from reason
        entries = dict.fromkeys(_PREDICTOR_KEYS) | {"python_only": str(reason)}
    return container_bytes(provenance() | entries | {"model": estimator}, arrays)


def provenance() -> dict[str, Any]:
    """Return the version that writes a file, and its commit if the build knew it."""
    return {
        "written_by": f"pytsvm {pytsvm.__version__}",
        "commit": _core.commit or None,
    }


def _predictor_entries(predictor: Predictor, arrays: ArrayWriter) -> dict[str, Any]:
    notes, folding, values = predictor.notes, predictor.folding(), ValueWriter(arrays)
    certificate = None
    if notes.certificate is not None:
        certificate = {"sentence": notes.sentence, "fields": notes.certificate}
    return {
        "predictor": to_tree(predictor, arrays.add),
        "folding": None if folding is None else folding._asdict(),
        "certificate": certificate,
        "source": values.encode(notes.source, "the model's source"),
        "population": values.encode(notes.population, "the model's population"),
    }
