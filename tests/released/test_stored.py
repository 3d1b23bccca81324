"""What a release pickled or saved opens whole, and gives the answers that it gave then.

The stored files stand for those that users hold. If a test here fails, change the package.
tests/embedding opens the same files in C++.
"""

import copy
import io
import pickle
import warnings

import numpy as np
import pytest
import sklearn
from released import answers
from released.answers import FILES, FOLDER, RECORDS, differences
from released.rows import ROWS
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.utils.fixes import parse_version

import pytsvm
from pytsvm.cli import main

VERSIONS = {"numpy": np.__version__, "scikit-learn": sklearn.__version__}
# Another instruction set rounds the kernel in another way.
ROUNDING = 1e-9
# A certificate that the command made in format 2 said how to spell the options in its cautions.
# Whoever prints a caution spells them now, so this one term is dropped on opening.
for _record in RECORDS.values():
    _certificate = _record.get("attributes", {}).get("certificate_", {})
    _certificate.get("details", {}).pop("advises_options", None)


class Inert:
    """Takes the place of any class of pytsvm's in a pickle."""

    def __new__(cls, *arguments):
        return super().__new__(cls)

    def __setstate__(self, state):
        repr(state)  # reads the parameters of each scikit-learn estimator inside


class LibrariesOnly(pickle.Unpickler):
    """Opens a pickle with none of pytsvm's code."""

    def find_class(self, module, name):
        return Inert if module.startswith("pytsvm") else super().find_class(module, name)


class PublicOnly(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("pytsvm") or "._" not in f"{module}.{name}"
        return super().find_class(module, name)


def skip_if_too_old_for(name):
    if "temperature" in name and parse_version(sklearn.__version__) < parse_version("1.8"):
        pytest.skip("this scikit-learn has no temperature scaling")


def unpickle(name):
    skip_if_too_old_for(name)
    content = (FOLDER / f"{name}.pickle").read_bytes()
    with warnings.catch_warnings():
        if RECORDS[name]["versions"] != VERSIONS:
            warnings.simplefilter("ignore", InconsistentVersionWarning)
            if "imputer" in name or "calibrated" in name:
                pytest.skip("scikit-learn's private attributes differ among its versions")
            try:
                LibrariesOnly(io.BytesIO(content)).load()
            except (AttributeError, ImportError, ValueError) as error:
                # NumPy 1.25 opens no array of NumPy 2, and scikit-learn adds parameters.
                pytest.skip(f"the installed libraries cannot open their own objects: {error}")
        return pickle.loads(content)


def check_answers(model, name):
    record = RECORDS[name]
    assert not differences(answers.plain(model), record["parameters"])
    assert repr(model).startswith(f"{type(model).__name__}(")
    if "outputs" in record:
        outputs = answers.outputs(model, ROWS[record["rows"]].new)
        assert not differences(outputs, record["outputs"], ROUNDING)
    if hasattr(model, "certificate_"):
        certificate = record["attributes"]["certificate_"]
        assert not differences(answers.plain(model.certificate_), certificate)
        assert certificate["assumptions"][0] in " ".join(str(model.certificate_).split())


def check_whole(model, name):
    check_answers(model, name)
    attributes = RECORDS[name].get("attributes", {})
    assert not differences(answers.fitted_attributes(model), attributes, ROUNDING)


@pytest.mark.parametrize("name", RECORDS)
def test_a_pickle_is_whole_and_can_be_stored_again(name, tmp_path):
    model = unpickle(name)
    pickled_again = PublicOnly(io.BytesIO(pickle.dumps(model))).load()
    for each in (model, pickled_again, copy.deepcopy(model)):
        check_whole(each, name)
    if RECORDS[name]["saves"]:
        pytsvm.save(model, tmp_path / "again.model")
        check_answers(pytsvm.load(tmp_path / "again.model"), name)


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_whole_and_can_be_stored_again(name, tmp_path):
    skip_if_too_old_for(name)
    model = pytsvm.load(FOLDER / f"{name}.model")
    pytsvm.save(model, tmp_path / "again.model")
    for each in (model, pytsvm.load(tmp_path / "again.model"), pickle.loads(pickle.dumps(model))):
        # A file of format 1 holds fewer attributes than its pickle.
        if name.startswith("format_1"):
            check_answers(each, name)
        else:
            check_whole(each, name)


@pytest.mark.parametrize("name", [name for name in RECORDS if "printed" in RECORDS[name]])
def test_the_command_reads_new_rows_as_it_did(name, capsys):
    path = FOLDER / f"{name}.model"
    assert main(["predict", str(path), str(path.with_name(RECORDS[name]["file"]))]) == 0

    def cells(text):
        words = text.replace(",", " ").split()
        return [float(word) if "." in word else word for word in words]

    assert not differences(cells(capsys.readouterr().out), cells(RECORDS[name]["printed"]), 1e-5)


@pytest.mark.parametrize(
    "kind", ["svc", "twin", "least_squares", "encoder", "certified_holdout", "certified_pac_bayes"]
)
@pytest.mark.parametrize("folder", ["format_1", "format_2"])
def test_a_pickle_refits_like_a_new_estimator(folder, kind):
    model = unpickle(f"{folder}/{kind}")
    X, y, new, _ = ROWS[RECORDS[f"{folder}/{kind}"]["rows"]]
    expected = answers.outputs(clone(model).fit(X, y), new)
    assert not differences(answers.outputs(model.fit(X, y), new), expected, ROUNDING)


def test_every_file_is_checked():
    def stems(suffix):
        return {f"{path.parent.name}/{path.stem}" for path in FOLDER.glob(f"*/*.{suffix}")}

    assert stems("pickle") == set(RECORDS)
    assert stems("model") == set(FILES)


@pytest.mark.parametrize("found", [{}, {"a": [1.0]}, {"a": [1.1, "x"]}, {"a": [1.0, "y"]}])
def test_a_changed_answer_is_caught(found):
    assert differences(found, {"a": [1.0, "x"]}, ROUNDING)
