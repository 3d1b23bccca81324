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

from pytsvm import (
    GEPSVC,
    SVC,
    SVR,
    AutoSVC,
    AutoSVR,
    LeastSquaresTwinSVC,
    NonSymmetricSVC,
    OneClassSVM,
    TwinSVC,
    TwinSVR,
)
from pytsvm.cli._arguments import DETECTOR, REGRESSORS
from pytsvm.cli._values import RANDOM
from pytsvm.io import Dataset, TableEncoder

MODELS: dict[str, type[BaseEstimator]] = {
    "svm": SVC,
    "twin": TwinSVC,
    "ls-twin": LeastSquaresTwinSVC,
    "non-symmetric": NonSymmetricSVC,
    "gep": GEPSVC,
    "svr": SVR,
    "twin-svr": TwinSVR,
    DETECTOR: OneClassSVM,
}
TABLE_MODELS: dict[str, type[BaseEstimator]] = {
    "svm": AutoSVC,
    "twin": AutoSVC,
    "ls-twin": AutoSVC,
    "svr": AutoSVR,
    "twin-svr": AutoSVR,
}
_SET_BY_THE_COMMAND = ("model", "model_params", "source")
_AUTO = "auto"
_DETECTOR_NU = 0.05
# A search fits 75 models, and more rows than these seldom change its choice.
MOST_TUNING_ROWS = 3_000


def _parameters_of(name: str) -> list[str]:
    return list(MODELS[name]().get_params())


def _table_parameters(name: str) -> list[str]:
    return [key for key in TABLE_MODELS[name]().get_params() if key not in _SET_BY_THE_COMMAND]


def _only(names: Sequence[str], params: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in params.items() if name in names}


def set_verbose(model: BaseEstimator, is_verbose: bool) -> None:
    """Turn progress bars on or off, in the model and in the models that are its parameters."""
    names = [name for name in model.get_params() if name.rpartition("__")[2] == "verbose"]
    # That of a Pipeline prints lines on standard output.
    owners = model.get_params() | {"": model}
    names = [name for name in names if not isinstance(owners[name.rpartition("__")[0]], Pipeline)]
    model.set_params(**dict.fromkeys(names, is_verbose))


@dataclasses.dataclass(frozen=True)
class ModelOptions:
    """What the options say of every model of a run."""

    kernel: str | None  # None means the table model wherever there is one, and else RBF
    settings: Mapping[str, Any]
    n_threads: int | None
    seed: int | None  # None leaves it to the library
    seed_is_random: bool
    takes_shortcuts: bool

    @classmethod
    def of(cls, args: argparse.Namespace, say: Callable[[str], None]) -> "ModelOptions":
        """A seed that is drawn is shown at once, so that it outlasts a failure."""
        seed, settings = args.seed, dict(args.set)
        kernel = settings.pop("kernel", args.kernel)
        if seed == RANDOM:
            seed = secrets.randbelow(2**31)
            say(f"Drew the seed {seed}.")
        return cls(
            kernel=kernel,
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
        if settings <= set(self._settable(twin)) and not settings <= set(self._settable(svm)):
            return [twin, svm]
        return [svm, twin]

    def check_settings(self, names: Sequence[str]) -> None:
        """Refuse a --set that none of these models would notice."""
        known = list(dict.fromkeys(key for name in names for key in self._settable(name)))
        for key in self.settings:
            if key in known:
                continue
            message = (
                f"--set {key}: the parameters of {' and '.join(names)} are {', '.join(known)}."
            )
            owners = [name for name in MODELS if key in self._settable(name)]
            if owners:
                message += f" --model {owners[0]} has {key}."
            raise ValueError(message)

    def is_table_model(self, name: str) -> bool:
        if self.kernel == _AUTO and name not in TABLE_MODELS:
            raise ValueError(
                f"--kernel auto is for {', '.join(TABLE_MODELS)}. --model {name} takes any other."
            )
        return self.kernel in (None, _AUTO) and name in TABLE_MODELS

    def estimator(self, name: str, data: Dataset) -> BaseEstimator:
        if self.is_table_model(name):
            return self._table_model(name, data)
        params = {"kernel": "rbf" if self.kernel is None else self.kernel, **self._resources}
        if self.kernel == "poly":
            params["coef0"] = 1.0  # without a constant the polynomial has no terms of lower degree
        if name == DETECTOR:
            params["nu"] = _DETECTOR_NU
        model = MODELS[name](**_only(_parameters_of(name), params | dict(self.settings)))
        if name in REGRESSORS:
            model = TransformedTargetRegressor(regressor=model, transformer=StandardScaler())
        return Pipeline([("encode", TableEncoder(source=data.source)), ("model", model)])

    def _table_model(self, name: str, data: Dataset) -> BaseEstimator:
        own = _table_parameters(name)
        of_last_step = [key for key in _parameters_of(name) if key not in own]
        return TABLE_MODELS[name](
            name,
            model_params=_only(of_last_step, self.settings) or None,
            source=data.source,
            **_only(own, self._resources | dict(self.settings)),
        )

    @property
    def _resources(self) -> dict[str, Any]:
        return {"n_threads": self.n_threads, "random_state": self.seed or 0}

    def _settable(self, name: str) -> list[str]:
        is_table_model = self.kernel in (None, _AUTO) and name in TABLE_MODELS
        return _parameters_of(name) + (_table_parameters(name) if is_table_model else [])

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
