"""The experiments of the Feng reproduction. Each figure is a pair: value and standard error."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from pytsvm import SVC, NonSymmetricSVC, WarmGridSearchCV
from pytsvm.estimators import fit_together
from pytsvm.extremes import error_from_margin, simulate
from pytsvm.papers._datasets import PaperRows

Estimate = list[float]

FITTED_RULES = ("svm", "feng", "sqrt")

# Each is a pair of laws, for the positive and the negative class.
CLASS_LAWS = {
    "Uniform": lambda: (stats.uniform(0, 1), stats.uniform(-1, 1)),
    "Exponential against uniform of width 5": lambda: (stats.expon(), stats.uniform(-5, 5)),
    "Half-normal against Beta(3, 1)": lambda: (stats.halfnorm(), stats.beta(3, 1, loc=-1)),
    "Densities that fall linearly to 0": lambda: (stats.beta(2, 1), stats.beta(1, 2, loc=-1)),
    "Densities that grow as 1/√distance": lambda: (stats.beta(0.5, 1), stats.beta(1, 0.5, loc=-1)),
    "Only one density falls to 0": lambda: (stats.uniform(0, 1), stats.beta(1, 2, loc=-1)),
    "Uniform, 0.1 apart": lambda: (stats.uniform(0.05, 1), stats.uniform(-1.05, 1)),
}

_N_TEST_ROWS = 2000


def estimate(values: np.ndarray) -> Estimate:
    return [float(values.mean()), float(values.std(ddof=1) / math.sqrt(len(values)))]


def _statistics(t: int, L: float, errors: np.ndarray, margins: np.ndarray) -> dict[str, Estimate]:
    scaled = t * errors
    return {
        "mean": estimate(scaled),
        "variance": estimate((scaled - scaled.mean()) ** 2),
        "tail": estimate(scaled > 0.25),
        "margin": estimate(t * error_from_margin(margins, L)),
    }


def _estimators(**parameters: Any) -> list[Any]:
    shifted = [NonSymmetricSVC(rule=rule, **parameters) for rule in FITTED_RULES[1:]]
    return [SVC(**parameters), *shifted]


def simulated(t: int, L: float, rule: str, n_trials: int) -> dict[str, Estimate]:
    """Simulate a rule that is told L, on the paper's model."""

    def errors(rule: str | float) -> np.ndarray:
        return simulate(t, L, rule, n_trials, random_state=0)

    # A threshold on either extreme row errs on half of that row's distance from the boundary.
    lowest, highest = 2 * errors(1.0), -2 * L * errors(0.0)
    return {
        **_statistics(t, L, errors(rule), lowest - highest),
        "minimum": estimate(t * lowest),
        "damped": estimate((t * lowest) ** 2 * np.exp(-t * lowest)),
        "damped_as_printed": estimate((t * lowest) ** 2 * np.exp(-lowest)),
    }


def fitted(t: int, L: float, n_trials: int) -> dict[str, dict[str, Estimate]]:
    """Fit the hard-margin estimators, which have to estimate L, on the paper's model."""
    random = np.random.RandomState(0)
    models = _estimators(kernel="linear", C=math.inf, tol=1e-6, n_threads=1)
    y = np.repeat([1, -1], t)
    thresholds, margins = np.empty((len(models), n_trials)), np.empty(n_trials)
    for trial in range(n_trials):
        x = random.uniform(size=2 * t) * np.where(y > 0, 1, -L)
        fit_together(models, x[:, None], y)
        thresholds[:, trial] = [-model.intercept_[0] / model.coef_[0, 0] for model in models]
        margins[trial] = 2 / models[0].coef_[0, 0]
    errors = np.maximum(thresholds, -thresholds / L) / 2
    return {
        rule: _statistics(t, L, each, margins)
        for rule, each in zip(FITTED_RULES, errors, strict=True)
    }


def universality(laws: str, t: int, n_trials: int) -> Estimate:
    """Return t × the SVM's mean error for classes that need not be uniform."""
    positive, negative = CLASS_LAWS[laws]()
    errors = simulate(t, n_trials=n_trials, random_state=0, positive=positive, negative=negative)
    return estimate(t * errors)


def _generate(kind: str, n_features: int, L: float, t: int, random: Any) -> tuple[Any, Any]:
    y = np.repeat([1, -1], t)
    if kind == "slabs":
        X = random.uniform(-0.5, 0.5, (2 * t, n_features))
        X[:, 0] = (X[:, 0] + 0.5) * np.where(y > 0, 1, -L)
    else:
        # The boundary between the means is 1.5 standard deviations from each.
        X = random.standard_normal((2 * t, n_features))
        X[:, 0] = (X[:, 0] + 1.5) * np.where(y > 0, 1, -L)
    return X, y


def generated(kind: str, n_features: int, L: float, t: int, n_trials: int) -> list[list[float]]:
    """Return the linear estimators' test errors, where one feature tells the classes apart.

    "slabs" is the paper's model with uniform noise features; "normal" classes overlap.
    """
    random = np.random.RandomState(0)
    models = _estimators(kernel="linear", C=math.inf if kind == "slabs" else 1.0, n_threads=1)
    errors = []
    for _ in range(n_trials):
        fit_together(models, *_generate(kind, n_features, L, t, random))
        X, y = _generate(kind, n_features, L, _N_TEST_ROWS, random)
        errors.append([float(np.mean(model.predict(X) != y)) for model in models])
    return errors


def real(data: PaperRows, split: int, penalties: Sequence[float]) -> list[float]:
    """Return the RBF estimators' test errors on one 80/20 split, each with its own tuned C."""
    X, y = data.shuffled(split)
    n = len(y) * 4 // 5
    searches = [
        WarmGridSearchCV(data.pipeline(model), {"model__C": list(penalties)}).fit(X[:n], y[:n])
        for model in _estimators()
    ]
    return [1 - float(search.score(X[n:], y[n:])) for search in searches]
