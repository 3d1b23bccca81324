"""Draw an SVM beside a twin SVM on two lines that cross. It needs matplotlib."""

import matplotlib.pyplot as plt
import numpy as np

from pytsvm import SVC, TwinSVC
from pytsvm.plot import BoundaryDisplay

rng = np.random.default_rng(0)
x, y = rng.uniform(-0.6, 1, 200), rng.integers(2, size=200)
X = np.column_stack([x, np.where(y, x, -x) + rng.normal(0, 0.03, 200)])

# With a small C1, each plane keeps close to its own class although the other class crosses it.
twin = TwinSVC(kernel="linear", C1=0.01, ridge=0.01, distance="perpendicular")
models = [SVC(kernel="linear"), twin]
figure, axes = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
for model, ax in zip(models, axes, strict=True):
    BoundaryDisplay.from_estimator(model.fit(X, y), X, y, ax=ax)
    ax.set_title(f"{type(model).__name__}: {model.score(X, y):.0%} right")
figure.savefig("twin_planes.png")
