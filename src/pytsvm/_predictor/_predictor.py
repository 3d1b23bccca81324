"""The function that a fitted model computes, as plain data that the core runs."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytsvm import _core
from pytsvm._columns import (
    category_key,
    check_converted,
    check_types,
    converted_columns,
)
from pytsvm._predictor._folding import Folding, folding_for
from pytsvm._predictor._models import Classes, Constant, Numbers, Planes
from pytsvm._predictor._plain import NOT_IN_TREE, Part, digest, to_tree
from pytsvm._predictor._rows import read_cells
from pytsvm._predictor._scales import column_scales
from pytsvm._predictor._steps import ColumnKind, Columns, Encode, Floats, Indicators, Step
from pytsvm._support import cached_attribute, public_in, usable_threads


@dataclass(frozen=True, eq=False)
class Notes:
    """What travels with a predictor, and changes none of its predictions."""

    certificate: Mapping[str, Any] | None = None  # Certificate.to_dict()
    sentence: str | None = None
    source: Mapping[str, Any] | None = None  # how the command read the training file
    population: Mapping[str, Any] | None = None  # a summary of the certifying rows


class Answers(NamedTuple):
    """All that a predictor says about some rows. What it does not have is None."""

    predictions: NDArray[Any]
    scores: Floats
    probabilities: Floats | None
    accepted: NDArray[np.bool_] | None
    interval: Floats | None


@public_in("pytsvm")
@dataclass(frozen=True, eq=False, repr=False)
class Predictor(Part, type_name="predictor"):
    """The function in a model file, which the C++ library runs without scikit-learn.

    :func:`load_predictor` returns one. It never changes, and serves any number of threads.

    Its methods take an array, a list of rows, a sparse matrix, a data frame, a dict for one row, or
    a list of dicts. Frames and dicts are matched by name, and other names in them are ignored. A
    gap is None, NaN or the empty text. A date is a date object or an ISO text; in an array of
    numbers it is the days since 1970, and a duration is a number of days.

    Attributes
    ----------
    columns, steps, centres, models, output
        The function, as the page on the model file describes it.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.pipeline import make_pipeline
    >>> from pytsvm import SVC, load_predictor, save
    >>> from pytsvm.io import TableEncoder
    >>> X = pd.DataFrame({"age": [20, 25, 50, 60], "home": ["rent", "rent", "own", "own"]})
    >>> save(make_pipeline(TableEncoder(), SVC()).fit(X, ["no", "no", "yes", "yes"]), "a.model")
    >>> load_predictor("a.model").predict([{"age": 55, "home": "Own"}]).tolist()
    ['yes']
    """

    columns: Columns
    steps: tuple[Step, ...]
    centres: Floats | None
    models: tuple[Planes | Constant, ...]
    output: Classes | Numbers
    notes: Notes = field(default=Notes(), metadata=NOT_IN_TREE)

    # What it is

    @property
    def digest(self) -> str:
        """The SHA-256 of the function, in hexadecimal digits."""
        return digest(self)

    @property
    def n_features(self) -> int:
        """The number of columns. If `takes_wider_rows`, it is the least."""
        return self.columns.count

    @property
    def takes_wider_rows(self) -> bool:
        """Whether rows may have further columns, as those of a LIBSVM file may."""
        return self.columns.open

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The names of the columns, if the model was fitted on a table that had them."""
        return self.columns.names

    @property
    def column_kinds(self) -> tuple[ColumnKind, ...]:
        """For each column "number", "date", "text", or "unused" if the model does not read it."""
        return self.columns.kinds or tuple(map(self.columns.kind, range(self.columns.count)))

    @property
    def categories(self) -> dict[int, tuple[str, ...]]:
        """The texts that the model knows, under the position of each column of text."""
        known: dict[int, dict[Any, None]] = {}
        for block in self.text_indicators():
            known.setdefault(block.column, {}).update(dict.fromkeys(block.categories))
        return {column: tuple(texts) for column, texts in known.items()}

    @property
    def classes(self) -> NDArray[Any] | None:
        """The labels, or None for a regressor. A one-class model has -1, for an outlier, and 1."""
        return self.output.as_array() if isinstance(self.output, Classes) else None

    @property
    def certificate(self) -> Mapping[str, Any] | None:
        """The certificate's ``to_dict()``, if the model is certified."""
        return self.notes.certificate

    @property
    def sentence(self) -> str | None:
        """The certificate's sentence, as it was when the model was saved."""
        return self.notes.sentence

    @property
    def source(self) -> Mapping[str, Any] | None:
        """How the training file was read, if a command read it."""
        return self.notes.source

    @property
    def population(self) -> Mapping[str, Any] | None:
        """The certified model's ``population_.to_dict()``, if it has one."""
        return self.notes.population

    @property
    def has_probabilities(self) -> bool:
        """Whether `predict_proba` works."""
        if isinstance(self.output, Classes) and self.output.calibration is not None:
            return True
        planes = [model for model in self.models if isinstance(model, Planes)]
        return bool(planes) and all(model.sigmoids is not None for model in planes)

    @property
    def scores_pairs(self) -> bool:
        """Whether there is a score for each pair of classes, rather than for each class."""
        return any(isinstance(model, Planes) and model.rule.gives_pairs for model in self.models)

    @property
    def column_scales(self) -> dict[int, tuple[float, float]]:
        """By its position, the mean and the deviation that standardise each column of numbers."""
        return column_scales(self.columns, self.steps)

    @property
    def may_abstain(self) -> bool:
        """Whether `accepts` can be false."""
        return isinstance(self.output, Classes) and self.output.min_lead is not None

    @property
    def has_interval(self) -> bool:
        """Whether `predict_interval` works."""
        return isinstance(self.output, Numbers) and self.output.interval is not None

    # Running it

    def predict(self, X: Any, n_threads: int | None = None) -> NDArray[Any]:
        """Return each row's label, or a regressor's number."""
        if isinstance(self.output, Numbers):
            return self.decision_function(X, n_threads)
        return self._labels.take(self.classify(X, n_threads))

    def classify(self, X: Any, n_threads: int | None = None) -> NDArray[np.integer[Any]]:
        """Return the position of each row's label in `classes`."""
        return self._run(X, ("class",), n_threads)["class"]

    def decision_function(self, X: Any, n_threads: int | None = None) -> Floats:
        """Return one score for each row, or with more than two classes a row of them."""
        return self._run(X, ("scores",), n_threads)["scores"]

    def predict_proba(self, X: Any, n_threads: int | None = None) -> Floats:
        """Return the probability of each of `classes`, for each row."""
        if not self.has_probabilities:
            raise ValueError("This model has no probabilities. Fit it with probability=True.")
        return self._run(X, ("probabilities",), n_threads)["probabilities"]

    def accepts(self, X: Any, n_threads: int | None = None) -> NDArray[np.bool_]:
        """Return False for each row on which the model abstains. `predict` labels those too."""
        return self._run(X, ("accepted",), n_threads)["accepted"]

    def predict_interval(self, X: Any, n_threads: int | None = None) -> Floats:
        """Return the lower and the upper end of a certified regressor's interval, for each row."""
        if not self.has_interval:
            raise ValueError("Only a certified regressor has intervals.")
        return self._run(X, ("interval",), n_threads)["interval"]

    def answer(self, X: Any, n_threads: int | None = None) -> Answers:
        """Return all that the other methods give, in one pass over the rows.

        The result has the attributes `predictions`, `scores`, `probabilities`, `accepted` and
        `interval`. Each of the last three is None if the model has no such thing.
        """
        is_wanted = {
            "class": isinstance(self.output, Classes),
            "scores": True,
            "probabilities": self.has_probabilities,
            "accepted": self.may_abstain,
            "interval": self.has_interval,
        }
        found = self._run(X, tuple(name for name in is_wanted if is_wanted[name]), n_threads)
        return Answers(
            predictions=self._labels.take(found["class"]) if "class" in found else found["scores"],
            scores=found["scores"],
            probabilities=found.get("probabilities"),
            accepted=found.get("accepted"),
            interval=found.get("interval"),
        )

    def count_unseen(self, X: Any) -> dict[str, int]:
        """Count, for each column of text that has any, the cells that match no category."""
        texts = read_cells(self.columns, X).texts
        is_seen = {column: np.zeros(len(own), dtype=bool) for column, (_, own, _) in texts.items()}
        for block in self.text_indicators():
            exact = {*block.categories, *([""] if block.gap != block.other else [])}
            keys = set(block.keys)
            is_seen[block.column] |= np.array(
                [text in exact or category_key(text) in keys for text in texts[block.column][1]],
                dtype=bool,
            )
        names = self.columns.names or range(self.columns.count)
        counts = {column: np.sum(~is_seen[column][codes]) for column, (codes, *_) in texts.items()}
        return {str(names[column]): int(count) for column, count in counts.items() if count}

    def _run(self, X: Any, outputs: tuple[str, ...], n_threads: int | None) -> dict[str, Any]:
        results = self.native.run(self.encoded(X), outputs, usable_threads(n_threads))
        return dict(zip(outputs, results, strict=True))

    # For the rest of the package

    def encoded(self, X: Any) -> Any:
        """Return the rows as `native` takes them: an array or a CSR matrix, with codes for text.

        :meta private:
        """
        rows, texts = read_cells(self.columns, X)
        for column, name, unit, scale in self._converted if isinstance(rows, np.ndarray) else ():
            check_converted(name, unit, rows[:, column], *scale)
        for column, (codes, distinct, has_strings) in texts.items():
            if not has_strings or len(codes) > 1:  # one string may always be a new category
                for name, types, known in self._typed_blocks.get(column, ()):
                    check_types(name, texts[column], types, known)
            # An encoder may refuse a gap, which stands last among the texts even if no row has one.
            n_used = len(distinct) if len(codes) == 0 or codes.min() < 0 else codes.max() + 1
            rows[:, column] = self.native.encode(column, distinct[:n_used])[codes]
        return rows

    @cached_attribute
    def _converted(self) -> list[tuple[int, str, str, tuple[float, float]]]:
        names = self.columns.names or ()
        units = converted_columns(self.notes.source, names)
        scales = self.column_scales if units else {}
        return [(at, names[at], unit, scales[at]) for at, unit in units.items() if at in scales]

    def text_indicators(self) -> Iterator[Indicators]:
        """Yield each block of indicators that reads a column of text.

        :meta private:
        """
        if self.steps and isinstance(self.steps[0], Encode):
            for block in self.steps[0].indicators:
                if self.columns.kind(block.column) == "text":
                    yield block

    def folding(self) -> Folding | None:
        """Return what a program without Unicode's tables needs to match its categories.

        :meta private:
        """
        keys = [key for block in self.text_indicators() for key in block.keys]
        return folding_for(keys) if keys else None

    @cached_attribute
    def native(self) -> _core.Predictor:
        """The core's copy, which checks that the parts fit together.

        :meta private:
        """
        arrays: list[NDArray[Any]] = []

        def add_member(array: NDArray[Any]) -> dict[str, str]:
            arrays.append(array)
            return {"type": "array", "member": str(len(arrays) - 1)}

        folding = self.folding()
        document = {
            "predictor": to_tree(self, add_member),
            "folding": None if folding is None else folding._asdict(),
        }
        return _core.Predictor(json.dumps(document), arrays)

    @cached_attribute
    def _typed_blocks(self) -> dict[int, list[tuple[str, tuple[str, ...], set[Any]]]]:
        """For each column of text, what `check_types` needs of each block that reads it."""
        names = self.columns.names or range(self.columns.count)
        blocks: dict[int, list[tuple[str, tuple[str, ...], set[Any]]]] = {}
        for block in self.text_indicators():
            entry = str(names[block.column]), block.cell_types, {*block.categories, *block.keys}
            blocks.setdefault(block.column, []).append(entry)
        return blocks

    @cached_attribute
    def _labels(self) -> NDArray[Any]:
        assert isinstance(self.output, Classes)
        return self.output.as_array()

    def __repr__(self) -> str:
        return f"<Predictor of {self.n_features} columns, digest {self.digest[:12]}>"

    def __reduce__(self) -> Any:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))
