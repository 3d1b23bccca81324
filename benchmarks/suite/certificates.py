"""Certifying, and the inverse of the KL divergence under it."""

import numpy as np

from pytsvm import CertifiedClassifier, certify, kl_inverse

from .problems import MODELS, dense_rows


class KLInverse:
    def setup(self):
        rng = np.random.default_rng(0)
        self.q = rng.uniform(0, 0.5, 1_000_000)
        self.c = 10 ** rng.uniform(-4, 0, len(self.q))

    def time_one_value(self):
        kl_inverse(0.1, 0.02)

    def time_million_values(self):
        kl_inverse(self.q, self.c)

    peakmem_million_values = time_million_values


class TuneAndCertify:
    params = (["svm", "twin"], ["pick-to-learn", "holdout", "pac-bayes", "prior-pac-bayes"])
    param_names = ("model", "method")

    def setup(self, model, method):
        self.X, self.y = dense_rows(1000)
        self.model = CertifiedClassifier(
            MODELS[model](), method=method, param_grid="auto", random_state=0
        )

    def time_fit(self, *_):
        self.model.fit(self.X, self.y)

    peakmem_fit = time_fit


class CertifyFitted:
    params = ("svm", "twin")
    param_names = ("model",)

    def setup(self, model):
        self.X, self.y = dense_rows(4000)
        self.model = MODELS[model](gamma=0.05).fit(self.X, self.y)

    def time_pac_bayes(self, _):
        certify(self.model, self.X, self.y, method="pac-bayes", n_candidates=1)
