"""Small seeded data sets."""

import numpy as np

METHODS = [
    "pac-bayes",
    "prior-pac-bayes",
    "support-count",
    "pick-to-learn",
    "holdout",
    "disagreement",
]
FOR_ANY_CLASSIFIER = METHODS[3:]


def blobs(n=200, seed=0, n_classes=2, n_features=3, gap=2.5):
    """Overlapping normal classes, whose centres lie `gap` from the origin."""
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n)
    return rng.normal(size=(n, n_features)) + gap * np.eye(n_classes, n_features)[y], y


def certifying_rows(model):
    return np.setdiff1d(np.arange(model.certificate_.n_samples), model.prior_indices_)
