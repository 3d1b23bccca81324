"""Whatever other programs write is read back exactly, and no damage ends in a crash."""

import csv
import gzip
import io
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file

from pytsvm import read_data

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
finite = st.floats(allow_nan=False, allow_infinity=False)
WORDS = ["red", "dark blue", "Zoë", "a,b", "x;y", 'say "hi"', "p|q", "=SUM(A1)", "it's"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "data"


@st.composite
def frames(draw):
    n_rows = draw(st.integers(6, 14))

    def column(values):
        return draw(st.lists(values, min_size=n_rows, max_size=n_rows))

    columns = {"weight": column(finite)}
    for j in range(draw(st.integers(0, 4))):
        kind = draw(st.sampled_from(["counts", "prices", "gaps", "words"]))
        columns[f"{kind} {j}"] = {
            "counts": lambda: column(st.integers(-5000, 5000)),
            "prices": lambda: np.divide(column(st.integers(0, 10**7)), 1000),
            "gaps": lambda: [0.5, *column(st.sampled_from([np.nan, 2.25, -7.0]))[1:]],
            "words": lambda: column(st.sampled_from(WORDS)),
        }[kind]()
    classes = draw(st.sampled_from([(0, 1), (-1, 1), ("good", "not good")]))
    return pd.DataFrame(
        columns | {"result": [*classes, *classes, *column(st.sampled_from(classes))[4:]]}
    )


@seeded
@given(
    frame=frames(),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from(["", "Survey\n", "Survey, 2024; final\n\n"]),
    header=st.booleans(),
    index=st.booleans(),
)
def test_a_table_is_read_exactly_or_found_ambiguous(
    path, frame, separator, decimal, encoding, line_end, quoting, title, header, index
):
    text = frame.to_csv(sep=separator, decimal=decimal, quoting=quoting, header=header, index=index)
    path.write_bytes((title * header + text).replace("\n", line_end).encode(encoding))
    try:
        X, y = read_data(path)
    except ValueError as error:
        if not any(flag in str(error) for flag in ("--decimal", "--header")):
            raise
        X, y = read_data(path, decimal=decimal, header=header * (title.count("\n") + 1))
    np.testing.assert_array_equal(y, frame.pop("result"))
    for found, written in zip(X, frame, strict=True):
        np.testing.assert_array_equal(X[found], frame[written])


@seeded
@given(
    rows=st.lists(
        st.lists(st.just(0.0) | st.floats(-1e9, 1e9), min_size=5, max_size=5), max_size=8
    ),
    zero_based=st.booleans(),
    random=st.randoms(use_true_random=False),
)
def test_libsvm_is_read_back_in_any_order_of_indices(path, rows, zero_based, random):
    X = np.array([[1.0] * 5, *rows])
    y = np.arange(len(X)) % 2
    written = io.BytesIO()
    dump_svmlight_file(X, y, written, zero_based=zero_based)
    lines = [line.split() for line in written.getvalue().decode().splitlines()]
    path.write_text("\n".join(" ".join([f[0], *random.sample(f[1:], len(f) - 1)]) for f in lines))
    found, labels = read_data(path)
    np.testing.assert_allclose(found.toarray(), X, rtol=1e-15)
    np.testing.assert_array_equal(labels, y)


def samples():
    table = b"Title\nid,a,when,c,y\n1,2.5,2024-01-05,x,p\n2,3,2024-02-06,z,q\n3,,2024-03-07,x,p\n"
    arrays = io.BytesIO()
    np.savez(arrays, X=np.eye(2), y=[0, 1])
    return [
        table,
        table.replace(b",", b" "),
        gzip.compress(table, mtime=0),
        b"1 1:0.5 3:2\n-1 2:1e3\n1 4:1\n",
        b"@relation r\n@attribute a real\n@attribute c {p,'q r'}\n"
        b"@outputs c\n@data\n1,p\n{1 'q r'}",
        arrays.getvalue(),
    ]


@settings(seeded, max_examples=600)
@given(
    content=st.sampled_from(samples()),
    edits=st.lists(
        st.tuples(
            st.integers(0, 1000),
            st.integers(0, 30),
            st.binary(max_size=3) | st.text("\n\"',;:{}@#% -.e9", max_size=4).map(str.encode),
        ),
        max_size=4,
    ),
)
def test_a_damaged_file_is_read_or_refused_by_name(path, content, edits):
    for position, length, replacement in edits:
        position %= len(content) + 1
        content = content[:position] + replacement + content[position + length :]
    path.write_bytes(content)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            X, y = read_data(path)
            is_sound = X.shape[0] == len(y) > 0
        except ValueError as error:
            is_sound = str(error).startswith(f"Cannot read {path}: ")
    assert is_sound
