"""How tight the bounds are, at δ = 0.01.

    python benchmarks/tightness.py [methods|sizes|learners] --data-dir DIR

methods   Each method, beside the published PAC-Bayes bounds. A model is certified on 80% of a set
          with param_grid="auto", and tested on the rest, which also serves as unlabelled rows.
sizes     The default method with an SVC, beside a hold-out on half of the rows and a fit on all.
learners  For which learners pick-to-learn gives a better model than a hold-out, on 1,000 rows.
"""

import itertools

import numpy as np
import studies
from scipy.stats import gmean
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from pytsvm import SVC, CertifiedClassifier, TwinSVC, WarmGridSearchCV
from pytsvm.certificates import METHOD_NAMES, auto_candidates, stratified_folds, why_not

SETS = ["pima", "waveform", "spambase", "optdigits", "ringnorm"]
LARGE_SETS = ["magic", "ijcnn1", "letter", "covtype"]
MEDIUM_SETS = [*SETS[1:], "satimage", "adult", *LARGE_SETS]
SETS_BY_SIZE = {
    500: ["pima", "german", "cmc", "kc1", *MEDIUM_SETS],
    2000: MEDIUM_SETS,
    12_000: LARGE_SETS,
}
SPLITS_BY_SIZE = {500: 10, 2000: 3, 12_000: 2}
MOST_TUNING_ROWS = 2000  # in the study of sizes, for every rival alike

EIGHTY_TWENTY = "holdout, 80/20"
MODELS = {"SVC": SVC, "TwinSVC": TwinSVC}
RUNS = [
    (name, method)
    for name, kind in MODELS.items()
    for method in [*METHOD_NAMES, EIGHTY_TWENTY]
    if method == EIGHTY_TWENTY or why_not(method, kind(), 2) is None
]
LEARNERS = {
    "`SVC`": SVC(),
    "`TwinSVC`": TwinSVC(),
    "Logistic regression": LogisticRegression(max_iter=1000),
    "Gradient boosting": HistGradientBoostingClassifier(max_iter=30, learning_rate=0.2),
    "Random forest": RandomForestClassifier(30),
    "Decision tree": DecisionTreeClassifier(),
    "5 nearest neighbours": KNeighborsClassifier(),
}
LEARNER_SETS = ["waveform", "spambase", "satimage", "magic", "letter"]
# Gibbs bounds in the order of SETS, from Parrado-Hernández, Ambroladze, Shawe-Taylor and Sun,
# JMLR 13 (2012). They are the best of a 7 × 5 grid, with no charge for the choice.
PUBLISHED = {
    "SVM, zero-mean prior": [0.390, 0.190, 0.230, 0.148, 0.198],
    "SVM, learnt prior": [0.411, 0.151, 0.171, 0.088, 0.110],
    "best of any method": [0.341, 0.126, 0.111, 0.031, 0.039],
}


def certify_and_test(estimator, method, train, test, **options):
    if method == EIGHTY_TWENTY:
        method, options = "holdout", options | {"prior_fraction": 0.8}
    model = CertifiedClassifier(
        estimator,
        method=method,
        random_state=0,
        allow_copies=True,
        assume=["measured", "unselected"],
        **options,
    )
    certificate = model.fit(*train, X_unlabeled=test[0]).certificate_
    return {
        "risk_bound": certificate.risk_bound,
        "gibbs_bound": certificate.gibbs_bound,
        "is_constant": certificate.record.predicts_one_class,
        "test_error": 1 - model.score(*test),
    }


def measure_method(folder, name, model, method, split):
    X, y = studies.load(folder, name)
    train, test = studies.divide(X, y, int(0.8 * len(y)), split)
    estimator = studies.scaled(MODELS[model](), name)
    return certify_and_test(estimator, method, train, test, param_grid="auto")


def measure_size(folder, name, n_rows, rival, split):
    (X, y), test = studies.divide(*studies.load(folder, name), n_rows, split)
    estimator = studies.scaled(SVC(), name)
    if rival != "all rows":
        options = {"param_grid": "auto", "max_tuning_rows": MOST_TUNING_ROWS}
        options["prior_fraction"] = 0.5 if rival == "holdout" else "auto"
        return certify_and_test(estimator, rival, (X, y), test, **options)
    grid = [{key: [x] for key, x in each.items()} for each in auto_candidates(estimator, X, y)]
    tuning = X[:MOST_TUNING_ROWS], y[:MOST_TUNING_ROWS]
    search = WarmGridSearchCV(estimator, grid, cv=stratified_folds(tuning[1]), refit=False)
    estimator.set_params(**search.fit(*tuning).best_params_)
    return {"test_error": 1 - estimator.fit(X, y).score(*test)}


def measure_learner(folder, name, learner, method, split):
    train, test = studies.divide(*studies.load(folder, name), 1000, split, most_test=3000)
    return certify_and_test(studies.scaled(LEARNERS[learner], name), method, train, test)


def means(results, sets, splits, run, key):
    """Return one mean over the splits for each set."""
    return np.array([np.mean([results[(s, *run, at)][key] for at in splits]) for s in sets])


def study_methods(parser, args):
    sets, splits = studies.chosen_sets(parser, args, SETS), range(args.splits or 5)
    runs = [(name, *run, at) for at, name, run in itertools.product(splits, sets, RUNS)]
    results = studies.collect(measure_method, args, runs)

    def mean(run, key):
        return means(results, sets, splits, run, key)

    def cells(values):
        return [f"{value:.3f}" for value in values]

    rows = []
    for run in RUNS:
        risks, errors = cells(mean(run, "risk_bound")), cells(mean(run, "test_error"))
        marks = ["*" if share else "" for share in mean(run, "is_constant")]
        rows.append((", ".join(run), map("{} ({}){}".format, risks, errors, marks)))
    studies.print_table("Risk bound (test error)", sets, rows)
    print("\n* The model predicted one class on at least one split.")

    published = {key: np.array(row)[list(map(SETS.index, sets))] for key, row in PUBLISHED.items()}
    rows = [(", ".join(r), cells(mean(r, "gibbs_bound"))) for r in RUNS if "pac-bayes" in r[1]]
    rows += [(f"Published: {key}", cells(row)) for key, row in published.items()]
    studies.print_table("Gibbs bound", sets, rows)

    print()
    for model in MODELS:
        picked = mean((model, "pick-to-learn"), "risk_bound")
        held_out, rival = (mean((model, m), "risk_bound") for m in ("holdout", EIGHTY_TWENTY))
        print(
            f"{model}: pick-to-learn is {gmean(picked / held_out):.3f} times the hold-out bound "
            f"and {gmean(picked / rival):.3f} times the 80/20 one (geometric means), and below the "
            f"best published Gibbs bound on {np.sum(picked < published['best of any method'])} of "
            f"{len(sets)} sets."
        )


def study_sizes(parser, args):
    chosen, rows = studies.chosen_sets(parser, args, SETS_BY_SIZE[500]), []
    for n_rows, sets in SETS_BY_SIZE.items():
        sets = [name for name in sets if name in chosen]
        splits, rivals = (
            range(args.splits or SPLITS_BY_SIZE[n_rows]),
            ["auto", "holdout", "all rows"],
        )
        runs = [(s, n_rows, rival, at) for at, s, rival in itertools.product(splits, sets, rivals)]
        results = studies.collect(measure_size, args, runs)
        ratios = [
            means(results, sets, splits, (n_rows, above), key)
            / means(results, sets, splits, (n_rows, below), key)
            for above, below, key in [
                ("auto", "holdout", "risk_bound"),
                ("auto", "all rows", "test_error"),
                ("holdout", "all rows", "test_error"),
            ]
        ]
        if sets:
            label = f"{n_rows:,} ({len(sets)} sets, {len(splits)} splits)"
            rows.append((label, [f"{gmean(each):.3f}" for each in ratios]))
    columns = ["Default's bound", "Default's test error", "Hold-out's test error"]
    studies.print_table("Rows", columns, rows)
    print("\nGeometric means. Bounds are relative to the hold-out's, errors to a fit on all rows.")


def study_learners(parser, args):
    sets, splits = studies.chosen_sets(parser, args, LEARNER_SETS), range(args.splits or 2)
    methods = ["pick-to-learn", "holdout", EIGHTY_TWENTY]
    runs = [(*run, at) for at, *run in itertools.product(splits, sets, LEARNERS, methods)]
    results = studies.collect(measure_learner, args, runs)

    def ratio(learner, method, key):
        above, below = (
            means(results, sets, splits, (learner, m), key) for m in (method, "holdout")
        )
        return f"{gmean(above / below):.2f}"

    cells = list(itertools.product(methods[::2], ["risk_bound", "test_error"]))
    columns = [f"{a}: {b}" for a in ("Pick-to-learn", "80/20") for b in ("bound", "test error")]
    rows = [(learner, [ratio(learner, *cell) for cell in cells]) for learner in LEARNERS]
    studies.print_table("Relative to a hold-out on half", columns, rows)


def main():
    by_name = {"methods": study_methods, "sizes": study_sizes, "learners": study_learners}
    parser = studies.parser(__doc__, "tightness.jsonl")
    parser.add_argument("study", nargs="?", choices=by_name, default="methods")
    args = parser.parse_args()
    by_name[args.study](parser, args)


if __name__ == "__main__":
    main()
