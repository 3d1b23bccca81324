"""What a user can read from a model, as plain values, and how that is compared with a record."""

import dataclasses
import json
import math
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from pytsvm import Certificate

FOLDER = Path(__file__).parent
_METHODS = (
    *("predict", "decision_function", "predict_proba"),
    *("accepts", "predict_interval", "transform"),
)


def _read_records():
    records = {}
    for path in sorted(FOLDER.glob("format_*/answers.json")):
        entries = json.loads(path.read_text(encoding="utf-8"))
        versions = entries.pop("versions")
        for name, record in entries.items():
            records[f"{path.parent.name}/{name}"] = record | {"versions": versions}
    return records


# By names such as "format_2/svc", which are the paths of the files without their suffixes.
RECORDS = _read_records()
FILES = [name for name in RECORDS if (FOLDER / f"{name}.model").exists()]


def plain(value):
    """The value in the types of JSON."""
    if isinstance(value, BaseEstimator):
        # The parameters of scikit-learn's own classes differ among its versions.
        is_ours = not type(value).__module__.startswith("sklearn.")
        parameters = value.get_params(deep=False) if is_ours else getattr(value, "steps", None)
        return {type(value).__name__: plain(parameters)}
    if isinstance(value, Certificate):
        return plain(value.to_dict())
    if dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value)
        return {field.name: plain(getattr(value, field.name)) for field in fields}
    if sparse.issparse(value):
        return {"sparse": plain(value.toarray())}
    if isinstance(value, np.ndarray | np.generic):
        return plain((value.astype(str) if value.dtype.kind == "M" else value).tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.12g}") if math.isfinite(value) else str(value)
    if value is None or isinstance(value, int | str):
        return value
    return getattr(value, "__name__", type(value).__name__)


def outputs(model, rows):
    """What each method of a fitted model returns for the rows."""
    methods = [name for name in _METHODS if hasattr(model, name)]
    if hasattr(model, "plane_values") and len(getattr(model, "classes_", [])) == 2:
        methods.append("plane_values")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Skipping features")
        return {name: plain(getattr(model, name)(rows)) for name in methods}


def fitted_attributes(model):
    names = [name for name in dir(model) if name.endswith("_") and not name.startswith("_")]
    # The classes of a search's scorer and splitter are scikit-learn's affair.
    names = [name for name in names if name != "scorer_" and hasattr(model, name)]
    return {name: plain(getattr(model, name)) for name in names}


def differences(found, recorded, tolerance=0.0, where=""):
    """Lists where `found` departs from the record. A mapping may have gained keys."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        faults = [f"{where}/{key} is missing" for key in recorded if key not in found]
        for key in filter(found.__contains__, recorded):
            faults += differences(found[key], recorded[key], tolerance, f"{where}/{key}")
        return faults
    if isinstance(recorded, list) and isinstance(found, list) and len(found) == len(recorded):
        return [
            fault
            for at, pair in enumerate(zip(found, recorded, strict=True))
            for fault in differences(*pair, tolerance, f"{where}[{at}]")
        ]
    if isinstance(recorded, float) and isinstance(found, float):
        is_same = math.isclose(found, recorded, rel_tol=tolerance, abs_tol=tolerance)
    else:
        is_same = found == recorded
    return [] if is_same else [f"{where} is {found!r}, and was {recorded!r}"]
