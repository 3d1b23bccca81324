"""The models of a predictor, and the output that reads their scores.

docs/reference/model-format.md gives the arithmetic of each.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pytsvm._predictor._plain import Part, floats
from pytsvm._predictor._steps import Floats, Integers

if TYPE_CHECKING:
    from pytsvm._predictor._predictor import Predictor

Label: TypeAlias = bool | int | float | str
# The type of an array of strings of any length, which NumPy 1 lacks.
STRINGS = "T" if hasattr(np.dtypes, "StringDType") else "object"


@dataclass(frozen=True, eq=False)
class Csr(Part, type_name="csr"):
    """A sparse matrix in SciPy's layout, which can be held without importing SciPy."""

    shape: tuple[int, int]
    data: Floats
    indices: NDArray[np.signedinteger[Any]]
    indptr: NDArray[np.signedinteger[Any]]


def stored_matrix(matrix: Any) -> Floats | Csr:
    """Return an array, or a canonical CSR matrix of SciPy's, as a predictor holds it."""
    if isinstance(matrix, np.ndarray):
        return floats(matrix)
    n_rows, n_columns = map(int, matrix.shape)
    return Csr((n_rows, n_columns), floats(matrix.data), matrix.indices, matrix.indptr)


def as_scipy(matrix: Any) -> Any:
    """Return a `Csr` as SciPy's matrix, and any other matrix as it is."""
    if not isinstance(matrix, Csr):
        return matrix
    import scipy.sparse

    return scipy.sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr), matrix.shape)


@dataclass(frozen=True, eq=False)
class Rule(Part, type_name="rule"):
    """How the planes' values become scores and a class. decision_rule.hpp explains the fields."""

    kind: Literal["svm", "twin", "regression"]
    n_classes: int
    plane_scales: Floats | None
    against_rest: bool
    takes_part: NDArray[np.bool_] | None
    break_ties: bool
    scores_pairs: bool
    earlier_wins_boundary: bool
    tie_ranks: Integers | None

    @property
    def gives_pairs(self) -> bool:
        """Whether there is a score for each pair of classes, rather than for each class."""
        return self.scores_pairs and self.n_classes > 2


@dataclass(frozen=True, eq=False)
class Planes(Part, type_name="planes"):
    """The functions Σⱼ coef[j, p]·k(rows[j], x) + intercept[p], and the rule that reads them."""

    kernel: str
    gamma: float
    degree: int
    coef0: float
    rows: Floats | Csr
    coef: Floats | Csr | None  # None where `rows` are the weights of linear planes
    intercept: Floats
    rule: Rule
    sigmoids: Floats | None = None  # Platt's a and b, as two rows


@dataclass(frozen=True, eq=False)
class Constant(Part, type_name="constant"):
    """The only model of a predictor that knows one class, whose position is 0."""

    position: int


@dataclass(frozen=True, eq=False)
class Member(Part, type_name="member"):
    """A classifier whose score i gives, through `curves[i]`, the probability of `classes[i]`."""

    predictor: Predictor
    classes: tuple[int, ...]
    curves: tuple[Floats, ...]


@dataclass(frozen=True, eq=False)
class Calibration(Part, type_name="calibration"):
    """Takes the place of a predictor's models: the mean of its members' probabilities."""

    method: Literal["sigmoid", "isotonic", "temperature"]
    members: tuple[Member, ...]


@dataclass(frozen=True, eq=False)
class Classes(Part, type_name="classes"):
    """The output of a classifier or a detector."""

    labels: tuple[Label, ...]
    label_type: str
    known: Integers | None = None  # the places of the labels that the models were trained on
    calibration: Calibration | None = None
    threshold: float | None = None
    min_lead: float | None = None

    @classmethod
    def of(cls, classes: NDArray[Any]) -> Classes:
        """Return the output whose labels are an estimator's `classes_`."""
        if classes.dtype.kind in "mM":
            return cls(tuple(map(str, classes)), classes.dtype.name)
        # The length of a type of strings is an accident of the training labels.
        label_type = {"U": "str", "S": "bytes", "T": "T"}.get(classes.dtype.kind)
        return cls(tuple(map(_plain_label, classes.tolist())), label_type or classes.dtype.name)

    @property
    def n_known(self) -> int:
        return len(self.labels if self.known is None else self.known)

    def as_array(self) -> NDArray[Any]:
        if self.label_type == "bytes":
            return np.array([str(label).encode() for label in self.labels])
        if self.label_type.startswith("timedelta"):
            counts = [int(str(label).split()[0]) for label in self.labels]
            return np.array(counts, dtype=self.label_type)
        dtype = np.dtype(STRINGS if self.label_type == "T" else self.label_type)
        if dtype.kind not in "biufUOTM" or dtype.itemsize > 16:
            raise ValueError(f"labels cannot be of the type {self.label_type!r}")
        return np.array(self.labels, dtype=dtype)


def _plain_label(label: object) -> Label:
    if isinstance(label, np.floating):
        return float(label)
    if isinstance(label, np.bool_ | np.integer | np.str_):
        return label.item()
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    return label if isinstance(label, bool | int | float | str) else str(label)


@dataclass(frozen=True, eq=False)
class Interval(Part, type_name="interval"):
    """Its half-width is `factor`, or with a `spread` h, `factor * (max(h(x), 0) + floor)`."""

    factor: float
    spread: Predictor | None = None
    floor: float = 0.0
    of_logarithm: bool = False  # whether it lies about the modelled value, and is then mapped back
    lowest: float | None = None  # both ends are raised to this, in the target's units


@dataclass(frozen=True, eq=False)
class Numbers(Part, type_name="numbers"):
    """The output of a regressor: `score * scale + centre`, or the exponential of that."""

    scale: float = 1.0
    centre: float = 0.0
    exponential: bool = False
    interval: Interval | None = None
