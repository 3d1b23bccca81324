"""Certify a model of a plain table, and keep it in a file with its certificate."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import pytsvm

X, y = load_digits(return_X_y=True, as_frame=True)
X, X_new, y, y_new = train_test_split(X, y, random_state=0)
pytsvm.save(pytsvm.CertifiedClassifier().fit(X, y), "digits.model")

model = pytsvm.load("digits.model")
print(model.certificate_.sentence)
print(f"Error on rows that were kept back: {1 - model.score(X_new, y_new):.1%}")
