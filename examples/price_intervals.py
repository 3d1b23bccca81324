"""From a table with text and gaps to certified price intervals, and to next year's check."""

import numpy as np
import pandas as pd

import pytsvm
from pytsvm.report import importances

rng = np.random.default_rng(0)


def sales(n_flats, inflation=1.0):
    """A price follows the area and the town, and not the door's number. Some areas are unknown."""
    area = rng.lognormal(4.2, 0.4, n_flats).round(1)
    town = rng.choice(["Bath", "Hull", "York"], n_flats)
    price = inflation * area * np.where(town == "Bath", 5000, 3000) * rng.lognormal(0, 0.1, n_flats)
    flats = pd.DataFrame({"area": area, "town": town, "door": rng.integers(1, 200, n_flats)})
    flats.loc[rng.random(n_flats) < 0.03, "area"] = np.nan
    return flats, price.round(-2)


model = pytsvm.CertifiedRegressor(coverage=0.9).fit(*sales(1500))
print(model.certificate_.sentence)
print("Columns, the most important first:", *importances(model))

X_new, y_new = sales(1000)
low, high = model.predict_interval(X_new).T
print(X_new.assign(low=low.round(-3), price=y_new, high=high.round(-3)).head())

next_year = pytsvm.check(model, *sales(500, inflation=1.2))
print(f"After prices have risen by a fifth, the certificate is {next_year.verdict}.")
