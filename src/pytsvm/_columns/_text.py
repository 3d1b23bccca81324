"""Cleaning, comparing and quoting the text of a cell."""

import re
import unicodedata
from collections.abc import Sequence

# Terminal colour codes, control characters other than white space, and characters of no width.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\u2060\ufeff]")
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:\.0*)?")
_JOINER = re.compile(r"[_.-]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W\d_]+|#")

# What R, pandas, Weka, KEEL, databases and spreadsheets write for a value that is not there.
MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "<na>", "<null>", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#field!", "#blocked!", "#connect!", "#busy!", "#unknown!", "#getting_data"}
)
# These are categories in a column of text, and gaps in a column of numbers.
_MISSING_AMONG_NUMBERS = (
    MISSING
    | {"-", "--", "–", "—", ".", "..", "none", "missing"}
    # Excel's commonest errors in other languages.
    | {"#nv", "#n/d", "#n/b", "#н/д", "#wert!", "#valeur!", "#valore!", "#valor!", "#¡valor!"}
    | {"#waarde!", "#zahl!", "#bezug!", "#¡div/0!", "#deel/0!"}
)
TRUTHS = {"false": 0.0, "true": 1.0}


def clean(text: str) -> str:
    """The text as it looks: composed accents, single spaces, nothing invisible."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    text = " ".join(text.split())
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] == "'" else text


def text_key(text: str) -> str:
    """Equal for texts that differ in letter case or spaces alone, and for 1 and 1.0."""
    whole = _WHOLE_NUMBER.fullmatch(text := clean(text))
    return whole[1] if whole else text.casefold().replace(" ", "")


def name_key(name: str) -> str:
    """Return one key for `BloodPressure`, `blood_pressure` and `Blood pressure`."""
    return _JOINER.sub("", text_key(name)) or name


def name_words(name: str) -> list[str]:
    """Return the words of a column's name in lower case: `patientID_2` has patient and id."""
    spaced = name if name.islower() else _CAMEL_HUMP.sub(" ", name)
    return _WORD.findall(spaced.casefold())


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def is_missing(text: str, among_numbers: bool = False) -> bool:
    # A spreadsheet shows ##### for a value that is too wide for its cell.
    gaps = _MISSING_AMONG_NUMBERS if among_numbers else MISSING
    return text.casefold() in gaps or (len(text) > 3 and not text.strip("#"))


def quoted(text: object) -> str:
    """A cell for a message: short, and with nothing that a terminal would act on."""
    text = str(text)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(items: Sequence[object], most: int = 8) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def positional_name(j: int) -> str:
    return f"column {j + 1}"


def on_lines(lines: Sequence[int]) -> str:
    noun = "lines" if len(lines) > 1 else "line"
    return f"{noun} {listed(lines, 5)}"
