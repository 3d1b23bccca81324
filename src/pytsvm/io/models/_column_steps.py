"""The states of scikit-learn's ColumnTransformer and OneHotEncoder."""

from collections import UserList
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from pytsvm.io.models._transformers import Fields, begin_state, transformer_state


def one_hot_state(encoder: OneHotEncoder) -> Fields:
    infrequent = encoder._infrequent_indices if encoder._infrequent_enabled else None
    dropped = None if encoder.drop_idx_ is None else encoder.drop_idx_.tolist()
    return transformer_state(encoder, "categories", infrequent=infrequent, dropped=dropped)


def set_one_hot_state(encoder: OneHotEncoder, state: Fields) -> None:
    reader, width = begin_state(encoder, state)
    encoder.categories_ = reader.scalar("categories", list)
    if len(encoder.categories_) != width or any(each.ndim != 1 for each in encoder.categories_):
        reader.refuse("categories", "does not have an array for each column")
    # scikit-learn numbers the frequent categories in order, and gives the others the next number.
    groups = [np.arange(len(categories)) for categories in encoder.categories_]
    encoder._infrequent_enabled = "infrequent" in reader
    if encoder._infrequent_enabled:
        encoder._infrequent_indices = reader.scalar("infrequent", list)
        encoder._default_to_infrequent_mappings = []
        for group, infrequent in zip(groups, encoder._infrequent_indices, strict=True):
            if infrequent is not None:
                frequent = np.delete(group, infrequent)
                group[infrequent], group[frequent] = len(frequent), np.arange(len(frequent))
            encoder._default_to_infrequent_mappings.append(None if infrequent is None else group)
    encoder.drop_idx_ = encoder._drop_idx_after_grouping = None
    if "dropped" in reader:
        dropped = reader.scalar("dropped", list)
        grouped = [
            None if place is None else group[place]
            for group, place in zip(groups, dropped, strict=True)
        ]
        encoder.drop_idx_ = np.array(dropped, dtype=object)
        encoder._drop_idx_after_grouping = np.array(grouped, dtype=object)
    encoder._n_features_outs = encoder._compute_n_features_outs()


def column_transformer_state(transformer: ColumnTransformer) -> Fields:
    fitted = [(name, step, _plain(columns)) for name, step, columns in transformer.transformers_]
    return transformer_state(
        transformer,
        "sparse_output",
        "output_indices",
        transformers=fitted,
        input_indices=transformer._transformer_to_input_indices,
    )


def _plain(columns: Any) -> Any:
    """scikit-learn 1.6 keeps the remaining columns in a list that warns when it is read."""
    return columns.data if isinstance(columns, UserList) else columns


def set_column_transformer_state(transformer: ColumnTransformer, state: Fields) -> None:
    reader, width = begin_state(transformer, state)
    fitted, indices = reader.scalar("transformers", list), reader.scalar("input_indices", dict)
    names = getattr(transformer, "feature_names_in_", None)
    for name, step, columns in fitted:
        if not (step in ("drop", "passthrough") or hasattr(step, "transform")):
            reader.refuse("transformers", "holds something other than a transformer")
        # Python goes by `columns`, and the predictor by `indices`.
        if _positions(columns, names, width) != [place % width for place in indices[name]]:
            reader.refuse("input_indices", "are not the columns that the transformers take")
    n_given = len(transformer.transformers)
    transformer.transformers_ = fitted
    transformer.sparse_output_ = reader.scalar("sparse_output", bool)
    transformer.output_indices_ = reader.scalar("output_indices", dict)
    transformer._transformer_to_input_indices = indices
    transformer._columns = [columns for _, _, columns in fitted[:n_given]]
    remaining = fitted[n_given][2] if len(fitted) > n_given else []
    transformer._remainder = ("remainder", transformer.remainder, remaining)


def _positions(columns: Any, names: Any, width: int) -> list[int]:
    """Return the positions that a name, a number, a slice, a mask or a list stands for."""
    places = {} if names is None else {name: place for place, name in enumerate(names)}
    if isinstance(columns, slice):
        # A slice of names includes its end.
        stop = places[columns.stop] + 1 if isinstance(columns.stop, str) else columns.stop
        return list(range(width)[places.get(columns.start, columns.start) : stop : columns.step])
    entries = np.atleast_1d(columns).tolist()
    if entries and isinstance(entries[0], bool):
        return np.flatnonzero(entries).tolist()
    return [places[each] if isinstance(each, str) else range(width)[each] for each in entries]


def set_identity_state(transformer: FunctionTransformer, state: Fields) -> None:
    """A ColumnTransformer puts a FunctionTransformer in the place of "passthrough"."""
    if transformer.func is not None or transformer.inverse_func is not None:
        raise ValueError("a FunctionTransformer has a function")
    begin_state(transformer, state)
