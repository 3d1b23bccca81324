"""Adaptive intervals beside constant ones, at a coverage of 0.9 and δ = 0.01.

    python benchmarks/intervals.py --data-dir DIR

The default CertifiedRegressor is given 2,000 rows, or 70% of a smaller set, and is tested on up to
5,000 others. "prices" is generated: a skewed, positive target whose noise grows with it.
"""

import itertools

import numpy as np
import studies

from pytsvm import CertifiedRegressor

SETS = ["concrete", "ccpp", "compactiv", "casp"]
GENERATED = "prices"
COLUMNS = {
    "width": "Mean width, over the constant's",
    "coverage": "Coverage",
    "by_width": "Worst fifth by width",
    "by_prediction": "Worst fifth by prediction",
    "constant_by_prediction": "The same, constant",
    "negative": "Negative lower ends",
    "constant_negative": "The same, constant",
}


def prices():
    rng = np.random.default_rng(0)
    X = np.c_[rng.lognormal(0, 0.5, 7000), rng.integers(5, size=(7000, 2)), rng.normal(size=7000)]
    return X, 900 * X[:, 0] ** 1.8 * 1.15 ** X[:, 1] * rng.lognormal(0, 0.1 + 0.05 * X[:, 2])


def worst_fifth(is_inside, key):
    return min(fifth.mean() for fifth in np.array_split(is_inside[np.argsort(key)], 5))


def measure(folder, name, split):
    if name == GENERATED:
        X, y = prices()
    else:
        data = np.load(folder / f"{name}.npz")
        X, y = data["X"].astype(float), data["y"]
    train, (X, y) = studies.divide(X, y, min(2000, int(0.7 * len(y))), split, most_test=5000)
    adaptive, constant = (
        CertifiedRegressor(interval=kind).fit(*train) for kind in ("adaptive", "constant")
    )
    (low, high), (flat_low, flat_high) = (
        each.predict_interval(X).T for each in (adaptive, constant)
    )
    is_inside, predicted = (low <= y) & (y <= high), adaptive.predict(X)
    return {
        "width": np.mean(high - low) / np.mean(flat_high - flat_low),
        "coverage": is_inside.mean(),
        "by_width": worst_fifth(is_inside, high - low),
        "by_prediction": worst_fifth(is_inside, predicted),
        "constant_by_prediction": worst_fifth((flat_low <= y) & (y <= flat_high), predicted),
        "negative": np.mean(low < 0),
        "constant_negative": np.mean(flat_low < 0),
    }


def main():
    parser = studies.parser(__doc__, "intervals.jsonl")
    args = parser.parse_args()
    sets, splits = [*studies.chosen_sets(parser, args, SETS), GENERATED], range(args.splits or 5)
    results = studies.collect(measure, args, list(itertools.product(sets, splits)))
    rows = [
        (name, [f"{np.mean([results[name, at][key] for at in splits]):.3f}" for key in COLUMNS])
        for name in sets
    ]
    studies.print_table("Set", list(COLUMNS.values()), rows)


if __name__ == "__main__":
    main()
