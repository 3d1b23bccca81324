"""Goals, groups, settings and seeds, from `certify` through the saved model to `predict`."""

import io
import json
import os
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import Pipeline

from pytsvm import SVC, CertifiedClassifier, TwinSVC, load, save
from pytsvm.certificates import stratified_folds
from pytsvm.io import TableEncoder

FIXED = ("--model", "svm", "--kernel", "rbf", "--set", "C=1", "--set", "gamma=0.2")
ILL, WELL = ">=38", "well"


def make_visits(n_rows=800, seed=0, share=0.3, gap=2.5):
    random = np.random.default_rng(seed)
    is_ill = random.random(n_rows) < share
    u, v = (random.normal(size=(2, n_rows)) + np.outer([gap, 0], is_ill)).round(3)
    return pd.DataFrame({"u": u, "v": v, "state": np.where(is_ill, ILL, WELL)})


def make_patients(n_patients=60, seed=0):
    """A patient's six rows are nearly equal, and say nothing of another patient's class."""
    random = np.random.default_rng(seed)
    patient = np.repeat(np.arange(n_patients), 6)
    values = random.normal(size=(n_patients, 4))[patient] + random.normal(
        0, 0.01, (len(patient), 4)
    )
    rows = pd.DataFrame(values.round(4), columns=list("tuvw"))
    rows.insert(0, "patient", [f"P{number}" for number in patient])
    return rows.assign(state=random.choice([ILL, WELL], n_patients)[patient])


def write(rows, name="a.csv"):
    rows.to_csv(name, index=False)
    return name


def table(outcome):
    return pd.read_csv(io.StringIO(outcome.out))


GOALS = {
    "--cost balanced": {"cost": "balanced"},
    f"--cost {ILL}=5 --cost WELL=0.5": {"cost": {ILL: 5, WELL: 0.5}},
    f"--min-recall {ILL}=0.9": {"min_recall": {ILL: 0.9}},
    f"--min-precision {ILL}=0.75": {"min_precision": {ILL: 0.75}},
    "--max-error 0.06": {"max_error": 0.06},
}


@pytest.mark.parametrize("option", GOALS)
def test_a_goal_gives_the_librarys_model_and_predict_applies_it(run, option):
    rows, new = make_visits(), make_visits(400, seed=1)
    out = run("certify", write(rows), *FIXED, *option.split(), "--save", "m", "--json").out
    pipeline = Pipeline([("encode", TableEncoder()), ("model", SVC(gamma=0.2))])
    expected = CertifiedClassifier(pipeline, **GOALS[option]).fit(rows[["u", "v"]], rows["state"])
    assert json.loads(out)["results"][0]["bounds"] == expected.certificate_.to_dict()["bounds"]

    outcome = run("predict", "m", write(new), "--scores")
    said, X = table(outcome), new[["u", "v"]]
    assert said["prediction"].tolist() == expected.predict(X).tolist()
    np.testing.assert_allclose(said["score"], expected.decision_function(X), atol=1e-9)
    if "max_error" in GOALS[option]:
        assert said["accepted"].tolist() == expected.accepts(X).tolist()
        assert 0 < said["accepted"].mean() < 1
    else:
        assert list(said) == ["prediction", "score"]
    assert json.loads(out)["sentence"] in outcome.err
    assert "Contradicted" not in run("check", "m", "a.csv").out
    harder = write(make_visits(600, seed=2, gap=0.7))
    assert "With 99%" not in run("predict", "m", harder).err
    assert "Contradicted" in run("check", "m", harder, status=1).out


def test_the_share_accepted_in_each_class_is_shown(run):
    rows = make_visits(1500, share=0.15, gap=2.3)
    out = run("certify", write(rows), *FIXED, "--max-error=0.06", "--save=m").out
    model = load("m")
    unseen = rows.drop(index=model.prior_indices_)
    header, *lines = out.partition("Each class:\n")[2].splitlines()[:3]
    assert header.endswith("Accepted")
    for label, line in zip((ILL, WELL), lines, strict=True):
        share = model.accepts(unseen[unseen["state"] == label][["u", "v"]]).mean()
        assert line.removesuffix("mostly missed").rstrip().endswith(f"(seen {share:.1%})")


def test_a_label_that_is_a_number_is_matched_and_scores_have_a_column_for_each_class(run):
    rows = make_visits(150).assign(state=np.arange(150) % 3 - 1)
    rows["u"] += 5 * rows["state"]
    run("certify", write(rows), *FIXED, "--cost=-1=4", "--save", "m")
    assert load("m").cost == {-1: 4}
    said = table(run("predict", "m", "a.csv", "--scores"))
    assert list(said) == ["prediction", "score_-1", "score_0", "score_1"]
    assert (said.to_numpy()[:, 1:].argmax(axis=1) - 1 == said["prediction"]).all()
    save(SVC(decision_function_shape="ovo").fit(rows[["u", "v"]], rows["state"]), "m")
    assert list(table(run("predict", "m", "a.csv", "--scores")))[-1] == "score_0_vs_1"


@pytest.mark.parametrize(
    ("option", "needed"),
    [(f"--min-recall {ILL}=0.95", "104 such rows"), ("--max-error 0.001", "5,296 such rows")],
)
def test_a_requirement_that_cannot_be_proved_is_one_message(run, option, needed):
    name = write(make_visits(200, gap=1))
    out, err = run("certify", name, *option.split(), "--json", "--save", "m", status=2)
    assert err.splitlines()[-1].startswith(f"pytsvm: error: {shlex.join(option.split())} cannot")
    assert needed in err
    assert (out, err.count("pytsvm:"), os.listdir()) == ("", 1, [name])


def test_a_failure_of_another_model_is_shown_and_never_changes_which_is_kept(run):
    options = ("certify", write(make_visits(400, gap=4)), "--max-error", "0.1")
    options += ("--kernel=rbf", "--set", "C=1", "--set", "ridge=1", "--set", "gamma=0.2")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SVC, "predict", lambda self, X: self.classes_[np.arange(len(X)) % 2])
        out, err = run(*options, "--model=twin", "--model=svm", "--json", "--save", "m")
        assert "not proved" in run(*options, "--model=twin", "--model=svm").out
        refusal = run(*options, "--model=svm", "--model=twin", "--save", "n", status=2).err
    document = json.loads(out)
    assert [each["model"] for each in document["results"]] == ["twin"]
    assert [each["model"] for each in document["unproved"]] == ["svm"]
    assert document["best"]["details"]["n_compared"] == 2
    assert "warning: svm, holdout, which is not the kept model: --max-error 0.1 cannot" in err
    assert isinstance(load("m").estimator_[-1], TwinSVC)
    assert "cannot be proved" in refusal
    assert not os.path.exists("n")


def test_what_is_set_is_not_tuned_and_the_rest_is(run):
    options = ("--model", "svm", "--model", "twin", "--method", "holdout", "--kernel=rbf", "--json")
    out = run("certify", write(make_visits(100)), *options, "--set", "C=3", "--save", "m").out
    tuned = [list(each["details"]["params"]) for each in json.loads(out)["results"]]
    assert tuned == [["model__gamma"], ["model__gamma", "model__ridge"]]
    assert load("m").estimator_[-1].C == 3


def test_advice_names_the_commands_options(run):
    rows = make_visits(300, share=0.1, gap=0.5).sort_values("state")
    sentence = json.loads(run("certify", write(rows), *FIXED, "--json").out)["sentence"]
    assert "use --cost balanced or --min-recall." in sentence
    assert "=" not in sentence.replace(ILL, "")


def test_a_random_seed_is_recorded_and_repeats_the_result(run):
    command = ("certify", write(make_visits(100).sort_values("state")), *FIXED, "--method=holdout")
    first, second = (json.loads(run(*command, "--json", "--seed=random").out) for _ in range(2))
    assert first["seed"] != second["seed"]
    assert first["results"][0]["details"]["seed_origin"] == "random"
    assert "the seed was chosen at random" not in first["sentence"]
    again = json.loads(run(*command, "--json", "--seed", first["seed"]).out)
    assert again["results"][0]["bounds"] == first["results"][0]["bounds"]


def test_groups_keep_a_model_that_knows_the_patients_from_looking_good(run):
    name, options = write(make_patients()), ("--kernel=rbf", "--set=C=10", "--set=gamma=3")
    assert "say --group 'patient'" in run("certify", name, "--drop=patient", status=2).err
    anonymous = write(make_patients().drop(columns="patient"), "anonymous.csv")
    assert "much like the next row" in run("certify", anonymous, *options, status=2).err
    run("certify", anonymous, *options, "--method=holdout", "--allow-copies", "--save", "by-row")
    run("certify", name, *options, "--group=patient", "--save", "by-group")
    by_row, by_group = load("by-row").certificate_, load("by-group").certificate_
    assert by_row.risk_bound < 0.15 < 0.5 < by_group.risk_bound
    assert "new group by 'patient'" in by_group.sentence
    assert "identifier" not in by_group.sentence

    def error(path, *option):
        out = run("train", path, *options, "--save", "m", *option).out
        return float(re.search(r"Cross-validated error.*: ([\d.]+)%", out)[1])

    assert error(anonymous) < 5 < 30 < error(name, "--group=patient") == error(name)


def test_train_tunes_balanced_weights_by_the_balanced_error(run):
    rows = make_visits(400, share=0.06, gap=1.5)
    options = ("--kernel", "rbf", "--set", "class_weight=balanced", "--save", "m")
    out = run("train", write(rows), *options).out
    rows = rows.iloc[np.random.RandomState(0).permutation(400)]
    y = rows["state"].to_numpy(dtype=object)
    predicted = cross_val_predict(load("m"), rows[["u", "v"]], y, cv=stratified_folds(y))
    missed = [np.mean(predicted[y == label] != label) for label in (ILL, WELL)]
    assert f"Cross-validated balanced error: {np.mean(missed):.1%}." in out
    assert missed[0] < 0.4


def with_gaps_in_labels(rows):
    return rows.assign(state=rows["state"].mask(rows.index < 3))


GUARDS = {
    "(target 'state')": (lambda rows: rows, ()),
    "rows without a label (3 rows, left out)": (with_gaps_in_labels, ()),
    "mean the same ('well' = 'WELL')": (
        lambda rows: rows.assign(state=rows["state"].mask(rows.index > 115, "WELL")),
        (),
    ),
    "the rows are sorted by class": (lambda rows: rows.sort_values("state"), ("--seed=1",)),
}


@pytest.mark.parametrize("words", GUARDS)
def test_what_bears_on_a_certificate_goes_wherever_it_goes(run, words, monkeypatch):
    pytest.importorskip("matplotlib")
    for part in ("unseen_rows", "model"):
        monkeypatch.setattr(f"pytsvm.report._pictures.pictures_of_{part}", lambda *_: [])
    change, options = GUARDS[words]
    command = ("certify", write(change(make_visits(120))), *FIXED, "--method=holdout", *options)
    assert words in json.loads(run(*command, "--json").out)["sentence"]
    assert words in run(*command, "--save", "m", "--report", "page.html").out
    assert words in run("predict", "m", "a.csv").err
    with open("page.html", encoding="utf-8") as page:
        assert words in page.read().partition('class="beside"')[0]


def test_scores_include_the_probabilities_of_a_model_that_has_them(run):
    rows = make_visits(100)
    run("train", write(rows), *FIXED, "--set", "probability=True", "--save", "m")
    said = table(run("predict", "m", "a.csv", "--scores"))
    expected = load("m").predict_proba(rows[["u", "v"]])
    np.testing.assert_allclose(said[[f"probability_{ILL}", f"probability_{WELL}"]], expected)
