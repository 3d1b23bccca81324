"""LIBSVM predicts the same from our files, and we from its files."""

import pickle
import random

import numpy as np
import pytest
import scipy.sparse as sp
from estimators.primal import gram
from estimators.samples import blobs
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

from pytsvm import (
    SVC,
    SVR,
    CertifiedClassifier,
    NonSymmetricSVC,
    NuSVC,
    NuSVR,
    OneClassSVM,
    TwinSVC,
    export,
    load,
    save,
)
from pytsvm.cli import main

svmutil = pytest.importorskip("libsvm.svmutil")

KINDS = [SVC, NuSVC, OneClassSVM, SVR, NuSVR]  # in the order of LIBSVM's option -s
KERNELS = ["linear", "poly", "rbf", "sigmoid"]  # and of -t
# Classes that overlap this much tie in the votes on many rows.
X, y = blobs(120, 4, n_classes=5, apart=0.3)
NEW = 2 * blobs(100, 4, seed=1)[0]
LABELS = np.array([7, -1, 30, 2, 5])


def theirs(model, rows, function=svmutil.libsvm.svm_predict_values):
    """Calls the C library: svmutil.svm_predict overruns its buffer for a NuSVC of many classes."""
    labels, values = [], np.zeros((len(rows), 10))
    for row, out in zip(rows, values, strict=True):
        nodes = svmutil.gen_svm_nodearray(row, isKernel=model.param.kernel_type == 4)[0]
        labels.append(function(model, nodes, np.ctypeslib.as_ctypes(out)))
    return np.array(labels), values


def assert_same(ours, model, rows=NEW, given=None):
    labels, values = theirs(model, np.asarray(rows).tolist() if given is None else given)
    assert_allclose(ours.predict(rows), labels, rtol=0, atol=1e-9)
    if hasattr(ours, "decision_function") and model.get_nr_class() == 2:
        assert_allclose(abs(ours.decision_function(rows)), abs(values[:, 0]), rtol=0, atol=1e-9)


@pytest.mark.parametrize("Kind", KINDS)
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("n_classes", [2, 5])
def test_both_ways(Kind, kernel, n_classes, tmp_path):
    path, labels = str(tmp_path / "model.libsvm"), LABELS[y % n_classes]
    nu = {"nu": 0.75} if Kind is NuSVC else {}
    # Any closer, and that nu leaves two classes no linear margin.
    rows = X + (y % n_classes)[:, None] / 2
    if Kind is OneClassSVM:
        rows = rows + 1  # rows around the origin have no linear boundary
    ours = Kind(kernel=kernel, gamma=0.1, coef0=0.2, **nu).fit(rows, labels)
    export(ours, path)
    assert_same(ours, svmutil.svm_load_model(path))
    assert_allclose(load(path).predict(NEW), ours.predict(NEW), rtol=0, atol=1e-9)

    options = f"-q -s {KINDS.index(Kind)} -t {KERNELS.index(kernel)} -g 0.1 -r 0.2 -n 0.75"
    svmutil.svm_save_model(path, svmutil.svm_train(labels, sp.csr_matrix(X), options))
    model, ours = svmutil.svm_load_model(path), load(path)
    assert type(ours) is Kind
    save(ours, tmp_path / "saved")
    export(ours, tmp_path / "again.svm")
    for each in ours, load(tmp_path / "saved"), pickle.loads(pickle.dumps(ours)):
        assert_same(each, model)
    assert_same(ours, svmutil.svm_load_model(str(tmp_path / "again.svm")))


def test_equal_votes_go_by_the_order_in_the_file(tmp_path):
    model = svmutil.svm_train(LABELS[y], sp.csr_matrix(X), "-q -t 0")
    svmutil.svm_save_model(str(tmp_path / "model"), model)
    ours = load(tmp_path / "model")
    votes = ours.decision_function(NEW).round()
    assert (ours.predict(NEW) != ours.classes_[votes.argmax(axis=1)]).any()
    assert_same(ours, svmutil.svm_load_model(str(tmp_path / "model")))
    onnxruntime = pytest.importorskip("onnxruntime")
    export(ours, tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert_array_equal(session.run(None, {"X": NEW})[0], ours.predict(NEW))


@pytest.mark.parametrize("labels", [[1, 2], [2, 1], [2, 3, 1]])
def test_a_row_on_a_boundary(labels, tmp_path):
    rows = sp.csr_matrix(100.0 * np.arange(1, len(labels) + 1)[:, None])
    svmutil.svm_save_model(path := str(tmp_path / "model"), svmutil.svm_train(labels, rows, "-q"))
    assert_same(load(path), svmutil.svm_load_model(path), [[1e4]])


@pytest.mark.parametrize("n_classes", [2, 4])
def test_probabilities(n_classes, tmp_path):
    X, y = blobs(150, 4, n_classes=n_classes, apart=0.8)
    export(SVC(probability=True).fit(X, LABELS[y]), tmp_path / "ours.model")
    model = svmutil.svm_train(LABELS[y], sp.csr_matrix(X), "-q -b 1")
    svmutil.svm_save_model(str(tmp_path / "theirs.model"), model)
    for name in "ours.model", "theirs.model":
        model = svmutil.svm_load_model(str(tmp_path / name))
        found = theirs(model, NEW.tolist(), svmutil.libsvm.svm_predict_probability)[1]
        expected = found[:, np.argsort(model.get_labels())]
        # LIBSVM stops its coupling of more than two classes early.
        limit = 1e-9 if n_classes == 2 else 5e-3
        assert_allclose(load(tmp_path / name).predict_proba(NEW), expected, rtol=0, atol=limit)


def test_a_precomputed_kernel(tmp_path):
    def numbered(K):
        return [dict(enumerate([at + 1, *row])) for at, row in enumerate(K.tolist())]

    K, new, path = gram(X, X), gram(NEW[:30], X), str(tmp_path / "model.libsvm")
    export(ours := SVC(kernel="precomputed").fit(K, y), path)
    assert_same(ours, svmutil.svm_load_model(path), new, numbered(new))
    problem = svmutil.svm_problem(y, numbered(K), isKernel=True)
    svmutil.svm_save_model(path, svmutil.svm_train(problem, "-q -t 4"))
    assert_same(load(path), svmutil.svm_load_model(path), new, numbered(new))


def test_columns_that_no_support_vector_uses(tmp_path):
    rows, path = sp.csr_matrix(X * [0, 1, 1, 0]), str(tmp_path / "model.libsvm")
    export(ours := NonSymmetricSVC().fit(rows, y % 2), path)
    assert load(path).n_features_in_ == 4
    assert_same(ours, svmutil.svm_load_model(path))
    svmutil.svm_save_model(path, svmutil.svm_train(y, rows, "-q"))
    assert_same(load(path), svmutil.svm_load_model(path))
    with pytest.raises(ValueError, match="2 features"):
        load(path).predict(NEW[:, :2])


def trained_by_libsvm(labels, rows, options, path):
    svmutil.svm_save_model(str(path), svmutil.svm_train(labels, rows, f"-q -g 0.3 {options}"))
    return svmutil.svm_load_model(str(path))


@pytest.mark.parametrize("kernel", range(len(KERNELS)), ids=KERNELS)
@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
def test_further_columns_count_as_in_libsvm(kernel, storage, tmp_path):
    model = trained_by_libsvm(y % 2, sp.csr_matrix(X[:, :2]), f"-t {kernel}", tmp_path / "model")
    save(load(tmp_path / "model"), tmp_path / "saved")
    for name in ("model", "saved"):
        assert_same(load(tmp_path / name), model, storage(NEW), NEW.tolist())


def test_indices_from_zero_survive_saving_and_export(tmp_path):
    def from_zero(rows):
        return [dict(enumerate(row)) for row in rows.tolist()]

    model = trained_by_libsvm(y % 2, from_zero(X), "", tmp_path / "model")
    save(load(tmp_path / "model"), tmp_path / "saved")
    ours = load(tmp_path / "saved")
    assert_same(ours, model, NEW, from_zero(NEW))
    export(ours, tmp_path / "again.libsvm")
    assert_same(ours, svmutil.svm_load_model(str(tmp_path / "again.libsvm")), NEW, from_zero(NEW))


def test_a_model_of_one_class_predicts_it(tmp_path):
    model = trained_by_libsvm([3] * len(X), sp.csr_matrix(X), "", tmp_path / "model")
    assert model.get_nr_class() == 1
    assert_same(load(tmp_path / "model"), model)


@pytest.mark.parametrize("n_classes", [1, 3])
@pytest.mark.parametrize(
    ("trained", "given"),
    [((1, 2), (1, 2, 3, 9)), ((0, 1, 2), (1, 2)), ((1, 2), (0, 1, 2)), ((1, 2, 3, 4), (1, 2))],
    ids=["further indices", "no index 0", "a new index 0", "fewer indices"],
)
def test_the_command_predicts_as_libsvm_does(n_classes, trained, given, tmp_path, capsys):
    def nodes(rows, indices):
        return [dict(zip(indices, row, strict=False)) for row in rows.tolist()]

    model = trained_by_libsvm(LABELS[y % n_classes], nodes(X, trained), "", tmp_path / "model")
    rows = nodes(NEW / 2, given)
    lines = [" ".join(["7", *(f"{index}:{value}" for index, value in row.items())]) for row in rows]
    (tmp_path / "rows.txt").write_text("\n".join(lines))
    save(load(tmp_path / "model"), tmp_path / "saved")
    for name in ("model", "saved"):
        assert main(["predict", str(tmp_path / name), str(tmp_path / "rows.txt")]) == 0
        printed = capsys.readouterr().out.split()[1:]
        assert_array_equal(np.array(printed, float), theirs(model, rows)[0])


@pytest.mark.parametrize(
    ("model", "labels", "cause"),
    [
        (TwinSVC(), y, "TwinSVC"),
        (make_pipeline(SVC()), y, "Pipeline"),
        (CertifiedClassifier(SVC()), y, "CertifiedClassifier"),
        (SVC(break_ties=True), y, "break_ties"),
        (SVC(), y.astype(str), "label '0'"),
        (SVC(), y * 2**40, "32 bits"),
    ],
)
def test_what_the_format_cannot_hold(model, labels, cause, tmp_path):
    with pytest.raises(ValueError, match=f"{cause}.*ONNX"):
        export(model.fit(X, labels), tmp_path / "model", "libsvm")


def test_a_file_as_windows_saves_it(tmp_path):
    export(model := SVC().fit(X, y), path := tmp_path / "model.libsvm")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n") + b"\r\n")
    assert_array_equal(load(path).predict(NEW), model.predict(NEW))


@pytest.mark.parametrize("model", [SVC(kernel="poly"), SVR(kernel="linear"), OneClassSVM()])
def test_a_damaged_file_is_refused_or_gives_a_model_that_works(model, tmp_path):
    export(model.fit(X[:9], y[:9] % 3), path := tmp_path / "model.libsvm")
    content, generator, n_refused = path.read_bytes(), random.Random(0), 0
    for length in range(8, len(content), 13):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match="cut short"):
            load(path)
    strays = [b"", b"-1", b"0", b"nan", b"1e999", b"99999999999", b"2147483646:1", b":", b"\xff"]
    for _ in range(200):
        lines = [line.split() for line in content.split(b"\n")]
        words = generator.choice(lines[1:-1])
        words[generator.randrange(len(words))] = generator.choice(strays)
        path.write_bytes(b"\n".join(map(b" ".join, lines)))
        try:
            loaded = load(path)
        except ValueError as error:
            n_refused += "Cannot load" in str(error)
        else:
            assert loaded.predict(sp.csr_matrix((1, loaded.n_features_in_))).shape == (1,)
    assert n_refused > 100
