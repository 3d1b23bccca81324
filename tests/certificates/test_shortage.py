"""A refusal for want of rows names a number that will probably do."""

import re

import numpy as np
import pytest
from certificates.samples import Cells

from pytsvm import CertifiedClassifier

pytestmark = pytest.mark.filterwarnings("ignore:.*predicts one class")

N_TRIES = 20
# A larger number is tried with this many rows, which can only do worse.
MOST_TRIED = 6000


class Ranked(Cells):
    def decision_function(self, X):
        return X[:, 1]

    def predict(self, X):
        return self.classes_[1 * (X[:, 1] > 0)]


def sample(n, seed, share, group_size):
    rng = np.random.default_rng(seed)
    groups = np.arange(n) // group_size
    y = (rng.random(n) < share)[groups]
    X = np.c_[np.zeros(n), rng.normal(size=n) + 2 * y - 1]
    return {"X": X, "y": 1 * y, "groups": groups if group_size > 1 else None}


@pytest.mark.parametrize(
    ("goal", "n", "share", "group_size"),
    [
        ({"min_recall": {1: 0.9}}, 300, 0.15, 1),
        ({"min_recall": {1: 0.9}}, 300, 0.3, 2),
        ({"min_precision": {1: 0.88}}, 200, 0.4, 1),
        ({"max_error": 0.07}, 200, 0.5, 1),
        ({"max_error": 0.07}, 240, 0.5, 3),
    ],
    ids=str,
)
def test_the_number_that_is_named_probably_does(goal, n, share, group_size):
    model, successes, slips = CertifiedClassifier(Ranked(), **goal), [], []
    for seed in range(N_TRIES):
        try:
            model.fit(**sample(n, seed, share, group_size))
            continue
        except ValueError as error:
            advice = re.search(r"about ([\d,]+) rows in all.*?then be about (\d+)%", str(error))
        if advice is None:  # the rows show too little of the model to promise anything
            continue
        n_named = int(advice[1].replace(",", ""))
        assert n_named > 2 * n
        try:
            model.fit(**sample(min(n_named, MOST_TRIED), 1000 + seed, share, group_size))
        except ValueError as error:
            successes.append("cannot be proved" not in str(error))
            continue
        successes.append(True)
        slips.append(model.certificate_.claimed[1].observed - int(advice[2]) / 100)
    assert len(successes) > N_TRIES / 2
    assert np.mean(successes) >= 0.7
    assert np.median(slips) > -0.1, "the partner rate is about as good as it was said to be"
