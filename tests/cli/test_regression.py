"""The commands with a numeric target."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pytsvm import SVR, OneClassSVM, load, save

FIXED = ("--kernel", "rbf", "--set", "gamma=0.2")


def make_houses(n_rows=300, seed=0, noise=2e4):
    """The price is far from the unit size that the models' defaults suit."""
    random = np.random.default_rng(seed)
    area, town = random.uniform(40, 200, n_rows).round(1), random.choice(["Ayr", "Ely"], n_rows)
    price = 3000 * area + 1e5 * (town == "Ely") + random.normal(0, noise, n_rows)
    return pd.DataFrame({"area": area, "town": town, "price": price.round(2)})


def write(rows, name="a.csv", **options):
    rows.to_csv(name, index=False, **options)
    return name


def table(outcome):
    return pd.read_csv(io.StringIO(outcome.out))


@pytest.mark.parametrize("name", ["svr", "twin-svr"])
def test_a_certified_interval_is_saved_and_holds_on_new_rows(run, name):
    rows = make_houses()
    rows.loc[0, "price"] = np.nan
    options = ("--model", name, *FIXED, "--coverage", "0.8", "--json", "--save", "m")
    document = json.loads(run("certify", write(rows, sep=";", decimal=","), *options).out)
    model = load("m")
    assert document["sentence"] == model.certificate_.sentence
    for words in ("at least 80% of new rows lie within", "'price'", "without a label"):
        assert words in document["sentence"]
    # Four rows in five lie within 1.28 standard deviations of the noise.
    assert 1.28 * 2e4 < model.half_width_ < 2.2 * 2e4
    assert list(model.best_params_) == [f"model__regressor__{'C' if name == 'svr' else 'ridge'}"]

    new = make_houses(500, seed=1)
    outcome = run("predict", "m", write(new, sep=";", decimal=","))
    said = table(outcome)
    assert list(said) == ["prediction", "lower", "upper"]
    np.testing.assert_allclose(said[["lower", "upper"]], model.predict_interval(new))
    n_outside = (~new["price"].between(said["lower"], said["upper"])).sum()
    assert n_outside < 100
    assert f"Outside the interval: {n_outside} of 500 rows" in outcome.err
    assert "warning" not in outcome.err
    noisier = write(make_houses(seed=2, noise=6e4))
    assert "worse than its limits allow" in run("predict", "m", noisier).err
    assert "Contradicted" in run("check", "m", noisier, status=1).out
    assert "placeholder" in run("predict", "m", write(new.assign(price=0))).err


def test_the_target_is_scaled_by_the_prior_rows_alone(run):
    rows = make_houses()
    run("certify", write(rows), "--model=svr", *FIXED, "--method=support-count", "--save=m")
    model = load("m")
    prior = rows["price"].to_numpy()[model.prior_indices_]
    assert model.half_width_ == pytest.approx(0.1 * prior.std())


def test_groups_and_several_models(run):
    rows = make_houses().assign(street=np.arange(300) // 2)
    options = ("--model=svr", "--model=twin-svr", *FIXED, "--group=street", "--coverage=0.8")
    out = run("certify", write(rows), *options).out
    assert "new group by 'street'" in out
    assert out.index("lie within") < out.index("Without a model") < out.index("svr (kept)")


@pytest.mark.parametrize(("noise", "is_useless"), [(2e4, False), (1e8, True)])
def test_the_report_of_a_regression(run, noise, is_useless):
    pytest.importorskip("matplotlib")
    options = ("--model=svr", *FIXED, "--set=C=3", "--report=page.html")
    out = run("certify", write(make_houses(noise=noise)), *options).out
    page = Path("page.html").read_text(encoding="utf-8")
    assert ("Not shown to be useful" in page) == ("!! Not shown" in out) == is_useless
    assert page.count("<img") == 1
    assert "Recall" not in page
    forecasts = out.partition("What more rows")[2].splitlines()[2:6]
    widths = [float(line.rpartition("±")[2]) for line in forecasts]
    assert widths == sorted(widths, reverse=True)
    assert 1.3 * noise < widths[-1] < widths[0]


@pytest.mark.parametrize("name", ["svr", "twin-svr"])
def test_train_and_predict(run, name):
    out = run("train", write(make_houses(150)), "--model", name, *FIXED, "--save", "m").out
    error = float(out.partition("Cross-validated mean absolute error: ")[2].partition(". ")[0])
    new = make_houses(seed=1)
    outcome = run("predict", "m", write(new))
    assert list(table(outcome)) == ["prediction"]
    on_new_rows = np.abs(table(outcome)["prediction"] - new["price"]).mean()
    assert f"Mean absolute error: {on_new_rows:.4g}" in outcome.err
    # The mean absolute value of normal noise is 0.8 of its standard deviation.
    assert [error, on_new_rows] == pytest.approx([1.6e4, 1.6e4], rel=0.3)


@pytest.mark.parametrize("kind", [SVR, OneClassSVM])
def test_other_tasks_saved_from_python(run, kind):
    rows = make_houses(30)[["area", "price"]]
    model = kind().fit(rows[["area"]], rows["price"])
    save(model, "m")
    said = table(run("predict", "m", write(rows), "--scores"))
    np.testing.assert_allclose(said["prediction"], model.predict(rows[["area"]]))
    assert ("score" in said) == (kind is OneClassSVM)
