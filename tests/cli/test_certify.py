import contextlib
import hashlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import beta
from sklearn.base import clone
from sklearn.datasets import make_blobs

import pytsvm
from pytsvm import SVC, load, read_data
from pytsvm.cli import _certify, _models

QUICK = ("--model", "svm", "--kernel", "rbf", "--method", "holdout")
BOTH = ("--compare", "--method=holdout")


@pytest.fixture
def loans(run, make_loans):
    make_loans().to_csv("loans.csv", index=False)
    return "loans.csv"


def entries(document):
    return [(result["model"], result["method"]) for result in document["results"]]


def assert_gibbs_bounds_beat_a_coin(document):
    bounds = {
        (result["model"], result["method"]): result["gibbs_bound"]
        for result in document["results"]
        if result["gibbs_bound"] is not None
    }
    assert {model for model, _ in bounds} == {"svm", "twin"}
    assert max(bounds.values()) < 0.5, bounds


def test_one_model_is_fitted_unless_a_comparison_is_asked_for(run):
    alone = json.loads(run("certify", "--json").out)
    assert (alone["n_samples"], alone["n_features"], alone["kept"]) == (569, 30, 0)
    assert [model for model, _ in entries(alone)] == ["svm"]
    compared = json.loads(run("certify", "--json", "--compare").out)
    assert len(entries(compared)) == 9
    assert compared["results"][compared["kept"]] == alone["results"][0]
    assert_gibbs_bounds_beat_a_coin(compared)


def test_the_text_says_what_was_read_and_then_the_saved_models_sentence(run, loans):
    out, err = run("certify", loans, "--save", "m.tsvm", "--compare")
    certificate = load("m.tsvm").certificate_
    assert out.startswith("Read loans.csv (comma-separated text): 120 rows, 3 features\n")
    assert "Target 'repaid', 2 classes" in out
    order = [f"\n{certificate.sentence}\n", "Each class", "What more rows", "Limits on the"]
    assert sorted(order, key=out.index) == order
    assert "Best of these 9, with the 99% confidence shared" in out
    (row,) = [line for line in out.splitlines() if line.startswith(f"  {certificate.method} ")]
    printed = float(row.partition("% *")[0].split()[-1]) / 100
    assert 0 <= printed - certificate.risk_bound < 0.001
    assert "\x1b" not in out + err
    assert "Limits on the" not in run("certify", loans).out


def test_the_best_model_is_saved_with_the_bound_that_pays_for_the_choice(run, loans):
    options = ("certify", loans, "--json", "--kernel=rbf", *BOTH)
    compared = json.loads(run(*options, "--set=C=1e-9").out)
    document = json.loads(run(*options, "--set=C=1e-9", "--best", "--save", "m").out)
    assert (compared["kept"], document["kept"]) == (0, 1)
    model, terms = load("m"), compared["results"][1]["details"]
    errors, m = terms["n_errors"], terms["n_certifying"]
    assert model.certificate_.risk_bound == pytest.approx(beta.ppf(0.995, errors + 1, m - errors))
    assert document["results"][1]["risk_bound"] == model.certificate_.risk_bound
    assert document["sentence"] == model.certificate_.sentence
    assert "best of 2" in run("predict", "m", loans).err
    X, y = read_data(loans)
    assert np.delete(model.predict(X) != y, model.prior_indices_).sum() == errors


def test_the_shortcut_on_a_large_file_is_stated(run, loans, monkeypatch):
    monkeypatch.setattr(_models, "MOST_TUNING_ROWS", 40)
    options = ("certify", loans, *QUICK, "--save", "m.tsvm")
    assert "tuned on at most 40 rows" in run(*options).out
    assert load("m.tsvm").certificate_.to_dict()["details"]["n_tuning"] == 40
    assert "To stay quick" not in run(*options, "--no-shortcuts").out
    assert load("m.tsvm").certificate_.to_dict()["details"]["n_tuning"] == 60


def test_diabetes(run, data_dir):
    path = data_dir / "formats" / "diabetes.csv"
    methods = ("--method", "pac-bayes", "--method", "prior-pac-bayes")
    assert_gibbs_bounds_beat_a_coin(json.loads(run("certify", path, "--json", *methods).out))


def test_heart_scale_with_every_method(run, data_dir):
    document = json.loads(
        run("certify", data_dir / "formats" / "heart_scale", "--json", "--compare").out
    )
    assert (document["n_samples"], document["n_features"], len(entries(document))) == (270, 13, 9)


@pytest.mark.parametrize(
    "name",
    [
        "cmc.data",
        "credit-g.arff",
        "diabetes.arff",
        "diabetes.csv",
        "german.data",
        "heart_scale",
        "saheart.dat",
    ],
)
def test_real_files_go_through_certify_save_and_predict(run, data_dir, name):
    path = data_dir / "formats" / name
    options = ("--model", "twin", "--method", "pick-to-learn", "--json", "--save", "m.tsvm")
    (result,) = json.loads(run("certify", path, *options).out)["results"]
    predicted = np.array(run("predict", "m.tsvm", path).out.splitlines()[1:])
    # The training error was measured on the model before it was saved.
    assert np.mean(predicted != read_data(path)[1].astype(str)) == result["training_error"]
    assert load("m.tsvm").certificate_.risk_bound == result["risk_bound"] < 1


def test_the_best_of_the_table_shares_delta(run, loans):
    document = json.loads(run("certify", loans, "--json", *BOTH, "--delta=0.1").out)
    details = [result["details"] for result in document["results"]]
    errors, m = min(each["n_errors"] for each in details), details[0]["n_certifying"]
    assert document["best"]["risk_bound"] == pytest.approx(beta.ppf(0.95, errors + 1, m - errors))


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("--method support-count", ("SVC", "support-count")),
        ("--method holdout", ("SVC", "holdout")),
        ("--method holdout --set ridge=2", ("TwinSVC", "holdout")),
        ("--model gep --method holdout", ("GEPSVC", "holdout")),
        ("--model non-symmetric --method pick-to-learn", ("NonSymmetricSVC", "pick-to-learn")),
        ("--model ls-twin --model svm --method pac-bayes", ("LeastSquaresTwinSVC", "pac-bayes")),
    ],
)
def test_the_options_name_the_kept_model(run, loans, options, kept):
    run("certify", loans, "--save", "m.tsvm", *options.split())
    model = load("m.tsvm")
    pipeline = getattr(model.estimator_, "pipeline_", model.estimator_)
    assert (type(pipeline[-1]).__name__, model.certificate_.method) == kept


def test_the_result_depends_on_the_values_and_the_seed_alone(run, loans, make_loans):
    rows = make_loans()
    rows.loc[::7, "home"] = rows["home"].str.upper() + " "
    text = "Loans\r\n\r\n" + rows.to_csv(sep=";", decimal=",", lineterminator="\r\n")
    Path("saved.txt").write_bytes(text.encode("utf-16"))
    options = ("--json", "--model", "twin", "--method", "pick-to-learn", "--method", "pac-bayes")
    first = run("certify", loans, *options).out
    assert run("certify", "saved.txt", *options).out == first
    assert run("certify", loans, *options, "--seed", 1).out != first


@pytest.mark.parametrize("method", ["pac-bayes", "pick-to-learn"])
def test_scales_fills_and_categories_come_from_the_prior_rows(run, loans, make_loans, method):
    options = ("--kernel=rbf", "--seed=0", "--method", method, "--save", "m.tsvm")
    run("certify", loans, *options)
    before = load("m.tsvm")
    rows = make_loans()
    certifying = rows.index.difference(before.prior_indices_)
    rows.loc[certifying, ["income", "debt ratio"]] *= 3
    rows.loc[certifying[::2], "home"] = "boat"
    rows.to_csv(loans, index=False)
    run("certify", loans, *options)
    after = load("m.tsvm")
    np.testing.assert_equal(after.estimator_[0]._get_state(), before.estimator_[0]._get_state())
    assert any("parse the file" in text for text in after.certificate_.assumptions)


def test_rows_without_a_label_are_a_warning_and_an_assumption(run, loans):
    with open(loans, "a") as file:
        file.write("31000,own,0.5,\n")
    out, err = run("certify", loans, "--json", *QUICK)
    assert "warning: Left out 1 row with no label (line 122)" in err
    assert "without a label" in json.loads(out)["results"][0]["assumptions"][-1]


def test_copied_rows_are_refused_unless_they_are_said_to_be_real(run, make_loans):
    rows = make_loans()
    rows.iloc[[*range(120), *range(60)]].to_csv("rows.csv", index=False)
    assert "--allow-copies" in run("certify", "rows.csv", *QUICK, status=2).err
    assert "With 99% confidence" in run("certify", "rows.csv", *QUICK, "--allow-copies").out


def test_the_default_seed_comes_from_the_rows(run, make_loans):
    def seed(rows, *options):
        rows.to_csv("rows.csv", index=False)
        return json.loads(run("certify", "rows.csv", *QUICK, "--json", *options).out)["seed"]

    rows = make_loans()
    assert seed(rows) == seed(rows) != seed(make_loans(seed=1))
    assert seed(rows, "--seed=7") == 7


def test_unlabelled_rows_add_the_disagreement_method(run, loans, make_loans):
    make_loans(300, seed=1)[["debt ratio", "home", "income"]].to_csv("more.csv", index=False)
    document = json.loads(
        run("certify", loans, "--json", "--model=svm", "--unlabeled=more.csv").out
    )
    assert entries(document)[-1] == ("svm", "disagreement")
    assert document["results"][-1]["details"]["n_unlabeled"] == 300


def test_three_classes_get_the_methods_that_apply(run):
    X, y = make_blobs(90, random_state=0)
    np.savez("blobs.npz", X=X, y=y)
    document = json.loads(run("certify", "blobs.npz", "--json", "--compare").out)
    assert {method for _, method in entries(document)} == {"pick-to-learn", "holdout"}
    err = run("certify", "blobs.npz", "--method", "pac-bayes", status=2).err
    assert "two classes, not 3. --method holdout" in err


def test_a_model_that_predicts_one_class_is_marked_and_can_still_be_used(run):
    Path("flat.csv").write_text("a,b,y\n" + "5,x,p\n" * 29 + "5,x,q\n")
    for seed in range(4):  # the one row of class q falls on either side of the split
        out, err = run("certify", "flat.csv", *QUICK, "--save", "m.tsvm", "--seed", seed)
        assert "!! Useless" in out
        assert "warning: The certified" in err
        assert run("predict", "m.tsvm", "flat.csv").out.split()[1:] == ["p"] * 30


@pytest.mark.parametrize(
    ("settings", "grid"),
    [
        ("tol=0.01", "auto"),
        ("gamma=0.5", [{"model__C": [C]} for C in (0.1, 1, 10)]),
        ("gamma=0.5 C=2", None),
    ],
)
def test_a_saved_model_states_the_grid_that_was_searched(run, loans, settings, grid):
    run("certify", loans, *QUICK, "--save", "m", *(f"--set={each}" for each in settings.split()))
    model = load("m")
    assert model.param_grid == grid
    assert clone(model).fit(*read_data(loans)).certificate_.bounds == model.certificate_.bounds


def test_the_report_holds_the_certificate_and_no_markup_from_the_file(run, make_loans):
    pytest.importorskip("matplotlib")
    make_loans().replace("yes", "<script>yes</script>").to_csv("loans.csv", index=False)
    run("certify", "loans.csv", *QUICK, "--report", "page.html", "--save", "m.tsvm")
    page = Path("page.html").read_text(encoding="utf-8")
    assert load("m.tsvm").certificate_.claim in page
    for name in ("loans.csv", "m.tsvm"):
        assert hashlib.sha256(Path(name).read_bytes()).hexdigest() in page
    assert f"pytsvm {pytsvm.__version__}" in page
    assert re.search(r"\d{4}-\d\d-\d\d \(UTC\)", page)
    assert "<script>yes" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("certify nothing.csv", "nothing.csv: No such file"),
        ("certify loans.csv --target income --model svm", "say --task numbers"),
        ("certify loans.csv --delta 5", "--delta: '5' is not a number between 0 and 1"),
        ("certify loans.csv --seed -1", "--seed"),
        ("certify loans.csv --skip-lines 3-x", "such as 1-3,250"),
        ("certify loans.csv --method disagreement", "--unlabeled"),
        ("certify loans.csv --model twin --method support-count", "needs an SVC"),
        ("certify loans.csv --save loans.csv", "would overwrite"),
        ("certify loans.csv --save no/m.tsvm", "folder does not exist"),
        ("certify loans.csv --report .", "is a folder"),
        ("certify loans.csv --min-recall 0.9", "such as sick=0.9"),
        ("certify loans.csv --min-recall yes=90", "between 0 and 1"),
        ("certify loans.csv --min-recall maybe=0.9", "the classes of 'repaid' are 'no', 'yes'"),
        ("certify loans.csv --min-recall yes=0.8 --min-recall no=0.8", "takes one class"),
        ("certify loans.csv --min-precision own=0.8 --target home", "needs two classes"),
        ("certify loans.csv --max-error 0.1 --cost balanced", "not allowed with"),
        ("certify loans.csv --cost balanced --cost yes=2", "stands alone"),
        ("certify loans.csv --cost yes=2 --cost YES=3", "twice"),
        ("certify loans.csv --cost yes=inf", "above 0"),
        ("certify loans.csv --cost balanced --method pac-bayes", "only --method holdout"),
        ("certify loans.csv --group home --method pick-to-learn", "cannot go with --group"),
        ("certify loans.csv --max-error 0.1 --unlabeled one.csv", "--unlabeled cannot go"),
        ("certify loans.csv --model twin --set C=1", "--model svm has C"),
        ("certify loans.csv --set ridge=-1", "ridge"),
        ("certify --model svr", "need a FILE"),
        (
            "certify loans.csv --model svr --model svm",
            "--model svr is for a target of numbers, and --model svm for classes",
        ),
        ("certify loans.csv --model svr --target repaid", "is not numbers"),
        ("certify loans.csv --best --cost balanced", "divide --delta by k"),
        ("certify loans.csv --coverage 0.9 --model svm", "--coverage is for a target of numbers"),
        (
            "certify loans.csv --model svr --target income --max-error 0.1",
            "and --max-error for classes",
        ),
        (
            "certify loans.csv --model svr --target income --method pac-bayes",
            "and --method pac-bayes for classes",
        ),
        ("certify loans.csv --model svr --target income --coverage 0.99", "--coverage 0.99 cannot"),
        ("certify loans.csv --model twin-svr --target income --method support-count", "an SVR"),
        ("certify --target x", "need a FILE"),
        ("certify one.csv", "has one class"),
        ("certify loans.csv --model svm --set C=nan", "Got nan"),
        ("certify loans.csv --kernel auto --model gep", "--kernel auto is for svm"),
        ("certify loans.csv --model one-class --cost balanced", "without a target"),
        ("certify loans.csv --by nobody", "nobody"),
        ("certify loans.csv --by home=3", "it holds text"),
        ("certify loans.csv --by home --method pick-to-learn", "cannot go with --by"),
        ("certify loans.csv --time home", "must be a number or a date"),
        ("certify loans.csv --prevalence maybe=0.1", "the classes of 'repaid'"),
        ("certify loans.csv --prevalence no=0.1 --group home", "cannot go with --group"),
        ("certify loans.csv --prevalence no=0.1 --min-precision no=0.8", "own prevalence"),
        ("certify loans.csv --predictions home --save m", "fits no model"),
        ("check loans.csv loans.csv", "not a pytsvm model file"),
        ("train loans.csv", "--save"),
        ("train loans.csv --save m --model twin --set C=1", "the parameters of twin are C1"),
        ("train loans.csv --save m --set ridge=-1", "ridge"),
        ("predict loans.csv loans.csv", "not a pytsvm model file"),
        ("reproduce nobody", "invalid choice"),
        ("tune", "invalid choice"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(run, loans, arguments, message):
    Path("one.csv").write_text("a,y\n5,p\n7,p\n")
    (line,) = run(*arguments.split(), status=2).err.splitlines()
    assert line.startswith("pytsvm: error: ")
    assert message in line
    assert sorted(os.listdir()) == ["loans.csv", "one.csv"]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("5,x,p", "", "has one class"),
        ("5,x,1.5", "--model svr", "has one value"),
        ("5,x,p 7,x,q 6,x,p", "--group g", "all rows are of one group"),
    ],
)
def test_a_file_that_cannot_be_split_is_refused(run, rows, options, message):
    Path("few.csv").write_text("\n".join(["a,g,y", *rows.split()]))
    assert message in run("certify", "few.csv", "--target=y", *options.split(), status=2).err


@pytest.mark.parametrize("command", ["train", "certify --json"])
def test_an_infinite_cost_gives_a_hard_margin(run, command):
    Path("apart.csv").write_text("a,y\n" + "".join(f"{a / 8},{a > 20}\n" for a in range(40)))
    options = (
        "--model=svm",
        "--kernel=rbf",
        "--keep=a",
        "--set=C=inf",
        "--set=gamma=1",
        "--save=m",
    )
    run(*command.split(), "apart.csv", *options)
    model = load("m")
    assert np.isposinf(getattr(model, "estimator_", model)[-1].C)


def test_the_results_are_shown_even_if_saving_fails(run, loans, monkeypatch):
    def fail(model, path):
        raise OSError(28, "No space left on device", path)

    monkeypatch.setattr(_certify, "save", fail)
    out, err = run("certify", loans, *QUICK, "--save", "m.tsvm", status=2)
    assert "With 99% confidence" in out
    assert "m.tsvm: No space left" in err


def test_an_interruption_ends_quietly(run, loans, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(SVC, "fit", interrupt)
    assert run("certify", loans, *QUICK, status=130).err == "pytsvm: interrupted\n"


COMMAND = [sys.executable, "-m", "pytsvm", "certify", *QUICK]


def test_through_pipes_and_in_an_ascii_locale(make_loans):
    done = subprocess.run(
        [*COMMAND, "-"],
        input=make_loans().replace("yes", "sí").to_csv(index=False).encode(),
        capture_output=True,
        check=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert b"'s\\xed'" in done.stdout
    assert done.stderr == b""


def test_progress_is_shown_in_a_terminal_and_stays_out_of_the_results():
    screen, terminal = pytest.importorskip("pty").openpty()
    environment = os.environ | {"TERM": "xterm"}
    shown = b""
    with subprocess.Popen(
        [*COMMAND, "--json"], stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # how Linux says that the terminal was closed
            while chunk := os.read(screen, 4096):
                shown += chunk
        os.close(screen)
        assert json.load(process.stdout)["n_samples"] == 569
    assert b"Certifying" in shown
