"""PAC-Bayes certificates on Xie and Sun's sets, with the warp as a part of the learnt prior.

    python benchmarks/warp_prior.py --data-dir DIR

As in their Table 6, a model is certified on 90% of a set at δ = 0.01, and tested on the rest. The
method is "prior-pac-bayes" with param_grid="auto". The warp is learnt on the prior part alone.
"""

import numpy as np
import studies
from sklearn.pipeline import make_pipeline

from pytsvm import SVC, CertifiedClassifier, ColumnWarper, TwinSVC
from pytsvm.papers._datasets import SOURCES, load_datasets

MODELS = {"SVM": SVC, "Twin": TwinSVC}
FEATURES = {"no warp": None, "warp, RBF": "rbf", "warp, Laplace": "laplace"}


def measure(folder, name, model, features, split):
    (data,), _ = load_datasets([name], folder)
    train, test = studies.divide(data.X, data.y, len(data.y) * 9 // 10, split)
    kernel = FEATURES[features]
    if kernel is None:
        estimator = data.pipeline(MODELS[model]())
    else:
        estimator = make_pipeline(ColumnWarper(), MODELS[model](kernel=kernel))
    options = {
        "method": "prior-pac-bayes",
        "param_grid": "auto",
        "allow_copies": True,
        "assume": ["measured", "unselected"],
    }
    certified = CertifiedClassifier(estimator, random_state=0, **options).fit(*train)
    certificate = certified.certificate_
    return {
        "figures": [certificate.gibbs_bound, certificate.risk_bound, 1 - certified.score(*test)],
        "is_constant": certificate.record.predicts_one_class,
    }


def main():
    parser = studies.parser(__doc__, "warp_prior.jsonl")
    args = parser.parse_args()
    if args.data_dir is None:
        parser.error("give --data-dir or set PYTSVM_DATA")
    sets, splits = args.sets or list(SOURCES), range(args.splits or 5)
    lines = [(name, model) for name in sets for model in MODELS]
    runs = [(*line, features, at) for at in splits for line in lines for features in FEATURES]
    results = studies.collect(measure, args, runs)

    def cell(*run):
        found = [results[(*run, at)] for at in splits]
        gibbs, risk, error = 100 * np.mean([each["figures"] for each in found], axis=0)
        n_constant = sum(each["is_constant"] for each in found)
        mark = f" †{n_constant}" if n_constant else ""
        return f"{gibbs:.1f}, {risk:.1f} ({error:.1f}){mark}"

    rows = [
        (f"{SOURCES[name].title}, {model}", [cell(name, model, each) for each in FEATURES])
        for name, model in lines
    ]
    studies.print_table("Gibbs bound, risk bound (test error), in %", list(FEATURES), rows)
    print("\n† The number of splits on which the model predicts one class.")


if __name__ == "__main__":
    main()
