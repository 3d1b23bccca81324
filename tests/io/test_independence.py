"""The reader's guards against rows that are not independent draws, and the columns beside X."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from pytsvm import read_data
from pytsvm.io import ReadOptions, Schema, read_new_rows, read_training_rows

N = 120
ROWS = np.arange(N)


@pytest.fixture(params=["csv", "parquet"])
def save(request, tmp_path):
    def save(label=ROWS % 2, **columns):
        noise = np.random.default_rng(0).normal(size=N).round(3)
        frame = pd.DataFrame({"u": noise, **columns, "label": label})
        if request.param == "parquet":
            pytest.importorskip("pyarrow")
        getattr(frame, f"to_{request.param}")(tmp_path / "rows", index=False)
        return tmp_path / "rows"

    return save


@pytest.mark.parametrize("name", ["patient", "customer no", "MRN", "visit_id"])
def test_a_repeating_identifier_is_refused_even_if_dropped(save, name):
    path = save(**{name: ROWS * 7 % 40 + 10**17})
    for drop in ([], [name]):
        with pytest.raises(ValueError, match=f"repeats.*--group '{name}'.*--keep '{name}'"):
            read_data(path, drop=drop)
    assert list(read_data(path, keep=name)[0]) == ["u", name]
    assert list(read_data(path, keep=name, drop=name)[0]) == ["u"]
    X, _, groups = read_data(path, group=name)
    assert (list(X), len(set(groups))) == (["u"], 40)


def test_rows_that_test_a_model_must_be_independent_too(save):
    schema = Schema.like(read_training_rows(save(patient=ROWS)))
    path = save(patient=ROWS // 3)
    with pytest.raises(ValueError, match="--group 'patient'"):
        read_new_rows(path, ReadOptions(independent=True), schema)
    for settled in ({}, {"keep": "patient"}, {"group": "patient"}):
        data = read_new_rows(path, ReadOptions(independent=bool(settled), **settled), schema)
        assert (len(data.X), data.groups is not None) == (N, "group" in settled)


@pytest.mark.parametrize("name", ["patient_id", "date", "row"])
def test_a_last_column_that_describes_the_rows_is_not_taken_for_the_target(write, name):
    last = {"patient_id": ROWS // 5, "date": DAYS, "row": ROWS}[name]
    frame = pd.DataFrame({"u": ROWS * 7 % 11 / 4, "sick": ROWS % 2, name: last})
    with pytest.raises(ValueError, match=f"'sick' or '{name}'.*--target"):
        read_data(write(frame.to_csv(index=False)))


def test_long_identifiers_that_differ_do_not_repeat(save):
    assert list(read_data(save(subject=ROWS * 7 % N + 10**18))[0]) == ["u"]


def test_nested_identifiers(save):
    path = save(visit_id=ROWS // 2, patient_id=[f"P{i // 6}" for i in ROWS])
    with pytest.raises(ValueError, match="--group 'patient_id'"):
        read_data(path)
    with pytest.raises(ValueError, match=r"several groups.*--group 'patient_id'"):
        read_data(path, group="visit_id")
    for options in (ReadOptions(group="patient_id"), ReadOptions(infer_group=True)):
        data = read_training_rows(path, options)
        assert (list(data.X), data.source["group"]) == (["u"], "patient_id")
        assert data.groups.tolist() == [f"P{i // 6}" for i in ROWS]


def test_an_identifier_of_unknown_name_whose_rows_are_alike(save):
    random = np.random.default_rng(1)
    unit = random.permutation(ROWS // 4)
    alike = random.normal(size=(3, 30))[:, unit] + random.normal(0, 0.05, (3, N))
    with pytest.raises(ValueError, match="--group 'Akte'"):
        read_data(save(Akte=unit, **dict(zip("abc", alike, strict=True))))


DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(ROWS // 3, unit="D")
ORDERED = {
    "when": DAYS,
    "newest first": DAYS[::-1],
    "in each class": np.r_[DAYS[::2], DAYS[1::2]],
    "ticket": 5000 + ROWS // 2,
    "k": np.r_[1:61, 1:61],
    "clock": [f"{9 + i // 60}:{i % 60:02}" for i in ROWS],
}


@pytest.mark.parametrize("name", ORDERED)
def test_what_follows_the_order_of_the_rows_is_left_out_unless_kept(save, name):
    path = save(ROWS // 60, **{name: ORDERED[name]})
    X, _ = read_data(path)
    assert list(X) == ["u"]
    assert f"Left out column {name!r}, which follows the order of the rows" in X.attrs["notes"][0]
    assert list(read_data(path, keep=name)[0]) == ["u", name]


def test_a_counter_among_unnamed_columns_is_refused(tmp_path, write):
    X = np.c_[ROWS % 7, 5000 + ROWS]
    np.savez(tmp_path / "a.npz", X=X, y=ROWS // 60)
    libsvm = write("".join(f"{i // 60} 1:{a} 2:{b}\n" for i, (a, b) in enumerate(X)))
    for path in (tmp_path / "a.npz", libsvm):
        with pytest.raises(ValueError, match=r"feature 2 follows the order.*--keep 2"):
            read_data(path)
        assert read_data(path, keep="2")[0].shape == (N, 2)


def test_columns_beside_the_features_follow_the_labelled_rows(save):
    label = np.where(ROWS == 1, None, np.where(ROWS % 2, "yes", "no"))
    path = save(label, when=DAYS, sex=["F", "M", "M"] * 40, said=["Yes", "maybe"] * 60)
    options = ReadOptions(beside=["WHEN", "sex"], drop=["when", "said"])
    with_labels = ROWS != 1
    data = read_training_rows(path, options)
    assert list(data.X) == ["u", "sex"]
    assert data.beside["WHEN"].name == "when"
    assert data.beside["WHEN"].tolist() == DAYS[with_labels].tolist()
    new = read_new_rows(path, options, Schema.like(data))
    assert new.beside["WHEN"].tolist() == DAYS.tolist()
    assert new.beside["sex"].tolist() == ["F", "M", "M"] * 40

    data = read_training_rows(path, ReadOptions(predictions="said"))
    assert (data.X.shape, data.predictions[:3].tolist()) == ((N - 1, 0), ["yes", "yes", "maybe"])


def test_rows_without_a_target(save):
    data = read_training_rows(save(), ReadOptions(has_target=False))
    assert (list(data.X), data.y, data.source["target"]) == (["u", "label"], None, None)


def honest_table(seed):
    """Independent rows of categories, counts and rounded measurements, perhaps sorted by one."""
    random = np.random.default_rng(seed)
    n = int(random.choice([30, 60, 150, 400, 1000]))
    shared = random.normal(size=n)
    kinds = [
        lambda: random.choice(list("abcdef")[: random.integers(2, 7)], n),
        lambda: random.integers(random.integers(2, 13), size=n),
        lambda: np.char.add("c", random.integers(n // 4, size=n).astype(str)),
        lambda: random.poisson(random.choice([1, 5, 40]), n),
        lambda: random.integers(18, 90, n),
        lambda: (170 + 10 * shared + random.normal(0, random.choice([1, 9]), n)).round(),
        lambda: (shared + random.normal(size=n)).round(random.integers(1, 4)),
        lambda: random.lognormal(10, 1, n).round(-random.integers(3)),
    ]
    names = ["colour", "level", "x1", "x2", "q7", "pulse", "region", "size", "w", "load"]
    names = random.permutation(names)[: random.integers(2, 10)]
    frame = pd.DataFrame({str(name): kinds[random.integers(len(kinds))]() for name in names})
    score = shared + random.normal(size=n)
    classes = np.digitize(score, [[0], [-1, 1], [-1, 0, 1]][random.integers(3)])
    target = random.choice(["label", "y", "class", "target", "kind", "lapsed"])
    frame[str(target)] = np.array(list("pqrs"))[classes] if random.random() < 0.5 else classes
    if random.random() < 0.6:
        by = frame.columns[random.integers(frame.shape[1])]
        frame = frame.sort_values(by, ascending=random.random() < 0.7, kind="stable")
    return frame


def test_honest_tables_are_neither_refused_nor_cut(tmp_path):
    frames = [honest_table(seed) for seed in range(60)]
    bundled = (datasets.load_iris, datasets.load_wine, datasets.load_diabetes)
    for frame in frames + [load(as_frame=True).frame for load in bundled]:
        frame.to_csv(tmp_path / "rows.csv", index=False)
        assert list(read_training_rows(tmp_path / "rows.csv").X) == list(frame)[:-1]
