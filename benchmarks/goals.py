"""What `min_recall` and `cost="balanced"` achieve where positives are few, beside MAPIE.

    pip install "mapie>=1.6"
    python benchmarks/goals.py --data-dir DIR

The default model is certified on 70% of a set, and on at most 3,000 rows, at δ = 0.01. It is tested
on the rest. MAPIE gets an AutoSVC with balanced weights and probabilities from the same prior rows,
and sets its threshold on the same certifying rows. A refusal counts as calling every row positive.
"""

import warnings

import numpy as np
import studies
from mapie.risk_control import BinaryClassificationController

from pytsvm import AutoSVC, CertifiedClassifier

SETS = ["kc1", "pc1", "satimage", "ijcnn1", "pima"]
RECALL, DELTA = 0.8, 0.01
ROWS = {
    "ours": "Other class's recall: `min_recall`",
    "certified": "Its certified limit",
    "bonferroni_holm": "Other class's recall: MAPIE",
    "fixed_sequence": 'Other class\'s recall: MAPIE, `fwer_method="fixed_sequence"`',
    "recall": "Required class's recall: `min_recall`",
    "balanced": 'Balanced error: `cost="balanced"`',
    "default": "Balanced error: no goal",
}


def recalls(predicted, y):
    return [float(np.mean(predicted[y == label] == label)) for label in (False, True)]


def controlled(model, X, y, X_test):
    """Yield MAPIE's predictions, by its default and by its strongest way to test thresholds."""
    prior = model.prior_indices_
    certifying = np.setdiff1d(np.arange(len(y)), prior)
    calibrated = AutoSVC(class_weight="balanced", probability=True).fit(X[prior], y[prior])
    for procedure in ("bonferroni_holm", "fixed_sequence"):
        controller = BinaryClassificationController(
            calibrated.predict_proba, "recall", RECALL, 1 - DELTA, fwer_method=procedure
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it warns where it finds no threshold
            controller.calibrate(X[certifying], y[certifying].astype(int))
        is_refused = controller.best_predict_param is None
        yield procedure, np.ones(len(X_test)) if is_refused else controller.predict(X_test)


def measure(folder, name, split):
    X, y = studies.load(folder, name)
    (X, y), (X_test, y_test) = studies.divide(X, y, min(3000, int(0.7 * len(y))), split)

    def certified(**goal):
        model = CertifiedClassifier(
            delta=DELTA,
            random_state=0,
            allow_copies=True,
            assume=["measured", "unselected"],
            **goal,
        )
        return model.fit(X, y)

    result = {
        key: 1 - np.mean(recalls(certified(**goal).predict(X_test), y_test))
        for key, goal in [("default", {}), ("balanced", {"cost": "balanced"})]
    }
    try:
        model = certified(min_recall={True: RECALL})
        result["ours"], result["recall"] = recalls(model.predict(X_test), y_test)
        result["certified"] = model.certificate_.bound("recall", False).low
    except ValueError as error:
        if "cannot be proved" not in str(error):
            raise
        # This requirement takes fewer rows, and is tuned in the same way.
        model = certified(min_recall={True: 0.1})
        result |= {"ours": 0.0, "recall": 1.0, "certified": 0.0, "refused": True}
    rivals = controlled(model, X, y, X_test)
    return result | {key: recalls(predicted, y_test)[0] for key, predicted in rivals}


def main():
    parser = studies.parser(__doc__, "goals.jsonl")
    args = parser.parse_args()
    sets, splits = studies.chosen_sets(parser, args, SETS), range(args.splits or 5)
    results = studies.collect(measure, args, [(name, at) for at in splits for name in sets])
    means = {key: [np.mean([results[s, at][key] for at in splits]) for s in sets] for key in ROWS}
    rows = [(ROWS[key], [f"{x:.2f}" for x in [*row, np.mean(row)]]) for key, row in means.items()]
    studies.print_table("On test rows", [*sets, "mean"], rows)
    mean = {key: np.mean(row) for key, row in means.items()}
    n_refused = sum("refused" in results[name, at] for name in sets for at in splits)
    print(
        f"\nThe other class's recall is {mean['ours'] - mean['bonferroni_holm']:+.3f} beside "
        f"MAPIE's, and {mean['ours'] - mean['fixed_sequence']:+.3f} beside its fixed sequence. "
        f"min_recall was refused on {n_refused} splits. The balanced error goes from "
        f"{mean['default']:.3f} to {mean['balanced']:.3f}."
    )


if __name__ == "__main__":
    main()
