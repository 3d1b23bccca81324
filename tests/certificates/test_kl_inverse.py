import itertools

import mpmath
import numpy as np
import pytest

from pytsvm import kl_inverse


def check_root(q, c):
    """kl grows with p, so its values at p and just below p place the true root between them."""
    p = float(kl_inverse(q, c))
    with mpmath.workdps(400):
        q, c = mpmath.mpf(q), mpmath.mpf(c)

        def kl(p):
            if p == 1:
                return mpmath.inf if q < 1 else 0
            first = q * mpmath.log(q / p) if q > 0 else 0
            return first + (1 - q) * (mpmath.log1p(-q) - mpmath.log1p(-p))

        assert q <= p <= 1
        assert p == 1 or kl(mpmath.mpf(p)) >= c, "below the root"
        lower = mpmath.mpf(p) * (1 - mpmath.mpf("1e-12")) - mpmath.mpf("1e-80")
        assert lower <= q or kl(lower) <= c, "too far above the root"


def test_extremes():
    rates = [0, 5e-324, 1e-300, 1e-100, 1e-30, 1e-16, 1e-9, 1e-3, 0.5, 0.999, 1 - 1e-9, 1 - 2**-53]
    divergences = [5e-324, 1e-300, 1e-100, 1e-32, 1e-24, 1e-17, 1e-16, 1e-9, 1e-3, 1, 30, 37, 1e300]
    for q, c in itertools.product([*rates, 1], divergences):
        check_root(q, c)


def test_random_arguments():
    rng = np.random.default_rng(0)
    small = 10 ** rng.uniform(-16, 0, 400)
    for q in np.concatenate([rng.uniform(size=400), small, 1 - small]):
        check_root(q, 10 ** rng.uniform(-22 if rng.random() < 0.5 else -5, 1.7))


def test_closed_forms():
    assert kl_inverse(0, 0.3) == pytest.approx(1 - np.exp(-0.3), abs=1e-14)
    assert kl_inverse(1, 0.3) == 1
    assert kl_inverse(0.3, 0) == 0.3
    assert kl_inverse([0, 0.3], np.inf).tolist() == [1, 1]


def test_broadcasts():
    q, c = np.array([[0.1], [0.2]]), np.array([0.01, 0.1, 1.0])
    assert kl_inverse(q, c).tolist() == [[kl_inverse(a, b) for b in c] for a in q[:, 0]]
    assert isinstance(kl_inverse(0.1, 1), float)
    assert kl_inverse(np.empty((0, 3)), c).shape == (0, 3)
    long = np.linspace(0, 1, 10_000)
    assert np.array_equal(kl_inverse(long[::-1], 0.1)[::-1], kl_inverse(long, 0.1))


@pytest.mark.parametrize(
    ("q", "c", "cause"),
    [
        (np.nan, 1, "q between"),
        (-1e-9, 1, "q between"),
        ([0.5, 1.1], 1, "q between"),
        (0.5, np.nan, "c at least"),
        (0.5, -1e-9, "c at least"),
        (0.5j, 1, "complex"),
        ([0.1, 0.2], [1, 2, 3], "shape"),
    ],
)
def test_bad_arguments(q, c, cause):
    with pytest.raises(ValueError, match=cause):
        kl_inverse(q, c)
