"""Large tables: accuracy and speed beside CatBoost and a random forest, growth, and a cluster.

    pip install catboost 'pytsvm[dask,parquet]'
    python benchmarks/large.py accuracy|speed|growth|cluster [--data-dir DIR]

accuracy  Test errors of AutoSVC and AutoSVR, beside those of the peers' defaults.
speed     `pytsvm certify` from a CSV file beside CatBoost's fit; predicting 100,000 rows beside the
          forest; the size of the model file; one row in C++, which needs CMake.
growth    The time and the peak memory of a fit to --rows generated rows, each in a new process.
cluster   Two local workers, each capped at a quarter of the data's size, beside the same rows in
          memory. With --kill, one worker is killed while it fits cells.

Everything runs on two threads. The peers' errors and forests are kept in --cache.
"""

import argparse
import os
import pickle
from pathlib import Path

import numpy as np
import studies

import pytsvm

N_THREADS = 2
# The file of each task, and its training rows. The other rows test.
TASKS = {
    "covtype, class 2": ("covtype", 120_000),
    "covtype, 7 classes": ("covtype", 120_000),
    "casp": ("casp", 30_000),
    "adult": ("adult", 26_000),
    "ijcnn1": ("ijcnn1", 40_000),
    "magic": ("magic", 15_000),
}
TABLE, CATBOOST, FOREST = "pytsvm", "CatBoost", "Random forest"


def divided(folder, task):
    name, n_rows = TASKS[task]
    with np.load(folder / f"{name}.npz", allow_pickle=False) as data:
        X, y = data["X"].astype(float), data["y"]
    if task == "covtype, class 2":
        y = (y == 2).astype(int)
    return studies.divide(X, y, n_rows, split=0, most_test=None)


def new_model(rival, task):
    is_regression = task == "casp"
    if rival == CATBOOST:
        import catboost

        kind = catboost.CatBoostRegressor if is_regression else catboost.CatBoostClassifier
        return kind(verbose=False, allow_writing_files=False, thread_count=N_THREADS)
    if rival == FOREST:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        kind = RandomForestRegressor if is_regression else RandomForestClassifier
        return kind(random_state=0, n_jobs=N_THREADS)
    return (pytsvm.AutoSVR if is_regression else pytsvm.AutoSVC)(n_threads=N_THREADS)


def fitted_forest(args, task):
    path = args.cache / f"forest {task}.pickle"
    if not path.exists():
        forest = new_model(FOREST, task).fit(*divided(args.data_dir, task)[0])
        path.write_bytes(pickle.dumps(forest))
    return pickle.loads(path.read_bytes())


def accuracy(args):
    def measure(folder, task, rival):
        training, (X, y) = divided(folder, task)
        if rival == FOREST:
            model = fitted_forest(args, task)
        else:
            model = new_model(rival, task).fit(*training)
        predicted = np.ravel(model.predict(X))
        if task == "casp":
            return {"error": np.mean(np.abs(predicted - y)) / y.std()}
        return {"error": np.mean(predicted != y)}

    ours = {task: measure(args.data_dir, task, TABLE)["error"] for task in args.tasks}
    print(ours, flush=True)
    stored = argparse.Namespace(data_dir=args.data_dir, results=args.cache / "errors.jsonl")
    runs = [(task, rival) for rival in (FOREST, CATBOOST) for task in args.tasks]
    peers = studies.collect(measure, stored, runs)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data-dir", type=Path, default=os.environ.get("PYTSVM_DATA"))
    parser.add_argument("--cache", type=Path, default=Path("build/large"))
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    accuracy(parser.parse_args())


if __name__ == "__main__":
    main()
