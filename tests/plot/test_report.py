import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, make_moons
from sklearn.pipeline import Pipeline

from pytsvm import SVC, CertifiedClassifier, TwinSVC
from pytsvm.io import TableEncoder
from pytsvm.plot._report import write_report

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


def certified(model, X, y, method, param_grid="auto"):
    pipeline = Pipeline([("encode", TableEncoder()), ("model", model)])
    return CertifiedClassifier(pipeline, method=method, param_grid=param_grid).fit(X, y)


def test_the_page_holds_the_certificate_and_keeps_the_users_text_as_text(tmp_path):
    X, classes = make_moons(300, noise=0.2, random_state=0)
    X = pd.DataFrame({MARKUP: X[:, 0], "b": X[:, 1], "c": [MARKUP, "plain", None] * 100})
    y = np.array([MARKUP, "other"])[classes]
    results = [
        (MARKUP, certified(SVC(class_weight={MARKUP: 1.0}), X, y, "holdout")),
        ("twin", certified(TwinSVC(), X, y, "pick-to-learn")),
        ("twin", certified(TwinSVC(), X, y, "pac-bayes")),
    ]
    write_report(tmp_path / "a.html", results, X, y, 1, MARKUP)
    page = Page(tmp_path / "a.html")
    certificate = results[1][1].certificate_
    assert certificate.sentence in page.text
    assert all(assumption in page.text for assumption in certificate.assumptions)
    assert page.text.count(MARKUP) >= 3
    assert "b" not in page.tags
    assert len(page.pictures) == 5
    assert f"Class {MARKUP[:-1]}" in page.pictures["The boundary"]
    assert "For twin, pac-bayes." in page.text

    write_report(tmp_path / "b.html", results, X, y, 1, MARKUP)
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_a_picture_that_does_not_apply_is_explained(tmp_path):
    X, y = load_iris(return_X_y=True)
    X = sparse.csr_matrix(X)
    write_report(
        tmp_path / "a.html", [("svm", certified(SVC(), X, y, "holdout", None))], X, y, 0, ""
    )
    page = Page(tmp_path / "a.html")
    assert list(page.pictures) == [
        "The methods side by side",
        "The bound against the number of rows",
    ]
    assert page.text.count("Not drawn.") == 3


def test_two_features_get_their_regions(tmp_path):
    X, y = make_moons(200, noise=0.2, random_state=0)
    results = [("twin", certified(TwinSVC(), X, y, "holdout", None))]
    write_report(tmp_path / "a.html", results, X, y, 0, "moons")
    assert "Feature 1" in Page(tmp_path / "a.html").pictures["The boundary"]
