"""Prove a sensitivity of 90% for a rare condition, with several visits of each patient."""

import numpy as np

import pytsvm

rng = np.random.default_rng(0)


def visits(n_patients):
    """Each patient comes one to four times, and looks much the same each time."""
    is_sick = rng.random(n_patients) < 0.15
    traits = rng.normal(size=(n_patients, 4)) + 1.6 * is_sick[:, None]
    patient = np.repeat(np.arange(n_patients), rng.integers(1, 5, n_patients))
    X = traits[patient] + 0.3 * rng.normal(size=(len(patient), 4))
    return X, np.where(is_sick[patient], "sick", "well"), patient


X, y, patient = visits(2000)
model = pytsvm.CertifiedClassifier(min_recall={"sick": 0.9}).fit(X, y, groups=patient)
print(model.certificate_.sentence)

X_new, y_new, _ = visits(5000)
for label in model.classes_.tolist():
    proved = model.certificate_.bound("recall", label).low
    found = np.mean(model.predict(X_new[y_new == label]) == label)
    print(f"Recall of {label}: proved above {proved:.3f}, and {found:.3f} on new patients")
