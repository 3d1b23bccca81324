"""No row that certifies an entry of `certify` has a say in how it is made."""

import json

import numpy as np
import pytest
from sklearn.base import clone

from pytsvm import TwinSVC, load, read_data
from pytsvm.certificates import _split
from pytsvm.certificates.methods import _pick_to_learn
from pytsvm.cli import _certifier, _models
from pytsvm.io import TableEncoder

N_ROWS = 200
COMPARE = ("--compare", "--seed=0", "--kernel=rbf")


@pytest.fixture(autouse=True)
def like_a_large_file(monkeypatch):
    """The prior parts are then 20, 100 and 144 rows, and each search is on a few of them."""
    monkeypatch.setattr(_split, "_CERTIFYING_PER_ROOT", 4)
    monkeypatch.setattr(_pick_to_learn, "_FEW_ROWS", 10)  # or every cap on rounds would be 25
    monkeypatch.setattr(_models, "MOST_TUNING_ROWS", 40)


@pytest.fixture
def certify(run, monkeypatch):
    """Run the command on a table. Return each entry's model in the order fitted, and the JSON."""
    fit, models = _certifier.Certifier.certify, {}

    def recording(self, entry):
        model = fit(self, entry)
        models[entry.model, model.certificate_.method] = model
        return model

    def certify(table, *options):
        models.clear()
        table.to_csv("rows.csv", index=False)
        printed = run("certify", "rows.csv", "--target", "repaid", "--json", *COMPARE, *options).out
        return dict(models), json.loads(printed)

    monkeypatch.setattr(_certifier.Certifier, "certify", recording)
    return certify


@pytest.mark.parametrize(
    "options",
    [
        "--unlabeled more.csv --set gamma=0.2",
        "--set class_weight=balanced --set gamma=0.2 --model svm",
        "--cost=no=3",
        "--method holdout --method pick-to-learn --set gamma=0.2 --save m",
    ],
)
def test_each_entry_is_what_the_library_gives_for_it_alone(certify, make_loans, options):
    make_loans(60, seed=1).drop(columns="repaid").to_csv("more.csv", index=False)
    models, document = certify(make_loans(N_ROWS), *options.split())
    assert len(models) == len(document["results"]) >= 2
    (X, y), more = read_data("rows.csv"), make_loans(60, seed=1)
    for model in models.values():
        alone = clone(model).fit(X, y, X_unlabeled=more)
        assert alone.certificate_.bounds == model.certificate_.bounds
        assert alone.certificate_.record.params == model.certificate_.record.params
        assert alone.search_results_ == model.search_results_
        assert np.array_equal(alone.training_indices_, model.training_indices_)
        assert np.array_equal(alone.decision_function(X), model.decision_function(X))


def choices(model, is_kept):
    """Return all that an entry's prior rows alone may decide."""
    encoder = {
        name: np.array(v, object).tolist() for name, v in model.estimator_[0]._get_state().items()
    }
    is_free = model.certificate_.details.get("n_tuning", 0) > 0
    search = (
        model.search_results_ if is_free else [each["params"] for each in model.search_results_]
    )
    rounds = [model.certificate_.details.get(key) for key in ("batch_size", "max_rounds")]
    rank = getattr(model.estimator_[-1], "rank", None)
    return is_kept, model.prior_indices_.tolist(), encoder, search, rounds, rank


def leaking_entries(certify, table, *options):
    """Change the rows outside each prior part in turn, and list the entries of it that notice."""
    before, leaking = certify(table, *options)[0], []
    for size in sorted({len(model.prior_indices_) for model in before.values()}):
        entries = [entry for entry, model in before.items() if len(model.prior_indices_) == size]
        changed, outside = table.copy(), table.index.difference(before[entries[0]].prior_indices_)
        changed.loc[outside, ["income", "debt ratio"]] *= -3
        changed.loc[outside[::2], "home"] = "boat"
        changed.loc[outside, "repaid"] = table["repaid"].unique()[np.arange(len(outside)) % 2]
        after = certify(changed, *options)[0]
        for entry in entries:
            # The kept entry is the one that is fitted first.
            found = [choices(each[entry], entry == next(iter(each))) for each in (before, after)]
            assert before[entry].certificate_ != after[entry].certificate_
            leaking += [entry] * (found[0] != found[1])
    return leaking


def test_certifying_rows_decide_no_encoding_and_no_search(certify, make_loans):
    assert leaking_entries(certify, make_loans(N_ROWS), "--set=C=1", "--model=svm") == []


def test_a_scale_from_certifying_rows_would_be_noticed(certify, make_loans, monkeypatch):
    fit = TableEncoder.fit
    monkeypatch.setattr(TableEncoder, "fit", lambda self, *_: fit(self, read_data("rows.csv")[0]))
    options = ("--set=C=1", "--set=gamma=1", "--model=svm", "--method=holdout")
    assert leaking_entries(certify, make_loans(N_ROWS), *options) == [("svm", "holdout")]


def test_certifying_rows_decide_no_warp(run, make_loans):
    def learnt(table):
        table.to_csv("rows.csv", index=False)
        run("certify", "rows.csv", "--seed=0", "--method=holdout", "--save=m")
        return load("m")

    table = make_loans(N_ROWS)
    before = learnt(table)
    table.loc[table.index.difference(before.prior_indices_), ["income", "debt ratio"]] *= -3
    after = learnt(table)
    assert after.certificate_.risk_bound > before.certificate_.risk_bound
    assert np.array_equal(after.decision_function(table), before.decision_function(table))


def test_the_kept_model_is_saved_and_shown_before_any_other_is_fitted(run, make_loans, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(TwinSVC, "fit", interrupt)
    make_loans().to_csv("rows.csv", index=False)
    printed = run("certify", "rows.csv", *COMPARE, "--save", "m", status=130).out
    assert load("m").certificate_.sentence in printed
