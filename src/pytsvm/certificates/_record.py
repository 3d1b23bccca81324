"""What a certificate says of its rows and its model, besides the terms of its bounds."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any


@dataclasses.dataclass(frozen=True, kw_only=True)
class Record:
    """No bound depends on any of this."""

    model: str
    formula: str

    # The split. A model that came fitted has no seed.
    seed: int | None
    seed_origin: str | None = None  # "data", "given" or "random"
    n_prior: int | None = None
    n_loaded: int | None = None  # of a Dask collection: the certifying rows, and some prior ones
    sorted: bool | None = None  # whether the rows were evidently sorted by y
    time: str | None = None  # the name of the column by which the latest rows certify
    dates: Sequence[str] = ()  # its first value, and the first and last among certifying rows

    # The search
    params: Mapping[str, Any] | None = None
    n_searched: int | None = None
    n_tuning: int | None = None
    tuned_by: str | None = None
    cv_error: float | None = None
    is_weighted: bool | None = None

    # The given rows
    n_given_groups: int | None = None
    class_sizes: Sequence[int] = ()
    latest_class_sizes: Sequence[int] = ()  # with a time, among the certifying rows
    majority_error: float | None = None
    predicts_one_class: bool | None = None
    mostly_missed: Sequence[Any] | None = None
    left_out: Sequence[str] = ()  # columns that follow the order of the rows
    data_digest: str | None = None
    model_digest: str | None = None

    # What only the caller knows: the names of columns, clauses to follow "provided that", and
    # sentences to stand beside the guarantee.
    target: str | None = None
    group: str | None = None
    provisos: Sequence[str] = ()
    warnings: Sequence[str] = ()

    compared_index: int | None = None  # its place among the certificates that it is the best of

    @property
    def source_sizes(self) -> Sequence[int]:
        """The sizes of the classes among `source_rows`."""
        return self.latest_class_sizes or self.class_sizes

    @property
    def source_rows(self) -> str:
        """The rows that are taken to be from the source of the new ones."""
        return "the given rows" if self.time is None else "the latest rows"
