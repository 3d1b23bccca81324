"""Opens a certified model for `check` and `verify`, and writes a file's labels as its classes."""

from typing import Any, NamedTuple

import numpy as np

from pytsvm import Predictor, load, load_predictor
from pytsvm.io import match_labels


class Signed(NamedTuple):
    model: Any
    predictor: Predictor


def open_signed(path: str) -> Signed:
    model = load(path)
    if not hasattr(model, "certificate_"):
        raise ValueError(
            f"{path} has no certificate. pytsvm certify --save writes a model with one."
        )
    return Signed(model, load_predictor(path))


def as_classes(labels: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Return the labels as the model has them, and the texts that are none of its classes."""
    texts, codes = np.unique(labels.astype(str), return_inverse=True)
    places = {str(label): place for place, label in enumerate(classes)}
    names = match_labels(texts.tolist(), list(places))
    unknown = [text for text, name in zip(texts.tolist(), names, strict=True) if name is None]
    if not unknown:
        return classes[[places[name] for name in names if name is not None]][codes], []
    values = [text if name is None else name for text, name in zip(texts, names, strict=True)]
    if classes.dtype.kind in "OU":
        return np.array(list(map(str, values)), dtype=object)[codes], unknown
    if classes.dtype.kind in "iuf" and all(text.lstrip("-").isdecimal() for text in unknown):
        return np.array([int(float(value)) for value in values])[codes], unknown
    raise ValueError(f"The label {unknown[0]!r} is none of the model's classes, {classes[:10]}.")
