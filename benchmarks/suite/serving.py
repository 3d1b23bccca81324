"""The commands as whole processes, and a few rows through a loaded model."""

import subprocess
import sys

import pandas as pd

from pytsvm import CertifiedClassifier, CertifiedRegressor, load, load_predictor, save

from .problems import dense_rows


def _mixed_frame(n_rows):
    X, y = dense_rows(n_rows)
    frame = pd.DataFrame(X).add_prefix("x")
    frame["x0"] = [f"kind {abs(round(2 * x))}" for x in frame["x0"]]
    return frame, y


class Serving:
    def setup_cache(self):
        """asv runs this once, in a folder that the benchmarks then start in."""
        X, y = _mixed_frame(600)
        save(CertifiedClassifier().fit(X, y), "classifier.model")
        save(CertifiedRegressor().fit(X, y + X["x1"]), "regressor.model")
        X.head(100).to_csv("rows.csv", index=False)
        X.assign(y=y).to_csv("training.csv", index=False)

    def setup(self):
        self.frame = pd.read_csv("rows.csv")
        self.row, self.records = self.frame.head(1), self.frame.to_dict("records")
        self.classifier, self.regressor = (
            load("classifier.model"),
            load_predictor("regressor.model"),
        )
        self.time_one_row_of_a_frame()
        self.time_intervals_of_dicts()

    def time_one_row_of_a_frame(self):
        self.classifier.predict(self.row)

    def time_small_frame(self):
        self.classifier.predict(self.frame)

    def time_intervals_of_dicts(self):
        self.regressor.predict_interval(self.records)

    def time_help_command(self):
        _run_command("--help")

    def time_predict_command(self):
        _run_command("predict", "classifier.model", "rows.csv")

    def time_certify_command(self):
        _run_command("certify", "training.csv")


def _run_command(*arguments):
    subprocess.run([sys.executable, "-m", "pytsvm", *arguments], check=True, capture_output=True)
