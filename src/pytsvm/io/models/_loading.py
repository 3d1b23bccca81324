"""Opening a model file of any format, as an estimator or as a predictor.

Only an estimator needs scikit-learn, so what rebuilds one is imported when it is wanted.
"""

import codecs
import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytsvm._predictor import Notes, Predictor, from_tree
from pytsvm.io.models._container import Container, read_container
from pytsvm.io.models._values import ValueReader
from pytsvm.io.tables import UNPACKING_ERRORS

_FIRST_WITH_PREDICTOR = 3


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that :func:`save` or a command wrote. No code in the file is ever run.

    Parameters
    ----------
    path : str or path
        The model file. It may also be one of LIBSVM's.

    Returns
    -------
    estimator
        The fitted model. It predicts exactly what the saved one did.

    Raises
    ------
    ValueError
        If the file is no model, is cut short, was altered, or is in a newer format.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import CertifiedClassifier, load, save
    >>> model = CertifiedClassifier().fit(*load_iris(return_X_y=True))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(model, pathlib.Path(folder, "iris.tsvm"))
    ...     load(pathlib.Path(folder, "iris.tsvm")).certificate_ == model.certificate_
    True
    """
    return _estimator(path, _open(path))


def load_predictor(path: str | os.PathLike[str]) -> Predictor:
    """Read the function in a model file, to run it without scikit-learn.

    It starts sooner than :func:`load`, and predicts a few rows faster. A file of LIBSVM's, or one
    in format 1 or 2, does need scikit-learn.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    Predictor
        What the C++ library runs, with the model's columns, classes and certificate.

    Raises
    ------
    ValueError
        As :func:`load` does, and if only an estimator can run the model.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pytsvm import SVC, load_predictor, save
    >>> model = SVC().fit([[0.0], [1.0], [3.0], [4.0]], ["no", "no", "yes", "yes"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(model, pathlib.Path(folder, "model.tsvm"))
    ...     load_predictor(pathlib.Path(folder, "model.tsvm")).predict([[3.5]]).tolist()
    ['yes']
    """
    container = _open(path)
    if container is None or container.format < _FIRST_WITH_PREDICTOR:
        from pytsvm._lowering import lower

        model = _estimator(path, container)
        with _naming_the_file(path):
            return lower(model)
    with _blaming_the_content(path):
        predictor = _stored_predictor(container)
        if predictor is not None:
            # The core checks that the parts fit together, and so does making the labels.
            _ = predictor.native, predictor.classes
            return predictor
        reason = container.document["python_only"]
    raise ValueError(f"{os.fspath(path)} opens only with pytsvm.load. {reason}")


def _open(path: str | os.PathLike[str]) -> Container | None:
    """Return the container of a file, or None if the file is LIBSVM's."""
    if os.path.isfile(path):  # a pipe cannot be read twice
        with open(path, "rb") as file:
            if file.read(64).removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"svm_type"):
                return None
    with _naming_the_file(path):
        return read_container(path)


def _estimator(path: str | os.PathLike[str], container: Container | None) -> Any:
    from pytsvm.io.models._estimators import EstimatorReader, is_fitted, is_model
    from pytsvm.io.models._libsvm import read_libsvm_model

    if container is None:
        with _naming_the_file(path):
            return read_libsvm_model(Path(path).read_bytes())
    with _blaming_the_content(path):
        model = EstimatorReader(container.read_array).decode(container.document["model"])
        if not (is_model(model) and is_fitted(model)):
            raise ValueError("it holds no fitted model")
        if container.format >= _FIRST_WITH_PREDICTOR:
            _check_agreement(model, _stored_predictor(container))
    return model


def _stored_predictor(container: Container) -> Predictor | None:
    document, values = container.document, ValueReader(container.read_array)
    if document["predictor"] is None:
        return None
    predictor = from_tree(document["predictor"], container.read_array)
    if not isinstance(predictor, Predictor):
        raise ValueError("it holds no predictor")
    certificate = document["certificate"] or {"fields": None, "sentence": None}
    notes = Notes(
        certificate=certificate["fields"],
        sentence=certificate["sentence"],
        source=values.decode(document["source"]),
        population=values.decode(document.get("population")),
    )
    return replace(predictor, notes=notes)


def _check_agreement(model: Any, stored: Predictor | None) -> None:
    """Refuse a file that would be one function in Python, and another in C++."""
    from pytsvm._lowering import lower
    from pytsvm.certificates import Certificate

    if stored is None:
        return
    rebuilt = lower(model)
    if rebuilt.digest != stored.digest:
        raise ValueError("its estimator does not compute its predictor")
    fields = stored.notes.certificate
    # A later version may write the same certificate with more fields.
    current = None if fields is None else Certificate.from_dict(fields).to_dict()
    if current != rebuilt.notes.certificate:
        raise ValueError("its estimator and its predictor have different certificates")


@contextlib.contextmanager
def _naming_the_file(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        message = f"Cannot load {os.fspath(path)}: {str(error).rstrip('.')}."
        raise ValueError(message) from error.__cause__


@contextlib.contextmanager
def _blaming_the_content(path: str | os.PathLike[str]) -> Iterator[None]:
    """The checksum was right, so any fault is that of a document which `save` did not write."""
    faults = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, AssertionError)
    try:
        yield
    except ImportError as error:
        raise ValueError(f"Cannot load {os.fspath(path)}: {error}.") from error
    except (*faults, *UNPACKING_ERRORS) as error:
        raise ValueError(
            f"Cannot load {os.fspath(path)}: its content was altered, or is not that of a model "
            f"({type(error).__name__}: {str(error).rstrip('.')})."
        ) from error
