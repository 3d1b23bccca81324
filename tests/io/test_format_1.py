"""Files of format 1 load and predict as they did when they were written.

The files in format_1/ stand for those that users hold, so they are never written again. If a test
here fails, change the loader. The models were fitted to generated rows.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pytsvm import load
from pytsvm.cli import main

FOLDER = Path(__file__).parent / "format_1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


def check(name, rows, expected):
    model = load(FOLDER / f"{name}.model")
    assert model.predict(rows).tolist() == expected["predictions"]
    # Another instruction set rounds the kernel in another way.
    np.testing.assert_allclose(model.decision_function(rows), expected["decision_values"], 0, 1e-9)
    if fields := expected.get("certificate"):
        assert {field: getattr(model.certificate_, field) for field in fields} == fields
        assert model.certificate_.assumptions[0] in " ".join(str(model.certificate_).split())


@pytest.mark.parametrize("name", EXPECTED["from_python"])
def test_a_model_saved_from_python(name):
    check(name, np.array(EXPECTED["rows"]), EXPECTED["from_python"][name])


@pytest.mark.parametrize("name", EXPECTED["from_commands"])
def test_a_model_saved_by_a_command(name, capsys):
    expected, rows = EXPECTED["from_commands"][name], FOLDER / "loans.csv"
    check(name, pd.read_csv(rows, na_values=[-999], parse_dates=["since"]), expected)
    assert main(["predict", str(FOLDER / f"{name}.model"), str(rows)]) == 0
    assert capsys.readouterr().out.split() == ["prediction", *expected["predictions"]]


def test_every_file_is_checked():
    names = {path.stem for path in FOLDER.glob("*.model")}
    assert names == {*EXPECTED["from_python"], *EXPECTED["from_commands"]}
