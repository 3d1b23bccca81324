"""The table model beside CatBoost's and a random forest's defaults.

    pip install catboost
    python benchmarks/table_model.py [accuracy|wide|time|peers] --data-dir DIR

accuracy  Test errors and certified limits at δ = 0.01, over CatBoost's, as geometric means over the
          sets and splits. A model learns from 2,000 rows or from 300, and at most 70% of a set.
wide      Test errors on pixels and on sparse text, beside a tuned RBF kernel's and the forest's.
time      AutoSVC's and AutoSVR's `fit` over CatBoost's, on two threads. Nothing is stored.
peers     Only measures the other libraries, which takes most of the time.

Results are kept in two files, so a run resumes. Delete --results to measure pytsvm again.
"""

import argparse
import time
from pathlib import Path

import catboost
import numpy as np
import studies
from scipy.stats import beta, gmean
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_svmlight_file
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pytsvm
from pytsvm._engine import resolve_gamma
from pytsvm.io import TableEncoder

CLASS_SETS = [
    *("pima", "german", "cmc", "pc1", "kc1", "waveform", "ringnorm", "spambase", "satimage"),
    *("optdigits", "adult", "magic", "letter", "ijcnn1", "covtype"),
]
NUMBER_SETS = ["concrete", "ccpp", "compactiv", "casp"]
WIDE_SETS = ["mnist38", "cbcl", "sms_spam", "reuters_moneyfx"]
SIZES = (2000, 300)
DELTA = 0.01
TABLE, CERTIFIED, RBF = "table model", "certified table model", "tuned RBF"
CATBOOST, HELD_OUT, FOREST = "CatBoost", "CatBoost on half", "random forest"
PEERS = (CATBOOST, HELD_OUT, FOREST, RBF)


def load(folder, name):
    if name in NUMBER_SETS:
        with np.load(folder / f"{name}.npz", allow_pickle=False) as data:
            return data["X"].astype(float), data["y"]
    if (folder / f"{name}.npz").exists():
        return studies.load(folder, name)
    X, y = load_svmlight_file(folder / f"{name}.svmlight.gz")
    return X, y == 1


def divide(folder, name, n_rows, split):
    X, y = load(folder, name)
    return studies.divide(X, y, min(n_rows, int(0.7 * len(y))), split, most_test=5000)


def tuned_rbf(X, is_regression):
    """Standardised columns and the grid of param_grid="auto", tuned by five folds."""
    gamma = resolve_gamma("rbf", "scale", TableEncoder().fit_transform(X))
    grid = {"gamma": [gamma * factor for factor in (0.25, 0.5, 1, 2, 4)]}
    if not is_regression:
        search = pytsvm.WarmGridSearchCV(pytsvm.SVC(), grid | {"C": [0.1, 1, 10]})
        return make_pipeline(TableEncoder(), search)
    search = pytsvm.WarmGridSearchCV(
        pytsvm.SVR(), grid | {"C": [0.3, 3, 30]}, scoring="neg_mean_absolute_error"
    )
    scaled = TransformedTargetRegressor(search, transformer=StandardScaler())
    return make_pipeline(TableEncoder(), scaled)


def new_model(rival, name, X, n_threads=None):
    is_regression = name in NUMBER_SETS
    if rival in (CATBOOST, HELD_OUT):
        kind = catboost.CatBoostRegressor if is_regression else catboost.CatBoostClassifier
        return kind(verbose=False, allow_writing_files=False, thread_count=n_threads or 1)
    if rival == FOREST:
        return (RandomForestRegressor if is_regression else RandomForestClassifier)(random_state=0)
    if rival == RBF:
        return tuned_rbf(X, is_regression)
    if rival == CERTIFIED:
        return pytsvm.CertifiedClassifier(
            delta=DELTA, allow_copies=True, assume=["measured", "unselected"], random_state=0
        )
    return (pytsvm.AutoSVR if is_regression else pytsvm.AutoSVC)(n_threads=n_threads)


def measure(folder, name, n_rows, rival, split):
    (X, y), (X_test, y_test) = divide(folder, name, n_rows, split)
    model, result = new_model(rival, name, X), {}
    # CatBoost would give booleans back as text.
    y, y_test = y.astype(float), y_test.astype(float)
    if rival == HELD_OUT:
        half = len(y) // 2
        model.fit(X[:half], y[:half])
        n_wrong = np.sum(model.predict(X[half:]) != y[half:])
        result["limit"] = beta.ppf(1 - DELTA, n_wrong + 1, len(y) - half - n_wrong)
    else:
        model.fit(X, y)
    if rival == CERTIFIED:
        result["limit"] = model.certificate_.risk_bound
    # With labels of 0 and 1, the mean absolute error is the error rate.
    return result | {"error": np.mean(np.abs(model.predict(X_test) - y_test))}


def collect(args, runs):
    """Return the result of each run, from the peers' file or from ours."""
    peers = argparse.Namespace(data_dir=args.data_dir, results=args.peers)
    results = studies.collect(measure, peers, [run for run in runs if run[2] in PEERS])
    if args.study == "peers":
        return results
    return results | studies.collect(measure, args, [run for run in runs if run[2] not in PEERS])


def accuracy_runs(sets, splits):
    return [
        (name, n_rows, rival, split)
        for split in splits
        for n_rows in SIZES
        for name in sets
        for rival in (TABLE, CATBOOST, FOREST, RBF, CERTIFIED, HELD_OUT)
        if name in CLASS_SETS or rival not in (CERTIFIED, HELD_OUT)
    ]


def print_accuracy(results, sets, splits):
    def ratios(names, n_rows, rival, baseline, key):
        return {
            name: gmean(
                [
                    results[name, n_rows, rival, split][key]
                    / results[name, n_rows, baseline, split][key]
                    for split in splits
                ]
            )
            for name in names
        }

    classes = [name for name in sets if name in CLASS_SETS]
    numbers = [name for name in sets if name in NUMBER_SETS]
    lines = [
        ("Test error", classes, TABLE, CATBOOST, "error"),
        ("Mean absolute error", numbers, TABLE, CATBOOST, "error"),
        ("Certified limit", classes, CERTIFIED, HELD_OUT, "limit"),
        ("The certified model's test error", classes, CERTIFIED, HELD_OUT, "error"),
    ]
    for n_rows in SIZES:
        rows = []
        for label, names, rival, baseline, key in lines:
            if not names:
                continue
            ours = ratios(names, n_rows, rival, baseline, key)
            worst = max(ours, key=ours.get)
            cells = [f"{gmean(list(ours.values())):.3f}", f"{ours[worst]:.2f}, {worst}", "", ""]
            if rival == TABLE:
                others = (ratios(names, n_rows, other, baseline, key) for other in (RBF, FOREST))
                cells[2:] = [f"{gmean(list(each.values())):.3f}" for each in others]
            rows.append((label, cells))
        columns = ["Table model", "Its worst set", "Tuned RBF", "Random forest"]
        studies.print_table(f"{n_rows:,} rows, over CatBoost's", columns, rows)
    print_errors(results, sets, (TABLE, CATBOOST, RBF, FOREST), splits)


def print_errors(results, sets, rivals, splits):
    def error(name, rival):
        return np.mean([results[name, SIZES[0], rival, split]["error"] for split in splits])

    rows = [(name, [f"{error(name, rival):.4f}" for rival in rivals]) for name in sets]
    studies.print_table(f"Test error, {SIZES[0]:,} rows", rivals, rows)


def print_times(folder, sets):
    seconds = {}
    for name in sets:
        (X, y), _ = divide(folder, name, SIZES[0], 0)
        for rival in (TABLE, CATBOOST):
            model = new_model(rival, name, X, n_threads=2)
            started = time.perf_counter()
            model.fit(X, y.astype(float))
            seconds[name, rival] = time.perf_counter() - started
    ratios = {name: seconds[name, TABLE] / seconds[name, CATBOOST] for name in sets}
    rows = [
        (name, [f"{x:.2f}" for x in (seconds[name, TABLE], seconds[name, CATBOOST], ratios[name])])
        for name in sets
    ]
    for label, names in (("Classes", CLASS_SETS), ("Numbers", NUMBER_SETS)):
        chosen = [ratios[name] for name in sets if name in names]
        if chosen:
            rows.append((f"{label}, geometric mean", ["", "", f"{gmean(chosen):.2f}"]))
    studies.print_table("Seconds to fit", [TABLE, CATBOOST, "ratio"], rows)


def main():
    parser = studies.parser(__doc__, "table_model.jsonl")
    choices = ["accuracy", "wide", "time", "peers"]
    parser.add_argument("study", nargs="?", choices=choices, default="accuracy")
    parser.add_argument("--peers", type=Path, default=Path("table_model_peers.jsonl"))
    args = parser.parse_args()
    sets = studies.chosen_sets(parser, args, CLASS_SETS + NUMBER_SETS)
    splits = range(args.splits or 3)
    if args.study == "time":
        print_times(args.data_dir, sets)
    elif args.study == "wide":
        rivals = (TABLE, RBF, FOREST)
        runs = [(s, SIZES[0], rival, at) for at in splits for s in WIDE_SETS for rival in rivals]
        print_errors(collect(args, runs), WIDE_SETS, rivals, splits)
    else:
        results = collect(args, accuracy_runs(sets, splits))
        if args.study == "accuracy":
            print_accuracy(results, sets, splits)


if __name__ == "__main__":
    main()
