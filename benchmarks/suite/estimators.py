"""Fitting and predicting."""

import pytsvm
from pytsvm import GEPSVC, SVC, SVR, NuSVC, NuSVR, OneClassSVM, TwinSVC, TwinSVR, WarmGridSearchCV

from .problems import ModelOnProblem, dense_rows, image_rows, small_classes


class Fit(ModelOnProblem):
    def time_fit(self, *_):
        self.model.fit(self.X, self.y)

    peakmem_fit = time_fit


class Predict(ModelOnProblem):
    params = (["svm", "twin"], ["short-rows", "long-rows", "sparse", "ten-classes"])

    def setup(self, model, problem):
        super().setup(model, problem)
        # A small fit, so that the peak of memory is the prediction's.
        self.model.fit(self.X[:1000], self.y[:1000])
        self.row = self.X[:1]
        self.model.predict(self.row)

    def time_predict(self, *_):
        self.model.predict(self.X)

    peakmem_predict = time_predict

    def time_predict_one_row(self, *_):
        self.model.predict(self.row)


class FitFamily:
    params = (["svr", "nu-svr", "nu-svc", "one-class", "probability"],)
    param_names = ("model",)

    def setup(self, model):
        self.X, self.y = dense_rows(5000)
        self.model = {
            "svr": SVR(),
            "nu-svr": NuSVR(),
            "nu-svc": NuSVC(),
            "one-class": OneClassSVM(),
            "probability": SVC(probability=True),
        }[model]

    def time_fit(self, _):
        self.model.fit(self.X, self.y)

    peakmem_fit = time_fit


class HardFit:
    params = (["large-c", "noisy-long-rows", "many-classes", "linear-long-rows", "small-ridge"],)
    param_names = ("case",)

    def setup(self, case):
        self.model, make_rows = {
            "large-c": (SVC(C=1000), lambda: dense_rows(5000, 12)),
            "noisy-long-rows": (SVC(C=10), lambda: image_rows(4000)),
            "many-classes": (SVC(), lambda: small_classes(200, 5)),
            "linear-long-rows": (SVC(kernel="linear"), lambda: image_rows(1600)),
            "small-ridge": (TwinSVC(ridge=0.01, cache_size=20), lambda: dense_rows(5000)),
        }[case]
        self.X, self.y = make_rows()

    def time_fit(self, _):
        self.model.fit(self.X, self.y)

    peakmem_fit = time_fit


class CellSized:
    params = (["svm", "svr", "twin"], ["rbf", "laplace"])
    param_names = ("model", "kernel")

    def setup(self, model, kernel):
        self.X, self.y = dense_rows(3000, 16)
        self.model = {"svm": SVC(C=10), "svr": SVR(), "twin": TwinSVC()}[model]
        self.model.set_params(kernel=kernel, n_threads=1)

    def time_fit(self, *_):
        self.model.fit(self.X, self.y)


class Cells:
    def setup(self):
        self.X, self.y = dense_rows(40_000, 16)
        self.model = pytsvm.LocalSVC(SVC(kernel="laplace")).fit(self.X, self.y)

    def time_fit(self):
        self.model.fit(self.X, self.y)

    peakmem_fit = time_fit

    def time_predict(self):
        self.model.predict(self.X)


class FixedRank:
    def setup(self):
        self.X, self.y = dense_rows(30_000)

    def time_fit(self):
        TwinSVC(rank=200, random_state=0).fit(self.X, self.y)

    peakmem_fit = time_fit


class TwinFamily:
    params = (["sparse-twin", "twin-svr", "gep", "gep-rank"],)
    param_names = ("model",)

    def setup(self, model):
        self.model, n_rows = {
            "sparse-twin": (TwinSVC(epsilon=0.1), 2000),
            "twin-svr": (TwinSVR(), 1500),
            "gep": (GEPSVC(), 800),
            "gep-rank": (GEPSVC(rank=200), 10_000),
        }[model]
        self.X, self.y = dense_rows(n_rows)
        if model == "twin-svr":
            self.y = self.y + self.X[:, 0]

    def time_fit(self, _):
        self.model.fit(self.X, self.y)

    peakmem_fit = time_fit


class Search:
    def setup(self):
        self.X, self.y = dense_rows(1000)

    def time_twin_grid(self):
        grid = {"C1": [0.1, 1, 10], "C2": [0.1, 1, 10], "gamma": [0.02, 0.1]}
        WarmGridSearchCV(TwinSVC(), grid, cv=3).fit(self.X, self.y)

    peakmem_twin_grid = time_twin_grid
