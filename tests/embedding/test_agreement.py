"""Python, C++ and onnxruntime compute one function, on seeded random pipelines."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from embedding.cpp_answers import assert_agrees
from numpy.testing import assert_allclose, assert_array_equal
from runtimes import run_onnx, start_onnx
from sklearn.base import is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

import pytsvm
from pytsvm.cells import LocalSVC, LocalSVR
from pytsvm.io import TableEncoder

pytest.importorskip("onnxruntime")
pytest.importorskip("onnx")

pytestmark = [
    # Unknown categories, and models that learn little, are as good a test as any.
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

N_GIVEN, N_NEW = 200, 60
NAMES = [
    *("own", "Own", "New York", " padded ", "'quoted'", '"', "\\", "a|b", ".*", "(?i)[x", "\\E$"),
    *("1", "1.0", "+1", "-0", "007", "1e3", "٣", "nan", "None", "True", "line\nbreak", "\t"),
    *("Straße", "STRASSE", "ﬁn", "İzmir", "ırmak", "Σοφός", "ᾳ", "ǅ", "\u212a", "Երևան", "𐐀𐐨"),
    *("Zürich", "Zu\u0308rich", "Việt", "\u0301", "서울", "がっこう", "क़", "🐈", "long " * 200),
]
RESPELLINGS = [
    *(str, str, str.upper, str.lower, str.swapcase),
    *(f.format for f in (" {}\u200b", "'{}'", "+{}", "{}.00", "{}x")),
    lambda text: " ".join(text),
    lambda text: unicodedata.normalize("NFD", text),
    lambda text: unicodedata.normalize("NFC", text.upper()),
]
NUMBERS, TEXTS = ["a", "größe", "c"], ["home", "scores"]


def pick(random, *options):
    return options[random.integers(len(options))]


def random_table(random):
    """Returns the rows, of which the last N_NEW respell their categories, and a numeric target."""
    n_rows = N_GIVEN + N_NEW
    signal = random.normal(size=(n_rows, 3))
    table = pd.DataFrame(signal * [1, 300, 0.01] + [0, 1e4, 0], columns=NUMBERS)
    table = table.mask(random.random(table.shape) < 0.05)
    target = signal[:, 0] + np.sin(signal[:, 1]) + 0.2 * random.normal(size=n_rows)
    for column in TEXTS:
        names = [NAMES[i] for i in random.choice(len(NAMES), 6, replace=False)]
        codes = random.choice(7, n_rows, p=[0.3, 0.2, 0.2, 0.15, 0.08, 0.02, 0.05])
        cells = [[*names, np.nan][code] for code in codes]
        for row in range(N_GIVEN, n_rows):
            if codes[row] < len(names):
                cells[row] = pick(random, *RESPELLINGS)(cells[row])
        table[column] = pd.Series(cells, dtype=object)
        target += random.normal(size=7)[codes] / 2
    table["grade"] = random.integers(4, size=n_rows) / 2
    table["since"] = pd.Timestamp("1969-06-01") + pd.to_timedelta(
        random.integers(10_000, size=n_rows), unit="h"
    )
    return table[random.permutation(table.columns)], target


def random_transformers(random):
    if random.random() < 0.5:
        steps = [TableEncoder()]
    else:
        imputer = SimpleImputer(
            strategy=pick(random, "mean", "median"), add_indicator=pick(random, True, False)
        )
        scaler = pick(random, StandardScaler(), MinMaxScaler((-1, 1), clip=True))
        one_hot = OneHotEncoder(
            drop=pick(random, None, "first"),
            handle_unknown=pick(random, "ignore", "infrequent_if_exist"),
            min_frequency=pick(random, None, 8),
            sparse_output=False,
        )
        filled = make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot)
        parts = [
            ("numbers", make_pipeline(imputer, scaler), NUMBERS),
            ("texts", pick(random, one_hot, filled, TableEncoder()), TEXTS[: pick(random, 1, 2)]),
            ("grade", pick(random, OneHotEncoder(), "passthrough", "drop"), ["grade"]),
            ("since", pick(random, TableEncoder(), "drop"), ["since"]),
        ]
        parts = [parts[i] for i in random.permutation(len(parts))]
        weights = pick(random, None, {"texts": 0.5})
        steps = [ColumnTransformer(parts, sparse_threshold=0, transformer_weights=weights)]
    later = pick(random, None, StandardScaler(), PCA(4, whiten=True), pytsvm.ColumnWarper())
    return steps if later is None else [*steps, later]


def random_regressor(random, steps):
    kernel = pick(random, "linear", "rbf", "laplace")
    final = pick(random, pytsvm.SVR, pytsvm.TwinSVR)(kernel=kernel, gamma=0.1)
    if random.random() < 0.3:
        steps, final = [*steps, PCA(3)], LocalSVR(final, centres=random.normal(size=(3, 3)))
    if random.random() < 0.5:
        final = TransformedTargetRegressor(final, transformer=StandardScaler())
    model = make_pipeline(*steps, final)
    if random.random() < 0.2:
        model = pytsvm.AutoSVR(cell_rows=pick(random, None, 30))
    return pick(random, model, pytsvm.CertifiedRegressor(model, coverage=0.7, random_state=0))


def random_classifier(random, steps):
    options = {"kernel": pick(random, "linear", "rbf", "laplace", "poly"), "gamma": 0.1}
    final = pick(
        random,
        pytsvm.SVC(probability=True, random_state=0, **options),
        pytsvm.SVC(break_ties=True, **options),
        pytsvm.TwinSVC(multi_class=pick(random, "ovo", "ovr"), **options),
        pytsvm.LeastSquaresTwinSVC(**options),
    )
    if random.random() < 0.3:
        steps, final = [*steps, PCA(3)], LocalSVC(final, centres=random.normal(size=(3, 3)))
    model = make_pipeline(*steps, final)
    if random.random() < 0.2:
        model = pytsvm.AutoSVC(
            cell_rows=pick(random, None, 30), probability=pick(random, True, False)
        )
    goal = pick(random, {}, {"cost": "balanced"})
    return pick(
        random,
        model,
        pytsvm.CertifiedClassifier(model, method="holdout", random_state=0, **goal),
        CalibratedClassifierCV(model, method=pick(random, "sigmoid", "isotonic"), cv=2),
    )


@pytest.mark.parametrize("seed", range(30))
def test_python_cpp_and_onnxruntime_agree(seed, ask_about, tmp_path):
    random = np.random.default_rng(seed)
    table, y = random_table(random)
    X, y, rows = table[:N_GIVEN], y[:N_GIVEN], table[N_GIVEN:]
    steps = random_transformers(random)
    if seed % 3 == 0:
        model = random_regressor(random, steps).fit(X, y)
    else:
        labels = np.array(["é", "no, not", "猫"][: pick(random, 2, 3)])
        y = labels[np.argsort(np.argsort(y)) * len(labels) // N_GIVEN]
        model = random_classifier(random, steps).fit(X, y)

    assert_agrees(ask_about(model, rows), model, rows)
    native = pytsvm.load_predictor(tmp_path / "saved.model").answer(rows)
    exported = run_onnx(start_onnx(model, tmp_path), rows)
    # An output that shares its name with a column gains an underscore.
    exported = {name.rstrip("_"): values for name, values in exported.items()}
    assert len(set(native.predictions)) > 1
    for found in (native._asdict(), exported):
        if is_regressor(model):
            assert_allclose(found["predictions"], model.predict(rows), rtol=0, atol=1e-9)
        else:
            assert_array_equal(found["predictions"], model.predict(rows))
        for name, method in [
            ("scores", "decision_function"),
            ("probabilities", "predict_proba"),
            ("interval", "predict_interval"),
        ]:
            if hasattr(model, method):
                assert_allclose(found[name], getattr(model, method)(rows), rtol=0, atol=1e-9)
