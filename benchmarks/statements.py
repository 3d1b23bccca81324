"""How well `check`, weak spots and the betting limit do, on sources whose rates are known.

    python benchmarks/statements.py [alarms|shift|weak-spots|betting]...

alarms      False alarms of check in 500 runs, at 100 new rows and at 100,000.
shift       How often check names one of 30 columns that has moved by half a deviation.
weak-spots  How often the default classifier reports a fifth of its rows that errs thrice as often.
betting     The limit for groups of about ten rows, over Hoeffding's kl limit on the same losses.

Without an argument it runs all four, at δ = 0.01, and needs no data files.
"""

import argparse
import math

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.linear_model import RidgeClassifier

from pytsvm import CertifiedClassifier, check, kl_inverse

DELTA = 0.01


def plane(rng, n_rows, n_columns):
    """Return normal columns, and labels that follow the first three but for noise."""
    X = rng.normal(size=(n_rows, n_columns))
    return X, X[:, :3].sum(axis=1) + rng.normal(0, 0.6, n_rows) > 0


def signed(rng, n_rows, n_columns):
    model = CertifiedClassifier(RidgeClassifier(), method="holdout", delta=DELTA)
    return model.fit(*plane(rng, n_rows, n_columns))


def study_alarms(n_runs=500):
    """Each run signs a new model, since the shares that it stores are chance too."""
    print("| New rows | Drifted | Contradicted |\n| --- | --- | --- |")
    drifted, contradicted = {100: 0, 100_000: 0}, {100: 0, 100_000: 0}
    for seed in range(n_runs):
        rng = np.random.default_rng(seed)
        model = signed(rng, 1000, 5)
        for n_rows in drifted:
            result = check(model, *plane(rng, n_rows, 5))
            drifted[n_rows] += bool(result.drifted or result.has_drifted_score)
            contradicted[n_rows] += result.verdict == "contradicted"
    for n_rows, count in drifted.items():
        print(f"| {n_rows:,} | {count} of {n_runs} | {contradicted[n_rows]} of {n_runs} |")


def study_shift(n_runs=100):
    print("| Given rows | Shifted column named | Another named |\n| --- | --- | --- |")
    for n_given in (500, 1000, 4000):
        n_named = n_others = 0
        for seed in range(n_runs):
            rng = np.random.default_rng(seed)
            model, (X, _), column = signed(rng, n_given, 30), plane(rng, 1000, 30), seed % 30
            X[:, column] += 0.5
            drifted = set(check(model, X).drifted)
            n_named += f"x{column}" in drifted
            n_others += bool(drifted - {f"x{column}"})
        print(f"| {n_given:,} | {n_named} of {n_runs} | {n_others} of {n_runs} |")


def planted(rng, column, noise=0.05, n_rows=4000):
    """Labels are flipped thrice as often in a fifth of the rows.

    The classes lie apart in three of eight columns, so that flips are nearly all of the errors.
    """
    X, y = pd.DataFrame(rng.normal(size=(n_rows, 6))).add_prefix("x"), rng.random(n_rows) < 0.5
    X.loc[y, ["x0", "x1", "x2"]] += 3.5
    X["age"], X["site"] = rng.integers(20, 90, n_rows), rng.choice(list("ABCDE"), n_rows)
    is_weak = X["age"] < 34 if column == "age" else X["site"] == "C"
    is_flipped = rng.random(n_rows) < np.where(is_weak, 3 * noise, noise)
    return X, y ^ is_flipped


def study_weak_spots(n_runs=30):
    print("| Planted in | Reported |\n| --- | --- |")
    for column in ("age", "site"):
        n_reported = 0
        for seed in range(n_runs):
            model = CertifiedClassifier(delta=DELTA)
            spots = model.fit(*planted(np.random.default_rng(seed), column)).certificate_.weak_spots
            n_reported += any(spot.subgroup[0] == column for spot in spots)
        print(f"| {column} | {n_reported} of {n_runs} |")


def in_groups(rng, n_groups, shared):
    """Groups have 5 to 15 rows, and their own share of the variance of each column."""
    groups = np.repeat(np.arange(n_groups), rng.integers(5, 16, n_groups))
    X = math.sqrt(shared) * rng.normal(size=(n_groups, 5))[groups]
    X += math.sqrt(1 - shared) * rng.normal(size=X.shape)
    return X, X[:, :3].sum(axis=1) + rng.normal(0, 0.6, len(X)) > 0, groups


def study_betting(n_runs=20):
    shares = (0.0, 0.5, 0.9)
    print(f"| Groups | {' | '.join(f'{share:.0%} shared' for share in shares)} |")
    print("|" + " --- |" * (1 + len(shares)))
    for n_groups in (100, 400, 2000):
        cells = []
        for shared in shares:
            ratios = []
            for seed in range(n_runs):
                X, y, groups = in_groups(np.random.default_rng(seed), n_groups, shared)
                model = CertifiedClassifier(RidgeClassifier(), delta=DELTA).fit(X, y, groups=groups)
                error = model.certificate_.bound("error")
                ratios.append(error.high / kl_inverse(error.observed, -math.log(DELTA) / error.n))
            cells.append(f"{gmean(ratios):.2f}")
        print(f"| {n_groups:,} | {' | '.join(cells)} |")


def main():
    studies = {
        "alarms": study_alarms,
        "shift": study_shift,
        "weak-spots": study_weak_spots,
        "betting": study_betting,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("study", nargs="*", help="by default, all")
    names = parser.parse_args().study or list(studies)
    if unknown := set(names) - set(studies):
        parser.error(f"{min(unknown)!r} is not one of {', '.join(studies)}")
    for name in names:
        print(f"\n{name}\n")
        studies[name]()


if __name__ == "__main__":
    main()
