"""`check` and `verify`, and what `predict` says of rows from elsewhere."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import beta

from pytsvm import SVC, CertifiedClassifier, load, save
from pytsvm.cli import main

QUICK = ("--kernel=rbf", "--set=C=10", "--set=gamma=0.5")


def write(rows, name="b.csv", **options):
    rows.to_csv(name, index=False, **options)
    return name


@pytest.fixture(scope="module")
def signed(tmp_path_factory, make_stays):
    folder = tmp_path_factory.mktemp("signed")
    rows, model = write(make_stays(), str(folder / "a.csv")), str(folder / "m")
    assert main(["certify", rows, *QUICK, "--method=holdout", "--save", model]) == 0
    return model


def checked(run, *arguments, status=0):
    return json.loads(run("check", *arguments, "--json", status=status).out)


def test_many_rows_from_the_source_confirm_and_few_decide_nothing(run, signed, make_stays):
    rows = make_stays(6000, seed=1)
    document = checked(run, signed, write(rows), "--by=sex")
    (statement,) = document["statements"]
    k = np.sum(load(signed).predict(rows) != rows["outcome"])
    assert statement["fresh"]["high"] == pytest.approx(beta.ppf(0.99, k + 1, 6000 - k))
    assert (document["verdict"], document["drifted"]) == ("confirmed", [])
    assert ["sex", "F"] in [bound["subgroup"] for bound in document["certificate"]["bounds"]]
    assert checked(run, signed, write(rows[:15]))["verdict"] == "undecided"


def test_younger_patients_contradict_and_without_labels_have_drifted(run, signed, make_stays):
    rows = make_stays(400, seed=1, oldest=48)
    assert checked(run, signed, write(rows), status=1)["verdict"] == "contradicted"
    assert checked(run, signed, "b.csv", "--no-labels", status=1)["verdict"] == "drifted"
    document = checked(run, signed, write(rows.drop(columns="outcome")), status=1)
    assert (document["verdict"], document["drifted"]) == ("drifted", ["age"])

    out, err = run("predict", signed, "b.csv")
    assert (len(out.split()), "With 99%" in err, "in 'age'" in err) == (401, False, True)
    same = write(make_stays(400, seed=1).drop(columns="outcome"))
    assert "With 99%" in run("predict", signed, same).err
    assert checked(run, signed, same)["verdict"] == "no-drift-seen"


def test_the_report_of_a_check(run, signed, make_stays):
    pytest.importorskip("matplotlib")
    name = write(make_stays(400, seed=1, oldest=48))
    run("check", signed, name, "--by=sex", "--report=page.html", status=1)
    page = Path("page.html").read_text(encoding="utf-8")
    assert '<p class="verdict">Contradicted' in page
    assert all(
        words in page for words in (load(signed).certificate_.claim, "'age'", "b.csv", "<img")
    )


def test_labels_that_are_missing_or_unknown_confirm_nothing(run, signed, make_stays):
    rows = make_stays(2000, seed=1, oldest=48)
    is_hard = load(signed).predict(rows) != rows["outcome"]
    name = write(rows.assign(outcome=rows["outcome"].mask(is_hard)))
    assert "--skip-unlabeled" in run("check", signed, name, status=2).err
    assert (
        "so the verdict is about the others" in run("check", signed, name, "--skip-unlabeled").out
    )
    name = write(rows.assign(outcome=rows["outcome"].mask(is_hard, "unclear")))
    statement = checked(run, signed, name, status=1)["statements"][0]
    assert statement["fresh"]["observed"] == pytest.approx(is_hard.mean())


def test_the_models_own_rows_and_rows_of_a_few_patients_are_no_check(run, signed, make_stays):
    assert "rows that it was given" in run("check", signed, write(make_stays()), status=2).err
    assert '"no-drift-seen"' in run("check", signed, "b.csv", "--no-labels", "--json").out
    rows = make_stays(600, seed=1)
    rows.insert(0, "patient_id", [f"P{number // 6}" for number in range(600)])
    assert "--group 'patient_id'" in run("check", signed, write(rows), status=2).err
    document = checked(run, signed, "b.csv", "--group=patient_id")
    assert document["statements"][0]["fresh"]["n"] == 100


def test_a_model_that_was_certified_by_group_is_checked_by_group(run, make_stays):
    def stays(seed):
        return make_stays(400, seed).assign(site=np.arange(400) // 2 + 1000 * seed)

    run("certify", write(stays(0)), *QUICK, "--group=site", "--target=outcome", "--save=m")
    assert "Verified" in run("verify", "m", "b.csv").out
    assert checked(run, "m", write(stays(1)))["statements"][0]["fresh"]["n"] == 200
    assert "--group" in run("check", "m", write(make_stays(400, 1)), status=2).err


def test_a_model_without_a_certificate_is_refused(run, make_stays):
    run("train", write(make_stays(60)), *QUICK, "--save=m")
    for command in ("check", "verify"):
        assert "has no certificate" in run(command, "m", "b.csv", status=2).err


@pytest.mark.parametrize(
    "options",
    [
        "--method pick-to-learn",
        "--time admitted --by sex --min-recall sick=0.7 --skip-lines 5-9",
        "--target marker --drop outcome",
        "--best --method holdout --kernel rbf",
    ],
)
def test_verify_reads_the_file_as_certify_did_and_finds_one_changed_cell(run, make_stays, options):
    rows = make_stays(300)
    run("certify", write(rows), "--save=m", *options.split())
    document = json.loads(run("verify", "m", write(rows, sep=";", decimal=","), "--json").out)
    assert document["verified"]
    assert "the counts give the bounds" in document["confirmed"]
    rows.loc[200, "age"] += 1
    assert "Not verified. The data's digest" in run("verify", "m", write(rows), status=1).out


def test_verify_takes_a_model_from_python(run, make_stays):
    rows = make_stays(200)[["age", "marker", "outcome"]]
    X = rows.drop(columns="outcome")
    for table in (X, X.to_numpy()):
        save(CertifiedClassifier(SVC()).fit(table, rows["outcome"]), "m")
        assert "Verified" in run("verify", "m", write(rows)).out
    assert "199" in run("verify", "m", write(rows[1:]), status=1).out
