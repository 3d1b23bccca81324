"""Certify a twin SVM on ten classes of digits, and keep it in a file with its certificate."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import pytsvm

X, X_new, y, y_new = train_test_split(*load_digits(return_X_y=True), random_state=0)
pytsvm.save(pytsvm.CertifiedClassifier(pytsvm.TwinSVC()).fit(X, y), "digits.model")

model = pytsvm.load("digits.model")
print(model.certificate_)
print(f"Error on rows that were kept back: {1 - model.score(X_new, y_new):.1%}")
