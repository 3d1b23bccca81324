"""LIBSVM, ARFF, KEEL, Excel and .npz, and the limits."""

import gzip
import io
import re
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.io.arff
from sklearn.datasets import load_svmlight_file

from pytsvm import read_data
from pytsvm.io import ReadOptions, Schema, read_new_rows
from pytsvm.io.tables._reading import LIMITS


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("1 1:2 3:4\n-1 2:5\n", [[2, 0, 4], [0, 5, 0]]),
        ("1 0:2 2:4\n-1 1:5\n", [[2, 0, 4], [0, 5, 0]]),
        ("1 3:4 1:2\n-1 2:5\n", [[2, 0, 4], [0, 5, 0]]),
        ("# by hand\n+1\tqid:7 1:2e0  3:4. # why\r\n\n-1.0\n", [[2, 0, 4], [0, 0, 0]]),
    ],
)
def test_libsvm(write, content, rows):
    X, y = read_data(write(content))
    assert (X.toarray().tolist(), y.tolist()) == (rows, [1, -1])
    assert X.has_canonical_format


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"1 {2**32 + 1}:1", "limit"),
        (f"1 {10**30}:1", "limit"),
        ("1 2:1 1:3 2:5", "twice"),
        ("1 -1:1", "'-1:1'"),
        ("1 1.5:1", "'1.5:1'"),
        ("1 1:nan", "'1:nan'"),
        ("1 1:1e999", "too large"),
        ("1 1:0,5", "'1:0,5'"),
        ("1 1:1 2:", "'2:'"),
        ("1,2 1:1", "several labels"),
    ],
)
def test_a_faulty_libsvm_line_is_refused_with_its_number(write, line, cause):
    with pytest.raises(ValueError, match=f"line 3.*{cause}"):
        read_data(write(f"1 1:1\n\n{line}\n-1 2:1\n"))


def test_first_index(write):
    assert read_data(write("1 1:2\n-1 2:3\n"), first_index=0)[0].shape == (2, 3)
    with pytest.raises(ValueError, match="line 2 has index 0"):
        read_data(write("1 1:2\n-1 0:3\n"), first_index=1)


def test_an_option_that_cannot_act_is_refused(write):
    with pytest.raises(ValueError, match="--drop does not apply"):
        read_data(write("1 1:2\n-1 2:3\n"), drop=[0])


ARFF = """\
% A comment
@RELATION loans
@ATTRIBUTE 'the rate' REAL
@attribute floor {1,2,3}
@attribute note string
@attribute class {good, 'not, good'}
@DATA
1.5, 2, 'it\\'s', good
?,3,"a, b",'not, good' % why
{0 2.5, 2 'c d', 3 'not, good'}
"""


def test_arff_with_quotes_gaps_and_sparse_rows(write):
    X, y = read_data(write(ARFF))
    np.testing.assert_equal(X["the rate"].tolist(), [1.5, np.nan, 2.5])
    assert X["floor"].tolist() == ["2", "3", "1"]
    assert X["note"].tolist() == ["it's", "a, b", "c d"]
    assert y.tolist() == ["good", "not, good", "not, good"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1,2,x", "3 values"),
        ("1,4,x,good", "'4' in column 'floor' is not a declared"),
        ("one,2,x,good", "not a number"),
        ("1,2,'x,good", "quotation"),
        ("1,2,x,good,{5}", "weight"),
        ("{9 1}", "not an index"),
    ],
)
def test_a_faulty_arff_row_is_refused_with_its_number(write, line, cause):
    with pytest.raises(ValueError, match=f"line 11.*{cause}"):
        read_data(write(ARFF + line))


def test_declared_classes_that_differ_in_case_stay_apart(write):
    content = "@relation r\n@attribute x real\n@attribute c {a,A,NA}\n@data\n5,a\n6,A\n8,NA\n"
    assert read_data(write(content))[1].tolist() == ["a", "A", "NA"]


def test_keel_names_its_inputs_and_output(write):
    X, y = read_data(
        write(
            "@relation r\n@attribute C{p,q}\n@attribute A real[0.0,9.0]\n"
            "@attribute B integer [0, 1]\n@inputs A\n@outputs C\n@data\np, 5.5, 0\nq, <null>, 1\n"
        )
    )
    np.testing.assert_equal(X.to_dict("list"), {"A": [5.5, np.nan]})
    assert y.tolist() == ["p", "q"]


@pytest.fixture
def workbook(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")

    def save(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def test_excel_with_a_title_a_margin_and_numbers_stored_as_text(workbook, write):
    day = pd.Timestamp("2024-01-05").to_pydatetime()
    rows = [["Loans"], [], [None, "a", "b", "when", "y"], [None, 1.234, "0,5", day, True]]
    path = workbook(about=[["Made by hand"]], data=[*rows, [None, None, "1,5", day, False]])
    for each in (path, write(gzip.compress(path.read_bytes()))):
        X, y = read_data(each)
        np.testing.assert_equal(
            X.to_dict("list"), {"a": [1.234, np.nan], "b": [0.5, 1.5], "when": [day, day]}
        )
        assert y.tolist() == [True, False]


def test_a_second_sheet_is_mentioned_and_can_be_chosen(workbook):
    path = workbook(one=[["a", "y"], [5, 0], [6, 1]], two=[["b", "y"], [7, 0], [8, 1]])
    X, _ = read_data(path)
    assert list(X) == ["a"]
    assert X.attrs["notes"] == ["Read sheet 'one' and not 'two' (see --sheet)"]
    assert list(read_data(path, sheet="two")[0]) == ["b"]


def test_a_formula_without_a_result_is_not_taken_for_a_gap(workbook):
    with pytest.raises(ValueError, match="cell A3 is a formula"):
        read_data(workbook(one=[["a", "y"], [5, 0], ["=A2+1", 1]]))


def test_a_summary_on_the_first_sheet_is_not_taken_for_the_data(workbook):
    rows = [["a", "y"], *([i * 7 % 11, i % 2] for i in range(20))]
    with pytest.raises(ValueError, match=r"'summary', 'data' hold tables.*--sheet"):
        read_data(workbook(summary=[["kind", "count"], ["p", 10], ["q", 10]], data=rows))


def with_formulas(path, result, asks_to_be_calculated):
    """Store a result in each formula of a workbook, as programs that calculate nothing do."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            text = re.sub("</f><v ?(/>|></v>)", f"</f><v>{result}</v>", old.read(name).decode())
            new.writestr(
                name,
                text if asks_to_be_calculated else text.replace("fullCalcOnLoad", "fullPrecision"),
            )
    return buffer.getvalue()


def test_zeros_that_nothing_has_calculated_are_not_results(workbook, write):
    path = workbook(one=[["a", "b", "y"], [5, "=A2*3", 0], [5, "=A3*3", 1]])
    with pytest.raises(ValueError, match="cell B2 is a formula that nothing has calculated"):
        read_data(write(with_formulas(path, 0, True)))
    assert read_data(write(with_formulas(path, 15, True)))[0]["b"].tolist() == [15, 15]
    assert read_data(write(with_formulas(path, 0, False)))[0]["b"].tolist() == [0, 0]


@pytest.mark.parametrize("cell", ["XFD1048576", "XFD2", "A70000"])
def test_a_far_cell_of_a_sheet_is_left_out_at_no_cost(workbook, monkeypatch, cell):
    path = workbook(one=[["a", "b", "y"], [5, 1, "p"], [7, 2, "q"], [6, 4, "p"]])
    book = pytest.importorskip("openpyxl").load_workbook(path)
    book["one"][cell] = 9
    book.save(path)
    monkeypatch.setitem(LIMITS, "cells", 20)
    data = read_new_rows(path, ReadOptions(), Schema(2, ["a", "b"]))
    assert data.X.to_numpy().tolist() == [[5, 1], [7, 2], [6, 4]]
    assert f"Left out what stands far from the table, in {cell}" in data.notes.remarks


def test_an_arff_list_that_is_not_closed_is_refused_at_once(write):
    values = "".join(f"'v{i}'," for i in range(5000))
    with pytest.raises(ValueError, match="line 2 has a list of values that no } closes"):
        read_data(write(f"@relation r\n@attribute c {{{values}\n@data\nv1\n"))


def test_escaped_quotes_in_an_arff_row_take_no_quadratic_time(write):
    content = "@relation r\n@attribute x real\n@attribute c string\n@data\n5,p\n7," + "\\'" * 10**5
    assert read_data(write(content + " % why\n"))[0]["x"].tolist() == [5, 7]


def test_a_brace_in_a_quoted_arff_value_does_not_close_its_list(write):
    content = "@relation r\n@attribute x real\n@attribute c {'a}', it's} % it's\n@data\n"
    assert read_data(write(content + "5,'a}'\n7,it's\n"))[1].tolist() == ["a}", "it's"]


def test_what_becomes_of_libsvm_indices_past_a_models_width(write):
    def read(content, further_columns, **options):
        schema = Schema(2, source={"first_index": 1}, further_columns=further_columns)
        return read_new_rows(write(content), ReadOptions(**options), schema).X.toarray().tolist()

    assert read("1 1:5 4:7\n", "ignore") == read("1 1:5 4:7\n", "refuse", n_features=2) == [[5, 0]]
    assert read("1 1:5 4:7\n", "keep") == [[5, 0, 0, 7]]
    assert read("1 0:3 1:5\n", "keep") == [[5, 0, 3]]
    with pytest.raises(ValueError, match=r"line 1 has an index past.*--n-features 2"):
        read("1 1:5 4:7\n", "refuse")


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def test_npz(write):
    values = np.array([[200, 100], [3, 4]], dtype=np.uint8)
    X, y = read_data(write(npz(X=values, y=np.array([1.0, -1.0]))))
    assert (X.dtype, X.tolist(), y.tolist()) == (np.float64, values.tolist(), [1, -1])
    assert read_data(write(npz(a=values, b=["p", "q"])))[1].tolist() == ["p", "q"]
    assert read_data(write(npz(X=values, y=[0, 1], z=[[5], [6]])), "z")[1].tolist() == [5, 6]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"X": np.eye(2), "y": np.array([0, None])}, "Python objects"),
        ({"X": np.eye(2), "y": [0, 1, 0]}, "one label for each row"),
        ({"X": np.eye(2)}, "no labels"),
        ({"X": [[0, np.inf]], "y": [0]}, r"X\[0, 1\] is infinite"),
        ({"a": np.eye(2), "b": np.eye(2)}, "named X"),
    ],
)
def test_a_faulty_npz(write, arrays, cause):
    with pytest.raises(ValueError, match=cause):
        read_data(write(npz(**arrays)))


def test_an_array_is_not_allocated_on_the_word_of_its_header(write):
    header, buffer = io.BytesIO(), io.BytesIO()
    fields = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**7)}
    np.lib.format.write_array_header_1_0(header, fields)
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    with pytest.raises(ValueError, match="size of its shape"):
        read_data(write(buffer.getvalue()))


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(LIMITS["bytes"] + 1)
    with pytest.raises(ValueError, match=r"limit of 2,147,483,648 bytes"):
        read_data(tmp_path / "huge.csv")


@pytest.mark.parametrize(
    "content", [gzip.compress(b"1,2\n" * 9000), npz(X=np.zeros((90, 90)))], ids=["gzip", "npz"]
)
def test_the_size_limit_holds_after_unpacking(write, monkeypatch, content):
    monkeypatch.setitem(LIMITS, "bytes", 10_000)
    with pytest.raises(ValueError, match="limit of 10,000 bytes"):
        read_data(write(content))


def test_limits_on_cells_columns_categories_and_classes(write, monkeypatch):
    with pytest.raises(ValueError, match="100,001 columns"):
        read_data(write(("1," * 100_000 + "1\n") * 2))
    with pytest.raises(ValueError, match=r"10,001 categories.*--drop 'a'"):
        read_data(write("a,y\n" + "".join(f"c{i // 2},{i % 2}\n" for i in range(20_002))))
    with pytest.raises(ValueError, match=r"1,001 distinct values.*1,000 is the limit"):
        read_data(
            write("a,y\n" + "".join(f"0.5,{i // 3}\n" for i in range(3003))), numeric_target=False
        )
    monkeypatch.setitem(LIMITS, "cells", 10)
    with pytest.raises(ValueError, match="limit of 10 cells"):
        read_data(write("1 2 3\n" * 4))


@pytest.mark.parametrize(
    ("name", "stored"), [("diabetes.csv", "pima"), ("diabetes.arff", "pima"), ("cmc.data", "cmc")]
)
def test_real_files_equal_their_stored_arrays(data_dir, name, stored):
    X, y = read_data(data_dir / "formats" / name)
    with np.load(data_dir / f"{stored}.npz") as arrays:
        np.testing.assert_array_equal(X, arrays["X"])
        ranks = [np.unique(labels, return_inverse=True)[1] for labels in (y, arrays["y"])]
    np.testing.assert_array_equal(*ranks)


def test_real_files_equal_what_other_readers_give(data_dir):
    folder = data_dir / "formats"
    for path in (folder / "heart_scale", data_dir / "sms_spam.svmlight.gz"):
        (X, y), (expected, labels) = read_data(path), load_svmlight_file(path)
        assert (expected != X).nnz == 0
        np.testing.assert_array_equal(y, labels)
    weka = scipy.io.arff.loadarff(folder / "credit-g.arff")[0].tolist()
    tables = {
        "credit-g.arff": [[v.decode() if isinstance(v, bytes) else v for v in r] for r in weka],
        "german.data": pd.read_csv(folder / "german.data", sep=" ", header=None),
        "saheart.dat": pd.read_csv(folder / "saheart.dat", comment="@", header=None),
    }
    for name, table in tables.items():
        X, y = read_data(folder / name)
        assert X.assign(label=y).to_numpy().tolist() == np.array(table, dtype=object).tolist()


def test_reading_needs_no_scikit_learn(write):
    script = (
        "import sys; from pytsvm.io import read_training_rows; "
        "read_training_rows(sys.argv[1]); assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, write("a,y\n5,p\n6,q\n")], check=True)


def test_importing_the_package_does_not_need_pandas():
    script = "import sys; sys.modules['pandas'] = sys.modules['rich'] = None; import pytsvm.io"
    subprocess.run([sys.executable, "-c", script], check=True)
