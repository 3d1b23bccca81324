import numpy as np
import pytest
from certificates import samples

from pytsvm import SVC, Certificate, CertifiedClassifier
from pytsvm.certificates import METHODS
from pytsvm.certificates._risks import ERROR, Predictions, Risk
from pytsvm.certificates._tally import Tally


def test_the_registry_holds_the_methods_in_order():
    assert list(METHODS) == samples.METHODS


def test_an_unknown_method_is_never_taken_for_another():
    fields = CertifiedClassifier(SVC()).fit(*samples.blobs(40)).certificate_.to_dict()
    with pytest.raises(ValueError, match="'bootstrap' is not one of pac-bayes"):
        Certificate.from_dict(fields | {"method": "bootstrap"})


def test_a_risk_is_measured_on_the_rows_that_meet_its_condition():
    rows = Predictions.of(np.array(list("aaabbb")), np.array(list("abbbba")))
    missed = Risk("miss", "", "", ERROR.loss, lambda rows, _: rows.y == "a")
    assert [risk.measure(rows) for risk in (ERROR, missed)] == [Tally(3, 6), Tally(2, 3)]
    assert missed.measure(Predictions.joined([rows, rows])) == Tally(4, 6)
