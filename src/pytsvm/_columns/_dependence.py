"""Two signs in a column that a table's rows are not independent draws.

An identifier that repeats ties rows together. A date or a counter that follows the rows' order
lets a model learn where a row stands in the file, which tells nothing about a later row.

A column's values are floats with NaN for a gap, `datetime64` with NaT, or texts with None.
"""

import itertools
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns._text import name_words, word_set

_FEW_VALUES = 12  # a code with no more, such as region_id, is a category
_ENOUGH_VALUES = 20  # to judge a column by its values alone
_SAMPLE_ROWS = 4000


# Each of these names somebody, even where there are few of them.
_SUBJECTS = word_set(
    "patient pat pt subject subj participant proband respondent volunteer individual speaker writer"
    " signer donor mouse rat mrn ssn nhs pid sid uid uuid guid qid usubjid subjid ptid eid iban"
    " patienten pseudonym empi nhi bsn seqn"
)
# These name somebody or something, or else a kind or a count, as `device` and `household` may.
_UNITS = word_set(
    "person customer cust client user member student pupil employee emp worker author owner driver"
    " player athlete child mother infant household hh family animal cow dog horse bird account acct"
    " device machine engine unit vehicle session query case specimen sample lesion tumor tumour"
    " encounter admission stay borrower applicant buyer seller subscriber policyholder rater"
    " reviewer name surname username email mail phone vin imei kunde kunden cliente paciente"
)
# These name something only before a word such as "number".
_PAPERS = word_set(
    "record chart hospital policy contract loan card serial passport licence license"
    " hosp accession dossier fall randomisation randomization"
)
_ID_WORDS = word_set("id ids identifier uid uuid guid")
_NUMBER_WORDS = word_set(
    "no nr nbr num number nummer numero code key ref hash name idx index # barcode initials sk"
)
_QUALIFIERS = word_set("unique anon anonymous hashed study medical full of")
_KNOWN_STEMS = "|".join(sorted(_SUBJECTS | _UNITS | _PAPERS | {"visit", "row"}))
_RUN_TOGETHER = re.compile(rf"({_KNOWN_STEMS})(id|no|nr|num|number|nummer|code|key|name)")

_COUNTERS = _ID_WORDS | word_set(
    "no nr nbr num number nummer # index idx row line seq sequence serial counter ticket order"
    " invoice receipt record entry transaction case batch lot run trial frame tick step"
    " date datum fecha datetime timestamp stamp ts created updated elapsed"
)
_TIME_UNITS = word_set("t time day week month quarter year period epoch")
# Before a unit of time, these make a point in time. Other words make a length: reaction_time.
_EVENTS = _COUNTERS | word_set(
    "unix utc calendar fiscal event log sale sales purchase visit admission signup start end sample"
    " survey report collection arrival"
)
_MEASUREMENTS = word_set(
    "age birth born dob price cost amount income salary wage fare value score mark grade weight"
    " height length width depth size area volume mass distance speed duration dose temperature temp"
    " pressure rate ratio count total level altitude elevation zip postcode postal"
)
_PERIOD = re.compile(r"(19|20)\d\d([-/. ]?[QWM]?\d\d?)([-/. T].*)?")
_WRITTEN_DATE = re.compile(
    r"\b\d\d?[/.-]\d\d?[/.-]\d\d|\b(\d\d?/|Q\d )(19|20)\d\d\b"
    r"|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ .-]+\d",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"\d\d?:\d\d(:[\d.]+)?")


def _name_parts(name: str) -> list[str]:
    """Return the words of a name, with "patientid" as two."""
    parts: list[str] = []
    for word in name_words(name):
        match = _RUN_TOGETHER.fullmatch(word)
        parts += match.groups() if match else [word]
    return parts


def _most_categories(name: str) -> int | None:
    """Return up to how many values a column of this name is a category; None if it always is."""
    parts = _name_parts(name)
    if parts[-2:] in (["id", "x"], ["id", "y"]):  # as pandas names the columns of a join
        parts.pop()
    words = [word for word in parts if word not in _QUALIFIERS]
    if not words:
        return None
    if parts[0] == "study" and words in (["no"], ["nr"], ["num"], ["number"]):
        return _FEW_VALUES
    marks = _ID_WORDS | _NUMBER_WORDS
    stems = [word for word in words if word not in marks]
    has_mark = words[-1] in marks or words[0] in _ID_WORDS
    if not has_mark and len(words) > 1:  # patient_age, or number_of_users
        return _FEW_VALUES if words[-1] in ("mrn", "ssn", "email", "pseudonym") else None
    if (stems and stems[-1] in _SUBJECTS) or words == ["id"]:
        return 2
    if _ID_WORDS.intersection(words) or words == ["name"]:
        return _FEW_VALUES
    if stems and (stems[-1] in _UNITS or (has_mark and stems[-1] in _PAPERS)):
        return _FEW_VALUES
    return None


def is_identifier_name(name: str) -> bool:
    """Return whether a name is like `id`, `patient`, `MRN` or `customer no`."""
    return _most_categories(name) is not None


def _present(values: NDArray[Any]) -> NDArray[np.bool_]:
    if values.dtype.kind in "fM":
        return ~np.isnan(values)
    return np.not_equal(values, np.array(None))


def _codes(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the distinct values in order, and each value's place among them."""
    if values.dtype.kind != "O":
        return np.unique(values, return_inverse=True)
    distinct = sorted(set(values), key=str)
    places = {value: place for place, value in enumerate(distinct)}
    codes = np.fromiter(map(places.__getitem__, values), np.intp, len(values))
    return np.array(distinct, dtype=object), codes


def _are_whole(values: NDArray[Any]) -> bool:
    return bool((values == np.floor(values)).all())


def is_repeating_identifier(
    name: str,
    values: NDArray[Any],
    groups: NDArray[Any] | None = None,
    others: Iterable[NDArray[Any]] = (),
) -> bool:
    """Return whether a column names persons or things, of which some have several rows.

    With `groups`, only a value that occurs in several groups counts as repeated. `others` are the
    table's columns, by which an identifier is known whatever its name.
    """
    if values.dtype.kind in "Mb":
        return False
    most, is_text = _most_categories(name), values.dtype.kind not in "iuf"
    is_plain_number = most is None and groups is None and not is_text
    if is_plain_number and len(values) and np.mean(values == values.min()) > 0.1:
        return False  # as the counts below would show, but without sorting each indicator
    rows = np.flatnonzero(_present(values))
    if not len(rows) or not (is_text or _are_whole(values[rows])):
        return False
    if is_plain_number and len(rows) > _SAMPLE_ROWS:
        # All rows of the lowest values are as good a sample as any, and spare sorting the rest.
        rows = rows[values[rows] <= np.partition(values[rows], _SAMPLE_ROWS)[_SAMPLE_ROWS]]
    distinct, codes = _codes(values[rows])
    if groups is None:
        counts = np.bincount(codes)
    else:
        pairs = np.unique(_codes(np.asarray(groups)[rows])[1] * len(distinct) + codes)
        counts = np.bincount(pairs % len(distinct))
    # Random identifiers collide now and then, and so few pairs move no bound by over a hundredth.
    if counts.max() <= 2 and counts.sum() - len(distinct) <= len(rows) / 100:
        return False

    if most is not None and len(distinct) > most:
        # A few words under `subject` are "maths" and "art", and a few subjects are S1 and S2.
        if is_text:
            return len(distinct) > _FEW_VALUES or all(re.search(r"\d", str(v)) for v in distinct)
        # A bare `household` or `phone` may be a count, whose few small values fill most rows.
        is_count = distinct[0] in (0, 1) and np.mean(codes < _FEW_VALUES) > 0.8
        parts = _name_parts(name)
        may_count = most == _FEW_VALUES and len(parts) == 1 and parts[0] not in _ID_WORDS
        return not (is_count and may_count)
    if len(distinct) < _ENOUGH_VALUES or counts.max() > len(rows) / 10:
        return False
    if _MEASUREMENTS.intersection(name_words(name)):
        return False
    numeric = (column for column in others if column is not values and column.dtype.kind == "f")
    return _ties_rows_together(rows, codes, list(itertools.islice(numeric, 12)))


def _ties_rows_together(
    rows: NDArray[np.intp], codes: NDArray[np.intp], others: list[NDArray[np.float64]]
) -> bool:
    """Return whether rows of one value are much alike, and rows of the next value are not.

    A measurement fails the second test, since rows with nearly equal values are alike too.
    """
    if len(others) < 2:
        return False
    # In the file's own order, neighbours would be alike in whatever it is sorted by.
    shuffled = np.random.default_rng(0).permutation(len(codes))
    order = shuffled[np.argsort(codes[shuffled], kind="stable")[:_SAMPLE_ROWS]]
    is_same = np.diff(codes[order]) == 0
    table = np.column_stack([column[rows[order]] for column in others])

    def distances(lag: int) -> NDArray[np.float64]:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.fmin(np.fmax(abs(table[lag:] - table[:-lag]), 0), 1e300)  # 0 for a gap

    steps = distances(1)
    is_pair = is_same & steps.any(axis=1)  # exact copies of a row are another matter
    if min(is_pair.sum(), (~is_same).sum() + 1) < _ENOUGH_VALUES:
        return False
    # Distances are capped at a usual one, so that a few far values do not decide.
    far = distances(len(table) // 2)
    usual = np.quantile(far[:: len(far) // 200 + 1], 0.75, axis=0)
    within, between, far_apart = (
        np.minimum(each, usual).mean(axis=0) for each in (steps[is_pair], steps[~is_same], far)
    )
    is_tied = (within < 0.35 * between) & (between > 0.6 * far_apart)
    return bool(is_tied.sum() >= max(2, np.count_nonzero(far_apart) / 2))


def follows_row_order(name: str, values: NDArray[Any], labels: NDArray[Any] | None = None) -> bool:
    """Return whether a column is a date or a counter that rises, or falls, from row to row.

    If the rows are sorted by their `labels`, it may start afresh with each class. A measurement by
    which the rows are sorted is told from a counter by its name, and by its uneven steps.
    """
    present, words = _present(values), _name_parts(name)
    if present.sum() < 10 or values.dtype.kind == "b":
        return False
    is_date, is_named = values.dtype.kind == "M", _is_counter_name(words)
    if is_date and {"birth", "born", "dob", "birthdate", "birthday"}.intersection(words):
        return False
    if not is_named and not is_date and values.dtype.kind != "O" and _MEASUREMENTS & {*words}:
        return False
    values = values[present]
    is_number = values.dtype.kind in "iuf"  # the ranks of texts would always look serial
    if is_number and (is_named or is_identifier_name(name)) and _are_serial_numbers(values):
        return True
    if values.dtype.kind not in "iufM":
        if not all(re.search(r"\d", str(text)) for text in set(values)):
            return False
        texts, codes = _codes(values)
        if all(_WRITTEN_DATE.search(str(text)) for text in texts) and _are_in_runs(codes):
            return True
        is_date = all(_PERIOD.fullmatch(str(text)) for text in texts)
        is_named = is_named or all(_CLOCK.fullmatch(str(text)) for text in texts)
        values = _text_numbers(texts, is_date or is_named)[codes]
    numbers = (values.view(np.int64) if values.dtype.kind == "M" else values).astype(np.float64)
    if not (abs(numbers) < 1e30).all():  # no counter is so large, and its square might overflow
        return False
    starts = _class_starts(None if labels is None else np.asarray(labels)[present])
    if is_date or _are_time_stamps(numbers):
        return _is_in_order(numbers, starts, slack=0.1) or _drifts(numbers)
    if is_named and len(np.unique(numbers)) > 2:
        return _is_in_order(numbers, starts, slack=0.02) or _drifts(numbers)
    if not _is_in_order(numbers, starts, slack=0.02):
        return _drifts(numbers) and _are_serial_numbers(numbers)
    return _counts(numbers) or _counts(max(np.split(numbers, starts), key=len))


def _is_counter_name(words: list[str]) -> bool:
    if not words:
        return False
    if words[-1] in _TIME_UNITS:
        return len(words) == 1 or words[-2] in _EVENTS
    if words[-1] in ("at", "on", "ms", "s", "utc") and len(words) > 1:  # created_at, time_s
        return _is_counter_name(words[:-1])
    return (
        words[-1] in _COUNTERS
        and not _MEASUREMENTS.intersection(words)
        and (len(words) == 1 or words[-1] != "index" or words[-2] in _COUNTERS | _TIME_UNITS)
    )


def _are_serial_numbers(numbers: NDArray[Any]) -> bool:
    """Return whether they are most of a run of whole numbers, each once, as no sample would be.

    They tell where a row stood before the rows were shuffled.
    """
    if len(numbers) < 50 or float(numbers.max()) - float(numbers.min()) >= 2 * len(numbers):
        return False
    return _are_whole(numbers) and len(np.unique(numbers)) == len(numbers)


def _are_in_runs(codes: NDArray[np.intp]) -> bool:
    """Return whether the rows of each value stand together, as those of one day do in a log."""
    n_values = codes.max() + 1
    n_repeats = len(codes) - n_values
    return bool(n_values > 2 and np.sum(np.diff(codes) == 0) >= max(10, 0.9 * n_repeats))


def _text_numbers(texts: NDArray[Any], as_ranks: bool) -> NDArray[Any]:
    """Return ranks in which "B9" comes before "B10", or else the numbers in codes of one form."""
    if as_ranks:
        padded = [re.sub(r"\d+", lambda match: match[0].zfill(20), str(text)) for text in texts]
        return np.unique(padded, return_inverse=True)[1]
    if len({re.sub(r"\d+", "0", str(text)) for text in texts}) > 1:
        return np.full(len(texts), np.nan)
    return np.array([float(re.sub(r"\D", "", str(text))) for text in texts])


def _class_starts(labels: NDArray[Any] | None) -> NDArray[np.intp]:
    """Return the rows at which a new class starts, if the rows are sorted by class."""
    if labels is not None:
        starts = np.flatnonzero(labels[1:] != labels[:-1]) + 1
        if len(starts) < len(labels) / 5 and len(starts) < len(set(labels[starts])) + 1:
            return starts
    return np.empty(0, dtype=np.intp)


def _is_in_order(numbers: NDArray[np.float64], starts: NDArray[np.intp], slack: float) -> bool:
    """Return whether steps against the trend are at most `slack` times as many as by chance."""
    steps = np.diff(numbers)
    n_against = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    steps[starts - 1] = 0
    n_against = min(n_against, np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    if n_against > slack * len(steps) / 2:
        return False
    shares = np.unique(numbers, return_counts=True)[1] / len(numbers)
    n_by_chance = (len(steps) - len(starts)) * (1 - shares @ shares) / 2
    return bool(n_by_chance >= 4 and n_against <= slack * n_by_chance)


def _drifts(numbers: NDArray[np.float64]) -> bool:
    """Return whether the values rise or fall on the whole, as in a log that is a little mixed."""
    sample = numbers[:: len(numbers) // _SAMPLE_ROWS + 1]
    if len(sample) < 30 or sample.min() == sample.max():
        return False
    ranks = np.searchsorted(np.sort(sample), sample)
    return bool(abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) > 0.9)


def _are_time_stamps(numbers: NDArray[np.float64]) -> bool:
    """Return whether all are dates like 20240317, or Unix times of the years 1989 to 2096."""
    low, high = numbers.min(), numbers.max()
    if any(6e8 * unit < low and high < 4e9 * unit for unit in (1, 1e3, 1e6, 1e9)):
        return True
    for unit in (1, 100):  # 202403 and 20240317
        if 1900_00 * unit < low and high < 2100_00 * unit and _are_whole(numbers):
            months = numbers // unit % 100
            return bool(((months >= 1) & (months <= 12)).all())
    return False


def _counts(numbers: NDArray[np.float64]) -> bool:
    """Return whether whole numbers are spread more evenly than independent draws can be."""
    from scipy.special import chdtr

    distinct, counts = np.unique(numbers, return_counts=True)
    if len(distinct) < _ENOUGH_VALUES or not _are_whole(distinct):
        return False
    # Between sorted draws, the variance of a step is at least the square of its mean.
    steps = np.diff(np.sort(numbers))
    if steps.var() < steps.mean() ** 2 * np.exp(-8 / np.sqrt(len(steps))):
        return True
    span = distinct[-1] - distinct[0]
    if span > 2**53:
        return False
    # Draws fall on the possible values at least as unevenly as Poisson counts: a chi-squared test.
    n_places = span / np.gcd.reduce(np.diff(distinct).astype(np.int64)) + 1
    dispersion = n_places * (counts @ counts) / len(numbers) - len(numbers)
    if chdtr(n_places - 1, max(dispersion, 0)) < 1e-4:
        return True
    # Serial numbers fill a narrow range far from zero, and fill it evenly.
    is_even = np.corrcoef(np.sort(numbers), np.arange(len(numbers)))[0, 1] > 0.99
    return bool(is_even and distinct[0] > max(3000, 3 * span))
