import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from pytsvm import SVC, AutoSVC, CertifiedClassifier, TwinSVC, WarmGridSearchCV, plot
from pytsvm.plot import _axes

pyplot = pytest.importorskip("matplotlib.pyplot")
pyplot.switch_backend("agg")

X, Y = make_moons(300, noise=0.2, random_state=0)
X_TEST, Y_TEST = make_moons(300, noise=0.2, random_state=1)


@pytest.fixture(autouse=True)
def _draw_and_close():
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()
    pyplot.close("all")


def legend(display):
    return [text.get_text() for text in display.ax_.get_legend().get_texts()]


def line(display, label):
    (found,) = (each for each in display.ax_.lines if each.get_label() == label)
    return found


@pytest.mark.parametrize("distance", ["raw", "perpendicular"])
def test_the_twin_planes_and_regions_are_the_models(distance):
    frame, names = pd.DataFrame(X, columns=["a", "b"]), np.array(["no", "yes"])[Y]
    twin = make_pipeline(StandardScaler(), TwinSVC(C1=5, C2=0.2, distance=distance))
    model = CertifiedClassifier(twin).fit(frame, names)
    display = plot.BoundaryDisplay.from_estimator(model, frame, names, grid_resolution=30)
    grid = pd.DataFrame({"a": display.xx0.ravel(), "b": display.xx1.ravel()})
    assert_array_equal(display.classes[display.regions.ravel()], model.predict(grid))
    assert_allclose(
        abs(display.plane_values).reshape(-1, 2) @ [1, -1], model.decision_function(grid)
    )
    assert legend(display)[2:] == ["Boundary", "Plane along no", "Plane along yes"]
    assert display.ax_.get_xlabel() == "a"

    values = plot.PlaneValuesDisplay.from_estimator(model, frame, names).values
    assert_allclose(abs(values) @ [1, -1], model.decision_function(frame))


@pytest.mark.parametrize("model", [SVC(), sklearn.svm.SVC(), GridSearchCV(SVC(), {"C": [1, 2]})])
def test_an_svm_shows_its_margins(model):
    model.fit(X, Y)
    display = plot.BoundaryDisplay.from_estimator(
        model, sparse.csr_matrix(X), Y, grid_resolution=20
    )
    assert legend(display)[2:] == ["Boundary", "Margins"]
    bars = plot.PlaneValuesDisplay.from_estimator(model, X, Y).ax_.patches
    assert sum(bar.get_height() for bar in bars) == len(Y)


@pytest.mark.parametrize(("model", "n_classes"), [(DecisionTreeClassifier(), 2), (TwinSVC(), 12)])
def test_any_classifier_shows_its_regions(model, n_classes):
    rows, y = make_blobs(2500, centers=n_classes, cluster_std=0.2, random_state=0)
    display = plot.BoundaryDisplay.from_estimator(model.fit(rows, y), rows, y, grid_resolution=50)
    assert len(np.unique(display.regions)) == n_classes
    assert display.plane_values.shape == (50, 50, 0)
    assert len(display.X) == 2000


def test_labels_are_never_read_as_formulas():
    names = np.array(["$\\frac{$", "_b\x00\n" + "c" * 99])[Y]
    display = plot.BoundaryDisplay.from_estimator(TwinSVC().fit(X, names), X, names)
    assert legend(display)[:2] == ["Class \\$\\frac{\\$", "Class _b  " + "c" * 35 + "…"]


def test_methods_show_bounds_and_test_errors():
    methods = ["holdout", "pac-bayes", "holdout"]
    models = [CertifiedClassifier(method=method).fit(X, Y) for method in methods]
    display = plot.MethodsDisplay.from_estimators(models, X_TEST, Y_TEST)
    risks = [model.certificate_.risk_bound for model in models]
    assert_allclose([bar.get_width() for bar in display.ax_.patches], risks)
    errors = [np.mean(model.predict(X_TEST) != Y_TEST) for model in models]
    assert_allclose(line(display, "Test error").get_xdata(), errors)
    assert line(display, "Gibbs bound").get_xdata()[1] == models[1].certificate_.gibbs_bound
    assert "Test error" not in legend(plot.MethodsDisplay.from_estimators({"mine": models[0]}))


def test_a_model_of_one_class_is_marked():
    y = np.arange(len(Y)) % 10 == 0
    with pytest.warns(UserWarning, match="one class"):
        model = CertifiedClassifier(SVC(C=1e-3), method="holdout").fit(X, y)
    assert (
        "predicts one class" in plot.MethodsDisplay.from_estimators([model]).ax_.texts[0].get_text()
    )
    assert "Predicts one class" in legend(
        plot.TrainingSizeDisplay([model.certificate_], [0.1]).plot()
    )
    (note,) = plot.BoundCurveDisplay.from_estimator(model, X, y).ax_.texts
    assert "predicts one class" in note.get_text()


@pytest.mark.parametrize("method", ["pac-bayes", "prior-pac-bayes"])
def test_the_curves_against_u_bottom_out_at_the_certificate(method):
    model = CertifiedClassifier(method=method, delta=0.05).fit(X, Y)
    display = plot.BoundCurveDisplay.from_estimator(model, X, Y)
    lowest = [line(display, name).get_ydata().min() for name in ("Risk bound", "Gibbs bound")]
    certificate = model.certificate_
    assert_allclose(lowest, [certificate.risk_bound, certificate.gibbs_bound], atol=1e-4)
    assert not display.ax_.texts


def test_training_sizes_refit_copies():
    model = CertifiedClassifier(SVC())
    display = plot.TrainingSizeDisplay.from_estimator(model, X, Y, train_sizes=[1.0, 0.25])
    assert not hasattr(model, "certificate_")
    assert_array_equal(line(display, "Risk bound").get_xdata(), [75, 300])
    whole = clone(model).fit(X, Y)
    assert display.certificates[1].risk_bound == whole.certificate_.risk_bound
    assert_array_equal(np.isnan(display.test_errors), [False, True])
    tested = plot.TrainingSizeDisplay.from_estimator(
        model, X, Y, train_sizes=[300], X_test=X_TEST, y_test=Y_TEST
    )
    assert_allclose(tested.test_errors, 1 - whole.score(X_TEST, Y_TEST))


def test_the_heat_map_keeps_the_best_over_a_third_parameter():
    grid = {"C1": [1, 0.01], "C2": [0.1, 1, 10], "gamma": [10, 0.1, 1, 100]}
    search = WarmGridSearchCV(TwinSVC(), grid).fit(X, Y)
    table = pd.DataFrame(search.cv_results_["params"]).assign(
        s=search.cv_results_["mean_test_score"]
    )
    for axes, (x, y) in [({}, ("gamma", "C2")), ({"y": "C1"}, ("gamma", "C1"))]:
        display = plot.GridSearchDisplay.from_search(search, **axes)
        assert_allclose(display.values, table.pivot_table("s", y, x, "max"))
        assert (display.x_name, display.y_name) == (x, y)
        assert float(display.x_labels[display.chosen[1]]) == search.best_params_[x]
        assert float(display.y_labels[display.chosen[0]]) == search.best_params_[y]
    assert display.x_labels == ["0.1", "1", "10", "100"]


@pytest.mark.parametrize(
    ("method", "key"),
    [("holdout", "cv_error"), ("pac-bayes", "gibbs_bound"), ("support-count", "risk_bound")],
)
def test_the_heat_map_shows_what_a_certified_search_minimised(method, key):
    model = CertifiedClassifier(SVC(), method=method, param_grid={"C": [1, 10]}).fit(X, Y)
    display = plot.GridSearchDisplay.from_search(model)
    assert_allclose(display.values, [[result[key] for result in model.search_results_]])


@pytest.mark.parametrize("max_tuning_rows", [None, 20])
def test_the_heat_map_says_when_its_bounds_only_rank_the_candidates(max_tuning_rows):
    model = CertifiedClassifier(SVC(), method="prior-pac-bayes", param_grid={"C": [1, 10]})
    model.set_params(max_tuning_rows=max_tuning_rows).fit(X, Y)
    name = plot.GridSearchDisplay.from_search(model).value_name
    assert ("no guarantee" in name) == (max_tuning_rows is not None)


def test_error_laws():
    display = plot.ErrorLawDisplay.from_rules(10**4, 5, ["svm", 0.9], n_trials=20_000)
    assert_allclose(display.lines_["svm"].get_ydata(), np.exp(-4 * display.z))
    assert_allclose(display.simulated[0.9], display.survival[0.9], atol=0.015)
    means = plot.MeanErrorDisplay.from_rules(7, [4, 0.25], "oracle")
    assert_allclose(means.lines_["oracle"].get_xydata(), [[0.25, 5 / 8], [4, 5 / 32]])


def test_a_display_draws_again_on_given_axes():
    ax = pyplot.subplots()[1]
    display = plot.ErrorLawDisplay.from_rules(5, rules="svm").plot(ax)
    assert display.ax_ is ax
    assert display.figure_ is ax.figure
    assert len(ax.lines) == 1


def test_bad_input_is_named():
    model, wide = SVC().fit(X, Y), np.c_[X, X]
    certified = CertifiedClassifier(SVC()).fit(X, Y)
    tree = DecisionTreeClassifier().fit(X, Y)
    search = WarmGridSearchCV(SVC(), {"C": [1, 2]}).fit(X, Y)
    with pytest.raises(NotFittedError, match="not fitted"):
        plot.BoundaryDisplay.from_estimator(SVC(), X, Y)
    for call, cause in [
        (lambda: plot.BoundaryDisplay.from_estimator(SVC().fit(wide, Y), wide, Y), "two features"),
        (lambda: plot.BoundaryDisplay.from_estimator(model, X, Y + 1), "labels other"),
        (lambda: plot.BoundaryDisplay.from_estimator(model, X, Y, grid_resolution=1), "grid_res"),
        (lambda: plot.PlaneValuesDisplay.from_estimator(tree, X, Y), "two classes"),
        (lambda: plot.MethodsDisplay.from_estimators([model]), "CertifiedClassifier"),
        (lambda: plot.MethodsDisplay.from_estimators([]), "no estimators"),
        (lambda: plot.MethodsDisplay.from_estimators([certified], X), "both"),
        (
            lambda: plot.TrainingSizeDisplay.from_estimator(certified, X, Y, train_sizes=[999]),
            "300",
        ),
        (lambda: plot.GridSearchDisplay.from_search(model), "fitted grid search"),
        (lambda: plot.GridSearchDisplay.from_search(certified), "no parameter"),
        (lambda: plot.GridSearchDisplay.from_search(search, x="gamma"), "among"),
        (lambda: plot.ErrorLawDisplay.from_rules(5, rules=[]), "at least one"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
    assert not pyplot.get_fignums()


def test_matplotlib_is_loaded_only_to_draw(monkeypatch):
    code = "import sys, pytsvm.plot, pytsvm.papers; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
    monkeypatch.setattr(_axes, "has_matplotlib", lambda: False)
    with pytest.raises(ImportError, match=r"pytsvm\[plot\]"):
        plot.ErrorLawDisplay.from_rules(5)


def test_subgroups_are_drawn_between_their_limits():
    X, y = make_moons(600, noise=0.1, random_state=0)
    is_noisy = np.arange(600) % 3 == 0
    y[is_noisy] = np.random.default_rng(0).integers(2, size=200)
    certificate = CertifiedClassifier(SVC()).fit(X, y, by=is_noisy).certificate_
    display = plot.SubgroupsDisplay.from_certificate(certificate)
    errors = [bound for bound in certificate.subgroups if bound.name == "error"]
    bars = display.ax_.collections[:2]
    assert [list(bar.get_segments()[0][:, 0]) for bar in bars] == [[b.low, b.high] for b in errors]
    assert display.ax_.lines[-1].get_xdata()[0] == certificate.risk_bound
    assert [line.get_color() for line in display.ax_.lines[:2]] == ["C0", "C3"]
    with pytest.raises(ValueError, match="no subgroups"):
        plot.SubgroupsDisplay.from_certificate(certificate, "precision", 0)


def test_a_warp_is_drawn_in_the_columns_own_units():
    X, y = make_moons(200, noise=0.1, random_state=0)
    X = X * [1, 1000]
    line = plot.WarpDisplay.from_estimator(AutoSVC().fit(X, y), "x1").ax_.lines[0]
    assert line.get_xdata()[[0, -1]] == pytest.approx([X[:, 1].min(), X[:, 1].max()])
    assert (np.diff(line.get_ydata()) >= 0).all()
    with pytest.raises(ValueError, match="Only an AutoSVC"):
        plot.WarpDisplay.from_estimator(SVC().fit(X, y))
