"""What the numerical parts of a certificate cost, in CPU time on one thread.

    python benchmarks/bound_costs.py

It times kl_inverse beside SciPy's brentq, and the search for a twin model's (u_a, u_b), over every
ρ and θ, beside the model's fit.
"""

import math
import time
from functools import partial

import numpy as np
from scipy.optimize import brentq
from sklearn.datasets import make_classification

from pytsvm import TwinSVC, kl_inverse
from pytsvm.certificates._geometry import Geometry
from pytsvm.certificates.methods import best_posteriors


def least_seconds(work, repeats=5):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def by_brentq(q, c):
    def excess(p):
        return q * math.log(q / p) + (1 - q) * math.log((1 - q) / (1 - p)) - c

    return brentq(excess, q, 1 - 1e-15, xtol=1e-12)


def compare_kl_inverse(n_values=200_000, n_by_brentq=2_000):
    rng = np.random.default_rng(0)
    q, c = rng.uniform(0.001, 0.5, n_values), 10 ** rng.uniform(-4, 0, n_values)
    pairs = list(zip(q[:n_by_brentq].tolist(), c[:n_by_brentq].tolist(), strict=True))
    ours = least_seconds(lambda: kl_inverse(q, c)) / n_values
    theirs = least_seconds(lambda: [by_brentq(*pair) for pair in pairs]) / n_by_brentq
    gap = max(abs(kl_inverse(*pair) - by_brentq(*pair)) for pair in pairs)
    print(
        f"kl_inverse: {ours * 1e9:.0f} ns a value; brentq: {theirs * 1e9:.0f} ns, "
        f"{theirs / ours:.0f} times as long; they differ by at most {gap:.1e}"
    )


def compare_search_with_fit(n_rows):
    X, y = make_classification(n_rows, n_informative=10, random_state=0)
    model = TwinSVC(gamma=1 / (X.shape[1] * X.var()), ridge=10, n_threads=1)
    half = n_rows // 2
    prior_model = TwinSVC(**model.get_params()).fit(X[:half], y[:half])
    fit = least_seconds(lambda: model.fit(X, y), repeats=3)
    learnt = Geometry(model, X[half:], y[half:], prior_model)
    geometries = {"zero-mean": Geometry(model, X, y), "elongated": learnt, "spherical": learnt}
    ratios = [
        least_seconds(partial(best_posteriors, geometry, prior, 1, 0.01)) / fit
        for prior, geometry in geometries.items()
    ]
    print(f"| {n_rows:,} | {fit * 1e3:.1f} | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |")


def main():
    compare_kl_inverse()
    print("\nThe search's time over the fit's, by prior:\n")
    print("| Rows | Fit (ms) | zero-mean | elongated | spherical |\n|" + " --- |" * 5)
    for n_rows in (200, 600, 2_000, 6_000):
        compare_search_with_fit(n_rows)


if __name__ == "__main__":
    main()
