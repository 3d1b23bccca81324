"""A table's columns as plain arrays: their kinds, their texts, and what they show of the rows.

Importing this needs neither scikit-learn nor pandas.
"""

from pytsvm._columns._categories import BLANKS, category_key, fold, key_places
from pytsvm._columns._dependence import (
    follows_row_order,
    is_identifier_name,
    is_repeating_identifier,
)
from pytsvm._columns._frames import (
    Kind,
    as_pandas,
    category_places,
    column_kind,
    column_numbers,
    column_texts,
    frame_numbers,
    is_frame,
    plain_columns,
)
from pytsvm._columns._text import (
    clean,
    counted,
    is_missing,
    listed,
    name_key,
    name_words,
    on_lines,
    positional_name,
    quoted,
    text_key,
    word_set,
)

__all__: list[str] = []
