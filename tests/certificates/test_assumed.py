"""Each word of `assume` settles its own refusals alone, and joins the sentence."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_selection import SelectKBest

from pytsvm import SVC, CertifiedClassifier, certify, certify_predictions, check, load, save, verify
from pytsvm.certificates._assumptions import PROVISO_OF
from pytsvm.cli import main
from pytsvm.exceptions import Refusal


def table(seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(1500, 5))).add_prefix("x")
    return X, X["x0"] + rng.normal(size=1500) > 0


def filled():
    X, y = table()
    gaps = X["x1"].mask(np.arange(1500) % 3 == 0)
    return X.assign(x1=gaps.fillna(gaps.groupby(y).transform("mean"))), y


def fit(X, y, time=None, **options):
    return CertifiedClassifier(SVC(), **options).fit(X, y, time=time).certificate_


def measured(**options):
    return fit(*filled(), **options)


def unselected(**options):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    return fit(SelectKBest(k=20).fit_transform(rng.normal(size=(200, 4000)), y), y, **options)


def unseen(**options):
    X, y = table()
    model = HistGradientBoostingClassifier().fit(X[:1000], y[:1000])
    return certify(model, X[100:1100], y[100:1100], "holdout", **options)


def same_period(**options):
    X, y = table()
    y = pd.concat([X["x0"][:1300] > 0, ~y[1300:]])
    return fit(X, y, pd.date_range("2024-01-01", periods=1500), **options)


CASES = dict(zip(PROVISO_OF, [measured, unselected, unseen, same_period], strict=True))


@pytest.mark.parametrize("word", CASES)
def test_only_the_word_that_a_refusal_names_settles_it(word):
    others = [other for other in CASES if other != word]
    with pytest.raises(Refusal, match=rf"assume=\['{word}'\]"):
        CASES[word](allow_copies=True, assume=others)
    sentence = CASES[word](assume=[word]).sentence
    assert [each for each, proviso in PROVISO_OF.items() if proviso in sentence] == [word]


def test_no_word_lets_copies_pass():
    X, y = table()
    rows = np.r_[:1500, :1500]
    with pytest.raises(Refusal, match="allow_copies=True"):
        fit(X.to_numpy()[rows], y.to_numpy()[rows], assume=list(CASES))


@pytest.mark.parametrize("assume", ["measured", ["copies"], True])
def test_other_words_are_refused(assume):
    X, y = table()
    model = CertifiedClassifier(SVC()).fit(X, y)
    for way in (
        lambda: fit(X, y, assume=assume),
        lambda: certify_predictions(y, y, assume=assume),
        lambda: check(model, *table(1), assume=assume),
        lambda: check(model, table(1)[0], assume=assume),
    ):
        with pytest.raises(ValueError, match=r"assume.*a list of some of 'measured'"):
            way()


def test_the_proviso_is_stored_and_says_nothing_of_later_rows(tmp_path):
    X, y = table(1)
    save(CertifiedClassifier(SVC(), assume=["measured"]).fit(X, y), tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.assume == ["measured"]
    assert PROVISO_OF["measured"] in model.certificate_.sentence
    assert verify(model, X, y).confirmed
    with pytest.raises(Refusal, match="measured"):
        check(model, *filled())
    later = check(model, *filled(), assume=["measured"])
    assert PROVISO_OF["measured"] in later.certificate.sentence


def test_the_command_names_its_own_option(tmp_path, capsys):
    X, y = filled()
    X.assign(label=y).to_csv(tmp_path / "rows.csv", index=False)
    command = ["certify", str(tmp_path / "rows.csv"), "--kernel=rbf", "--method=holdout"]
    assert main([*command, "--allow-copies"]) == 2
    assert "--assume measured" in " ".join(capsys.readouterr().err.split())
    assert main([*command, "--assume", "measured"]) == 0
    assert PROVISO_OF["measured"] in " ".join(capsys.readouterr().out.split())


def test_a_model_that_learns_from_the_given_rows_is_not_said_to_have_seen_none():
    assert PROVISO_OF["unseen"] not in fit(*table(), assume=["unseen"]).sentence
