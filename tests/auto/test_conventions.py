"""scikit-learn's checks of the conventions that estimators follow."""

import pytest
from sklearn.utils import estimator_checks

from pytsvm import AutoSVC, AutoSVR, ColumnWarper

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")


def expected_failures(estimator):
    """scikit-learn's own SVC fails these too. The other files here test the weights."""
    reason = "the knots, the batches and the folds come from the rows as they are given"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@estimator_checks.parametrize_with_checks(
    [ColumnWarper(), AutoSVC(), AutoSVR()], expected_failed_checks=expected_failures
)
def test_check(estimator, check):
    check(estimator)
