"""The guards see a mistake on every route, and in every shape of table."""

import functools

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pytsvm import (
    SVC,
    AutoSVC,
    CertifiedClassifier,
    CertifiedDetector,
    CertifiedRegressor,
    certify,
    certify_predictions,
    check,
    save,
)
from pytsvm.cli import main
from pytsvm.exceptions import Refusal

DAYS = pd.date_range("2024-01-01", periods=2000, freq="4h")


def source(n=2000, seed=0, gaps=0.0, lead=3.0):
    rng = np.random.default_rng(seed)
    y = pd.Series(rng.integers(2, size=n), name="sick")
    X = pd.DataFrame(rng.normal(size=(n, 3))).add_prefix("x")
    return X.assign(x0=(X["x0"] + lead * y).mask(rng.random(n) < gaps)), y


def worse_at_the_end(seed=1, share=0.1):
    return source(seed=seed, lead=np.where(np.arange(2000) < 2000 * (1 - share), 6, 0.3))


@functools.cache
def signed():
    return CertifiedClassifier().fit(*source(400, gaps=0.05))


def by_certify(model, X, y):
    return certify(model, X, y, method="holdout")


@pytest.mark.parametrize("route", [check, by_certify])
def test_a_signed_model_is_not_judged_on_gaps_that_were_filled_by_class(route):
    X, y = source(seed=1, gaps=0.5)
    assert route(signed(), X, y).n_samples == 2000
    with pytest.raises(Refusal, match="'x0' has gaps that were filled"):
        route(signed(), X.fillna(X.groupby(y).transform("mean")), y)


@pytest.mark.parametrize("route", [check, by_certify])
def test_a_signed_model_is_not_confirmed_on_rows_whose_latest_are_worse(route):
    X, y = worse_at_the_end()
    assert route(signed(), X, y).n_samples == 2000
    with pytest.raises(Refusal, match=r"rows change with 'day'.* give those alone"):
        route(signed(), X.assign(day=DAYS), y)


def test_a_model_that_has_broken_down_is_contradicted_whatever_the_dates_show():
    X, y = worse_at_the_end(share=0.7)
    assert check(signed(), X.assign(day=DAYS), y).verdict == "contradicted"


def test_the_command_checks_along_the_dates_of_the_labelled_rows(tmp_path, capsys):
    model, rows = tmp_path / "model", tmp_path / "rows.csv"
    save(signed(), model)
    command = ["check", str(model), str(rows), "--target", "sick", "--skip-unlabeled"]
    for (X, y), status in [(worse_at_the_end(), 2), (source(seed=1), 0)]:
        X.assign(day=DAYS, sick=y.astype("Int64").mask(y.index % 50 == 0)).to_csv(rows, index=False)
        assert main(command) == status
    assert "rows change with 'day'" in capsys.readouterr().err


def test_dates_in_a_parquet_index_without_a_name_count(tmp_path, capsys):
    pytest.importorskip("pyarrow")
    X, y = worse_at_the_end()
    X.assign(target=y).set_axis(DAYS).to_parquet(tmp_path / "rows.parquet")
    assert main(["certify", str(tmp_path / "rows.parquet"), "--kernel", "linear"]) == 2
    assert "rows change with" in capsys.readouterr().err


@pytest.mark.parametrize("method", ["pac-bayes", "support-count"])
def test_a_model_that_has_learnt_from_every_row_shows_drift_too(method):
    def on_training_rows(X, y):
        X, y = X.set_axis(DAYS), y.to_numpy()
        return certify(SVC(gamma=0.2).fit(X, y), X, y, method=method, n_candidates=1)

    assert on_training_rows(*source()).is_useful
    with pytest.raises(Refusal, match="rows change with their index"):
        on_training_rows(*worse_at_the_end())


def test_targets_that_are_a_fitted_models_own_predictions_are_refused():
    X, _ = source()
    y = X["x0"] + np.random.default_rng(1).normal(size=2000)
    ridge = Ridge().fit(X[:500], y[:500])
    X, y, model = X[500:], y[500:], CertifiedRegressor(FrozenEstimator(ridge))
    assert model.fit(X, y).certificate_.is_useful
    with pytest.raises(Refusal, match="just their prediction as their target"):
        model.fit(X, y.mask(y.index % 2 == 0, ridge.predict(X)))


def visits(seed, n_varying=10):
    """Thirty subjects, who stay the same in four columns and vary in the others."""
    rng = np.random.default_rng(seed)
    subject = rng.permutation(3000) % 30
    own = rng.normal(size=(30, 4))[subject] + rng.normal(0, 0.03, (3000, 4))
    return np.c_[own, rng.normal(0, 0.3, (3000, n_varying))], rng.integers(2, size=30)[subject]


@pytest.mark.parametrize("seed", range(3))
def test_kin_are_sought_in_the_columns_that_any_model_goes_by(seed):
    X, y = visits(seed, n_varying=60)
    for model in (None, SVC(gamma=0.3, C=10)):
        with pytest.raises(Refusal, match="in the columns that the model goes by"):
            CertifiedClassifier(model).fit(X, y)
    with pytest.raises(Refusal, match="in the columns that the model goes by"):
        certify(model.fit(X, y), X, y, method="support-count", n_candidates=1)


def test_a_model_in_cells_knows_its_training_rows():
    X, y = source(3000, lead=1)
    model = AutoSVC(cell_rows=500).fit(X, y)
    assert by_certify(model, *source(seed=1, lead=1)).is_useful
    with pytest.raises(ValueError, match="needs rows that the model has not seen"):
        by_certify(model, X[::2], y[::2])


@pytest.mark.parametrize(("spread", "is_limited"), [(2, True), (0.3, False)])
def test_a_category_whose_rows_are_much_alike_limits_the_sentence(spread, is_limited):
    rng = np.random.default_rng(0)
    rig = rng.integers(25, size=2000)
    X = pd.DataFrame(rng.normal(0, spread, (25, 8))[rig] + rng.normal(size=(2000, 8)))
    model = CertifiedDetector().fit(X.add_prefix("x").assign(rig=[f"A{at}" for at in rig]))
    assert ("'rig' has one of its 25 given values" in model.certificate_.sentence) == is_limited


def with_indicators(X, count, seed=0):
    flags = np.random.default_rng(seed).random((len(X), count)) < 0.05
    return pd.concat([pd.DataFrame(1 * flags).add_prefix("has_"), X], axis=1)


def test_indicators_hide_no_kin_behind_them():
    X, y = source(150)
    X = X.assign(x3=X["x0"].sample(frac=1, random_state=0).to_numpy(), x0=X["x0"] % 1)
    rng = np.random.default_rng(0)
    rows = rng.permutation(1200) % 150
    repeated = X.iloc[rows].reset_index(drop=True) + rng.normal(0, 0.01, (1200, 4))
    with pytest.raises(Refusal, match="nearly equal a row"):
        CertifiedClassifier(RidgeClassifier()).fit(with_indicators(repeated, 70), y.values[rows])


def test_a_mean_target_is_found_in_the_middle_of_a_wide_table():
    X, y = source(lead=0.5)
    town = np.random.default_rng(2).integers(400, size=2000)
    X = with_indicators(X.assign(rate=y.groupby(town).transform("mean")), 120)
    X = X.join(pd.DataFrame(np.random.default_rng(1).normal(size=(2000, 60))).add_prefix("z"))
    with pytest.raises(Refusal, match="'rate' follows the mean target"):
        CertifiedClassifier(RidgeClassifier()).fit(X, y)


def test_gaps_that_were_filled_by_class_and_several_categories():
    X, y = source(gaps=0.4)
    X["town"] = np.random.default_rng(2).choice([*"abcdefghij"], 2000)
    by_class, by_town = (
        X["x0"].groupby(keys).transform("median") for keys in ([y, X["town"]], X["town"])
    )
    assert CertifiedClassifier().fit(X.fillna({"x0": by_town}), y).certificate_.is_useful
    with pytest.raises(Refusal, match="'x0' has gaps that were filled"):
        CertifiedClassifier().fit(X.fillna({"x0": by_class}), y)


def messages(n, seed=0):
    rng = np.random.default_rng(seed)
    shares = 1 / (np.arange(3000) + 20)
    words = np.char.add("w", rng.choice(3000, (n, 25), p=shares / shares.sum()).astype(str))
    return words, rng.integers(2, size=n)


@pytest.mark.filterwarnings("ignore:The certified model predicts one class")
def test_copies_of_texts_are_refused_beside_a_category():
    words, y = messages(300)
    X = pd.DataFrame({"text": map(" ".join, words), "channel": np.resize([*"abc"], 300)})
    assert CertifiedClassifier().fit(X, y).certificate_.n_samples == 300
    rows = np.random.default_rng(0).permutation(1200) % 300
    for columns in (["text"], ["text", "channel"]):
        with pytest.raises(Refusal, match="repeat an earlier row"):
            CertifiedClassifier().fit(X[columns].iloc[rows].reset_index(drop=True), y[rows])


def test_form_letters_are_no_kin():
    rng = np.random.default_rng(0)
    forms = [f"{verb} order {{}} in town{{}} {when}" for verb in "abc" for when in ("now", "soon")]
    kinds = rng.integers(6, size=1500)
    texts = [forms[kind].format(rng.integers(9999), rng.integers(50)) for kind in kinds]
    model = CertifiedClassifier(make_pipeline(TfidfVectorizer(), RidgeClassifier()))
    assert model.fit(texts, (kinds % 2) ^ (rng.random(1500) < 0.1)).certificate_.risk_bound < 0.2


@pytest.mark.parametrize("steps", [[], [TruncatedSVD(20)]], ids=str)
def test_texts_that_differ_in_a_word_are_kin_to_a_model_that_counts_words(steps):
    model = CertifiedClassifier(make_pipeline(TfidfVectorizer(), *steps, SVC()))
    words, y = messages(1200)
    assert model.fit([*map(" ".join, words)], y).certificate_.risk_bound > 0.45
    rows = np.random.default_rng(0).permutation(1200) % 300
    variants = np.column_stack([words[rows, 1:], words[:, 0]])
    with pytest.raises(Refusal, match="texts have most of their words in common"):
        model.fit([*map(" ".join, variants)], y[rows])
    cells = FunctionTransformer(lambda records: [record["text"] for record in records])
    model.set_params(estimator=make_pipeline(cells, model.estimator))
    with pytest.raises(Refusal, match="texts have most of their words in common"):
        model.fit([{"text": " ".join(each)} for each in variants], y[rows])


@pytest.mark.filterwarnings("ignore:Column 'opened' is a date")
@pytest.mark.parametrize(
    "written", [45_000 + np.arange(2000) // 6, DAYS.strftime("export_%Y-%m.csv")]
)
def test_a_spreadsheets_days_and_dated_names_of_files_show_drift(written):
    X, y = worse_at_the_end(share=0.2)
    with pytest.raises(Refusal, match="rows change with 'opened'"):
        CertifiedClassifier(SVC()).fit(X.assign(opened=written), y)


def test_months_that_come_round_limit_the_sentence():
    X, y = source()
    months = pd.date_range("2020", periods=2000, freq="10h").month_name()
    for written, is_limited in [
        (months, True),
        (np.random.default_rng(0).permutation(months), False),
    ]:
        sentence = CertifiedClassifier().fit(X.assign(month=written), y).certificate_.sentence
        assert ("stretch of time that 'month' runs through" in sentence) == is_limited


def test_units_in_runs_limit_the_sentence_of_given_predictions():
    X, y = source()
    units = np.char.add("B", (np.arange(2000) // 80).astype(str))
    for written, is_limited in [
        (units, True),
        (np.random.default_rng(0).permutation(units), False),
    ]:
        certificate = certify_predictions(y, 1 * (X["x0"] > 1.5), X=X.assign(operator=written))
        assert ("'operator' has one of its 25 given values" in certificate.sentence) == is_limited


def test_holes_that_a_filter_has_left_in_the_index_limit_the_sentence():
    X, y = source(gaps=0.3)

    def sentence(rows):
        return CertifiedClassifier().fit(X.loc[rows], y[rows]).certificate_.sentence

    complete = X.dropna().index
    span = complete[-1] - complete[0] + 1
    assert f"pass the filter that left {len(complete):,} of {span:,} in" in sentence(complete)
    assert "pass the filter" in sentence(y.groupby(y).sample(300, random_state=0).index)
    assert "filter" not in sentence(y.sample(1000, random_state=0).index) + sentence(y.index[500:])


def test_the_top_of_a_sorted_table_limits_the_sentence():
    X, y = source()
    top = X.assign(confidence=abs(X["x0"] - 1.5)).nlargest(700, "confidence")
    certificate = certify_predictions(
        y[top.index], 1 * (top["x0"] > 1.5), X=top.assign(tags=[[]] * 700)
    )
    assert "pass the filter that left 700 of" in certificate.sentence


def test_check_says_what_its_verdict_rests_on():
    X, y = source(seed=1, gaps=0.3)
    assert not check(signed(), X, y).provisos
    complete = X.dropna()
    assert "only if new rows would pass the filter" in str(
        check(signed(), complete, y[complete.index])
    )


@pytest.mark.parametrize("has_classes", [True, False])
def test_gaps_that_a_regression_on_the_target_has_filled(has_classes):
    X, y = source(gaps=0.3, lead=1)
    X = X.round(2)
    y = y if has_classes else y + X["x1"] + np.random.default_rng(1).normal(0, 0.2, 2000)
    model, is_known = (
        CertifiedClassifier() if has_classes else CertifiedRegressor(),
        X["x0"].notna(),
    )

    def imputed(*others):
        rows = np.column_stack([X["x1"], X["x2"], *others])
        said = LinearRegression().fit(rows[is_known], X["x0"][is_known]).predict(rows)
        return X.assign(x0=X["x0"].where(is_known, said))

    assert model.fit(imputed(), y).certificate_.is_useful
    with pytest.raises(Refusal, match=r"'x0' .* as if an imputer had been given the target"):
        model.fit(imputed(y), y)


def test_kin_among_pictures_and_behind_a_choice_of_columns():
    X, y = visits(0)
    flat = FunctionTransformer(lambda pictures: pictures.reshape(len(pictures), -1))
    with pytest.raises(Refusal, match="nearly equal a row"):
        CertifiedClassifier(make_pipeline(flat, SVC())).fit(X[:, :4].reshape(-1, 2, 2), y)
    wide = np.c_[np.random.default_rng(1).normal(size=(3000, 100)), X[:, :4]]
    last = FunctionTransformer(lambda rows: rows[:, -4:])
    with pytest.raises(Refusal, match="in the columns that the model goes by"):
        CertifiedClassifier(make_pipeline(last, SVC())).fit(wide, y)


@pytest.mark.parametrize(("name", "is_limited"), [("rf_score", True), ("credit_score", False)])
def test_a_score_that_is_named_after_a_model_limits_the_sentence(name, is_limited):
    X, y = source(300)
    sentence = CertifiedClassifier().fit(X.rename(columns={"x0": name}), y).certificate_.sentence
    assert ("comes from no model that has learnt" in sentence) == is_limited


def test_an_imputer_may_have_had_the_classes_in_any_order():
    X, _ = source()
    grade = np.random.default_rng(1).integers(3, size=2000)
    measured = (X["x0"] + grade).round(2)
    X["x0"] = measured.where(X.index % 3 > 0, 0.3 * X["x1"] + grade)
    with pytest.raises(Refusal, match="as if an imputer had been given the target"):
        CertifiedClassifier().fit(X, np.array(["low", "medium", "high"])[grade])


@pytest.mark.parametrize("goal", [{"min_recall": {1: 0.85}}, {"cost": {1: 10}}], ids=str)
def test_a_rare_class_that_grows_harder_is_refused_under_its_goal(goal):
    rng, days = np.random.default_rng(0), pd.date_range("2024", periods=5000, freq="h")
    y = 1 * (rng.random(5000) < 0.1)
    X = pd.DataFrame(rng.normal(size=(5000, 2)), days).add_prefix("x")
    model = CertifiedClassifier(SVC(), **goal)
    assert model.fit(X.assign(x0=X["x0"] + 3.5 * y), y).certificate_.is_useful
    with pytest.raises(Refusal, match="rows change with their index"):
        model.fit(X.assign(x0=X["x0"] + np.repeat([3.5, 1.8], [3750, 1250]) * y), y)


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_saved_index_shows_a_filter_too(form, tmp_path, capsys):
    pytest.importorskip("pyarrow")
    X, y = source(gaps=0.3)
    for rows, is_limited in [(X.assign(y=y).dropna(), True), (X.assign(y=y), False)]:
        getattr(rows, f"to_{form}")(tmp_path / f"rows.{form}")
        assert main(["certify", str(tmp_path / f"rows.{form}")]) == 0
        assert ("pass the filter" in " ".join(capsys.readouterr().out.split())) == is_limited


def test_check_passes_over_columns_that_the_model_was_not_given():
    X, y = source(seed=1, gaps=0.05)
    assert check(signed(), X.assign(tags=[None, *[[1]] * 1999]), y).verdict == "confirmed"
    assert not check(signed(), X.join(pd.Series(X.index % 7, name=0))).drifted
