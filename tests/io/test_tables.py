"""Delimited text as people save it gives the clean file's values, or a message with a way out."""

import bz2
import gzip
import io
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

from pytsvm import read_data
from pytsvm.io import ReadOptions, Schema, read_new_rows, read_training_rows

CLEAN = """\
age,income,city,repaid
34,1250.5,Köln,yes
51,98000.25,New York,no
27,-3.5,Paris,yes
45,45000.75,Köln,no
38,7200.1,Paris,no
62,15,New York,yes
"""
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
COLUMNS = [
    [34, 51, 27, 45, 38, 62],
    [1250.5, 98000.25, -3.5, 45000.75, 7200.1, 15],
    ["Köln", "New York", "Paris", "Köln", "Paris", "New York"],
]
LABELS = ["yes", "no", "yes", "no", "no", "yes"]


def each_line(change, text=CLEAN):
    return "".join(change(i, line) + "\n" for i, line in enumerate(text.splitlines()))


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", content)
    return buffer.getvalue()


SPACED = CLEAN.replace("New York", '"New York"').replace(",", "  ")
SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": SPACED,
    "aligned tabs": SPACED.replace("  ", "\t").replace("\tParis", "\t\tParis"),
    "spaces and decimal commas": SPACED.replace(".", ","),
    "space after separators": CLEAN.replace(",", ", "),
    "all quoted": re.sub(r"([^,\n]+)", r'"\1"', CLEAN),
    "space after a quote": CLEAN.replace("Paris", '"Paris" '),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands points": EUROPEAN.replace("1250", "1.250").replace("98000", "98.000"),
    "thousands spaces": EUROPEAN.replace("1250", "1\u202f250").replace("98000", "98\xa0000"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "accounting minus": CLEAN.replace("-3.5", "(3.5)"),
    "trailing minus": CLEAN.replace("-3.5", "3.5-"),
    "typographic minus": CLEAN.replace("-3.5", "−3.5"),
    "full-width digits": CLEAN.replace("34", "３４"),
    "currency": re.sub(r"(?m)^(\d+),(-?)", r"\1,\2$", CLEAN),
    "units in cells": re.sub(r"(?m)^(\d+),", r"\1 years,", CLEAN),
    "units without a space": re.sub(r"(?m)^(\d+),", r"\1kg,", CLEAN),
    "numbers marked as text": CLEAN.replace("34", "'34").replace("51", '="051"'),
    "fortran exponents": CLEAN.replace("1250.5", "1.2505D+03"),
    "whole lines in quotes": each_line(lambda i, line: f'"{line}"'),
    "remarks on the right": each_line(lambda i, line: f"{line},{'seen' if i else 'Remarks'}"),
    "identifiers on the right": each_line(lambda i, line: f"{line},{i * 37 or 'id'}"),
    "separator hint": "sep=;\n" + EUROPEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("ö", "o\u0308", 1),
    "windows line ends": CLEAN.replace("\n", "\r\n") + "\x1a",
    "mac line ends": CLEAN.replace("\n", "\r"),
    "empty rows": CLEAN.replace("no\n", "no\n\n  \n,,,\n"),
    "title": "Loans of 2024\n\n" + CLEAN,
    "title with a comma": "Loans, 2024\n" + CLEAN,
    "padded title": "Loans,,,\n,,,\n" + CLEAN,
    "title over spaces": "All loans of the year 2024 by city\n" + SPACED,
    "export details": "Exported:,2024-05-01,,\nRows:,6,,\n" + CLEAN,
    "group names": "person,person,place,result\n" + CLEAN,
    "units": f"{HEADER}\nyears,EUR,,\n{BODY}",
    "units in every column": f"{HEADER}\n(y),(EUR),(name),(yes/no)\n{BODY}",
    "one unit": f"{HEADER}\n-,$,,\n{BODY}",
    "dashes for units": f"{HEADER}\n-,-,-,-\n{BODY}",
    "comments": "# by hand\n# " + CLEAN.replace("27,", "# checked\n27,"),
    "totals": CLEAN + "Total,151463.1,,\n",
    "footnote": CLEAN + "\nSource: the bank\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "markdown": each_line(
        lambda i, line: f"| {line.replace(',', ' | ')} |" + "\n|---|---|---|---|" * (i == 0)
    ),
    "two files joined": CLEAN.replace("45,", HEADER + "\n45,"),
    "separator at the end": CLEAN.replace("\n", ",\n"),
    "separator at the end of data": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "pandas index": each_line(lambda i, line: f"{i - 1 if i else ''},{line}"),
    "shuffled index": each_line(lambda i, line: f"{i * 5 % 7 if i else ''},{line}"),
    "named row numbers": each_line(lambda i, line: f"{i or 'case'},{line}"),
    "identifiers": each_line(lambda i, line: f"{i * 37 or 'CustomerID'},{line}"),
    "row names of R": each_line(lambda i, line: f'"{i}" {line}' if i else line, SPACED),
    "category spellings": CLEAN.replace("15,New York", "15,new  york"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
}
HEADLESS = {
    "plain": BODY,
    "decimal commas": EUROPEAN.split("\n", 1)[1],
    "title": "Loans\n" + BODY,
    "row numbers": each_line(lambda i, line: f"{i + 1},{line}", BODY),
}


def assert_clean_values(X, y):
    assert [X[name].tolist() for name in X] == COLUMNS
    assert y.tolist() == LABELS


@pytest.mark.parametrize("form", SAME)
def test_a_file_as_people_save_it_gives_the_clean_result(write, form):
    X, y = read_data(write(SAME[form]))
    assert list(X) == ["age", "income", "city"]
    assert_clean_values(X, y)


@pytest.mark.parametrize("form", HEADLESS)
def test_no_header(write, form):
    assert_clean_values(*read_data(write(HEADLESS[form])))


@pytest.mark.parametrize("form", ["title", "units", "totals", "pandas index", "two files joined"])
def test_what_is_left_out_is_reported(write, form, capsys):
    X, _ = read_data(write(SAME[form]), verbose=True)
    (note,) = X.attrs["notes"]
    assert note.startswith("Left out")
    said = capsys.readouterr().err
    assert note in said
    assert "6 rows, 3 features" in said
    assert "Target 'repaid', 2 classes: 'no' (3 rows), 'yes' (3 rows)" in said


# The content, what the message says, the options that settle it, and the first column then.
AMBIGUOUS = {
    "point": ("a;y\n1.234;p\n12;q\n", r"line 2: '1.234'.*--decimal", {"decimal": ","}, [1234, 12]),
    "comma": ('a,y\n12,p\n"1,234",q\n', r"line 3.*--decimal", {"decimal": ","}, [12, 1.234]),
    "word": (
        "a,y\n1,p\n2,q\nten,p\n4,q\n",
        r"line 4: 'ten'.*--missing",
        {"missing": "ten"},
        [1, 2, np.nan, 4],
    ),
    "code": ("a,y\n1,p\n2,q\n3b,p\n", r"line 4.*--text 'a'", {"text": "a"}, ["1", "2", "3b"]),
    "infinity": ("a,y\n7,p\n-inf,q\n", r"line 3.*infinite", {"missing": "-inf"}, [7, np.nan]),
    "units": ("a,y\n5 kg,p\n6 kg,q\n7 lb,p\n", r"line 4.*unit", {"skip_lines": [4]}, [5, 6]),
    "short row": (
        "a,b,y\n5,2,p\n3,q\n6,4,q\n",
        r"line 3 has 2.*--skip-lines 3",
        {"skip_lines": 3},
        [5, 6],
    ),
    "long row": ("a,b,y\n5,2,p\n3,1,5,q\n6,4,q\n", r"line 3 has 4", {"skip_lines": 3}, [5, 6]),
    "cut short": ("a,b,y\n5,2,p\n6,4,q\n7,", r"line 4 has 2", {"skip_lines": 4}, [5, 6]),
    "open quote": (
        'a,y\n5,p\n6,"q\n7,q\n8,p\n',
        r"line 3.*quotation",
        {"skip_lines": 3},
        [5, 7, 8],
    ),
    "years as names": (
        "2019,2020,y\n5,2,0\n6,4,1\n7,1,0\n",
        r"--header 1 or --no-header",
        {"header": 1},
        [5, 6, 7],
    ),
    "wavelengths": (
        "400,410,kind\n" + "5,2,p\n6,4,q\n" * 2,
        r"--header 1",
        {"header": 1},
        [5, 6, 5, 6],
    ),
    "two headers": (
        "aa,bb,cc\ndd,ee,ff\n5,2,p\n6,4,q\n",
        r"lines 1 and 2.*--header",
        {"header": 2},
        [5, 6],
    ),
    "two targets": (
        "class,a,won\n1,5,0\n2,6,1\n2,7,0\n1,8,0\n",
        r"'class'.*'won'.*--target",
        {"target": "class"},
        [5, 6, 7, 8],
    ),
    "measured target": (
        "k,a\np,0.5\nq,0.7\np,0.1\nq,0.2\n",
        r"'k' or 'a'.*--target",
        {"target": 0},
        [0.5, 0.7, 0.1, 0.2],
    ),
    "other separator": ("a~y\n5~p\n6~q\n", r"--separator", {"separator": "~"}, [5, 6]),
    "dates": (
        "a,y\n01/02/2024,p\n03/02/2024,q\n",
        r"line 2.*--dates",
        {"dates": "dmy"},
        pd.to_datetime(["2024-02-01", "2024-02-03"]).tolist(),
    ),
}


@pytest.mark.parametrize("case", AMBIGUOUS)
def test_an_unclear_file_names_the_option_that_settles_it(write, case):
    content, message, options, expected = AMBIGUOUS[case]
    path = write(content)
    with pytest.raises(ValueError, match=message):
        read_data(path)
    np.testing.assert_equal(read_data(path, **options)[0].iloc[:, 0].tolist(), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("a,b,y\n", "no rows"),
        ("a,b,y\n1,2,\n3,4,\n", "'y', has no values"),
        ("a;y\n1.5;p\n2,5;q\n3.5;p\n", r"line 3: '2,5'.*decimal mark"),
        ("a,b,y\n7,5,3,p\n2,5,4,q\n4,5,4,q\n", "line 1 has 3 fields"),
        ("a,y\n2024-01-05,p\n2024-02-30,q\n", "line 3.*not a real date"),
        ("a,y\n2024-01-05,p\n2024-01-06,p\nsoon,q\n", "line 4.*not a date"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), r"\.xls"),
        ('[{"a": 1, "y": 0},\n{"a": 2, "y": 1}]', "JSON"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (zipped(CLEAN)[:-30], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_faulty_file_is_refused_with_its_name_and_the_cause(write, content, message):
    with pytest.raises(ValueError, match=rf"data\.csv: .*{message}"):
        read_data(write(content))


def test_lines_are_counted_through_a_field_with_a_line_break(write):
    with pytest.raises(ValueError, match="line 5"):
        read_data(write('a,note,y\n7,"x\nz",p\n8,x,q\nbad,x,p\n9,x,q\n'))


def test_a_decimal_mark_seen_in_one_column_settles_another(write):
    X, _ = read_data(write("a;b;y\n1.234;0,5;p\n12;1,5;q\n"))
    assert X.to_numpy().tolist() == [[1234, 0.5], [12, 1.5]]


@pytest.mark.parametrize("gap", ["", "?", "NA", "n/a", "NaN", "null", "#DIV/0!", "-", "None"])
def test_gaps_among_numbers_even_in_the_first_row(write, gap):
    X, _ = read_data(write(BODY.replace("34", gap)))
    np.testing.assert_equal(X.iloc[:, 0].tolist(), [np.nan, *COLUMNS[0][1:]])


def test_a_missing_code_is_matched_as_a_number(write):
    X, _ = read_data(write("a,y\n5,p\n-999.0,q\n-999,p\n"), missing=[-999])
    np.testing.assert_equal(X["a"].tolist(), [5, np.nan, np.nan])


def test_rows_without_a_label_are_left_out_with_a_warning(write):
    path = write("a,region\n5,EU\n6,NA\n7,\n8,eu\n")
    with pytest.warns(UserWarning, match="no label") as caught:
        X, y = read_data(path)
    assert re.search(r"2 rows with no label \(lines 3, 4\).*--exact-text", str(caught[-1].message))
    assert (X["a"].tolist(), y.tolist()) == ([5, 8], ["EU", "EU"])
    with pytest.warns(UserWarning, match="1 row"):
        assert read_data(path, exact_text=True)[1].tolist() == ["EU", "NA", "eu"]


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        (["+1", "1.0", "-1", "1e0"], [1, 1, -1, 1]),
        (["1,0", "0,0", "1", "0"], [1, 0, 1, 0]),
        (["0.5", "1.5", "0.5", "1.5"], ["0.5", "1.5", "0.5", "1.5"]),
        (["1", "1-", "1", "None"], ["1", "1-", "1", "None"]),
        (["9007199254740993", "9007199254740992"], [2**53 + 1, 2**53]),
    ],
)
def test_labels(write, written, labels):
    content = "a;y\n" + "".join(f"{7 * i};{label}\n" for i, label in enumerate(written))
    assert read_data(write(content))[1].tolist() == labels


@pytest.mark.parametrize("target", ["city", " CITY", "3", "-2", 2, -2])
def test_target_by_name_numeral_or_index(write, target):
    X, y = read_data(write(CLEAN), target)
    assert (list(X), y.tolist()) == (["age", "income", "repaid"], COLUMNS[2])


def test_an_unknown_target_lists_the_columns(write):
    with pytest.raises(ValueError, match=r"--target 'town' is not a column.*'age', 'income'"):
        read_data(write(CLEAN), "town")


def test_a_column_named_label_is_the_target(write):
    X, y = read_data(write("label,a,b\np,5,0\nq,6,1\np,7,1\n"))
    assert (list(X), y.tolist()) == (["a", "b"], ["p", "q", "p"])


def test_drop_and_keep(write):
    X, _ = read_data(write(SAME["named row numbers"]), keep="case", drop=["city", 1])
    assert list(X) == ["case", "income"]


@pytest.mark.parametrize("last", ["3", "target"])
def test_pandas_default_names_are_a_header(write, last):
    X, y = read_data(write(f"0,1,2,{last}\n0.5,0.1,0.2,0\n0.3,0.4,0.9,1\n0.7,0.6,0.8,0\n"))
    assert (X.shape, y.tolist()) == ((3, 3), [0, 1, 0])


@pytest.mark.parametrize("header", ["", "cap,odour,edible\n"])
def test_a_file_of_text_alone(write, header):
    X, _ = read_data(write(header + "x,a,e\nb,n,p\nx,n,e\nb,a,p\nx,a,p\n"))
    assert X.iloc[:, 0].tolist() == list("xbxbx")


def test_a_scale_that_ends_in_a_word_is_categories(write):
    content = "doors,y\n" + "2,p\n3,q\n4,p\n5more,q\n" * 3
    X, _ = read_data(write(content))
    assert X["doors"].tolist() == ["2", "3", "4", "5more"] * 3
    assert "as categories because of line 5: '5more'" in X.attrs["notes"][0]


def test_a_last_row_whose_category_sounds_like_a_summary_is_kept(write):
    X, _ = read_data(write("grade,a,y\ngood,5,0\nbad,7,1\ngood,6,1\naverage,8,0\n"))
    assert X["grade"].tolist() == ["good", "bad", "good", "average"]


def test_percentages_are_fractions_as_in_a_spreadsheet(write):
    assert read_data(write("a,y\n50%,p\n12.5 %,q\n"))[0]["a"].tolist() == [0.5, 0.125]


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%Y-%m-%dT00:00Z"],
)
def test_dates(write, form):
    dates = pd.to_datetime(["2024-01-05", "2023-11-17", "2022-03-09"], utc=form.endswith("Z"))
    X, _ = read_data(write("when,y\n" + "".join(f"{date:{form}},p\n" for date in dates)))
    assert X["when"].tolist() == dates.tolist()


@pytest.mark.parametrize("form", ["%y/%m/%d", "%y.%m.%d", "%y/%m/%d %H:%M"])
def test_a_short_year_may_come_first(write, form):
    dates = pd.to_datetime(["2024-01-05", "2023-11-17", "2022-03-29"])
    path = write("when,y\n" + "".join(f"{date:{form}},p\n" for date in dates))
    with pytest.raises(ValueError, match=r"line 2: '24.01.05.*year first or last.*--dates ymd"):
        read_data(path)
    assert read_data(path, dates="ymd")[0]["when"].tolist() == dates.tolist()
    assert read_data(path, dates="dmy")[0]["when"].dt.year.tolist() == [2005, 2017, 2029]


def test_new_rows_have_their_year_where_training_had_it(write):
    def read(old, **options):
        rows = read_training_rows(write(f"when,y\n{old},p\n{old},q\n"), ReadOptions(**options))
        new = read_new_rows(write("when\n24/03/17\n"), ReadOptions(), Schema.like(rows))
        return new.X["when"].tolist()

    assert read("23/01/05", dates="ymd") == [pd.Timestamp(2024, 3, 17)]
    assert read("23/01/2005") == [pd.Timestamp(2017, 3, 24)]
    with pytest.raises(ValueError, match="year first or last"):
        read("2023-01-05")


def test_a_measured_target_with_many_censored_cells_is_no_set_of_classes(write):
    cells = [">1.3" if i % 4 == 0 else f"{i % 60 / 50:.2f}" for i in range(400)]
    with pytest.raises(ValueError, match=r"line 2: '>1.3' in column 'y' is not a number"):
        read_data(write("a,y\n" + "".join(f"{i % 7}.5,{cell}\n" for i, cell in enumerate(cells))))


def test_columns_of_one_name_are_both_kept(write):
    X, _ = read_data(write("a,a,y\n5,2,p\n6,4,q\n"))
    assert X.to_numpy().tolist() == [[5, 2], [6, 4]]


@pytest.mark.parametrize("n_joined", [1, 2])
def test_a_name_may_be_one_of_its_columns_categories(write, n_joined):
    text = "u,c,y\n0.5,a,p\n0.2,c,q\n0.7,c,p\n0.1,a,q\n0.4,c,q\n0.3,a,p\n"
    X, y = read_data(write(text * n_joined))
    assert X.to_dict("list") == {
        "u": [0.5, 0.2, 0.7, 0.1, 0.4, 0.3] * n_joined,
        "c": list("accaca") * n_joined,
    }
    assert y.tolist() == list("pqpqqp") * n_joined


def test_one_word_above_numbers_beside_known_categories_could_be_a_slip(write):
    path = write("u,c,y\n0.5,a,y\n0.2,c,n\n0.7,c,y\n0.1,a,n\n0.4,c,n\n0.3,a,y\n")
    with pytest.raises(ValueError, match="--header 1 or --no-header"):
        read_data(path)
    assert read_data(path, header=1)[0].columns.tolist() == ["u", "c"]
