"""Tune both planes of a twin SVM, then turn its decision values into probabilities."""

from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_moons
from sklearn.metrics import log_loss

from pytsvm import TwinSVC, WarmGridSearchCV

X, y = make_moons(600, noise=0.3, random_state=0)
X_new, y_new = make_moons(2000, noise=0.3, random_state=1)

grid = {"C1": [0.1, 1, 10], "C2": [0.1, 1, 10], "gamma": [0.5, 2]}
search = WarmGridSearchCV(TwinSVC(), grid).fit(X, y)
model = CalibratedClassifierCV(search.best_estimator_, ensemble=False).fit(X, y)

print(f"Chosen: {search.best_params_}")
print(f"Log loss on new rows: {log_loss(y_new, model.predict_proba(X_new)):.3f}")
