"""A file that could be misread is read rightly, or refused with the option that settles it."""

import numpy as np
import pytest

from pytsvm import read_data
from pytsvm.io import ReadOptions, read_training_rows

pytestmark = pytest.mark.filterwarnings("error")


def table(header, first, label=lambda i: "pq"[i % 2], n_rows=30):
    rows = (f"{first(i)},{i * 7 % 31}.5,{label(i)}\n" for i in range(n_rows))
    return header + "\n" + "".join(rows)


def plain(i):
    return i * 11 % 31


def cycle(*labels):
    return table("a,b,y", plain, lambda i: labels[i % len(labels)])


# The content, the message, the options that settle it, and the features and classes then.
REFUSED = {
    "an unknown unit": (
        table("a,b,y", lambda i: f"{i % 20}qt"),
        "line 2: '0qt'.*--text 'a'",
        {"text": "a"},
        ("ab", "pq"),
    ),
    "classes in an earlier column": (
        table("Survived,a,b", lambda i: i % 3 % 2),
        "'Survived' or 'b'.*--target",
        {"target": "Survived"},
        ("ab", [0, 1]),
    ),
    "two names of a target": (
        table("outcome,b,class", lambda i: i % 3),
        "'outcome' or 'class'.*--target",
        {"target": "class", "drop": "outcome"},
        ("b", "pq"),
    ),
    "classes before measurements": (
        table("k,a,b", lambda i: i % 3 + 1, lambda i: 700 + 13 * plain(i)),
        "'k' or 'b'.*--target",
        {"target": "k"},
        ("ab", [1, 2, 3]),
    ),
    "remarks that could be the classes": (
        table("a,b,c,Remarks", plain, lambda i: f"{i % 2},{'xyz'[i % 3]}"),
        "'c' or 'Remarks'.*--target",
        {"target": "Remarks"},
        ("abc", "xyz"),
    ),
    "a mostly empty last column": (
        table("a,b,c,d", plain, lambda i: f"{i % 2},{'xy'[i % 2] if i % 3 == 0 else ''}"),
        "'d', is mostly empty.*--target",
        {"target": "c"},
        ("abd", [0, 1]),
    ),
    "frequent labels in two cases": (
        cycle("bet", "bEt", "bot"),
        "'bEt'.*'bet'.*--exact-text",
        {"exact_text": True},
        ("ab", ["bEt", "bet", "bot"]),
    ),
    "frequent spellings of one label": (
        cycle("low", "high", "low", "High.", "high"),
        "'high'.*'High.'.*merge_labels=True",
        {"merge_labels": True},
        ("ab", ["high", "low"]),
    ),
    "two words for yes": (
        cycle("yes", "no", "yes", "true", "no"),
        "'yes'.*'true'.*merge_labels=True",
        {"merge_labels": True},
        ("ab", ["no", "yes"]),
    ),
    "codes with leading zeros": (
        cycle("007", "010", "10"),
        "'010'.*'10'.*--exact-text",
        {"exact_text": True},
        ("ab", ["007", "010", "10"]),
    ),
    "a class that looks like a gap": (
        cycle("EU", "NA", "AS"),
        "10 rows with no label.*skip_unlabeled=True; --exact-text makes a class of 'NA'",
        {"exact_text": True},
        ("ab", ["AS", "EU", "NA"]),
    ),
    "stray quotation marks": (
        table("a,b,y", lambda i: {3: '"big', 6: 'tv 5"'}.get(i, "uv"[i % 2])),
        "lines 5 to 8.*--skip-lines 5-8",
        {"skip_lines": [5, 8]},
        ("ab", "pq"),
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_doubt_is_refused_until_it_is_settled(write, case):
    content, message, options, (features, classes) = REFUSED[case]
    with pytest.raises(ValueError, match=message):
        read_data(write(content))
    X, y = read_data(write(content), **options)
    assert (list(X), sorted(set(y))) == (list(features), list(classes))


@pytest.mark.parametrize("stray", ["Yes", "yes.", "TRUE", "ｙes", "y es"])
def test_a_stray_spelling_is_merged(write, stray):
    path = write(table("a,b,y", plain, lambda i: stray if i in (3, 4) else ["yes", "no"][i % 2]))
    data = read_training_rows(path)
    assert (set(data.y), data.y[3]) == ({"yes", "no"}, "yes")
    assert data.notes.merged_labels == {"yes": ["yes", stray]}


@pytest.mark.parametrize("labels", [("1.0", "1", "2"), ("No", "no", "yes"), ("a b", "ab", "c")])
def test_frequent_spellings_that_surely_mean_one_thing_are_merged(write, labels):
    assert len(set(read_data(write(cycle(*labels)))[1])) == 2
    assert read_data(write(cycle(*labels)), exact_text=True)[1][:3].tolist() == list(labels)


def test_many_rows_without_a_label_are_left_out_only_if_that_is_asked_for(write):
    with pytest.warns(UserWarning, match="Left out 10 rows with no label"):
        assert len(read_data(write(cycle("p", "", "q")), skip_unlabeled=True)[1]) == 20


@pytest.mark.parametrize("name", ["Comments", "extra"])
def test_a_mostly_empty_column_of_comments_is_not_the_target(write, name):
    comments = {3: "ask again", 9: "late", 20: "see file"}
    content = table(f"a,b,c,{name}", plain, lambda i: f"{plain(i) * 9.5},{comments.get(i, '')}")
    X, y = read_data(write(content))
    assert (list(X), y.tolist()) == (["a", "b"], [plain(i) * 9.5 for i in range(30)])


def test_text_with_line_breaks_and_commas_is_one_field(write):
    content = "text,y\n" + '"hello, you\nthere",p\nbye,q\n' * 3
    assert read_data(write(content))[0]["text"].tolist() == ["hello, you there", "bye"] * 3


@pytest.mark.parametrize("label", [lambda i: i % 2, lambda i: plain(i) * 10.25])
def test_a_total_without_a_name_is_left_out(write, label):
    sums = [sum(map(each, range(30))) for each in (plain, lambda i: i * 7 % 31 + 0.5, label)]
    X, y = read_data(write(table("a,b,y", plain, label) + ",".join(map(str, sums))))
    assert y.tolist() == list(map(label, range(30)))
    assert X.attrs["notes"] == ["Left out line 32, which holds the totals of the columns"]


def test_a_code_for_a_gap_is_a_warning_among_features_and_refused_in_a_target(write):
    path = write(table("a,b,y", lambda i: -999 if i == 4 else plain(i)))
    with pytest.warns(UserWarning, match="line 6.*--missing=-999"):
        read_data(path)
    assert np.isnan(read_data(path, missing="-999")[0]["a"][4])
    with pytest.raises(ValueError, match=r"line 6: '-999'.*--missing=-999.*--keep 'a'"):
        read_data(path, "a")
    assert read_data(path, "a", keep="a")[1][4] == -999


@pytest.mark.parametrize("code", [-200, 9999])
def test_one_far_value_in_several_columns_may_be_a_gap(write, code):
    def cells(i):
        return f"{code},{code}" if i % 9 == 0 else f"{plain(i) / 4},{700 + 30 * plain(i)}"

    path = write(table("a,c,b,y", cells))
    with pytest.warns(UserWarning, match=f"fills 8 cells of 'a', 'c'.*--missing={code}"):
        read_data(path)
    assert read_data(path, missing=code)[0].isna().sum().tolist() == [4, 4, 0]


def test_a_code_among_other_negative_numbers_is_a_number(write):
    X, _ = read_data(write(table("a,b,y", lambda i: -90 - plain(i))))
    assert -99 in X["a"].tolist()


def test_marks_with_a_minus_are_not_negative_numbers(write):
    X, _ = read_data(write(table("mark,b,y", lambda i: ["1", "1-", "2"][i % 3])))
    assert set(X["mark"]) == {"1", "1-", "2"}


def test_thousands_on_the_word_of_another_column_are_reported(write):
    X, _ = read_data(write("a;b;y\n1.234;0,5;p\n12;1,5;q\n"))
    assert any("'1.234' in column 'a' is read as 1234" in note for note in X.attrs["notes"])


def draw(name, values):
    return table(f"a,b,{name}", plain, values.__getitem__, len(values))


RANDOM = np.random.default_rng(0)
TARGETS = {
    "digits": ("y", RANDOM.integers(10, size=200), False),
    "letters": ("y", RANDOM.integers(26, size=300), False),
    "a hundred classes": ("y", RANDOM.permutation(1000) % 100 + 1, False),
    "uneven classes": ("y", RANDOM.choice(7, 500, p=[0.3, 0.4, 0.05, 0.01, 0.04, 0.1, 0.1]), False),
    "named classes": ("product code", RANDOM.geometric(0.2, 500), False),
    "two fractions": ("y", RANDOM.choice([0.5, 1.5], 100), False),
    "marks": ("y", RANDOM.normal(11, 3.5, 300).clip(0, 20).astype(int), True),
    "even marks": ("mark", RANDOM.integers(21, size=300), True),
    "prices": ("y", RANDOM.lognormal(7, 0.5, 2000).astype(int) // 10 * 10, True),
    "counts": ("y", RANDOM.negative_binomial(2, 0.3, 900), True),
    "fractions": ("y", RANDOM.random(100).round(1), True),
    "amounts": ("y", RANDOM.choice(["$5", "$10", "$20"], 100), True),
    "small counts": ("y", RANDOM.poisson(2, 500), None),
    "even ages": ("y", RANDOM.integers(20, 60, 900), None),
    "scattered codes": ("y", RANDOM.choice(RANDOM.integers(100, 999, 15), 400), None),
    "half stars": ("y", RANDOM.integers(2, 11, 300) / 2, None),
}


@pytest.mark.parametrize("case", TARGETS)
def test_classes_are_told_from_numbers_where_that_is_plain(write, case):
    name, values, is_numeric = TARGETS[case]
    path = write(draw(name, values))
    if is_numeric is None:
        with pytest.raises(ValueError, match="numeric_target=True for a regression, or "):
            read_training_rows(path)
        assert read_training_rows(path, ReadOptions(numeric_target=True)).y.dtype == float
    else:
        assert read_training_rows(path).source["numeric_target"] is is_numeric
    y = read_data(path)[1]
    assert (y.dtype == float) == bool(is_numeric)
    assert y.astype(float).tolist() == [float(str(value).strip("$")) for value in values]
