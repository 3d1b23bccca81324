"""Pickles that hold the state which `save` writes, and so name no private class."""

import inspect
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sklearn.base import BaseEstimator

from pytsvm._support._state import FORMAT, StateReader


class StatefulEstimator(BaseEstimator):
    """An estimator whose fitted attributes are set together, and are stored as one flat state."""

    _fitted_names: tuple[str, ...] = ()

    def _get_state(self) -> dict[str, Any]:
        raise NotImplementedError

    def _pickled_state(self) -> dict[str, Any]:
        """Return the state, with any object that a pickle can hold but a model file cannot."""
        return self._get_state()

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        """Return the fitted attributes that a state stands for."""
        raise NotImplementedError

    def _check_parameters(self) -> None:
        """Raise a ValueError that names the first parameter that is not valid."""

    def _set_state(self, state: Mapping[str, Any]) -> None:
        self._check_parameters()
        self._set_fitted(self._read_state(StateReader(state)))

    def _set_fitted(self, attributes: Mapping[str, Any]) -> None:
        """Replace the fitted attributes in one step, so that Ctrl-C leaves one whole model."""
        stale = set(self._fitted_names) - attributes.keys()
        self.__dict__.update(attributes, _fitted_names=tuple(attributes))
        for name in stale:
            self.__dict__.pop(name, None)

    def _column_attributes(self) -> dict[str, Any]:
        """Return the two attributes that scikit-learn's checks of X set, as far as it has them."""
        names = ("n_features_in_", "feature_names_in_")
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def _column_state(self) -> dict[str, Any]:
        return {name.removesuffix("_in_"): v for name, v in self._column_attributes().items()}

    def _other_attributes(self) -> dict[str, Any]:
        """Return the parameters, and whatever else a fit did not set."""
        fitted = {"_fitted_names", *self._fitted_names}
        return {name: value for name, value in vars(self).items() if name not in fitted}

    def __getstate__(self) -> dict[str, Any]:
        fitted = {"_state": (FORMAT, self._pickled_state())} if self._fitted_names else {}
        return self._other_attributes() | fitted

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        version, state = attributes.pop("_state", (FORMAT, None))
        if version > FORMAT:
            raise ValueError(f"This pickle is in format {version}, which needs a newer pytsvm.")
        # A parameter that was added after the pickle was made has its default.
        cls: type = type(self)
        self.__dict__.update(_defaults(cls) | attributes)
        if state is not None:
            self._set_fitted(self._read_state(StateReader(state, is_pickle=True)))


@lru_cache(maxsize=64)
def _defaults(cls: type) -> dict[str, Any]:
    """Return the default parameters of pytsvm's class, which `cls` is or derives from."""
    own = next(kind for kind in cls.__mro__ if kind.__module__.partition(".")[0] == "pytsvm")
    parameters = inspect.signature(own).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}
