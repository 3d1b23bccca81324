"""How often the guards refuse an honest table, or leave out one of its columns.

    python benchmarks/guards.py [generated|real] --data-dir DIR

Each table is written as CSV, and given to `pytsvm certify` with no other option.

generated  1,000 seeded tables of independent rows: measurements, rounded ones, counts, a few
           categories, and mixtures, of which a third are sorted by a feature or by the target.
real       Every set in DIR, and scikit-learn's bundled sets.
"""

import contextlib
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import studies
from sklearn import datasets

from pytsvm import cli

BUNDLED = ["iris", "wine", "breast_cancer", "digits", "diabetes"]
NAMES = {
    "measured": ["height", "weight", "glucose", "income", "pressure", "x", "signal", "ratio"],
    "rounded": ["age", "temperature", "pulse", "score", "price", "length", "size", "v"],
    "count": ["children", "rooms", "visits", "claims", "n_items", "defects", "calls", "k"],
    "category": ["region", "colour", "sex", "ward", "grade", "plan", "site", "kind"],
}


def column(kind, n_rows, rng):
    if kind == "measured":
        return rng.lognormal(rng.uniform(0, 5), rng.uniform(0.1, 1), n_rows).round(4)
    if kind == "rounded":
        return rng.normal(rng.uniform(20, 200), rng.uniform(1, 15), n_rows).round(rng.integers(2))
    if kind == "count":
        return rng.poisson(rng.uniform(0.3, 6), n_rows)
    n_levels = rng.integers(2, 7)
    return rng.choice(list("pqrstu")[:n_levels], n_rows, p=rng.dirichlet(np.full(n_levels, 3)))


def generated(seed):
    rng = np.random.default_rng(seed)
    n_rows, n_columns = int(np.exp(rng.uniform(np.log(120), np.log(1200)))), rng.integers(2, 9)
    kinds = [*NAMES, "mixed"]
    kinds = rng.choice(list(NAMES), n_columns) if seed % 5 == 4 else [kinds[seed % 5]] * n_columns
    table = pd.DataFrame({NAMES[k][j]: column(k, n_rows, rng) for j, k in enumerate(kinds)})
    ranks = table.rank(pct=True).to_numpy()
    signal = (ranks - 0.5) @ rng.normal(size=n_columns) + rng.normal(0, 0.1, n_rows)
    if rng.random() < 0.25:
        table["target"] = (50 + 20 * signal).round(rng.integers(1, 4))
    else:
        table["label"] = np.where(signal > np.quantile(signal, rng.uniform(0.5, 0.9)), "yes", "no")
    if rng.random() < 1 / 3:
        table = table.sort_values(rng.choice(table.columns), kind="stable")
    return table


def real(folder, name):
    if name in BUNDLED:
        return getattr(datasets, f"load_{name}")(as_frame=True).frame
    with np.load(folder / f"{name}.npz", allow_pickle=False) as data:
        return pd.DataFrame(data["X"]).add_prefix("x").assign(target=data["y"])


def measure(folder, name):
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(name, str) and "." in name:  # a file that is read as it is
            path, n_features = folder / name, None
        else:
            table = generated(name) if isinstance(name, int) else real(folder, name)
            path, n_features = Path(scratch, "table.csv"), table.shape[1] - 1
            table.to_csv(path, index=False)
        out, said = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(said):
            status = cli.main(["certify", str(path), "--json"])
    lines = said.getvalue().splitlines()
    if status:
        return {"fault": f"refused: {lines[-1]}"}
    if n_features in (None, json.loads(out.getvalue())["n_features"]):
        return {"fault": None}
    return {"fault": " ".join(line.strip() for line in lines if "Left out" in line)}


def main():
    parser = studies.parser(__doc__, "guards.jsonl")
    parser.add_argument("study", nargs="?", choices=["generated", "real"], default="generated")
    args = parser.parse_args()
    names = list(range(1000))
    if args.study == "real":
        folder = args.data_dir
        files = [*folder.glob("*.gz"), *folder.glob("formats/*.*")]
        names = [*BUNDLED, *sorted(path.stem for path in folder.glob("*.npz"))]
        names += sorted(str(path.relative_to(folder)) for path in files)
    results = studies.collect(measure, args, [(name,) for name in names])
    faults = {
        name: results[name,]["fault"] for name in names if results[name,]["fault"] is not None
    }
    for name, fault in faults.items():
        print(f"{name}: {fault}")
    print(f"{len(faults)} of {len(names):,} tables were refused or lost a column.")


if __name__ == "__main__":
    main()
