"""Generated tables whose structure is known."""

import numpy as np
import pandas as pd


def two_matter(n_rows, seed=0, n_noise=8):
    """Numbers that depend on the first two columns alone. The second has a heavy tail."""
    random = np.random.RandomState(seed)
    X = random.normal(size=(n_rows, 2 + n_noise))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.1 * random.normal(size=n_rows)
    X[:, 1] = np.exp(2 * X[:, 1])
    return X, y


def patients(n_patients=60, n_visits=6, seed=0):
    """The first three columns tell the patient, and the last tells a little of the outcome."""
    random = np.random.RandomState(seed)
    groups = np.repeat(np.arange(n_patients), n_visits)
    marks, risks = random.normal(size=(n_patients, 3)), random.normal(size=n_patients)
    X = np.column_stack([marks[groups], risks[groups] + 0.7 * random.normal(size=len(groups))])
    X[:, :3] += 0.01 * random.normal(size=(len(groups), 3))
    return X, risks[groups], groups


def customers(n_rows, seed=0):
    """A frame with text, dates and gaps, and a number that depends on three of its columns."""
    random = np.random.RandomState(seed)
    income = random.lognormal(10, 1, n_rows)
    plan = random.choice(["basic", "plus", "pro"], n_rows)
    days = random.randint(0, 1000, n_rows)
    y = np.log(income) - 10 + 2 * (plan == "pro") + 2 * (days > 500)
    X = pd.DataFrame(
        {
            "town": random.choice([f"town {at}" for at in range(20)], n_rows),
            "income": np.where(random.rand(n_rows) < 0.05, np.nan, income),
            "plan": plan,
            "joined": np.datetime64("2020-01-01") + days.astype("timedelta64[D]"),
            "shoe": random.normal(42, 2, n_rows),
        }
    )
    return X, y + 0.1 * random.normal(size=n_rows)
