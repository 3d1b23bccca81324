"""A table's columns as plain arrays: their kinds, their texts, and what they show of the rows.

Importing this needs neither scikit-learn nor pandas.
"""

from pytsvm._columns._categories import BLANKS, category_key, fold, key_places
from pytsvm._columns._counters import (
    are_all_different,
    are_dates,
    are_serial_numbers,
    are_written_dates,
    follows_row_order,
    follows_time,
    goes_with_dates,
    may_be_times,
    tells_time,
)
from pytsvm._columns._dates import (
    CLOCK,
    HALF_CONVERTED,
    SECONDS_PER_DAY,
    are_half_converted,
    has_offset,
    has_short_year,
    have_swapped_days,
    is_date,
    may_have_year_first,
    orders_of,
    parse_dates,
)
from pytsvm._columns._frames import (
    Kind,
    Texts,
    as_pandas,
    as_table,
    category_places,
    column_kind,
    column_numbers,
    column_texts,
    days_as_durations,
    frame_numbers,
    holds_durations,
    is_frame,
    named_rows_as_dicts,
    plain_columns,
    records_as_frame,
    time_zone,
)
from pytsvm._columns._identifiers import (
    FEWEST_NAMES,
    Witnesses,
    implied_identifier,
    is_repeating_identifier,
    spread_identifier,
    ties_rows,
    usual_distances,
)
from pytsvm._columns._meant import as_meant, written_numbers
from pytsvm._columns._names import (
    counts_periods,
    is_birth_name,
    is_date_name,
    is_ending_name,
    is_identifier_name,
    is_personal_name,
    is_prediction_name,
    is_progress_name,
)
from pytsvm._columns._outliers import refuse_marked_outliers
from pytsvm._columns._periods import period_without_year
from pytsvm._columns._provisos import (
    counter_proviso,
    filter_proviso,
    may_be_a_random_part,
    period_proviso,
    units_proviso,
    unread_units_proviso,
)
from pytsvm._columns._routes import (
    ENOUGH_TEXTS,
    alias_places,
    check_column_order,
    check_converted,
    check_durations,
    check_label_order,
    check_types,
    check_zone,
    column_labels,
    converted_columns,
    learnt_types,
    with_marked_gaps,
)
from pytsvm._columns._text import (
    TRUTHS,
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
from pytsvm._columns._times import as_times, first_without_time
from pytsvm._columns._values import ENOUGH_VALUES, are_whole, distinct_codes, is_present

__all__: list[str] = []
