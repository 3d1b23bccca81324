"""What method="auto" gains by choosing between the hold-out and pick-to-learn, at δ = 0.01.

    python benchmarks/method_choice.py --data-dir DIR

Bounds and test errors are over those of the hold-out, as geometric means over the sets.
"""

import itertools

import numpy as np
import studies
from scipy.stats import gmean

from pytsvm import SVC, AutoSVC, CertifiedClassifier

LARGER = [
    *("waveform", "spambase", "optdigits", "ringnorm", "satimage"),
    *("adult", "magic", "ijcnn1", "letter", "covtype"),
]
SETS_BY_SIZE = {500: ["pima", "german", "cmc", "kc1", *LARGER], 2000: LARGER}
MODELS = ["AutoSVC", "SVC"]
METHODS = ["holdout", "pick-to-learn", "auto"]


def measure(folder, name, n_rows, model, method, split):
    train, test = studies.divide(*studies.load(folder, name), n_rows, split, most_test=3000)
    estimator = AutoSVC() if model == "AutoSVC" else studies.scaled(SVC(), name)
    certified = CertifiedClassifier(estimator, method=method, param_grid="auto").fit(*train)
    return {
        "risk_bound": certified.certificate_.risk_bound,
        "test_error": 1 - certified.score(*test),
        "is_hold_out": certified.certificate_.method == "holdout",
    }


def main():
    parser = studies.parser(__doc__, "method_choice.jsonl")
    args = parser.parse_args()
    chosen, splits = studies.chosen_sets(parser, args, SETS_BY_SIZE[500]), range(args.splits or 3)
    rows = []
    for model, n_rows in itertools.product(MODELS, SETS_BY_SIZE):
        sets = [name for name in SETS_BY_SIZE[n_rows] if name in chosen]
        runs = list(itertools.product(sets, [n_rows], [model], METHODS, splits))
        results = studies.collect(measure, args, runs)
        shape = (len(sets), len(METHODS), len(splits))
        bounds, errors, choices = (
            np.reshape([results[run][key] for run in runs], shape).mean(axis=2)
            for key in ("risk_bound", "test_error", "is_hold_out")
        )
        cells = [
            f"{gmean(figures[:, at] / figures[:, 0]):.3f}"
            for at, figures in itertools.product((1, 2), (bounds, errors))
        ]
        rows.append((f"`{model}`, {n_rows:,} rows", [*cells, f"{choices[:, 2].mean():.0%}"]))
    columns = [f"{a}: {b}" for a in ("Pick-to-learn", "Auto") for b in ("bound", "test error")]
    studies.print_table("Over the hold-out's", [*columns, "Auto takes the hold-out"], rows)


if __name__ == "__main__":
    main()
