"""One rule matches a text to a category, in Python, in C++ and in ONNX."""

import sys
import unicodedata

import pandas as pd
import pytest
from runtimes import run_onnx, start_onnx
from sklearn.pipeline import make_pipeline

from pytsvm import SVC, export, load_predictor, save
from pytsvm._columns import BLANKS, category_key, fold
from pytsvm._predictor._folding import folding_for
from pytsvm.io import TableEncoder

# Each category, texts that match it, and texts that match none.
SPELLINGS = {
    "Straße": (["STRASSE", "straẞe", "Stras se", "ſtraße", "\ufb06raße"], ["Strase", "Straßse"]),
    "Maßstab": (["MASSSTAB", "masßtab", "maß\ufb05ab"], ["masstab", "maßßtab"]),
    "Việt": (
        ["VIỆT", "Vie\u0323\u0302t", "Viê\u0323t", "Vie\u0302\u200b\u0323t"],
        ["Viêt", "Viet"],
    ),
    "a\u0301\u0300": (["Á\u0300"], ["a\u0300\u0301"]),
    "한국": ([unicodedata.normalize("NFD", "한국"), "하\u11ab 국"], ["하국"]),
    "ΟΔΟΣ": (["οδος", "οδοσ"], ["οδός"]),
    "İzmir": (["i\u0307zmir"], ["izmir", "ızmir"]),
    "12": (
        ["+12", "12.00", "12.", "'12.0'", "\u30001 2\n"],
        ["120", "12.01", "012", "１２", "-12"],
    ),
    "1.5": ([" 1.5"], ["1.50", "+1.5", "1x5"]),
    "a|[b]*\\": (["A|[B]*\\"], ["a", "b"]),
    "own": (["'Own'", " ' own ' "], ["''own''", "'own"]),
    "''rent''": (["''RENT''"], ["'rent'", "rent"]),
    "kS" * 250: (["Kſ" * 250], ["ks" * 249]),
    "long " * 20_000: ([], ["LONG " * 20_000]),
}


def model_of_categories(categories):
    """Its label is the number of the category, or -1 for any other text."""
    texts = [*categories, *categories, "seen once", "seen once too"]
    labels = [*range(len(categories)), *range(len(categories)), -1, -1]
    return make_pipeline(TableEncoder(), SVC(C=100)).fit(pd.DataFrame({"kind": texts}), labels)


def test_each_runtime_matches_the_same_spellings(tmp_path):
    model, expected = model_of_categories(list(SPELLINGS)), {}
    for number, (category, (alike, others)) in enumerate(SPELLINGS.items()):
        expected |= dict.fromkeys([category, *alike], number) | dict.fromkeys(others, -1)
    table = pd.DataFrame({"kind": list(expected)})
    save(model, tmp_path / "model")
    for labels in (
        model.predict(table),
        load_predictor(tmp_path / "model").predict(table),
        run_onnx(start_onnx(model, tmp_path), table)["predictions"],
    ):
        assert dict(zip(expected, labels.tolist(), strict=True)) == expected


def test_a_category_with_too_many_spellings_is_refused_when_it_is_exported(tmp_path):
    pytest.importorskip("onnx")
    with pytest.raises(ValueError, match="more spellings than ONNX can match"):
        export(model_of_categories(["s" * 400]), tmp_path / "model.onnx")


def test_the_table_lacks_no_character_of_unicode():
    characters = list(map(chr, range(sys.maxunicode + 1)))
    assert set(filter(str.isspace, characters)) <= set(BLANKS)
    folds = {old: new for old in characters if (new := fold(old)) != old}
    assert folding_for(folds.values()).folds == folds
    # A reader folds each character once, so folding again must change nothing.
    assert not set("".join(folds.values())) & set(folds)
    # The table of some keys leaves out the characters of quotes and whole numbers.
    assert not [new for new in folds.values() if new and set(new) <= set("'+-.0123456789")]
    assert category_key("".join(folds)) == category_key("".join(folds.values()))
