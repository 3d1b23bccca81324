import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pytsvm.papers import _datasets
from pytsvm.papers._datasets import SOURCES, load_datasets

OPENML = {
    23: (9, ["1", "2", "3"]),
    31: (20, ["good", "bad"]),
    37: (8, ["tested_negative", "tested_positive"]),
    554: (784, ["3", "5", "8"]),
}


def test_the_files_give_the_sizes_of_the_paper(data_dir):
    datasets, skipped = load_datasets(SOURCES, data_dir)
    assert not skipped
    assert {data.name: (*data.X.shape, data.y.sum()) for data in datasets} == {
        "cmc": (1140, 9, 511),
        "faces": (2000, 361, 1000),
        "digits": (2400, 784, 1200),
        "pima": (768, 8, 268),
        "german": (1000, 20, 300),
    }


def test_openml_supplies_all_but_the_faces(monkeypatch):
    def fetch_openml(*, data_id, return_X_y, as_frame, parser):
        n_features, names = OPENML[data_id]
        classes = np.arange(1300 * len(names)) % len(names)
        return np.tile(classes[:, None], n_features), np.array(names, dtype=object)[classes]

    monkeypatch.setattr(_datasets, "fetch_openml", fetch_openml)
    datasets, skipped = load_datasets(SOURCES, None)
    assert [data.name for data in datasets] == ["cmc", "digits", "pima", "german"]
    assert [len(data.y) for data in datasets] == [2600, 2400, 2600, 2600]
    for data, step in zip(datasets, [2, 2 / 255, 1, 1], strict=True):
        assert_array_equal(data.X[:, 0], step * data.y)
    (note,) = skipped
    assert "Face detection" in note
    assert "cbcl.npz" in note


def test_without_a_network_every_set_is_named_and_skipped():
    datasets, skipped = load_datasets(SOURCES, None)
    assert not datasets
    assert all(source.title in note for source, note in zip(SOURCES.values(), skipped, strict=True))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "has no pima.npz"),
        (lambda path: path.write_bytes(b"text"), "not an archive"),
        (lambda path: path.write_bytes(b"PK\x03\x04"), "not an archive"),
        (lambda path: np.savez(path, X=np.ones((300, 8))), "not an archive"),
        (lambda path: np.savez(path, X=np.ones((300, 7)), y=np.arange(300) % 2), "8 features"),
        (lambda path: np.savez(path, X=np.ones((300, 8)), y=np.ones(300)), "each of the labels"),
        (lambda path: np.savez(path, X=np.ones((300, 8)), y=["a"] * 300), "the numbers"),
        (lambda path: np.savez(path, X=np.full((300, 8), np.nan), y=np.arange(300) % 2), "NaN"),
    ],
)
def test_a_bad_file_is_named_and_skipped(tmp_path, write, cause):
    write(tmp_path / "pima.npz")
    datasets, (note,) = load_datasets(["pima"], tmp_path)
    assert not datasets
    assert note.startswith("Pima was skipped")
    assert cause in note
