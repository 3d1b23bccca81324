import hashlib
import io
import json
import os
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.decomposition import KernelPCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pytsvm
from pytsvm import (
    SVC,
    SVR,
    CertifiedClassifier,
    LeastSquaresTwinSVC,
    NonSymmetricSVC,
    TwinSVC,
    _core,
    load,
    save,
)
from pytsvm.io import TableEncoder

seeded = settings(derandomize=True, database=None, deadline=None)


def blobs(n_classes=2, seed=0):
    y = np.arange(36) % n_classes
    return np.random.default_rng(seed).normal(size=(36, 3)) + 2.0 * np.eye(3)[y], y


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.tsvm"


@pytest.fixture(scope="module")
def content(path):
    X, y = blobs()
    model = make_pipeline(TableEncoder(), StandardScaler(with_mean=False), TwinSVC())
    save(CertifiedClassifier(model, method="holdout").fit(X, y), path)
    return path.read_bytes()


def assert_same_model(found, original, X):
    assert type(found) is type(original)
    assert repr(found) == repr(original)
    np.testing.assert_array_equal(found.predict(X), original.predict(X), strict=True)
    np.testing.assert_array_equal(found.decision_function(X), original.decision_function(X))


@settings(seeded, max_examples=80)
@given(
    cls=st.sampled_from([SVC, TwinSVC, LeastSquaresTwinSVC, NonSymmetricSVC]),
    kernel=st.sampled_from(["rbf", "linear", "poly"]),
    labels=st.sampled_from([[3, 7], [False, True], ["é", "b", "c"], [-1.0, 1.0, 2.0]]),
    as_objects=st.booleans(),
    container=st.sampled_from(
        [np.asarray, np.float32, scipy.sparse.csr_matrix, lambda X: pd.DataFrame(X, None, [*"abc"])]
    ),
    options=st.fixed_dictionaries(
        {},
        optional={
            "rank": st.just(6),
            "penalty": st.just("coef"),
            "distance": st.just("perpendicular"),
            "multi_class": st.just("ovr"),
            "decision_function_shape": st.just("ovo"),
            "class_weight": st.just("balanced"),
            "gamma": st.just(0.25),
        },
    ),
)
def test_a_loaded_estimator_equals_the_saved_one(
    path, cls, kernel, labels, as_objects, container, options
):
    X, y = blobs(len(labels))
    y = np.array(labels, dtype=object if as_objects and "b" in labels else None)[y]
    known = {name: value for name, value in options.items() if name in cls().get_params()}
    model = cls(kernel=kernel, **known).fit(container(X), y)
    save(model, path)
    first, found = path.read_bytes(), load(path)
    assert_same_model(found, model, container(blobs(seed=1)[0]))
    public = [name for name in vars(model) if name.endswith("_") and name[0] != "_"]
    for name in public:
        a, b = (getattr(each, name) for each in (found, model))
        np.testing.assert_equal(*((a.toarray(), b.toarray()) if hasattr(a, "nnz") else (a, b)))
    save(found, path)
    assert path.read_bytes() == first


@pytest.mark.parametrize(
    "method",
    ["pac-bayes", "prior-pac-bayes", "support-count", "pick-to-learn", "holdout", "disagreement"],
)
def test_a_certified_pipeline_keeps_its_certificate(path, method):
    X, y = blobs()
    X = pd.DataFrame(X, columns=[*"abc"]).assign(d=["p", "q", None] * 12)
    pipeline = make_pipeline(TableEncoder(), SVC(class_weight={0: 1, 1: 1.5}))
    grid = {"svc__C": np.array([1.0, 10.0]), "svc__degree": range(2, 3), "svc__tol": (1e-3,)}
    model = CertifiedClassifier(pipeline, method=method, param_grid=grid, prior_fraction=0.5)
    model.fit(X, y, X_unlabeled=X[::2])
    save(model, path)
    for found in (load(path), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(found.decision_function(X), model.decision_function(X))
        assert (found.certificate_, found.best_params_) == (model.certificate_, model.best_params_)
    assert clone(load(path)).fit(X, y, X_unlabeled=X[::2]).certificate_ == model.certificate_


def test_unusual_parameters(path):
    X, y = blobs()
    for model, rows in [
        (SVC(C=np.inf, random_state=np.random.RandomState(3)), X),
        (SVC(kernel="precomputed"), X @ X.T),
        (make_pipeline("passthrough", StandardScaler(), TwinSVC()), X),
    ]:
        save(model.fit(rows, y), path)
        np.testing.assert_array_equal(
            load(path).decision_function(rows), model.decision_function(rows)
        )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("with_std", [False, True])
@pytest.mark.parametrize("with_mean", [False, True])
def test_standard_scaler(path, with_mean, with_std, dtype):
    X = blobs()[0].astype(dtype)
    X[0, 0] = np.nan
    scaler = StandardScaler(with_mean=with_mean, with_std=with_std).fit(X)
    save(scaler, path)
    np.testing.assert_equal(vars(load(path)), vars(scaler))
    np.testing.assert_array_equal(load(path).transform(X), scaler.transform(X), strict=True)


class Derived(SVC):
    pass


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (make_pipeline(KernelPCA(), SVC()), "steps, which is a sklearn.*KernelPCA"),
        (SVC(kernel=lambda A, B: A @ B.T), "kernel, which is a callable"),
        (Derived(), "Derived"),
    ],
)
def test_other_objects_are_refused_and_the_old_file_is_kept(path, content, model, message):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=message):
        save(model.fit(*blobs()), path)
    assert path.read_bytes() == content


def test_only_a_fitted_model_is_saved(path):
    with pytest.raises(ValueError, match="not fitted"):
        save(SVC(), path)
    with pytest.raises(ValueError, match="a model and then a path"):
        save("model.tsvm", SVC())


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_whole(path, content, monkeypatch, error):
    def fail(descriptor):
        raise error

    path.write_bytes(content)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(error)):
        save(SVC().fit(*blobs()), path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (content, [path])


def places(content):
    """Every byte at both ends, where the archive's own records are, and some between."""
    return [
        *range(60),
        *range(60, len(content) - 200, 53),
        *range(len(content) - 200, len(content)),
    ]


def test_a_file_cut_anywhere_is_called_cut_short(path, content):
    for length in places(content):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match="cut short"):
            load(path)


def test_a_file_changed_anywhere_is_called_altered(path, content):
    changed = [content[:i] + bytes([content[i] ^ 0x11]) + content[i + 1 :] for i in places(content)]
    for each in [*changed, content + b"\n", content[:900] + content[901:]]:
        path.write_bytes(each)
        with pytest.raises(ValueError, match="altered"):
            load(path)


def rewrite(content, change, sealed=True):
    """Change the document, and seal the archive as the page on the format says."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer, "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        document = json.loads(members["model.json"])
        change(document, members)
        for name, data in (members | {"model.json": json.dumps(document)}).items():
            new.writestr(name, data)
        new.comment = b"pytsvm sha256:" + bytes(64) if sealed else b""
    body = buffer.getvalue()[:-64]
    return body + hashlib.sha256(body).hexdigest().encode() if sealed else buffer.getvalue()


def test_the_documented_checksum_is_the_real_one(path, content):
    path.write_bytes(rewrite(content, lambda *_: None))
    assert load(path).certificate_.method == "holdout"
    path.write_bytes(rewrite(content, lambda *_: None, sealed=False))
    with pytest.raises(ValueError, match="altered"):
        load(path)


@pytest.mark.parametrize("sealed", [False, True])
def test_a_newer_format_says_so(path, content, sealed):
    path.write_bytes(rewrite(content, lambda document, _: document.update(format=4), sealed))
    with pytest.raises(ValueError, match=r"format 4, which is newer.*Upgrade"):
        load(path)


class Marker:
    """Unpickling this makes a folder."""

    def __init__(self, folder):
        self.folder = str(folder)

    def __reduce__(self):
        return os.mkdir, (self.folder,)


def test_loading_never_unpickles(path, content, tmp_path):
    marker, array = Marker(tmp_path / "ran"), io.BytesIO()
    np.save(array, np.array([marker]), allow_pickle=True)
    inside = rewrite(content, lambda _, members: members.update({"arrays/0.npy": array.getvalue()}))
    for each, message in [(pickle.dumps(marker), "a pickle"), (inside, "Python objects")]:
        path.write_bytes(each)
        with pytest.raises(ValueError, match=message):
            load(path)
    assert not (tmp_path / "ran").exists()


def slots(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from slots(value)


@settings(seeded, max_examples=400)
@given(
    position=st.integers(0, 10**6),
    value=st.sampled_from(
        [None, True, -1, 0, 7, 10**30, 0.5, "", "dict", "SVC", "arrays/1.npy", [], [[]], {}]
    ),
)
def test_a_sealed_file_with_a_wrong_field_is_refused_or_works(path, content, position, value):
    def change(document, _):
        every = list(slots(document))
        node, key = every[position * 7919 % len(every)]
        node[key] = value

    path.write_bytes(rewrite(content, change))
    try:
        predicted = load(path).predict(blobs()[0])
    except ValueError:
        return
    assert set(predicted) <= {0, 1}


@pytest.mark.parametrize("is_sampled", [True, False])
def test_sparse_rows_that_would_fill_in_are_refused(path, is_sampled):
    """The RBF kernel centres all rows by the medians of every 100th, from the 50th on."""
    X = scipy.sparse.lil_matrix((6300, 2**31 - 2))
    X[50 - (not is_sampled) :: 100, :5000] = 1
    state = SVR().fit([[0], [1]], [0, 1])._get_state()
    state |= {"rows": X.tocsr(), "coef": np.ones((6300, 1)), "dual_coef": np.ones((1, 6300))}
    state |= {"support": np.arange(6300), "n_support": np.array([6300])}
    state |= {"n_features": X.shape[1], "n_training_rows": 6300}
    model = SVR()
    model.__setstate__({"_state": (2, state)})
    save(model, path)
    if is_sampled:
        with pytest.raises(ValueError, match="'rows' would take too much memory"):
            load(path)
    else:
        assert load(path).predict(X[:2]) == pytest.approx(6300 - 63 + state["intercept"][0])


def test_a_file_names_its_writer_and_holds_its_support_vectors_once(path):
    X = np.random.default_rng(0).normal(size=(300, 200))
    model = SVC().fit(X, np.arange(300) % 2)
    save(model, path)
    assert path.stat().st_size < 1.1 * model.support_vectors_.nbytes
    with zipfile.ZipFile(path) as archive:
        document = json.loads(archive.read("model.json"))
    assert (document["format"], document["written_by"]) == (3, f"pytsvm {pytsvm.__version__}")
    assert document["commit"] == (_core.commit or None)
    assert "SVC" not in json.dumps(document["predictor"])


def last_step(document):
    return document["model"]["state"]["estimator_"]["params"]["steps"][-1]["items"][1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document["predictor"]["models"][0].update(gamma=9.0), "not compute"),
        (lambda document: document["predictor"]["output"]["labels"].reverse(), "not compute"),
        (lambda document: document["predictor"]["steps"].pop(), "not compute"),
        (lambda document: last_step(document)["state"].update(gamma=9.0), "altered"),
        (lambda document: document.update(certificate=None), "different certificates"),
        (lambda document: document["predictor"].update(later=1), "does not have the keys"),
    ],
)
def test_a_file_whose_two_parts_disagree_is_refused(path, content, change, message):
    path.write_bytes(rewrite(content, lambda document, _: change(document)))
    with pytest.raises(ValueError, match=message):
        load(path)


@pytest.mark.skipif(not hasattr(np.dtypes, "StringDType"), reason="needs NumPy 2")
def test_labels_that_are_strings_of_any_length(path):
    X, y = blobs()
    model = SVC().fit(X, np.array(["no", "yes"], dtype="T")[y])
    save(model, path)
    for found in load(path), pytsvm.load_predictor(path):
        np.testing.assert_array_equal(found.predict(X), model.predict(X), strict=True)
