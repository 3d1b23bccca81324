"""What the benchmarks of certificates share: their data, their options and their results file."""

import argparse
import json
import os
import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

# Which labels make the positive class, where that is not the label 1.
_POSITIVE = {
    "optdigits": lambda y: y % 2 == 1,
    "letter": lambda y: y < 13,
    "satimage": lambda y: y == 4,
    "covtype": lambda y: y == 2,
    "german": lambda y: y == 2,
    "mnist38": lambda y: y == 8,
}


def load(folder, name):
    with np.load(folder / f"{name}.npz", allow_pickle=False) as data:
        X, y = data["X"].astype(float), data["y"]
    return X, _POSITIVE[name](y) if name in _POSITIVE else y == 1


def divide(X, y, n_train, split, most_test=10_000):
    """Return random training rows and test rows, each as a pair of X and y."""
    train, test = np.split(np.random.RandomState(split).permutation(len(y)), [n_train])
    return (X[train], y[train]), (X[test[:most_test]], y[test[:most_test]])


def scaled(estimator, name):
    # The pixels of optdigits already share a scale.
    return make_pipeline(None if name == "optdigits" else StandardScaler(), estimator)


def parser(doc, results):
    parser = argparse.ArgumentParser(description=doc, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data-dir", type=Path, default=os.environ.get("PYTSVM_DATA"))
    parser.add_argument("--results", type=Path, default=Path(results))
    parser.add_argument("--sets", nargs="+", help="use only these of the sets")
    parser.add_argument("--splits", type=int, help="the number of random splits of each set")
    return parser


def chosen_sets(parser, args, sets):
    if args.data_dir is None or (args.splits is not None and args.splits < 1):
        parser.error("give --data-dir or set PYTSVM_DATA, and ask for at least one split")
    for name in args.sets or sets:
        if name not in sets:
            parser.error(f"{name} is not one of {', '.join(sets)}")
        if not (args.data_dir / f"{name}.npz").is_file():
            parser.error(f"{args.data_dir} has no {name}.npz")
    return args.sets or sets


def collect(measure, args, runs):
    """Return each run's result. Each is appended to a file, so an interrupted command resumes."""
    path = args.results
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    lines = [line for line in lines if line.endswith("\n")]  # the last may have been cut short
    path.write_text("".join(lines))
    results = {tuple(result["run"]): result for result in map(json.loads, lines)}
    for number, run in enumerate(runs, 1):
        if run not in results:
            print(f"{number}/{len(runs)}", *run, file=sys.stderr)
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*predicts one class")
                results[run] = {"run": run, **measure(args.data_dir, *run)}
            with path.open("a") as file:
                file.write(json.dumps(results[run]) + "\n")
    return results


def print_table(title, columns, rows):
    print(f"\n| {title} | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for label, cells in rows:
        print(f"| {label} | {' | '.join(cells)} |")
