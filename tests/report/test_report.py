import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import beta
from sklearn.datasets import load_iris, make_moons
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import Pipeline

from pytsvm import SVC, CertifiedClassifier, CertifiedRegressor, TwinSVC
from pytsvm.io import TableEncoder
from pytsvm.plot import new_figure
from pytsvm.report import Comparison, _curves, summary, write_report
from pytsvm.report._certificate_tables import outlook_table
from pytsvm.report._subject import Subject

pytest.importorskip("matplotlib")

MARKUP = '<b onclick="x">&amp; $\\frac{$ 猫\x07'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.pictures = set(), "", {}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        attributes = dict(attributes)
        assert "href" not in attributes
        if "src" in attributes:
            kind, content = attributes["src"].split(",")
            assert kind == "data:image/svg+xml;base64"
            svg = ElementTree.fromstring(base64.b64decode(content))
            self.pictures[attributes["alt"]] = "".join(svg.itertext())

    def handle_data(self, data):
        self.text += data


def certified(model, X, y, method, param_grid=None, groups=None, **goal):
    pipeline = Pipeline([("encode", TableEncoder()), ("model", model)])
    model = CertifiedClassifier(pipeline, method=method, param_grid=param_grid, **goal)
    return model.fit(X, y, groups=groups)


def page_of(model, X, y, folder, **options):
    write_report(folder / "a.html", model, X, y, **options)
    return Page(folder / "a.html")


def test_the_page_holds_the_certificate_and_keeps_the_users_text_as_text(tmp_path):
    X, classes = make_moons(300, noise=0.2, random_state=0)
    X = pd.DataFrame({MARKUP: X[:, 0], "b": X[:, 1], "c": [MARKUP, "plain", None] * 100})
    y = np.array([MARKUP, "other"])[classes]
    model = CertifiedClassifier().fit(X, y, by="c")
    certificate, other = model.certificate_, certified(TwinSVC(), X, y, "pac-bayes").certificate_
    options = {
        "title": MARKUP,
        "population": {MARKUP: MARKUP},
        "record": {MARKUP: MARKUP},
        "cautions": [MARKUP],
        "comparison": Comparison([(MARKUP, certificate), ("twin", other)], 0, [(MARKUP,) * 3]),
    }
    page = page_of(model, X, y, tmp_path, **options)
    assert all(text in page.text for text in (certificate.claim, *certificate.assumptions))
    assert page.text.count(MARKUP) >= 9
    assert "b" not in page.tags
    assert list(page.pictures) == [
        "The subgroups",
        "How the model reads its main columns",
        "ROC and precision-recall curves",
        "The methods side by side",
    ]
    assert f"c: {MARKUP[:-1]}" in page.pictures["The subgroups"]
    assert MARKUP[:-1] in page.pictures["How the model reads its main columns"]
    order = [certificate.claim, "Each class", "Population", "Inputs", "Record", "All models"]
    assert sorted(order, key=page.text.index) == order

    first = (tmp_path / "a.html").read_bytes()
    page_of(model, X, y, tmp_path, **options)
    assert (tmp_path / "a.html").read_bytes() == first


@pytest.mark.parametrize("is_regression", [False, True])
def test_the_inputs_are_listed_with_their_gaps_and_no_internal_name(tmp_path, is_regression):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"dose": random.integers(100, size=200) * 1.0, "noise": random.random(200)})
    X["ward"] = random.choice(["east", "west", None], 200)
    X["born"] = pd.Timestamp("1980-01-01") + pd.to_timedelta(random.permutation(200), "D")
    y = X["dose"] + random.normal(size=200) if is_regression else 1 * (X["dose"] > 49)
    X.loc[:19, "dose"] = np.nan
    model = (CertifiedRegressor if is_regression else CertifiedClassifier)().fit(X, y)
    text = page_of(model, X, y, tmp_path).text
    inputs = text.partition("Inputs")[2]
    median = X["dose"][model.prior_indices_].median()
    assert f"20 (10.0%)the median, {median:g}" in inputs.partition("dose")[2][:60]
    assert "a category of its own" in inputs
    assert "1980-01-01 to 1980-07-18" in inputs
    assert inputs.index("dose") < inputs.index("noise")
    assert "All models" not in text
    assert re.findall(r"\w+_\w+", text) == []
    assert summary(model).partition("Columns that matter:\n")[2].startswith("  'dose'")


def test_a_picture_that_does_not_apply_is_left_out(tmp_path):
    X, y = load_iris(return_X_y=True)
    X = sparse.csr_matrix(X)
    page = page_of(certified(SVC(), X, y, "holdout"), X, y, tmp_path)
    (curves,) = page.pictures.values()
    assert all(f"Class {label}, area" in curves for label in range(3))


def test_other_rows_than_the_certified_ones_are_refused(tmp_path):
    X, y = load_iris(return_X_y=True)
    with pytest.raises(ValueError, match="the 150 rows that were certified"):
        page_of(certified(SVC(), X, y, "holdout"), X[:100], y[:100], tmp_path)
    with pytest.raises(ValueError, match="not a SVC"):
        summary(SVC().fit(X, y))


def test_two_features_get_their_regions(tmp_path):
    X, y = make_moons(200, noise=0.2, random_state=0)
    page = page_of(certified(TwinSVC(), X, y, "prior-pac-bayes"), X, y, tmp_path)
    assert "Feature 1" in page.pictures["The boundary"]
    assert "The PAC-Bayes bound against u" in page.pictures


def drawn(model, X, y):
    """Return the area in the legend, and the chosen point of each curve."""
    unseen = Subject.of(model, X, y).unseen()
    roc, precision = axes = new_figure(6, 3).subplots(1, 2)
    _curves.draw_curves(axes, unseen)
    points = [ax.lines[1].get_xydata()[0] for ax in (roc, precision)]
    return float(roc.lines[0].get_label().split()[-1]), *points


@pytest.mark.parametrize("label", [0, 1])
def test_the_curves_come_from_the_certifying_rows_and_pass_the_certified_point(label):
    X, y = make_moons(400, noise=0.4, random_state=0)
    model = certified(SVC(gamma=20), X, y, "holdout", min_recall={label: 0.8})
    area, on_roc, on_precision = drawn(model, X, y)
    rows = np.setdiff1d(np.arange(400), model.prior_indices_)
    assert area == pytest.approx(roc_auc_score(y[rows], model.decision_function(X[rows])), abs=1e-3)
    seen = {(bound.name, bound.label): bound.observed for bound in model.certificate_.bounds}
    assert on_roc == pytest.approx([1 - seen["recall", 1 - label], seen["recall", label]])
    assert on_precision == pytest.approx([seen["recall", label], seen["precision", label]])


def test_a_model_that_has_memorised_noise_looks_useless(tmp_path):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 5)), random.integers(2, size=300)
    model = certified(SVC(C=100, gamma=2), X, y, "pick-to-learn")
    assert roc_auc_score(y, model.decision_function(X)) > 0.9
    page = page_of(model, X, y, tmp_path)
    assert page.text.index("Not shown to be useful") < page.text.index("With 99% confidence")
    assert "ROC and precision-recall curves" not in page.pictures
    assert "There is none" in page.text


def test_a_model_that_abstains_by_group_gets_no_picture_that_assumes_independent_rows(tmp_path):
    X, y = make_moons(900, noise=0.25, random_state=0)
    model = certified(SVC(), X, y, "holdout", groups=np.arange(900) // 2, max_error=0.1)
    page = page_of(model, X, y, tmp_path)
    assert list(page.pictures) == [
        "The boundary",
        "The error against the share accepted",
        "ROC and precision-recall curves",
    ]
    assert "Not shown" not in page.text


def test_the_outlook_is_the_bound_at_the_same_rate_on_the_rows_that_would_certify():
    X, y = make_moons(600, noise=0.3, random_state=0)
    model = certified(SVC(), X, y, "holdout")
    for factor, row in zip((1, 2, 4, 10), outlook_table(model.certificate_).rows, strict=True):
        n, m = (int(cell.split()[0].replace(",", "")) for cell in row.cells[:2])
        assert m == 300 * factor == int(min(n / 2, 32 * n**0.5))
        k = model.certificate_.details["n_errors"] * factor
        printed = float(row.cells[2].removeprefix("at most ").removesuffix("%")) / 100
        assert 0 <= printed - beta.ppf(0.99, k + 1, m - k) < 0.001


def test_many_rates_in_subgroups_get_a_line_each_and_the_worst_come_first():
    y, site = np.arange(1200) % 5, np.arange(1200) % 7 == 0
    X = y[:, None] + np.random.default_rng(0).normal(0, 0.1, (1200, 1))
    X[site & (y == 4)] -= 1
    text = summary(CertifiedClassifier(SVC(gamma=3)).fit(X, y, by=pd.Series(site, name="site")))
    lines = text.partition("Each subgroup:\n")[2].partition("\n\n")[0].splitlines()
    assert len(lines) == 1 + 2 * 6 + 1
    assert re.fullmatch(r"  site +1 +Recall of 4 .* worse than the whole", lines[2])
    assert "Weak spot. Recall of 4 where 'site' is 1" in text
