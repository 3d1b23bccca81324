"""The back end for rows in memory, which hands all of its problems to the core in one call."""

from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pytsvm import _core
from pytsvm._engine._distances import SharedDistances
from pytsvm._engine._given_kernels import check_kernel_matrix
from pytsvm._engine._growth import Growth
from pytsvm._engine._kernel import Kernel
from pytsvm._engine._landmarks import LandmarkFeatures, landmark_rows
from pytsvm._engine._planes import UNBOUNDED, Planes
from pytsvm._engine._problems import FeatureMap, PlaneProblems, RowLoss, SolverOptions, TrainingRows
from pytsvm._engine._spaces import DualLinearSpace, KernelSpace, LandmarkSpace, LinearSpace, Space
from pytsvm._engine._targets import TargetUnits
from pytsvm._support import (
    all_finite,
    is_sparse,
    progress_bar,
    require_memory,
    single_threaded_blas,
    usable_threads,
)
from pytsvm.exceptions import Option, Refusal

# A row's number and multiplier, held by the core and then by Python, and its place in the model.
_BYTES_PER_ENTRY = 40

# Weights predict faster than sums over rows, so they are kept up to this many (32 MB), and beyond
# that up to this many for each non-zero of the rows and of the multipliers.
_FEW_WEIGHTS = 1 << 22
_WEIGHTS_PER_NON_ZERO = 16


@dataclass(frozen=True, eq=False)
class InMemory:
    data: TrainingRows
    features: FeatureMap
    options: SolverOptions
    progress_label: str | None = None  # None shows no progress
    distances: SharedDistances | None = None  # of the rows, shared among back ends
    growth: Growth | None = None

    def solve(self, problems: PlaneProblems, start: NDArray[np.void]) -> Planes:
        if self.data.targets is None:
            return self._solve(problems, start)
        units = TargetUnits.of(self.data, has_free_bias=self.features.penalty == "rkhs")
        rows, scaled = units.scale_rows(self.data), units.scale_problems(problems)
        options = units.limit_steps(self.options, scaled, len(rows.weights))
        planes = replace(self, data=rows, options=options)._solve(scaled, units.scale_start(start))
        return units.restore(planes, self.data, problems)

    def _solve(self, problems: PlaneProblems, start: NDArray[np.void]) -> Planes:
        data, label = self.data, self.progress_label
        n_threads = usable_threads(self.options.n_threads)
        # The subset −1, which fills short lines of terms, finds the 0 at the end.
        subsets = problems.terms["subset"]
        sizes = np.bincount(data.subsets, minlength=max(subsets.max(), data.subsets.max()) + 2)
        n_entries = int(sizes[subsets].sum())
        with (
            single_threaded_blas if self._calls_blas(problems) else nullcontext(),
            progress_bar(label or "", 1.0, label is not None) as bar,
        ):
            space = self._choose_space(len(problems), n_entries, n_threads)
            require_memory(
                _BYTES_PER_ENTRY * (n_entries + len(problems) * space.n_weights),
                f"{len(problems):,} planes on {len(data.subsets):,} rows",
                "Use fewer classes, rows, features or candidates at a time.",
            )
            kernel, X = space.solver_input(data.X, n_threads)
            if not kernel.is_native and not self.features.kernel.is_native:
                check_kernel_matrix(
                    X, needs_definite=bool(problems.has_loss(RowLoss.SQUARED).any())
                )
            summary, term_means, weights, pool = _core.solve_planes(
                kernel.native(),
                X,
                data.subsets,
                data.weights,
                problems.terms,
                problems.ridge,
                np.empty(0) if data.targets is None else data.targets,
                space.has_bias,
                start,
                space.n_weights > 0,
                self.options.native(bar.update if label else None),
                self.growth.onto(kernel, X) if self.growth else None,
            )
        _check_solutions(summary)
        if not space.has_bias and space.n_weights > 0:
            summary["bias"] += weights[:, -1]
        elif not space.has_bias:
            summary["bias"] += np.bincount(pool["plane"], pool["beta"], len(problems))
        weights = weights[:, : space.n_weights]
        return Planes(space, data, problems, summary, term_means, weights, pool)

    def _calls_blas(self, problems: PlaneProblems) -> bool:
        kernel = self.features.kernel
        return (
            kernel.name == "linear"
            or self.features != FeatureMap(kernel)
            or bool(np.count_nonzero(problems.terms["loss"] == RowLoss.SQUARED.value))
        )

    def _choose_space(self, n_planes: int, n_entries: int, n_threads: int) -> Space:
        (kernel, penalty, rank, seed), data = self.features, self.data
        in_kernel_norm = penalty == "rkhs"
        if kernel.name == "linear":
            space = LinearSpace.of(data.X, has_bias=in_kernel_norm)
            if is_sparse(data.X) and data.subsets.max() > 1:
                room = max(_FEW_WEIGHTS, _WEIGHTS_PER_NON_ZERO * (data.X.nnz + n_entries))
                return DualLinearSpace(space) if n_planes * space.n_weights > room else space
            return space
        if kernel.name == "poly":
            _check_powers(kernel, data)
        if rank is not None and rank < np.count_nonzero(data.weights):
            rows = landmark_rows(data.subsets, data.weights, rank, seed)
        elif not in_kernel_norm:
            rows = np.flatnonzero(data.weights)
        elif self.distances is not None and kernel.name == "rbf":
            return KernelSpace(kernel, self.distances.gram(kernel.gamma))
        else:
            return KernelSpace(kernel)
        features = LandmarkFeatures.of(kernel, data.X, rows, in_kernel_norm, n_threads)
        return LandmarkSpace(features, features.positions)


def _check_powers(kernel: Kernel, data: TrainingRows) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        diagonal = kernel.diagonal(data.X)[data.weights > 0]
    if not all_finite(diagonal):
        raise Refusal(
            f"The polynomial kernel of degree {kernel.degree} overflows on the large values of X. "
            "Scale the features, or lower ",
            Option("gamma"),
            " or ",
            Option("degree"),
            ".",
        )


def _check_solutions(summary: NDArray[np.void]) -> None:
    if np.count_nonzero(summary["status"] == UNBOUNDED):
        raise Refusal(
            "The problem has no minimum: either C is infinite and the classes overlap or no tube "
            "holds the targets, or the kernel is not positive semi-definite. Use a finite ",
            Option("C"),
            " and such a ",
            Option("kernel"),
            ".",
        )
    # The core gives the bias NaN to a plane with any number that is not finite.
    if np.count_nonzero(np.isnan(summary["bias"])):
        raise ValueError(
            "The dual coefficients or intercepts are not finite: X or a parameter has very large "
            "values. Scale the features, or lower that parameter."
        )
