"""scikit-learn's checks of the conventions that estimators follow."""

import pytest
from estimators.samples import CLASSIFIERS, planes_may_collapse
from sklearn.utils.estimator_checks import parametrize_with_checks

from pytsvm import SVC, LeastSquaresTwinSVC, TwinSVC

pytestmark = [
    planes_may_collapse,
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning"),
]


def expected_failures(estimator):
    """scikit-learn's own SVC fails both. test_weights.py shows the equivalence at a fixed gamma."""
    reason = "gamma='scale' and the landmarks come from the rows as given, whatever their weights"
    if estimator.gamma != "scale":
        return {}
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@parametrize_with_checks(
    [
        *(Classifier() for Classifier in CLASSIFIERS),
        SVC(kernel="precomputed", gamma=1.0, tol=1e-9),
        TwinSVC(rank=30, multi_class="ovr", distance="perpendicular"),
        LeastSquaresTwinSVC(kernel="linear", gamma=1.0, penalty="coef", tol=1e-9),
    ],
    expected_failed_checks=expected_failures,
)
def test_check(estimator, check):
    check(estimator)
