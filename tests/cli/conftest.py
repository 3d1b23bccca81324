from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from pytsvm.cli import main


class Outcome(NamedTuple):
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        found = main([str(argument) for argument in arguments])
        outcome = Outcome(*capsys.readouterr())
        assert found == status, outcome.err
        return outcome

    return run


@pytest.fixture(scope="session")
def make_loans():
    """Rows with numbers, gaps and text, each of which bears on the label."""

    def make_loans(n_rows=120, seed=0):
        random = np.random.default_rng(seed)
        income, debt = random.normal(size=(2, n_rows))
        home = random.choice(["own", "rent", "parents"], n_rows)
        score = income - debt + 2 * (home == "own") + random.normal(0, 0.3, n_rows)
        return pd.DataFrame(
            {
                "income": (30_000 + 9_000 * income).round(2),
                "home": home,
                "debt ratio": np.where(random.random(n_rows) < 0.05, np.nan, debt.round(4)),
                "repaid": np.where(score > 0.5, "yes", "no"),
            }
        )

    return make_loans


@pytest.fixture(scope="session")
def make_stays():
    """Stays in a hospital, in the order of their dates. Under 45, nothing tells who is sick."""

    def make_stays(n_rows=1200, seed=0, oldest=90):
        random = np.random.default_rng(seed)
        age, marker = random.integers(30, oldest, n_rows), random.normal(size=n_rows).round(3)
        is_sick = np.where(age < 45, random.random(n_rows) < 0.5, marker > 0)
        days = pd.to_timedelta(np.sort(random.integers(700, size=n_rows)), "D")
        return pd.DataFrame(
            {
                "admitted": pd.Timestamp("2023-01-01") + days,
                "age": age,
                "sex": random.choice(["F", "M"], n_rows),
                "marker": marker,
                "outcome": np.where(is_sick, "sick", "well"),
            }
        )

    return make_stays
