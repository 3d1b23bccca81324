"""What a column's name says that it holds: an identifier, a counter or a measurement."""

import functools
import re
from collections.abc import Iterable

from pytsvm._columns._text import name_words, word_set

FEW_VALUES = 12  # a code with no more, such as region_id, is a category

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
    " device machine engine unit vehicle session query case specimen sample"
    " encounter admission borrower applicant buyer seller subscriber policyholder rater"
    " reviewer name surname username email mail phone vin imei kunde kunden cliente paciente"
)
# These name something only before a word such as "number".
_PAPERS = word_set(
    "record chart hospital policy contract loan card serial passport licence license"
    " hosp accession dossier fall randomisation randomization lesion tumor tumour stay"
)
_ID_WORDS = word_set("id ids identifier uid uuid guid")
_NUMBER_WORDS = word_set(
    "no nr nbr num number nummer numero code key ref hash name idx index # barcode initials sk"
)
_QUALIFIERS = word_set("unique anon anonymous hashed study medical full of")
_KNOWN_STEMS = "|".join(sorted(_SUBJECTS | _UNITS | _PAPERS | {"visit", "row"}))
_RUN_TOGETHER = re.compile(rf"({_KNOWN_STEMS})(id|no|nr|num|number|nummer|code|key|name)")

_DATES = word_set("date datum fecha datetime timestamp stamp ts created updated")
_COUNTERS = (
    _ID_WORDS
    | _DATES
    | word_set(
        "no nr nbr num number nummer # index idx row line seq sequence serial counter ticket order"
        " invoice receipt record entry transaction case batch lot run trial frame tick step elapsed"
        " clock uptime"
    )
)
_YEARS = word_set("year yr fy jahr")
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
    " zipcode plz"
)
_ROW_NAME = re.compile(
    r"Unnamed: \d+(\.\d+)?|level_\d|index|ref(erence)?|barcode|accession|serial|n[or]\.?|#",
    re.IGNORECASE,
)
_SITES = word_set(
    "site hospital clinic centre center lab laboratory school store branch plant plate scanner"
    " facility factory farm station machine pump turbine"
)
# These make an amount of a site's name: days_in_hospital.
_AMOUNTS = (_TIME_UNITS | _MEASUREMENTS | {"hour", "minute", "night"}) - {"t"}
_PERIODS = _YEARS | word_set("season quarter month week period semester term wave cohort vintage")
_PREDICTIONS = word_set("pred preds predicted prediction predictions yhat hat proba")
_MODELS = word_set("model rf forest xgb xgboost lgb lgbm gbm catboost svm svc logit knn nn mlp")
_OUTPUTS = word_set("score prob probability output")
_ENDINGS = word_set(
    "discharge discharged end ended close closed closing cancel cancelled canceled cancellation"
    " churn churned death died last delivery delivered return returned resolved completed"
    " completion paid exit finish finished stop termination terminated"
)
_BIRTHS = word_set("birth born dob birthdate birthday")
_PERSONAL = _BIRTHS | word_set("age sex gender")
# These are counted as time goes by. A row's number may have been given after sorting.
_PROGRESS = _TIME_UNITS | word_set(
    "ticket order invoice receipt transaction batch lot run frame tick step elapsed clock uptime"
    " hour minute"
)


def _name_parts(name: str) -> list[str]:
    """Return the words of a name, with "patientid" as two."""
    parts: list[str] = []
    for word in name_words(name):
        match = _RUN_TOGETHER.fullmatch(word)
        parts += match.groups() if match else [word]
    return parts


def most_categories(name: str) -> int | None:
    """Return up to how many values a column of this name is a category; None if it always is."""
    return _most_categories(tuple(_name_parts(name)))


@functools.lru_cache  # the columns of a wide table differ in their numerals alone
def _most_categories(name_parts: tuple[str, ...]) -> int | None:
    parts = list(name_parts)
    if parts[-2:] in (["id", "x"], ["id", "y"]):  # as pandas names the columns of a join
        parts.pop()
    words = [word for word in parts if word not in _QUALIFIERS]
    if not words:
        return None
    if parts[0] == "study" and words in (["no"], ["nr"], ["num"], ["number"]):
        return FEW_VALUES
    marks = _ID_WORDS | _NUMBER_WORDS
    stems = [word for word in words if word not in marks]
    has_mark = words[-1] in marks or words[0] in _ID_WORDS
    if not has_mark and len(words) > 1:  # patient_age, or number_of_users
        return FEW_VALUES if words[-1] in ("mrn", "ssn", "email", "pseudonym") else None
    if (stems and stems[-1] in _SUBJECTS) or words == ["id"]:
        return 2
    if _ID_WORDS.intersection(words) or words == ["name"]:
        return FEW_VALUES
    if stems and (stems[-1] in _UNITS or (has_mark and stems[-1] in _PAPERS)):
        return FEW_VALUES
    return None


def is_identifier_name(name: str) -> bool:
    """Return whether a name is like `id`, `patient`, `MRN` or `customer no`."""
    return most_categories(name) is not None


def may_be_a_count(name: str) -> bool:
    """Return whether an identifier's name is as bare as `household` or `phone`."""
    parts = _name_parts(name)
    return most_categories(name) == FEW_VALUES and len(parts) == 1 and parts[0] not in _ID_WORDS


def is_row_name(name: str) -> bool:
    """Return whether a name suits a number for each row, and nothing that repeats."""
    return _ROW_NAME.fullmatch(name) is not None


def is_measurement_name(name: str) -> bool:
    return bool(_MEASUREMENTS.intersection(_name_parts(name)))


def is_birth_name(name: str) -> bool:
    return bool(_BIRTHS.intersection(_name_parts(name)))


def is_personal_name(name: str) -> bool:
    return bool(_PERSONAL.intersection(_name_parts(name)))


def is_progress_name(name: str) -> bool:
    """Return whether a counter of this name, such as `week` or `invoice no`, goes with time."""
    return bool(_PROGRESS.intersection(_name_parts(name)))


def counts_periods(name: str) -> bool:
    """Return whether a name is like `week` or `fiscal quarter`, which no length of time is."""
    periods = _TIME_UNITS - {"t", "time"}
    return is_counter_name(name) and bool(periods.intersection(_name_parts(name)))


def is_year_name(name: str) -> bool:
    return bool(_YEARS.intersection(_name_parts(name)))


def is_site_name(name: str) -> bool:
    """Return whether a name is like `hospital`, `study site` or `store no`."""
    words = [word for word in _name_parts(name) if word not in _ID_WORDS | _NUMBER_WORDS]
    is_amount = any(word.removesuffix("s") in _AMOUNTS for word in words[:-2])
    return bool(words) and words[-1] in _SITES and not is_amount


def is_ending_name(name: str) -> bool:
    """Return whether a date is named like `discharge_date`, which follows from the outcome."""
    return bool(_ENDINGS.intersection(_name_parts(name)))


def is_prediction_name(name: str) -> bool:
    words = set(_name_parts(name))
    return bool(_PREDICTIONS & words or (_MODELS & words and _OUTPUTS & words))


def names_periods(name: str, texts: Iterable[object]) -> bool:
    """Return whether these are periods such as FY23, 2018/19 or Spring 2020."""
    is_named = bool(_PERIODS.intersection(_name_parts(name)))
    sign = r"\d\d" if is_named else r"(?<!\d)(19[7-9]|20[0-4])\d(?!\d)|\bFY ?\d\d"
    return all(re.search(sign, str(text)) for text in texts)


def is_date_name(name: str) -> bool:
    """Return whether a name is like `date`, `created_at` or `sale_year`."""
    return is_counter_name(name) and bool((_DATES | {"year"}).intersection(_name_parts(name)))


def is_counter_name(name: str) -> bool:
    """Return whether a name is like `ticket`, `week` or `invoice no`."""
    words = _name_parts(name)
    while len(words) > 1 and words[-1] in ("at", "on", "ms", "s", "utc"):  # created_at, time_s
        words.pop()
    if not words:
        return False
    if words[-1] in _TIME_UNITS:
        return len(words) == 1 or words[-2] in _EVENTS
    return (
        words[-1] in _COUNTERS
        and not _MEASUREMENTS.intersection(words)
        and (len(words) == 1 or words[-1] != "index" or words[-2] in _COUNTERS | _TIME_UNITS)
    )
