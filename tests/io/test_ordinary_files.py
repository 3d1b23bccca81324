"""Files that are ordinary but easy to misread, and what the reader reports about their rows."""

import datetime
import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from pytsvm import AutoSVC, CertifiedClassifier, read_data, save
from pytsvm.cli import main
from pytsvm.exceptions import Caution
from pytsvm.io import ReadOptions, read_training_rows
from pytsvm.io.tables._reading import LIMITS
from pytsvm.io.tables.apply import _cells
from pytsvm.io.tables.formats import _delimited


def lines(header, row, n_rows=40):
    return "".join(f"{line}\n" for line in [header, *map(row, range(n_rows))] if line is not None)


@pytest.mark.parametrize("header", ["rate;home;town;paid", None])
@pytest.mark.parametrize("separator", [";", "\t", "|"])
def test_a_decimal_comma_is_not_the_separator(write, header, separator):
    content = lines(header, lambda i: f"{i % 9},5;{'abc'[i % 3]};north;{'pq'[i % 2]}")
    X, _ = read_data(write(content.replace(";", separator)))
    assert X.iloc[1].tolist() == [1.5, "b", "north"]


def test_the_separator_must_fit_the_header_too(write):
    X, _ = read_data(
        write(lines("label;town;street", lambda i: f"{'pq'[i % 2]};x;Main St, {i % 3}"))
    )
    assert list(X) == ["town", "street"]


def test_plain_whole_labels_stay_integers_under_exact_text(write):
    assert read_data(write("a,y\n5,-1\n7,1\n"), exact_text=True)[1].tolist() == [-1, 1]


@pytest.mark.parametrize("name", ['"{}"', "car {}"])
def test_row_names_of_r_in_any_order(write, name):
    content = lines(
        '"a","b","y"', lambda i: f"{name.format(i * 7 % 41 + 9)},{i % 5},{i % 3},{i % 2}"
    )
    X, _ = read_data(write(content))
    assert X.to_dict("list") == {"a": [i % 5 for i in range(40)], "b": [i % 3 for i in range(40)]}


@pytest.mark.parametrize(
    ("row", "target", "first_row"),
    [
        (lambda i: f"{i % 5}.5\t{i % 3}\t{'pq'[i % 2]}", None, [0.5, 0]),
        (lambda i: f"{'pq'[i % 2]}\t{i % 7}.5\t{i % 5}.25", 0, [0.5, 0.25]),
        (lambda i: f"{i % 2}\t{i % 7}.5\t{i % 3 + 4}", "1", [0.5, 4]),
        (lambda i: f"{i % 3 + 4}\t{i % 7}.5\t{i % 2}", -1, [4, 0.5]),
    ],
)
def test_a_header_without_the_targets_name(write, row, target, first_row):
    X, y = read_data(write(lines("a\tb", row)), target)
    assert (list(X), X.iloc[0].tolist(), len(set(y))) == (["a", "b"], first_row, 2)


def test_a_short_header_that_fits_either_end_is_refused(write):
    with pytest.raises(ValueError, match=r"one name too few.*--target 1 or --target 3"):
        read_data(write(lines("a\tb", lambda i: f"{'uvw'[i % 3]}\t{i % 7}.5\t{'pq'[i % 2]}")))


@pytest.mark.parametrize("gap", ["7", "?"])
def test_spaced_numbers_before_a_tab_and_a_quoted_name(write, gap):
    content = lines(
        None, lambda i: f'{i % 2}   {gap if i == 3 else i % 9}.0   {i % 4}\t"a b {i % 3}"'
    )
    X, _ = read_data(write(content.replace("?.0", "?")), target=0)
    assert X.iloc[1].tolist() == [1, 1, "a b 1"]


@pytest.mark.parametrize(
    "form", ["%H:%M", "%H:%M:%S", "%H.%M.%S", "%I:%M %p", "%I:%M:%S%p", "%Hh%M", "%H:%M:%S.000"]
)
def test_clock_times_are_parts_of_a_day(write, form):
    minutes = [i * 197 % 1440 for i in range(40)]
    times = [datetime.time(*divmod(each, 60)) for each in minutes]
    X, _ = read_data(write(lines("at,y", lambda i: f"{times[i]:{form}},{i % 2}")))
    np.testing.assert_allclose(X["at"] * 1440, minutes)


def test_dotted_dates_are_not_times_and_minutes_are_not_hours(write):
    X, _ = read_data(write("day,y\n17.03.24,p\n02.11.99,q\n"))
    assert X["day"].tolist() == [pd.Timestamp(2024, 3, 17), pd.Timestamp(1999, 11, 2)]
    with pytest.raises(ValueError, match=r"'59:30'.*minutes and seconds"):
        read_data(write("took,y\n59:30,p\n1:02:10,q\n"))


@pytest.mark.parametrize("header", ["a,b,kind,,", None])
def test_a_column_of_stray_cells_is_not_the_target(write, header):
    strays = {9: "see,me", 30: "check,"}
    content = lines(header, lambda i: f"{i % 7}.5,{i % 3},{'pq'[i % 2]},{strays.get(i, ',')}")
    X, y = read_data(write(content))
    assert (X.shape, set(y)) == ((40, 2), {"p", "q"})
    assert "stray cells" in X.attrs["notes"][0]


@pytest.mark.parametrize(
    "row",
    [
        lambda i: f"{'ep'[i % 2]},{'bcx'[i % 3]},{'dgmu'[i % 4]}",
        lambda i: f"{i % 2},{i % 7}.5,{i % 5}",
        lambda i: f"{['left', 'right'][i % 2]},{'yn'[i % 3 % 2]},{'yn'[i % 5 % 2]}",
    ],
)
def test_classes_in_the_first_column_are_a_rival_for_the_target(write, row):
    path = write(lines("kind,a,b", row))
    with pytest.raises(ValueError, match=r"could be 'kind' or 'b'.*--target"):
        read_data(path)
    assert list(read_data(path, "b")[0]) == ["kind", "a"]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("doors,weight,make", lambda i: f"{2 + i % 2},{i % 7}.5,{'pqrs'[i % 4]}"),
        ("q1,q2,cluster", lambda i: f"{i % 3},{i // 2 % 3},{i % 5}"),
        ("Sex,weight,stage", lambda i: f"{i % 2},{i % 7}.5,{i % 5}"),
        ("smoker,weight,ward", lambda i: f"{'ny'[i % 2]},{i % 7}.5,{'pqr'[i % 3]}"),
        ("size,weight,code", lambda i: f"{i % 11},{i % 7}.5,{i % 13}"),
    ],
)
def test_a_feature_of_small_numbers_in_the_first_column_is_no_rival(write, header, row):
    assert list(read_data(write(lines(header, row)))[0]) == header.split(",")[:2]


def test_free_text_gets_a_note(write):
    content = lines("message,y", lambda i: f"call me at {i * 7 % 36} now,{i % 2}")
    assert "'message' is free text" in read_data(write(content))[0].attrs["notes"][0]


@pytest.mark.parametrize("form", ["%d/%m/%y", "%d-%b-%y"])
def test_two_digit_years_have_a_fixed_pivot(write, form):
    dates = pd.to_datetime(["1969-01-25", "2068-02-26", "1999-03-27"])
    path = write("day,y\n" + "".join(f"{date:{form}},p\n" for date in dates))
    X, _ = read_data(path, keep=["day"])
    assert X["day"].tolist() == dates.tolist()


def test_a_certificate_from_the_frame_leaves_out_rows_without_a_label_too(write):
    x = np.random.default_rng(0).normal(size=200)
    content = lines("x,y", lambda i: f"{x[i]},{'pq'[int(x[i] > 0)] * (i % 20 > 0)}", 200)
    with pytest.warns(UserWarning, match="with no label"):
        X, y = read_data(write(content))
    sentence = CertifiedClassifier().fit(X[["x"]], y).certificate_.sentence
    assert "rows without a label (10 rows, left out) are no part of that source" in sentence


def test_a_date_of_birth_is_never_read_as_one_in_the_future(write):
    content = "dob,y\n25/01/{0}99,p\n26/02/{0}67,q\n27/03/{0}80,p\n"
    with pytest.raises(ValueError, match="dates of birth in the future, such as 2067-02-26"):
        read_data(write(content.format("")))
    assert read_data(write(content.format(19)))[0]["dob"].dt.year.tolist() == [1999, 1967, 1980]


@pytest.mark.parametrize(
    ("pattern", "value"),
    [
        ('"yy/MM/dd"', "24/01/02"),
        ("yyyyMMdd", "20240102"),
        ("'MM.dd.yyyy HH:mm' % local", "'01.02.2024 00:00'"),
        ('''"yyyy-dd-MM'T'HH"''', "2024-02-01T00"),
        ("", "2024-01-02T00:00:00"),
    ],
)
def test_an_arff_date_follows_its_pattern(write, pattern, value):
    content = f"@relation r\n@attribute day date {pattern}\n@attribute c {{p,q}}\n@data\n"
    days = read_data(write(f"{content}{value},p\n?,q\n"))[0]["day"]
    assert days.tolist() == [pd.Timestamp(2024, 1, 2), pd.NaT]


def test_arff_comments_and_blanks_are_read_as_weka_reads_them(write):
    X, y = read_data(
        write(
            "@relation r % mine\n@attribute a real% cm\n@attribute b {u v 'w x'} % {or, so}\n"
            "@attribute c {p q}\n@data % here\n7,u,p% it's, so\n2 'w x' q % two\n"
            "3, v p\n{0 4, 2 q} % sparse\n"
        )
    )
    assert X.to_dict("list") == {"a": [7, 2, 3, 4], "b": ["u", "w x", "v", "u"]}
    assert y.tolist() == list("pqpq")


def test_a_sheet_with_formatting_times_and_errors_is_parsed_once(tmp_path, monkeypatch):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    book.active.append(["start", "took", "size", "y"])
    for i, size in enumerate([1.5, "#####", "#SPILL!", "#CALC!", None, 2.5]):
        book.active.append([datetime.time(3 * i), datetime.timedelta(hours=12 * i), size, i % 2])
    for cell in ("XFD2", "A900"):
        book.active[cell].fill = openpyxl.styles.PatternFill("solid", fgColor="FFFF00")
    book.save(tmp_path / "book.xlsx")
    monkeypatch.setitem(LIMITS, "cells", 28)
    reader, passes = openpyxl.worksheet._read_only.ReadOnlyWorksheet, []
    iter_rows = reader.iter_rows
    monkeypatch.setattr(reader, "iter_rows", lambda *a, **k: passes.append(1) or iter_rows(*a, **k))
    X, _ = read_data(tmp_path / "book.xlsx")
    expected = [np.arange(6) / 8, np.arange(6) / 2, [1.5, *[np.nan] * 4, 2.5]]
    np.testing.assert_array_equal(X.to_numpy().T, expected)
    assert len(passes) == 1


def test_precomputed_kernel_values_are_refused(write):
    path = write(lines(None, lambda i: f"{i % 2} 0:{i + 1} 1:0.5 2:1"))
    with pytest.raises(ValueError, match=r"column 0 counts the rows.*--first-index 0"):
        read_data(path)
    assert read_data(path, first_index=0, keep="0")[0].shape == (40, 3)


def test_a_libsvm_file_can_be_given_its_width(write):
    path = write("1 1:2\n-1 3:4\n")
    assert read_data(path, n_features=5)[0].toarray().tolist() == [[2, 0, 0, 0, 0], [0, 0, 4, 0, 0]]
    with pytest.raises(ValueError, match="line 2 has an index past n_features=2"):
        read_data(path, n_features=2)


@pytest.mark.parametrize("first", ["BMI", "a"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_far_down_a_file(write, first, encoding):
    content = lines(f"{first},town,y", lambda i: f"{i % 7}.5,Bonn,{i % 2}", 20_000) + "1,Köln,0\n"
    X, _ = read_data(write(content.encode(encoding)))
    assert X["town"].iloc[-1] == "Köln"
    assert X.attrs["notes"] == ["Read as cp1252 (--encoding sets another)"] * (encoding != "utf-8")


def test_another_script_needs_its_encoding(write):
    path = write("a,y\n5,нет\n6,да\n".encode("cp1251"))
    assert "--encoding" in read_data(path)[0].attrs["notes"][0]
    assert read_data(path, encoding="cp1251")[1].tolist() == ["нет", "да"]


LATE_LINES = {
    "a gap in another spelling": ("n/a,x,p", [np.nan, "x"]),
    "thousands": ('"1,234.5",x,p', [1234.5, "x"]),
    "a line break in a field": ('7,"x\n\nz",p', [7, "x z"]),
    "a repeated header": ("a,b,y", None),
    "a comment": ("# checked", None),
    "a row of gaps": (" , , ", None),
    "a rule": ("---,---,---", None),
}


@pytest.mark.parametrize("case", LATE_LINES)
def test_what_the_first_lines_do_not_show_is_read_in_any_batch(write, monkeypatch, case):
    for module in (_cells, _delimited):
        monkeypatch.setattr(module, "rows_per_batch", lambda width: 90)
    line, values = LATE_LINES[case]
    rows = [[i / 4, "uv"[i % 2]] for i in range(600)]
    written = [f"{a},{b},{'pq'[a > 50]}" for a, b in rows]
    content = "\n".join(["a,b,y", *written[:450], line, *written[450:], "Total,,"])
    expected = rows[:450] + [values] * bool(values) + rows[450:]
    np.testing.assert_equal(read_data(write(content))[0].to_numpy().tolist(), expected)
    with pytest.raises(ValueError, match=f"line {602 + line.count(chr(10))}: 'ten'"):
        read_data(write(content.replace("149.75", "ten")))


def test_groups_leave_the_features_and_follow_the_labelled_rows(write):
    content = lines("patient,visit_id,a,y", lambda i: f"P{i // 4},{i // 2},{i}.5,{i % 2 or ''}", 80)
    data = read_training_rows(write(content), ReadOptions(group="Patient", skip_unlabeled=True))
    assert (list(data.X), data.source["group"]) == (["a"], "patient")
    assert data.groups.tolist() == [f"P{i // 4}" for i in range(1, 80, 2)]
    assert data.notes.n_unlabelled == 40
    with pytest.raises(ValueError, match="line 7: '' in column 'patient' names no group"):
        read_data(write(content.replace("P1,2,5.5", ",2,5.5")), group=0, skip_unlabeled=True)


def test_the_groups_of_libsvm_and_npz(write, tmp_path):
    path = write(lines(None, lambda i: f"{i % 2} qid:{i // 4} 1:{i % 7}"))
    with pytest.raises(ValueError, match="--group 'qid'"):
        read_data(path)
    assert read_data(path, group="qid")[2].tolist() == [str(i // 4) for i in range(40)]
    np.savez(tmp_path / "a.npz", X=np.eye(3), labels=[0, 1, 0], who=[7, 7, 8])
    assert read_data(tmp_path / "a.npz", group="who")[2].tolist() == ["7", "7", "8"]


def test_a_numeric_target(write):
    path = write("a;price\n0,5;1.250 €\n1,5;\n2;99,5 €\n")
    with pytest.warns(UserWarning, match=r"1 row with no label \(line 3\)$"):
        X, y = read_data(path, numeric_target=True)
    assert (X["a"].tolist(), y.tolist()) == ([0.5, 2], [1250, 99.5])
    assert read_data(write("1.125 1:2\n-3 2:1\n"), numeric_target=True)[1].tolist() == [1.125, -3]
    with pytest.raises(ValueError, match="'y', is not numbers"):
        read_data(write("a,y\n5,p\n6,q\n7,p\n"), numeric_target=True)


CAPPED = """
import resource, sys, pytsvm
resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2)
for path in sys.argv[1:]:
    try:
        pytsvm.read_data(path)
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_files_past_the_limits_are_refused_in_little_memory(write):
    blocks = {
        "cells": ((b"1 " * 99 + b"1\n") * 10_000, 101),
        "lines": (b"\n" * 10**6, 51),
        "bytes in a line": (b"1," * 10**6, 17),
    }
    paths = [write(gzip.compress(block) * n, what) for what, (block, n) in blocks.items()]
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    for what, message in zip(blocks, done.stdout.splitlines(), strict=True):
        assert f"limit of {LIMITS[what]:,} {what}" in message


@pytest.mark.parametrize("is_sorted", [False, True])
def test_subtotal_and_total_may_be_categories(write, is_sorted):
    rng = np.random.default_rng(0)
    kinds = rng.choice(["Partial", "Subtotal", "Total"], 90)
    table = pd.DataFrame({"resection": np.sort(kinds) if is_sorted else kinds})
    table = table.assign(size=rng.normal(30, 5, 90).round(1), y=rng.choice(["p", "q"], 90))
    X, y = read_data(write(table.to_csv(index=False)))
    assert X["resection"].tolist() == table["resection"].tolist()
    assert y.tolist() == table["y"].tolist()


@pytest.mark.parametrize("label", ["", "p"])
def test_subtotals_that_recur_are_left_out(write, label):
    sizes = np.random.default_rng(0).integers(10, 99, (5, 8))
    content = "region,size,y\n"
    for region, own in zip("abcde", sizes, strict=True):
        content += "".join(f"{region},{size},{'pq'[size % 2]}\n" for size in own)
        content += f"Subtotal,{own.sum()},{label}\n"
    assert read_data(write(content))[0]["size"].tolist() == sizes.ravel().tolist()


def test_a_description_below_the_table_is_left_out(write):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"size": rng.normal(30, 5, 60).round(1), "y": rng.integers(2, size=60)})
    table.index = pd.Index(rng.choice(list("abc"), 60), name="kind")
    X, _ = read_data(write(table.to_csv() + table.describe().to_csv(header=False)))
    assert X["size"].tolist() == table["size"].tolist()


@pytest.mark.parametrize(
    ("classes", "gap"),
    [
        *(("01", gap) for gap in (".", "-", ".a")),
        *(("pq", gap) for gap in (".", "#NV", "--", "(blank)", "[NULL]")),
        (("+", "neg"), "."),
    ],
)
def test_a_mark_for_a_gap_is_no_class(write, classes, gap):
    content = lines("a,y", lambda i: f"{i % 7},{gap if i in (5, 20) else classes[i % 2]}")
    with pytest.warns(Caution, match="Left out 2 rows with no label"):
        _, y = read_data(write(content))
    assert (len(y), {*map(str, y)}) == (38, set(classes))


@pytest.mark.parametrize("signs", ["+ -", "-- - 0 + ++", "- 1+ 2+ 3+", "-- ++ no yes", "-- - 0 +"])
def test_a_sign_may_be_a_class(write, signs):
    labels = (signs.split() * 20)[:40]
    _, y = read_data(write(lines("a,y", lambda i: f"{i % 7},{labels[i]}")))
    assert y.tolist() == labels


def test_a_cell_that_is_merged_downwards_stands_in_each_row(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.Workbook()
    book.active.append(["region", "size", "y"])
    for i in range(40):
        book.active.append(["abcd"[i // 10] if i % 10 == 0 else None, i % 7, "pq"[i % 2]])
    for top in (2, 12, 22):
        book.active.merge_cells(f"A{top}:A{top + 9}")
    book.save(tmp_path / "rows.xlsx")
    X, _ = read_data(tmp_path / "rows.xlsx")
    assert X["region"].dropna().tolist() == [*"a" * 10, *"b" * 10, *"c" * 10, "d"]


def test_a_rare_category_in_the_last_row_is_no_statistic(write):
    content = lines("grade,size,y", lambda i: f"{['good', 'poor'][i % 2]},{i % 7},{i % 3 % 2}")
    assert read_data(write(content + "average,3,1\n"))[0]["grade"].iloc[40] == "average"


@pytest.mark.parametrize(
    ("written", "instant"),
    [
        ("17MAR2024:15:04:05", "15:04:05"),
        ("17mar2024 15:04:05", "15:04:05"),
        ("17MAR24", ""),
        ("Sunday, March 17, 2024", ""),
        ("Sun 17/03/2024", ""),
        ("March 17th, 2024 at 3:04 PM", "15:04"),
        ("Sun, 17 Mar 2024 15:04:05 GMT", "15:04:05"),
        ("Sun Mar 17 15:04:05 UTC 2024", "15:04:05Z"),
        ("Sun Mar 17 15:04:05 2024", "15:04:05"),
        ("2024/03/17 3:04:05 PM GMT+1", "14:04:05Z"),
        ("2024/03/17 3:04:05 PM GMT-05:00", "20:04:05Z"),
        ("2024/03/17 3:04:05 PM CET", "15:04:05"),
        ("17/Mar/2024:15:04:05 +0100", "14:04:05Z"),
        ("2024-03-17-15.04.05.000000", "15:04:05"),
        ("17-MAR-24 03.04.05.000000000 PM", "15:04:05"),
        ("2024年3月17日", ""),
    ],
)
def test_dates_as_other_programs_write_them(write, written, instant):
    X, _ = read_data(write(lines("a\tseen\ty", lambda i: f"{i % 7}\t{written}\t{'pq'[i % 2]}")))
    assert X["seen"].tolist() == [pd.Timestamp(f"2024-03-17 {instant}")] * len(X)


@pytest.mark.parametrize(
    ("gain", "loss", "zero"),
    [(" ${} ", " $({})", " $-   "), ("{} €", "({}) €", "- €"), ("${}", "(${})", "$ -")],
)
def test_amounts_in_the_accounting_format(write, gain, loss, zero):
    amounts = [(i * 37 % 41 - 20) * 100.25 for i in range(40)]
    cells = [(gain if a > 0 else loss if a else zero).format(f"{abs(a):,.2f}") for a in amounts]
    X, _ = read_data(write(lines("sum\ty", lambda i: f"{cells[i]}\t{'pq'[i % 2]}")))
    assert 0 in amounts
    assert X["sum"].tolist() == amounts


def test_an_odd_word_among_amounts_makes_no_categories_of_them(write):
    content = lines("sum,y", lambda i: f"{'call us' if i == 9 else f'${i * 37 % 41}'},{i % 2}")
    with pytest.raises(ValueError, match="'call us'"):
        read_data(write(content))


def test_points_that_may_group_thousands_need_the_mark(write):
    amounts = [300 + i * 1237 % 9000 for i in range(40)]
    path = write(lines("sum\ty", lambda i: f"{amounts[i]:,}\t{i % 2}".replace(",", ".")))
    with pytest.raises(ValueError, match="may have decimals or thousands"):
        read_data(path)
    assert read_data(path, decimal=",")[0]["sum"].tolist() == amounts


@pytest.mark.parametrize(("separator", "unit"), [("\t", ""), (",", " €")])
def test_prices_that_all_have_a_point_and_three_digits_need_the_mark(write, separator, unit):
    prices = [200_000 + i * 1237 % 9000 for i in range(40)]
    cells = [f"{price:,}{unit}".replace(",", ".") for price in prices]
    path = write(lines(f"rooms{separator}price", lambda i: f"{i % 7}{separator}{cells[i]}"))
    with pytest.raises(ValueError, match="may have decimals or thousands"):
        read_data(path)
    assert read_data(path, decimal=",")[1].tolist() == prices


def test_durations_as_pandas_writes_them(write):
    waits = pd.to_timedelta([(i * 37 % 41 - 5) * 7 for i in range(40)], unit="h")
    X, _ = read_data(write(pd.DataFrame({"wait": waits, "y": ["p", "q"] * 20}).to_csv(index=False)))
    np.testing.assert_allclose(X["wait"], waits / pd.Timedelta(days=1))


def test_dates_that_a_spreadsheet_has_half_converted_are_refused(tmp_path):
    days = np.random.default_rng(0).permutation(pd.date_range("2024-01-01", periods=200).date)
    cells = [d.replace(month=d.day, day=d.month) if d.day <= 12 else f"{d:%d/%m/%Y}" for d in days]
    rows = pd.DataFrame({"seen": cells, "size": np.arange(200) % 7, "y": ["p", "q"] * 100})
    rows.to_excel(tmp_path / "rows.xlsx", index=False)
    with pytest.raises(ValueError, match="day and month swapped"):
        read_data(tmp_path / "rows.xlsx")
    rows = pd.read_excel(tmp_path / "rows.xlsx")
    with pytest.raises(ValueError, match="day and month swapped"):
        CertifiedClassifier().fit(rows[["size"]], rows["y"], time=rows["seen"])


@pytest.mark.parametrize("scale", [1, 100])
def test_percentages_for_a_model_from_python_must_be_in_its_unit(tmp_path, scale, capsys):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"rate": scale * rng.random(300), "size": rng.normal(size=300)})
    save(CertifiedClassifier().fit(X, X["rate"] > scale / 2), model := str(tmp_path / "a.model"))
    (tmp_path / "new.csv").write_text("rate,size\n85.0%,0.5\n12.5%,0.1\n")
    code = main(["predict", model, str(tmp_path / "new.csv")])
    out, err = capsys.readouterr()
    if scale == 1:
        assert (code, out.split()[1:]) == (0, ["True", "False"])
    else:
        assert code == 2
        assert "If it learnt 12% as 12, remove the signs" in err


def test_a_pasted_decimal_comma_is_not_taken_for_thousands(write):
    cells = ["1,377" if i == 9 else f"{1 + i * 37 % 41 / 50:.2f}" for i in range(40)]
    with pytest.raises(ValueError, match=r"'1,377'.*may have decimals or thousands"):
        read_data(write(lines("rate\ty", lambda i: f"{cells[i]}\t{'pq'[i % 2]}")))


def test_a_sheet_has_durations_of_over_a_day_under_the_format_of_a_clock(tmp_path):
    import openpyxl

    book, days = openpyxl.Workbook(), [(i * 37 % 41 + 0.5) / 24 for i in range(40)]
    book.active.append(["wait", "y"])
    for i, wait in enumerate(days):
        book.active.append([wait, "pq"[i % 2]])
        book.active.cell(i + 2, 1).number_format = "h:mm"
    book.save(tmp_path / "rows.xlsx")
    np.testing.assert_allclose(read_data(tmp_path / "rows.xlsx")[0]["wait"], days)


def test_a_sheets_stored_numbers_do_not_show_the_mark_of_its_texts(tmp_path):
    incomes = [1000 + i * 1237 % 9000 for i in range(40)]
    cells = [f"{each:,}".replace(",", ".") if i % 4 else each for i, each in enumerate(incomes)]
    bmi = [20.125 + i * 37 % 41 / 4 for i in range(40)]
    rows = pd.DataFrame({"income": cells, "bmi": bmi, "y": ["p", "q"] * 20})
    rows.to_excel(tmp_path / "rows.xlsx", index=False)
    with pytest.raises(ValueError, match="may have decimals or thousands"):
        read_data(tmp_path / "rows.xlsx")
    X, _ = read_data(tmp_path / "rows.xlsx", decimal=",")
    assert (X["income"].tolist(), X["bmi"].tolist()) == (incomes, bmi)


def test_a_target_below_a_limit_is_to_be_written_as_a_number(write):
    content = lines("a,conc", lambda i: f"{i % 7},{'<0.4' if i == 9 else 0.5 + i * 37 % 41}")
    with pytest.raises(ValueError, match=r"Write a limit such as <0\.4 as a number"):
        read_data(write(content))


@pytest.mark.parametrize("unit", ["", " €"])
@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_thousands_beside_hundreds_are_not_taken_for_decimals(write, unit, mark, other):
    def saved(grouping):
        def row(i):
            rent = f"{600 + i * 137 % 1300:,}".replace(",", grouping)
            return f"{i * 7 % 5}{mark}{i % 9};{rent}{unit};{'pq'[i % 2]}"

        return write(lines("km;rent;y", row))

    with pytest.raises(ValueError, match="Write the numbers of all columns alike"):
        read_data(saved(mark))
    assert read_data(saved(mark), decimal=mark)[0]["rent"][3] == 1.011
    assert read_data(saved(other))[0]["rent"][3] == 1011


@pytest.mark.parametrize(("classes", "mark"), [("pq", "-"), ("pq", "*"), ("01", "-99")])
def test_a_label_that_may_be_a_gap_is_refused_until_that_is_settled(write, classes, mark):
    path = write(lines("a,y", lambda i: f"{i % 7},{mark if i in (5, 20) else classes[i % 2]}"))
    with pytest.raises(ValueError, match=r"line 7: .* may stand for a gap.*--missing=.*--keep 'y'"):
        read_data(path)
    assert {*map(str, read_data(path, keep="y")[1])} == {*classes, mark}
    with pytest.warns(Caution, match="Left out 2 rows with no label"):
        assert {*map(str, read_data(path, missing=mark)[1])} == {*classes}


@pytest.mark.parametrize("form", ["{}", '"{}"'])
def test_semicolons_with_which_a_spreadsheet_pads_each_line(write, form):
    rows = ["a,note,y", *(f"{i % 7},{'x;z' if i == 3 else 'x'},{i % 2}" for i in range(40))]
    padded = (form.format(row) + ";" * (2 - row.count(";")) for row in rows)
    X, y = read_data(write("\r\n".join(padded)))
    assert (list(X), X["note"][3], y.tolist()) == (["a", "note"], "x;z", [0, 1] * 20)


def test_semicolons_before_empty_last_fields_are_separators(write):
    X, _ = read_data(write(lines("y;a, b;c", lambda i: f"{i % 2};{i % 7},5;{'1' * (i == 9)}")))
    assert (list(X), X["a, b"][1]) == (["a, b", "c"], 1.5)


def test_minutes_and_seconds_as_a_spreadsheet_shows_them(write):
    X, _ = read_data(write(lines("lap,y", lambda i: f"{i * 7 % 71}:30.5,{i % 2}")))
    assert X["lap"][1] == 7 * 60 + 30.5
    with pytest.raises(ValueError, match="'1:02' in column 'lap'"):
        read_data(write(lines("lap,y", lambda i: f"1:{i:02}{'.5' * (i != 2)},{i % 2}")))


def test_a_summary_beside_the_table_gives_no_features(write):
    beside = ["well,20", "sick,20"] + [","] * 38
    content = lines(
        "a,b,state,,Summary,Count", lambda i: f"{i % 7},{i % 3},{'pq'[i % 2]},,{beside[i]}"
    )
    path = write(content)
    data = read_training_rows(path)
    assert (list(data.X), data.source["target"]) == (["a", "b"], "state")
    assert "'Count', which stands apart from the table" in " ".join(data.notes.remarks)
    assert list(read_data(path, keep="Count", target="state")[0]) == ["a", "b", "Count"]
    with pytest.raises(ValueError, match="38 rows with no label"):
        read_data(write(content.replace("Summary", "outcome")))


@pytest.mark.parametrize("period", ["M", "Q"])
def test_periods_as_pandas_writes_them_are_dates_to_a_model_that_learnt_them(
    tmp_path, period, capsys
):
    at = np.random.default_rng(0).integers(12, size=100)
    X = pd.DataFrame({"since": pd.period_range("2021-01", periods=12, freq=period)[at]})
    save(AutoSVC().fit(X, 1 * (at > 5)), tmp_path / "model")
    X.to_csv(tmp_path / "new.csv", index=False)
    assert main(["predict", str(tmp_path / "model"), str(tmp_path / "new.csv")]) == 0
    assert capsys.readouterr().out.split()[1:] == [str(int(each > 5)) for each in at]
