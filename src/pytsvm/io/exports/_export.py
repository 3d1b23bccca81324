"""`export`, and the registry of formats."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from pytsvm._lowering import CannotLower, lower, refuse_uncertified_steps
from pytsvm._predictor import Predictor
from pytsvm._support import replacing
from pytsvm.estimators import NonSymmetricSVC
from pytsvm.io.exports._libsvm import refuse, to_libsvm
from pytsvm.io.exports._onnx import to_onnx
from pytsvm.io.models import SVM_TYPES


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    encode: Callable[[BaseEstimator], bytes]


def _lowered(model: BaseEstimator) -> Predictor:
    try:
        return lower(model)
    except CannotLower as reason:
        raise ValueError(f"This {type(model).__name__} cannot be exported. {reason}") from reason


def _onnx(model: BaseEstimator) -> bytes:
    return to_onnx(_lowered(model))


def _libsvm(model: BaseEstimator) -> bytes:
    kinds: list[tuple[str, type]] = [*SVM_TYPES.items(), ("c_svc", NonSymmetricSVC)]
    for svm_type, kind in kinds:
        if isinstance(model, kind):
            return to_libsvm(_lowered(model), svm_type)
    refuse(f"a {type(model).__name__}")


FORMATS = {
    "onnx": Format((".onnx",), _onnx),
    "libsvm": Format((".libsvm", ".svm", ".model"), _libsvm),
}


def export(model: BaseEstimator, path: str | os.PathLike[str], format: str | None = None) -> None:
    """Write a fitted model as an ONNX graph, or as a LIBSVM model file.

    The file appears whole or not at all. A model that the format cannot hold exactly is refused.

    Parameters
    ----------
    model : estimator
        For ONNX, any model that :func:`save` takes, or a subclass that predicts as its parent
        does. For LIBSVM, a bare
        :class:`SVC`, :class:`NuSVC`, :class:`SVR`, :class:`NuSVR` or :class:`OneClassSVM`.
    path : str or path
        Where to write it.
    format : {"onnx", "libsvm"}, default=None
        None goes by the suffix: ``.onnx``, or ``.libsvm``, ``.svm`` or ``.model``. ONNX needs
        ``pip install 'pytsvm[onnx]'``.

    Raises
    ------
    ValueError
        If the model is not fitted, or has a part that the format cannot hold. Or if a part of a
        certified model was refitted after it was certified.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pytsvm import SVC, export, load
    >>> model = SVC().fit([[0.0], [1.0], [3.0], [4.0]], [0, 0, 1, 1])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export(model, pathlib.Path(folder, "model.libsvm"))
    ...     load(pathlib.Path(folder, "model.libsvm")).predict([[3.5]]).tolist()
    [1]
    """
    if not isinstance(model, BaseEstimator):
        raise ValueError(f"export takes a model and then a path, not a {type(model).__name__}.")
    choices = " or ".join(map(repr, FORMATS))
    if format is None:
        suffix = Path(path).suffix.lower()
        format = next((name for name, each in FORMATS.items() if suffix in each.suffixes), None)
        if format is None:
            raise ValueError(f"The suffix of {os.fspath(path)} names no format. Give {choices}.")
    if format not in FORMATS:
        raise ValueError(f"The format must be {choices}, not {format!r}.")
    check_is_fitted(model)
    refuse_uncertified_steps(model)
    content = FORMATS[format].encode(model)
    with replacing(path) as file:
        file.write(content)
