"""Turns the options into estimators. No choice here depends on a row's values."""

import argparse
import dataclasses
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm import GEPSVC, SVC, SVR, LeastSquaresTwinSVC, NonSymmetricSVC, TwinSVC, TwinSVR
from pytsvm.cli._arguments import REGRESSORS
from pytsvm.cli._values import RANDOM
from pytsvm.io import TableEncoder
from pytsvm.io.tables import Dataset

MODELS: dict[str, type[BaseEstimator]] = {
    "svm": SVC,
    "twin": TwinSVC,
    "ls-twin": LeastSquaresTwinSVC,
    "non-symmetric": NonSymmetricSVC,
    "gep": GEPSVC,
    "svr": SVR,
    "twin-svr": TwinSVR,
}
# A search fits 75 models, and more rows than these seldom change its choice.
MOST_TUNING_ROWS = 3_000


def predict_numbers(names: Sequence[str]) -> bool:
    """Return whether the named models are regressors, and refuse a mixture."""
    regressors = [name for name in names if name in REGRESSORS]
    others = [name for name in names if name not in REGRESSORS]
    if regressors and others:
        raise ValueError(
            f"--model {regressors[0]} predicts a number and --model {others[0]} a class, so they "
            "cannot be compared."
        )
    return bool(regressors)


def _parameters_of(name: str) -> list[str]:
    return list(MODELS[name]().get_params())


@dataclasses.dataclass(frozen=True)
class ModelOptions:
    """What the options say of every model of a run."""

    kernel: str
    settings: Mapping[str, Any]
    n_threads: int | None
    seed: int | None  # None leaves it to the library
    seed_is_random: bool
    takes_shortcuts: bool

    @classmethod
    def of(cls, args: argparse.Namespace, say: Callable[[str], None]) -> "ModelOptions":
        """A seed that is drawn is shown at once, so that it outlasts a failure."""
        seed, settings = args.seed, dict(args.set)
        if seed == RANDOM:
            seed = secrets.randbelow(2**31)
            say(f"Drew the seed {seed}.")
        return cls(
            kernel=settings.get("kernel", args.kernel),
            settings=settings,
            n_threads=args.threads,
            seed=seed,
            seed_is_random=args.seed == RANDOM,
            takes_shortcuts=not args.no_shortcuts,
        )

    def usual_models(self, is_numeric: bool) -> list[str]:
        """Name the SVM and then its twin, unless the settings are for the twin alone."""
        svm, twin = ("svr", "twin-svr") if is_numeric else ("svm", "twin")
        settings = set(self.settings)
        if settings <= set(_parameters_of(twin)) and not settings <= set(_parameters_of(svm)):
            return [twin, svm]
        return [svm, twin]

    def check_settings(self, names: Sequence[str]) -> None:
        """Refuse a --set that none of these models would notice."""
        known = list(dict.fromkeys(key for name in names for key in _parameters_of(name)))
        for key in self.settings:
            if key in known:
                continue
            message = (
                f"--set {key}: the parameters of {' and '.join(names)} are {', '.join(known)}."
            )
            owners = [name for name in MODELS if key in _parameters_of(name)]
            if owners:
                message += f" --model {owners[0]} has {key}."
            raise ValueError(message)

    def estimator(self, name: str, data: Dataset) -> BaseEstimator:
        params = {
            "kernel": self.kernel,
            "n_threads": self.n_threads,
            "random_state": self.seed or 0,
        }
        if self.kernel == "poly":
            params["coef0"] = 1.0  # without a constant the polynomial has no terms of lower degree
        params.update(self.settings)
        model = MODELS[name](**{key: params[key] for key in _parameters_of(name) if key in params})
        if name in REGRESSORS:
            model = TransformedTargetRegressor(regressor=model, transformer=StandardScaler())
        return Pipeline([("encode", TableEncoder(source=data.source)), ("model", model)])

    def tuning_rows(self, n_available: int) -> int | None:
        """Return how many rows to tune on, or None for all of them."""
        if self.takes_shortcuts and n_available > MOST_TUNING_ROWS:
            return MOST_TUNING_ROWS
        return None


def tuning_shortcut(n_tuning: int) -> str:
    return f"parameters are tuned on at most {n_tuning:,} rows"


def shortcut_sentence(shortcut: str) -> str:
    return f"To stay quick on this many rows, {shortcut} (--no-shortcuts turns this off)."


def show_params(params: Mapping[str, Any]) -> str:
    texts = []
    for name, value in params.items():
        shown = f"{value:.4g}" if isinstance(value, float) else str(value)
        texts.append(f"{name.rpartition('__')[2]}={shown}")
    return ", ".join(texts)
