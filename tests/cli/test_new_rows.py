"""`predict` reads new rows as the model's training rows were read, and loses none."""

import csv
import io
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pytsvm import load
from pytsvm.io import ReadOptions, Schema, read_new_rows, read_training_rows
from pytsvm.io.tables import _table

FIXED = ("--model", "svm", "--kernel", "rbf", "--set", "C=100", "--set", "gamma=0.5", "--save", "m")


def write(name, *lines, encoding="utf-8"):
    Path(name).write_bytes("".join(f"{line}\n" for line in lines).encode(encoding))


def predictions(outcome):
    return [row[-1] for row in csv.reader(io.StringIO(outcome.out))][1:]


def draw_table(draw):
    """The true values, each record as text, the header, and the options that settle the file."""
    separator, mark, n_rows = draw.choice(",;\t| "), draw.choice(".,"), 36
    order, form = draw.choice([("dmy", "%d/%m/%Y"), ("mdy", "%m/%d/%y"), ("dmy", "%Y-%m-%d")])
    gap = "?" if separator == " " else draw.choice(["", "", "NA"])
    marks = str.maketrans(",.", ".," if mark == "," else ",.")
    kinds = {
        "thousandths": (lambda: draw.randrange(1000, 9999) / 1000, "{:.3f}".format),
        "thousands": (lambda: float(draw.randrange(1000, 99999)), "{:,.0f}".format),
        "count": (lambda: float(draw.randrange(4)), "{:.0f}".format),
        "mass": (lambda: draw.randrange(900) / 10, "{:.1f} kg".format),
        "day": (lambda: pd.Timestamp(2020, draw.randint(1, 12), draw.randint(1, 14)), None),
        "word": (lambda: draw.choice(["total", "word 0", "да", "a;b", "# x", "12"]), str),
    }
    columns, cells = {}, []
    for j, kind in enumerate(draw.choices(list(kinds), k=draw.randint(1, 4))):
        value, show = kinds[kind]
        values = [None if i == 30 or draw.random() < 0.1 else value() for i in range(n_rows)]
        columns[f"{kind} {j}"] = pd.Series(values, dtype=object if kind == "word" else None)
        cells.append(
            [
                gap if v is None else show(v).translate(marks) if show else f"{v:{form}}"
                for v in values
            ]
        )
    labels = [draw.choice(["p", "q"]) for _ in range(n_rows)]

    def line(fields):
        text = io.StringIO()
        csv.writer(text, delimiter=separator, lineterminator="").writerow(fields)
        return text.getvalue()

    has_header, encoding = draw.random() < 0.6, draw.choice(["utf-8", "utf-16", "cp1251"])
    options = ["--separator", separator, "--decimal", mark, "--dates", order, "--target=-1"]
    options += ["--header", int(has_header)] + ["--encoding", encoding] * (encoding == "cp1251")
    options += [f"--text={j}" for j, name in enumerate(columns, 1) if name.startswith("word")]
    rows = [[*columns, "label"]] * has_header + list(zip(*cells, labels, strict=True))
    return pd.DataFrame(columns), rows, has_header, line, encoding, options


@pytest.mark.parametrize("seed", range(10))
def test_each_record_gets_the_models_prediction_in_one_file_or_alone(run, seed):
    draw = random.Random(seed)
    frame, rows, has_header, line, encoding, options = draw_table(draw)
    write("train", *map(line, rows), encoding=encoding)
    run("train", "train", *FIXED, *options)
    model = load("m")
    expected = model.predict(frame.set_axis(model.feature_names_in_, axis=1)).tolist()
    for end in (None, -1):
        header, lines = rows[:has_header], rows[has_header:]
        write("new", *(line(row[:end]) for row in header + lines), encoding=encoding)
        assert predictions(run("predict", "m", "new")) == expected
        for i in (30, *draw.sample(range(len(lines)), 2)):
            write("new", *(line(row[:end]) for row in [*header, lines[i]]), encoding=encoding)
            assert predictions(run("predict", "m", "new")) == [expected[i]]


@pytest.fixture
def read_like(tmp_path, monkeypatch):
    """Read new lines as a model of the training lines would."""
    monkeypatch.chdir(tmp_path)

    def read_like(training, new, encodings=("utf-8", "utf-8"), later=None, **options):
        write("train", *training, encoding=encodings[0])
        write("new", *new, encoding=encodings[1])
        schema = Schema.like(read_training_rows("train", ReadOptions(**options)))
        return read_new_rows("new", ReadOptions(**later or {}), schema)

    return read_like


def training(*cells):
    return ["a\tb\ty", *(f"{cell}\t{i}.5\t{'pq'[i % 2]}" for i, cell in enumerate(cells * 2))]


@pytest.mark.parametrize(
    ("cells", "new", "message"),
    [
        (["5 kg", "6 kg"], ["80 lb"], r"line 2: '80 lb'.*learnt \('kg'\)"),
        (["$5", "$6"], ["€5"], r"'€5'.*learnt \('\$'\)"),
        (["25/01/2024", "26/01/2024"], ["01/25/2024"], "not a real date in the order dmy"),
        (["2024-01-25", "2024-01-26"], ["25/01/2024", "01/02/2024"], "line 3.*--dates"),
        (["0.5", "7.5"], ["0,5", "1,234"], "line 3: '1,234'.*--decimal"),
        (["5%", "6%"], ["50"], r"learnt \('%'\).*--keep 'a'"),
        (["5.5", "6"], ["80 lb"], r"learnt \(none\).*--keep 'a'"),
        (["01/25/2024", "01/26/2024"], ["01.02.2024"], "--dates"),
        (["5.5", "6"], [""] * 20, "no values in 'a'.*--keep 'a'"),
    ],
)
def test_rows_that_contradict_the_training_file_are_refused(read_like, cells, new, message):
    with pytest.raises(ValueError, match=message):
        read_like(training(*cells), ["a\tb", *(f"{cell}\t1" for cell in new)])


@pytest.mark.parametrize(
    ("cells", "new", "value", "message"),
    [
        (["5 kg", "6 kg"], "50\t1", 50, "not in the unit that the model learnt ('kg')"),
        (["5.5", "6"], "$80\t1", 80, "not in the unit that the model learnt (none)"),
        (["0.5", "7.5"], "1,234\t0,5", 1.234, "does not have the decimal mark '.'"),
    ],
)
def test_rows_in_another_form_of_one_meaning_get_a_note(read_like, cells, new, value, message):
    data = read_like(training(*cells), ["a\tb", new])
    assert data.X["a"].tolist() == [value]
    assert message in data.notes.remarks[0]


def test_an_option_overrides_what_was_stored(read_like):
    data = read_like(training("0.5", "7.5"), ["a\tb", "1,234\t1"], later={"decimal": ","})
    assert (data.X["a"].tolist(), data.notes.cautions) == ([1.234], [])


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_new_rows_are_in_unicode_or_the_stated_encoding(read_like, encoding):
    lines = training("да", "нет")
    data = read_like(lines, lines, ("cp1251", encoding), encoding="cp1251")
    assert data.X["a"].tolist() == ["да", "нет"] * 2


def test_a_kept_column_is_taken_as_it_stands(read_like):
    data = read_like(training("5.5", "6"), ["a\tb", *["80 lb\t"] * 20], later={"keep": ["a", "b"]})
    np.testing.assert_equal(data.X.to_numpy(), [[80, np.nan]] * 20)


@pytest.mark.parametrize(
    ("learnt", "new", "values"),
    [
        (["a,b,y", "1000,0.5,p", "9000,1.5,q"], ["a;b", "8.500;2", "1.500;3"], None),
        (["a,b,y", "1000,0.5,p", "9000,1.5,q"], ["a;b", "8.500;2,5"], [8500]),
        (["a,b,y", "1000,0.5,p", "9000,1.5,q"], ["a;b", "8.500;2", "1.25;3"], [8.5, 1.25]),
        (["a;b;y", "1000;0.5;p", "9000;1.5;q"], ["a;b", "8.500;2"], [8.5]),
        (["a;b;y", "1000;0,5;p", "9000;1,5;q"], ["a,b", "8.500,2"], None),
        (["a;b;y", "1000;0,5;p", "9000;1,5;q"], ["a;b", "8.500;2"], [8500]),
    ],
)
def test_a_change_to_or_from_semicolons_casts_doubt_on_the_mark(read_like, learnt, new, values):
    if values is None:
        with pytest.raises(ValueError, match=r"'8\.500'.*thousands.*--decimal"):
            read_like(learnt, new)
    else:
        assert read_like(learnt, new).X["a"].tolist() == values


@pytest.mark.parametrize("name", ["Total", "Grand total:", "SUMME", "Average", "", "All of them"])
def test_a_row_of_totals_is_no_new_row(read_like, name):
    new = ["shop,a,b", "east,1,2", "west,5,3", "Subtotal,6,5", "north,1,4", f"{name},7,9"]
    data = read_like(training("0.5", "7.5"), new)
    assert data.X["a"].tolist() == [1, 5, 1]
    assert re.findall(r"(?:lines?|,) (\d+)", " ".join(data.notes.cautions)) == ["4", "6"]


def test_a_known_category_named_total_is_a_new_row(read_like):
    data = read_like(training("partial", "total"), ["a,b", "partial,1", "partial,2", "total,3"])
    assert data.X["b"].tolist() == [1, 2, 3]


def test_thousands_of_names_are_matched_in_another_case(read_like, monkeypatch):
    calls = []
    monkeypatch.setattr(_table, "name_key", lambda name: calls.append(name) or name.lower())
    names = ",".join(f"gene{j}" for j in range(300))
    values = ",".join(f"{j}.5" for j in range(300))
    data = read_like([f"{names},y", f"{values},p", f"{values},q"], [names.upper(), values])
    assert data.X["gene299"].tolist() == [299.5]
    assert len(calls) < 3000


def test_each_line_that_is_left_out_is_named(read_like):
    new = ["Title", "a,b", "(cm),(kg)", "1,2", ",", "# note", "a,b", "-,-", "3,4", "Total,6"]
    data = read_like(training("0.5", "7.5"), new)
    np.testing.assert_equal(data.X["a"].tolist(), [1, np.nan, np.nan, 3])
    named = sorted(int(caution.split()[3].rstrip(",")) for caution in data.notes.cautions)
    assert named == [1, 3, 6, 7, 10]
    assert "Took lines 5, 8 for a row of gaps" in data.notes.remarks


def test_rows_like_the_first_are_not_a_repeated_header(read_like):
    rows = ["oak,wet,p", "elm,dry,q", "fir,dry,p"] * 3
    assert len(read_like(rows, ["ash,damp", "elm,dry", "ash,damp", "elm,dry"]).X) == 4


@pytest.mark.parametrize(
    ("new", "sums"), [(["1:2", "", "3:4"], [2, 0, 4]), (["1", "", "-1"], [0, 0]), ([""], [0])]
)
def test_a_libsvm_row_of_zeros_is_a_record(read_like, new, sums):
    assert read_like(["1 1:1 3:1", "-1 2:1"], new).X.sum(axis=1).A1.tolist() == sums


def test_groups_and_a_numeric_target_are_remembered(read_like):
    lines = ["who;a;cost", "A;0,5;1.250", "A;1,5;99,5", "B;2,5;7"]
    data = read_like(lines, ["cost;a;WHO", "1.500;1;C", ";2;D"], group="who", numeric_target=True)
    np.testing.assert_equal([data.y.tolist(), data.groups.tolist()], [[1500, np.nan], ["C", "D"]])


@pytest.mark.parametrize("header", [[], ["a,b,y"]])
@pytest.mark.parametrize(
    ("labels", "said"),
    [
        (["low.", "HIGH."], "Wrong on 0 of 2"),
        (["unknown", "unknown"], "not among the model's classes: 'unknown'"),
        (["0", "0"], "not among the model's classes: '0'"),
        (["low", "low"], "Every label is 'low', which may be a placeholder"),
    ],
)
def test_labels_never_stop_a_prediction(run, header, labels, said):
    write("train", *header, *["1.5,3,low", "9.5,4,high"] * 5)
    run("train", "train", *FIXED)
    write("new", *header, f"1.5,3,{labels[0]}", f"9.5,4,{labels[1]}")
    outcome = run("predict", "m", "new")
    assert predictions(outcome) == ["low", "high"]
    assert said in outcome.err
    assert "100.0%" not in outcome.err
