"""The back end whose planes are generalised eigenvectors (Mangasarian and Wild, 2006).

It reads a problem as a quotient. With A the features of the rows whose target is 0 and B those of
the others, each row times the root of its weight, v minimises (‖A·v‖² + ridge·‖v‖²) / ‖B·v‖².
BᵀB is often singular, so the inverse quotient is maximised: with RᵀR = AᵀA + ridge·I, R·v is the
leading eigenvector of R⁻ᵀBᵀBR⁻¹. R comes from reflections of A, since forming AᵀA would lose a
small ridge beside large features.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from pytsvm import _core
from pytsvm._engine._in_memory import InMemory
from pytsvm._engine._kernel import Kernel
from pytsvm._engine._landmarks import DEPENDENT, LandmarkFeatures
from pytsvm._engine._planes import CONVERGED, ITERATION_LIMIT, STALLED, Planes
from pytsvm._engine._problems import PlaneProblems, RowLoss
from pytsvm._support import (
    Floats,
    Matrix,
    all_finite,
    is_sparse,
    progress_bar,
    require_memory,
    row_chunks,
    single_threaded_blas,
    squared_norms,
    to_dense,
    usable_threads,
)
from pytsvm.exceptions import Option, Refusal

_TOO_LARGE = (
    "The features' sums of squares are not finite: X has very large values, or the ridge is very "
    "small. Scale the features, or use a larger ",
    Option("ridge"),
    ".",
)
# The number of columns that are reflected together.
_PANEL = 32
# Up to this size a whole eigendecomposition is faster than Lanczos's steps.
_SMALL = 64
# Those steps cost little beside the factor, so they go on to this residual whatever `tol` is.
_RESIDUAL = 1e-12
# With more features than this, and than rows, planes are fitted in the span of the rows.
_WIDE = 500


class _Subset(NamedTuple):
    features: Matrix
    weights: Floats
    root: Floats  # a matrix with few rows whose Gram matrix is Σ weight·x·xᵀ

    @classmethod
    def of(cls, features: Matrix, weights: Floats) -> "_Subset":
        n_rows, size = features.shape
        scales = np.sqrt(weights)[:, None]
        if n_rows <= 2 * size:
            return cls(features, weights, to_dense(features) * scales)
        blocks = (to_dense(features[at]) * scales[at] for at in row_chunks(n_rows, size))
        return cls(features, weights, _triangular_root(0.0, blocks, size))


@dataclass(frozen=True, eq=False)
class Eigenvectors(InMemory):
    """Its features must be those of the penalty "coef", which end in the constant 1."""

    def solve(self, problems: PlaneProblems, start: NDArray[np.void]) -> Planes:
        used = problems.terms[problems.terms["subset"] >= 0]
        if (used["loss"] != RowLoss.SQUARED).any() or used["epsilon"].any():
            raise ValueError("Only squared losses make a quotient whose minimum is an eigenvector.")
        label, n_threads = self.progress_label, usable_threads(self.options.n_threads)
        with (
            single_threaded_blas,
            progress_bar(label or "", len(problems), label is not None) as bar,
            np.errstate(over="ignore", invalid="ignore"),
        ):
            self._check_size(len(problems))
            space = self._choose_space(len(problems), 0, n_threads)
            features = space.solver_input(self.data.X, n_threads)[1]
            span = self._span_of_rows(features, problems.ridge.min(), n_threads)
            subsets = self._split(features if span is None else span.transform(features, n_threads))
            del features
            summary, vectors = self._solve_each(problems, subsets, bar.advance)
            if span is not None:
                assert span.whitening is not None
                vectors = (span.landmarks.T @ (span.whitening @ vectors.T)).T
        summary["bias"] += vectors[:, -1]
        no_means, no_multipliers = np.empty((len(problems), 0)), np.empty(0, _core.MULTIPLIER)
        weights = np.ascontiguousarray(vectors[:, :-1])
        return Planes(space, None, problems, summary, no_means, weights, no_multipliers)

    def _check_size(self, n_planes: int) -> None:
        X, n_rows = self.data.X, int(np.count_nonzero(self.data.weights))
        way_out: list[str | Option]
        if self.features.kernel.name == "linear":
            width = (min(X.shape[1], X.nnz) if is_sparse(X) else X.shape[1]) + 1
            size = min(width, n_rows + 1)
            way_out = ["Use fewer features or classes, or another twin model."]
        else:
            width = size = min(self.features.rank or n_rows, n_rows) + 1
            way_out = [
                "Set a smaller rank, such as ",
                Option("rank", 1000),
                ", or use fewer classes.",
            ]
        stays_sparse = self.features.kernel.name == "linear" and is_sparse(X) and size == width
        n_held = 0 if stays_sparse else n_rows
        require_memory(
            8 * (2 * n_held * size + 3 * size**2 + 3 * n_planes * width),
            f"{n_planes:,} eigenvectors of {size:,} × {size:,} matrices, from {n_rows:,} rows,",
            *way_out,
        )

    def _span_of_rows(
        self, features: Matrix, ridge: float, n_threads: int
    ) -> LandmarkFeatures | None:
        """Return a basis for wide rows. A part of v outside their span only adds to the penalty."""
        rows, width = np.flatnonzero(self.data.weights), features.shape[1]
        squares = squared_norms(features)[rows] * self.data.weights[rows]
        if not all_finite(squares):
            raise Refusal(*_TOO_LARGE)
        if width <= max(_WIDE, len(rows) + 1):
            return None
        span = LandmarkFeatures.of(Kernel("linear"), features, rows, True, n_threads)
        # The basis leaves out rows that are nearly dependent, which must not lose what matters.
        if span.n_features == len(rows) or DEPENDENT * squares.max() <= ridge:
            return span
        require_memory(
            8 * width * (2 * width + 2 * len(rows)),
            f"The {width:,} × {width:,} matrices of features with very large values",
            "Scale the features, or use a larger ",
            Option("ridge"),
            ".",
        )
        return None

    def _split(self, features: Matrix) -> dict[int, _Subset]:
        """Return the subsets that have weight."""
        labels, weights = self.data.subsets, self.data.weights
        rows = np.flatnonzero(weights)
        members = {label: rows[labels[rows] == label] for label in np.unique(labels[rows]).tolist()}
        return {label: _Subset.of(features[at], weights[at]) for label, at in members.items()}

    def _solve_each(
        self, problems: PlaneProblems, subsets: dict[int, _Subset], advance: Callable[[], None]
    ) -> tuple[NDArray[np.void], Floats]:
        size = next(iter(subsets.values())).root.shape[1]
        summary = np.zeros(len(problems), _core.PLANE_SUMMARY)
        vectors = np.zeros((len(problems), size))
        # The planes along one class share their numerator, and so its factor.
        sharing: dict[tuple[tuple[int, ...], float], dict[int, list[_Subset]]] = {}
        for plane, terms in enumerate(problems.terms[["subset", "target"]].tolist()):
            own = tuple(label for label, target in terms if label in subsets and target == 0)
            others = [subsets[label] for label, target in terms if label in subsets and target != 0]
            if own and others:
                sharing.setdefault((own, problems.ridge[plane]), {})[plane] = others
            else:
                summary["bias"][plane] = 1.0 if others else 0.0
        for (own, ridge), planes in sharing.items():
            along = [subsets[label] for label in own]
            factor = _triangular_root(ridge, (subset.root for subset in along), size)
            for plane, others in planes.items():
                vectors[plane] = self._solve_one(factor, along, others, summary[plane : plane + 1])
                advance()
        return summary, vectors

    def _solve_one(
        self, factor: Floats, own: list[_Subset], others: list[_Subset], summary: NDArray[np.void]
    ) -> Floats:
        """Return v, and fill `summary`. On the other rows g has mean square 1 and a mean ≥ 0."""

        def divide(u: Floats, trans: str = "N") -> Floats:
            return scipy.linalg.solve_triangular(factor, u, trans, check_finite=False)

        def multiply(u: Floats) -> Floats:
            v = divide(u)
            image = divide(np.sum([other.root.T @ (other.root @ v) for other in others], 0), "T")
            if not np.isfinite(image).all():
                raise Refusal(*_TOO_LARGE)
            return image

        limit = self.options.max_iter
        leading, n_steps, residual = _leading_eigenvector(multiply, len(factor), limit)
        v = divide(leading)
        values = np.concatenate([subset.features @ v for subset in others + own])
        weights = np.concatenate([other.weights for other in others])
        on_others, shares = values[: len(weights)], weights / weights.sum()
        scale = np.copysign(scipy.linalg.norm(on_others * np.sqrt(shares)), shares @ on_others)
        summary["lowest"], summary["highest"] = (values / scale).min(), (values / scale).max()
        summary["n_iter"], summary["kkt_violation"] = n_steps, residual
        cause = ITERATION_LIMIT if n_steps == limit else STALLED
        summary["status"] = CONVERGED if residual <= self.options.tol else cause
        return v / scale


def _triangular_root(ridge: float, blocks: Iterable[Floats], size: int) -> Floats:
    """Return the upper triangular R with RᵀR = ridge·I + Σ blockᵀ·block.

    This is LAPACK's tpqrt in short NumPy calls, which release the GIL and let Ctrl-C through. The
    reflections of a panel are applied as I − V·T·Vᵀ (Schreiber and Van Loan, 1989), where V is the
    identity on the rows of R.
    """
    R = np.diag(np.full(size, np.sqrt(ridge)))
    for rows in (block[at].copy() for block in blocks for at in row_chunks(len(block), size)):
        for start in range(0, size, _PANEL):
            panel, rest = slice(start, start + _PANEL), slice(start + _PANEL, None)
            packed, tau = np.linalg.qr(np.vstack([R[panel, panel], rows[:, panel]]), mode="raw")
            R[panel, panel], V = np.triu(packed.T[: len(tau)]), packed.T[len(tau) :]
            if start + _PANEL < size:
                coupling = np.eye(_PANEL) + tau[:, None] * np.triu(V.T @ V, 1)
                T = np.linalg.solve(coupling, np.diag(tau))
                step = T.T @ (R[panel, rest] + V.T @ rows[:, rest])
                R[panel, rest] -= step
                rows[:, rest] -= V @ step
    return R


def _leading_eigenvector(
    multiply: Callable[[Floats], Floats], size: int, max_steps: int
) -> tuple[Floats, int, float]:
    """Return that of a positive semi-definite matrix, the steps taken, and the relative residual.

    This is the method of Lanczos (1950) with full reorthogonalisation. Unlike ARPACK it draws
    nothing at random after its fixed start, so a fit repeats bit for bit.
    """
    if size <= _SMALL:
        return np.linalg.eigh(multiply(np.eye(size)))[1][:, -1], 1, 0.0
    basis, image = np.empty((0, size)), np.random.default_rng(0).normal(size=size)
    diagonal, lengths = [], [scipy.linalg.norm(image)]
    while True:
        basis = np.vstack([basis, image / lengths[-1]])
        image, last = multiply(basis[-1]), len(basis) - 1
        diagonal.append(basis[-1] @ image)
        for _ in range(2):
            image -= (basis @ image) @ basis
        lengths.append(scipy.linalg.norm(image))
        # LAPACK's bisection squares the entries, so they are scaled to about 1.
        unit = max(diagonal)
        value, mixture = 1.0, np.ones((1, 1))
        if last > 0:  # SciPy 1.10 refuses a matrix of one entry
            (value,), mixture = scipy.linalg.eigh_tridiagonal(
                np.divide(diagonal, unit), np.divide(lengths[1:-1], unit), False, "i", (last, last)
            )
        residual = float(lengths[-1] / unit * abs(mixture[-1, 0]) / value)
        if residual <= _RESIDUAL or len(basis) == size or 0 <= max_steps <= len(basis):
            return mixture[:, 0] @ basis, len(basis), residual
