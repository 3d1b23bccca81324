"""Stores a file and a pickle of each kind of model, with its answers.

Run it once for each new format, from `tests/`, with the release that writes the format installed:

    python -m released.record format_2

Commit ce00e10 wrote format_1/, and commit c443373 wrote format_2/. The files stand for what users
hold, so they are never written again.
"""

import contextlib
import io
import json
import pickle
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import sklearn
from released import answers
from released.rows import ROWS
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import dump_svmlight_file
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import pytsvm
from pytsvm import SVC, SVR, CertifiedRegressor, TwinSVC
from pytsvm.cli import main
from pytsvm.io import TableEncoder


def certified(estimator, method="holdout", **options):
    return pytsvm.CertifiedClassifier(estimator, method=method, random_state=0, **options)


def scaled(estimator):
    return make_pipeline(StandardScaler(), estimator)


def encoded(estimator):
    return make_pipeline(TableEncoder(), estimator)


def with_scaled_target(regressor):
    return TransformedTargetRegressor(regressor, transformer=StandardScaler())


def linear(kind=SVC, **options):
    return kind(kernel="linear", **options)


FROZEN_SCALER = FrozenEstimator(MinMaxScaler().fit([[-9, -9], [9, 9]]))
LENIENT = {"delta": 0.2}

# Each is an estimator, and the name of its rows.
ESTIMATORS = {
    "svc": (SVC(C=3, class_weight={1: 2}), "named"),
    "svc_sparse": (SVC(kernel="poly", degree=2, coef0=1), "sparse_three"),
    "svc_pairs": (SVC(kernel="sigmoid", gamma=0.1, decision_function_shape="ovo"), "four"),
    "svc_probabilities": (SVC(probability=True, random_state=0), "two"),
    "svc_date_labels": (linear(break_ties=True), "date_labels"),
    "svc_precomputed": (SVC(kernel="precomputed"), "gram_three"),
    "svc_callable": (SVC(kernel=laplacian_kernel), "two"),
    "nu_svc": (pytsvm.NuSVC(probability=True, random_state=0), "four"),
    "non_symmetric": (pytsvm.NonSymmetricSVC(), "three"),
    "twin": (TwinSVC(distance="perpendicular", epsilon=0.1), "two"),
    "twin_against_rest": (TwinSVC(multi_class="ovr", rank=8, random_state=0), "weightless_class"),
    "least_squares": (linear(pytsvm.LeastSquaresTwinSVC), "three"),
    "gep": (pytsvm.GEPSVC(), "three"),
    "svr": (SVR(), "numbers"),
    "nu_svr": (linear(pytsvm.NuSVR), "numbers"),
    "twin_svr": (pytsvm.TwinSVR(), "numbers"),
    "one_class": (pytsvm.OneClassSVM(nu=0.3), "two"),
    "search": (pytsvm.WarmGridSearchCV(SVC(), {"C": [0.5, 5]}, cv=3), "three"),
    "encoder": (TableEncoder(), "table"),
    "encoder_respelt": (encoded(linear()), "respelt"),
    "encoder_sparse": (encoded(linear()), "wide_sparse"),
    "standard_scaler": (scaled(TwinSVC()), "single"),
    "min_max_scaler": (make_pipeline(MinMaxScaler((-1, 2), clip=True), SVC()), "two"),
    "imputer": (make_pipeline(SimpleImputer(add_indicator=True), SVC()), "gaps"),
    "imputer_marked": (
        make_pipeline(SimpleImputer(missing_values=-999, keep_empty_features=True), SVC()),
        "marked_gaps",
    ),
    "pca": (make_pipeline(PCA(2, whiten=True), SVC()), "single"),
    "nested": (make_pipeline(FROZEN_SCALER, "passthrough", scaled(SVC())), "two"),
    "scaled_target": (with_scaled_target(scaled(SVR())), "numbers"),
    "calibrated_sigmoid": (CalibratedClassifierCV(SVC(), cv=2), "two"),
    "calibrated_isotonic": (CalibratedClassifierCV(SVC(), method="isotonic", cv=2), "three"),
    "calibrated_temperature": (
        CalibratedClassifierCV(linear(TwinSVC), method="temperature", cv=2, ensemble=False),
        "three",
    ),
    "certified_holdout": (certified(SVC(), param_grid={"C": [0.1, 1]}), "many_of_three"),
    "certified_pick_to_learn": (certified(encoded(linear(TwinSVC)), "pick-to-learn"), "table"),
    "certified_disagreement": (certified(linear(), "disagreement"), "unlabeled"),
    "certified_pac_bayes": (certified(SVC(), "pac-bayes"), "many"),
    "certified_prior_pac_bayes": (certified(scaled(linear(TwinSVC)), "prior-pac-bayes"), "many"),
    "certified_support_count": (certified(SVC(C=10), "support-count"), "many"),
    "certified_groups": (certified(linear()), "grouped"),
    "certified_balanced": (certified(linear(), cost="balanced"), "many_of_three"),
    "certified_cost": (certified(linear(TwinSVC), cost={"yes": 8}), "many"),
    "certified_recall": (certified(scaled(linear()), min_recall={"yes": 0.7}), "many"),
    "certified_precision": (certified(linear(), min_precision={"no": 0.7}, **LENIENT), "many"),
    "certified_abstaining": (certified(linear(), max_error=0.08, **LENIENT), "plenty"),
    "certified_abstaining_three": (
        certified(linear(decision_function_shape="ovo"), max_error=0.18, **LENIENT),
        "plenty_of_three",
    ),
    "certified_constant": (certified(SVC()), "lopsided"),
    "certified_unseen_class": (certified(linear()), "lopsided_three"),
    "certified_regressor": (
        CertifiedRegressor(encoded(with_scaled_target(SVR())), coverage=0.8, random_state=0),
        "table_of_numbers",
    ),
    "certified_tube": (
        CertifiedRegressor(linear(SVR, epsilon=1.2), method="support-count", random_state=0),
        "many_numbers",
    ),
    "tie_svc": (linear(), "mirror"),
    "tie_svc_votes": (linear(), "cycle"),
    "tie_twin_three": (linear(TwinSVC), "mirror_of_three"),
}

# Each is a model in LIBSVM's format, and the name of its rows.
LIBSVM_MODELS = {
    "libsvm_ties": (
        "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 3\nrho 0 0 0\nlabel 3 1 2\n"
        "nr_sv 1 1 1\nSV\n1 1 1:1\n-1 1 1:2\n-1 -1 1:3\n",
        "mirror",
    ),
    "libsvm_probabilities": (
        "svm_type c_svc\nkernel_type rbf\ngamma 0.5\nnr_class 2\ntotal_sv 2\nrho 0.1\nlabel 1 -1\n"
        "probA -2\nprobB 0.25\nnr_sv 1 1\nSV\n1 1:-1 2:-0.5\n-1 1:1 2:0.5\n",
        "two",
    ),
}

# Each is the command that saves a model, and the name of its rows.
COMMANDS = {
    "command_certify": ("certify --model svm --method holdout --seed 0", "table"),
    "command_abstaining": ("certify --model twin --kernel linear --max-error 0.2", "table"),
    "command_regressor": ("certify --model svr --coverage 0.8 --seed 0", "table_of_numbers"),
    "command_train": ("train --model ls-twin --kernel linear", "respelt"),
    "command_sparse": ("certify --model svm --method pick-to-learn --seed 0", "wide_sparse"),
}


def write_rows(X, y, stem):
    """Writes a LIBSVM file, or a table as a German spreadsheet would. Returns its path."""
    if not hasattr(X, "columns"):
        path = stem.with_suffix(".txt")
        labels = np.zeros(X.shape[0]) if y is None else y == "yes"
        dump_svmlight_file(X, labels, str(path), zero_based=False)
        return path
    path = stem.with_suffix(".csv")
    table = X if y is None else X.assign(target=y)
    table.to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y", na_rep="NA", index=False)
    return path


def run(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main(list(map(str, arguments))) == 0
    return printed.getvalue()


def store(model, rows, stem):
    """Writes the model's pickle, and its file if it has one. Returns its record."""
    stem.with_suffix(".pickle").write_bytes(pickle.dumps(model, protocol=4))
    path = stem.with_suffix(".model")
    if not path.exists():
        with contextlib.suppress(TypeError, ValueError):
            pytsvm.save(model, path)
    is_ours = type(model).__module__.startswith("pytsvm")
    record = {
        "rows": rows,
        "parameters": answers.plain(model),
        "outputs": answers.outputs(model, ROWS[rows].new),
        "attributes": answers.fitted_attributes(model) if is_ours else {},
        "saves": path.exists(),
    }
    if hasattr(model, "certificate_"):
        record["sentence"] = model.certificate_.sentence
    return record


def record_all(folder, scratch):
    records = {"versions": {"numpy": np.__version__, "scikit-learn": sklearn.__version__}}
    for name, (estimator, rows) in ESTIMATORS.items():
        X, y, _, options = ROWS[rows]
        records[name] = store(estimator.fit(X, y, **options), rows, folder / name)
    for name, (text, rows) in LIBSVM_MODELS.items():
        (scratch / name).write_text(text)
        records[name] = store(pytsvm.load(scratch / name), rows, folder / name)
    for name, (command, rows) in COMMANDS.items():
        X, y, new, _ = ROWS[rows]
        path = folder / f"{name}.model"
        run(*command.split(), write_rows(X, y, scratch / name), "--save", path)
        new_rows = write_rows(new, None, folder / rows)
        records[name] = store(pytsvm.load(path), rows, folder / name)
        records[name] |= {"file": new_rows.name, "printed": run("predict", path, new_rows)}
    return records


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)  # of empty columns and constant models
    folder = answers.FOLDER / sys.argv[1]
    folder.mkdir()  # fails rather than replace the records
    with tempfile.TemporaryDirectory() as scratch:
        records = record_all(folder, Path(scratch))
    lines = [f"{json.dumps(name)}: {json.dumps(record)}" for name, record in records.items()]
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
