"""Large tables: accuracy and speed beside CatBoost and a random forest, growth, and a cluster.

    pip install catboost 'pytsvm[dask,parquet]'
    python benchmarks/large.py accuracy|speed|growth|cluster [--data-dir DIR]

accuracy  Test errors of AutoSVC and AutoSVR, beside those of the peers' defaults.
speed     `pytsvm certify` from a CSV file beside CatBoost's fit; predicting 100,000 rows beside the
          forest; the size of the model file; one row in C++, which needs CMake.
growth    The time and the peak memory of a fit to --rows generated rows, each in a new process.
cluster   Two local workers, each capped at a quarter of the data's size, beside the same rows in
          memory. With --kill, one worker is killed while it fits cells.

Everything runs on two threads. The peers' errors, their forests and CatBoost's times are kept in
--cache: delete catboost_times.jsonl there on another machine. growth and cluster need Linux.
"""

import argparse
import json
import multiprocessing
import os
import pickle
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import studies
from scipy.stats import gmean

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
CHUNK_VALUES = 1_000_000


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

    stored = argparse.Namespace(data_dir=args.data_dir, results=args.cache / "errors.jsonl")
    runs = [(task, rival) for rival in (FOREST, CATBOOST) for task in args.tasks]
    peers, rows, over_better = studies.collect(measure, stored, runs), [], []
    for task in args.tasks:
        ours = measure(args.data_dir, task, TABLE)["error"]
        theirs = [peers[task, rival]["error"] for rival in (FOREST, CATBOOST)]
        errors = [f"{error:.2%}" for error in (ours, *theirs)]
        rows.append((task, [*errors, *(f"{ours / error:.2f}" for error in theirs)]))
        if not task.startswith("covtype"):
            over_better.append(ours / min(theirs))
    columns = [TABLE, FOREST, CATBOOST, "Over the forest's", "Over CatBoost's"]
    studies.print_table("Test error", columns, rows)
    if over_better:
        print(
            f"\nWithout covtype, over the better peer's: {gmean(over_better):.2f} (geometric mean)"
        )


def seconds_of(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def speed(args):
    def time_catboost(folder, task):
        return {"seconds": seconds_of(new_model(CATBOOST, task).fit, *divided(folder, task)[0])}

    times = argparse.Namespace(data_dir=args.data_dir, results=args.cache / "catboost_times.jsonl")
    catboost = studies.collect(time_catboost, times, [(task,) for task in args.tasks])
    one_row, rows, ratios = build_one_row(args.cache / "one_row"), [], []
    for task in args.tasks:
        (X, y), (X_test, _) = divided(args.data_dir, task)
        saved, queries = args.cache / "model", np.resize(X_test, (100_000, X.shape[1]))
        ours, theirs = time_certify(args.cache, task, X, y), catboost[(task,)]["seconds"]
        model, forest = pytsvm.load(saved), fitted_forest(args, task)
        predicting = [
            min(seconds_of(each.predict, given) for _ in range(2))
            for each, given in (
                (model, as_frame(queries)),
                (forest.set_params(n_jobs=N_THREADS), queries),
            )
        ]
        queries[:2000].tofile(args.cache / "rows")
        microseconds = float(subprocess.check_output([one_row, saved, args.cache / "rows"]))
        ratios.append([theirs / ours, predicting[1] / predicting[0]])
        cells = [f"{ours:.1f} s", f"{theirs:.1f} s", f"{ratios[-1][0]:.1f}"]
        cells += [*(f"{each:.2f} s" for each in predicting), f"{ratios[-1][1]:.1f}"]
        rows.append(
            (task, [*cells, f"{saved.stat().st_size / 1e6:.1f} MB", f"{microseconds:.1f} µs"])
        )
    means = [f"{mean:.1f}" for mean in gmean(ratios)]
    rows.append(("geometric mean", ["", "", means[0], "", "", means[1], "", ""]))
    columns = [
        "`certify`",
        "CatBoost's fit",
        "× CatBoost",
        "100,000 rows",
        "The forest",
        "× forest",
    ]
    studies.print_table("Set", [*columns, "Model file", "One row in C++"], rows)


def as_frame(X):
    import pandas as pd

    return pd.DataFrame(X, columns=[f"x{column}" for column in range(X.shape[1])])


def time_certify(folder, task, X, y):
    """Time the whole process, which reads a CSV file and saves its model in the folder."""
    path = folder / f"{task}.csv"
    if not path.exists():
        as_frame(X).assign(target=y).to_csv(path, index=False, float_format="%.10g")
    command = [sys.executable, "-m", "pytsvm", "certify", path, "--save", folder / "model"]
    command += ["--threads", str(N_THREADS), "--task", "numbers" if task == "casp" else "classes"]
    return seconds_of(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)


def build_one_row(folder):
    source, prefix = Path(__file__).parent / "one_row", Path(pytsvm.get_include()).parent
    options = ["-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_PREFIX_PATH={prefix}"]
    subprocess.check_output(["cmake", "-S", source, "-B", folder, *options])
    subprocess.check_output(["cmake", "--build", folder, "--target", "saved_model"])
    return folder / "saved_model"


def generated_chunk(n_rows, n_columns, seed):
    """Uniform columns, of which four decide the class. A little noise blurs the boundary."""
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (n_rows, n_columns))
    score = np.sin(5 * X[:, 0]) + np.cos(4 * X[:, 1] * X[:, 2]) * X[:, 3]
    return X, score + random.normal(0, 0.05, n_rows) > 0


def chunk_sizes(n_rows, n_columns):
    size = CHUNK_VALUES // n_columns
    return [min(size, n_rows - start) for start in range(0, n_rows, size)]


def generated_error(model, n_columns):
    X, y = generated_chunk(50_000, n_columns, seed=0)
    return float(np.mean(model.predict(X) != y))


def peak_bytes():
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def fit_in_memory(n_rows, n_columns):
    model = pytsvm.AutoSVC(n_threads=N_THREADS)
    model.fit(*generated_chunk(300, n_columns, seed=0))  # loads every library
    baseline, X, y = peak_bytes(), np.empty((n_rows, n_columns)), np.empty(n_rows, bool)
    start = 0
    for seed, size in enumerate(chunk_sizes(n_rows, n_columns), 1):
        X[start : start + size], y[start : start + size] = generated_chunk(size, n_columns, seed)
        start += size
    start = time.process_time()
    result = {"seconds": seconds_of(model.fit, X, y), "cpu": time.process_time() - start}
    result["memory"] = peak_bytes() - baseline
    return result | {"error": generated_error(model, n_columns)}


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def growth(args):
    n_columns, rows, before = args.columns or 20, [], None
    for n_rows in args.rows or [100_000, 1_000_000, 10_000_000]:
        fit = in_new_process(fit_in_memory, n_rows, n_columns)
        factor = "" if before is None else f"{fit['seconds'] / before:.1f}"
        cells = [f"{fit['seconds']:.1f} s", factor, f"{fit['cpu']:.1f} s"]
        cells += [
            f"{fit['memory'] / 1e6:,.0f} MB",
            f"{fit['memory'] / (8 * n_rows * n_columns):.1f}",
        ]
        rows.append((f"{n_rows:,}", [*cells, f"{fit['error']:.2%}"]))
        before = fit["seconds"]
    columns = ["Time", "× the size before", "CPU time", "Peak memory", "× the data", "Test error"]
    studies.print_table(f"Rows of {n_columns} columns", columns, rows)


def stored_chunks(folder, n_rows, n_columns):
    """Write the rows of `fit_in_memory` to files, and return them as Dask arrays."""
    import dask
    import dask.array as da

    rows, labels = [], []
    for seed, size in enumerate(chunk_sizes(n_rows, n_columns), 1):
        for lazy, values in zip(
            (rows, labels), generated_chunk(size, n_columns, seed), strict=True
        ):
            path = f"{folder}/{seed}-{values.ndim}.npy"
            np.save(path, values)
            lazy.append(da.from_delayed(dask.delayed(np.load)(path), values.shape, values.dtype))
    return da.concatenate(rows), da.concatenate(labels)


def task_seconds(scheduler):
    """Return the time that the workers have spent computing, by the name of the task."""
    prefixes = list(scheduler.task_prefixes.items())
    return {name: prefix.all_durations.get("compute", 0.0) for name, prefix in prefixes}


def kill_among_the_cells(scheduler, pid, is_over):
    while not is_over.wait(0.2):
        if task_seconds(scheduler).get("fit", 0) > 1:
            os.kill(pid, signal.SIGKILL)
            return


def cluster(args):
    from distributed import Client, LocalCluster

    (n_rows,), n_columns = args.rows or [3_000_000], args.columns or 100
    n_bytes = 8 * n_rows * n_columns
    cap = int(args.cap * 1e6) if args.cap else n_bytes // 4
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": "ERROR"}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        tempfile.TemporaryDirectory(dir=args.cache.absolute()) as folder,
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=cap, **options) as workers,
        Client(workers) as client,
    ):
        X, y = stored_chunks(folder, n_rows, n_columns)
        pids, is_over = set(client.run(os.getpid).values()), threading.Event()
        if args.kill:
            arguments = (workers.scheduler, min(pids), is_over)
            threading.Thread(target=kill_among_the_cells, args=arguments, daemon=True).start()
        model = pytsvm.AutoSVC(n_threads=N_THREADS, verbose=sys.stderr.isatty())
        seconds = seconds_of(model.fit, X, y)
        is_over.set()
        usages = client.run(resource.getrusage, resource.RUSAGE_SELF).values()
        n_lost = len(pids - set(client.run(os.getpid).values()))
        spent = {name: round(each, 1) for name, each in task_seconds(workers.scheduler).items()}
    peak, error = max(1024 * usage.ru_maxrss for usage in usages), generated_error(model, n_columns)
    print(f"{n_rows:,} rows of {n_columns} columns, {n_bytes / 1e6:,.0f} MB.", end=" ")
    print(f"Each worker may use {cap / 1e6:,.0f} MB. Workers lost: {n_lost}.")
    print(f"Cells: {len(model.pipeline_[-1].centres_):,}. Seconds by task: {json.dumps(spent)}")
    cpu = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    print(f"CPU time: {cpu:.0f} s in the workers, {time.process_time():.0f} s in this process.")
    rows = [("Two workers", [f"{seconds:.0f} s", f"{peak / 1e6:,.0f} MB each", f"{error:.2%}"])]
    if not args.kill:
        fit = in_new_process(fit_in_memory, n_rows, n_columns)
        memory = f"{fit['memory'] / 1e6:,.0f} MB"
        rows.append(("In memory", [f"{fit['seconds']:.0f} s", memory, f"{fit['error']:.2%}"]))
        print(
            f"In memory: {fit['cpu']:.0f} s of CPU. Ratio of times: {seconds / fit['seconds']:.2f}"
        )
    studies.print_table("Where", ["Time", "Peak memory", "Test error"], rows)


def main():
    parts = {part.__name__: part for part in (accuracy, speed, growth, cluster)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("part", choices=parts)
    add("--data-dir", type=Path, default=os.environ.get("PYTSVM_DATA"))
    add("--cache", type=Path, default=Path("build/large"))
    add("--tasks", nargs="+", choices=TASKS, default=list(TASKS), metavar="TASK")
    add("--rows", type=int, nargs="+", help="generated rows; one number for cluster")
    add("--columns", type=int, help="of generated rows")
    add("--cap", type=float, help="a worker's memory in MB, in place of a quarter of the data")
    add("--kill", action="store_true", help="kill a worker, and skip the fit in memory")
    args = parser.parse_args()
    if args.part in ("accuracy", "speed") and args.data_dir is None:
        parser.error("give --data-dir or set PYTSVM_DATA")
    args.cache.mkdir(parents=True, exist_ok=True)
    parts[args.part](args)


if __name__ == "__main__":
    main()
