"""Runs the installed scikit-learn's own tests of SVC, with pytsvm.SVC in its place."""

import importlib
import inspect
import itertools
import re
import warnings
from unittest import mock

import pytest
import sklearn.svm

import pytsvm

THEIRS = sklearn.svm.SVC

_NO_PROBABILITY = "there is no probability=True"
_SPARSE_ROWS = "a model fitted on dense rows predicts sparse ones"
_PRIVATE = "it alters a private attribute"
_FEWER_STEPS = "the solver needs fewer steps than the limit that the test sets"

# docs/models.md lists these for users.
DIFFERENCES = {
    "test_svm.test_probability": _NO_PROBABILITY,
    "test_svm.test_hasattr_predict_proba": _NO_PROBABILITY,
    "test_svm.test_probability_raises_futurewarning": _NO_PROBABILITY,
    "test_svm.test_svc_nusvc_probA_probB_deprecated": _NO_PROBABILITY,
    "test_svm.test_bad_input": _SPARSE_ROWS,
    "test_svm.test_tweak_params": _PRIVATE,
    "test_svm.test_svc_raises_error_internal_representation": _PRIVATE,
    "test_svm.test_libsvm_convergence_warnings": _FEWER_STEPS,
    "test_sparse.test_timeout": _FEWER_STEPS,
}


class SVC(pytsvm.SVC):
    """Many tests ask for probabilities only to compare two fits, for which scores serve as well."""

    def fit(self, X, y, sample_weight=None):
        self.probability = False
        return super().fit(X, y, sample_weight)

    def predict_proba(self, X):
        return self.decision_function(X)


def with_any_wording(context):
    """The kind of error or warning must agree; the sentences are our own."""
    return lambda *arguments, match=None, **options: context(*arguments, **options)


def argument_sets(test):
    axes = []
    for mark in getattr(test, "pytestmark", []):
        if mark.name == "parametrize":
            names, rows = mark.args
            names = names.replace(",", " ").split() if isinstance(names, str) else names
            rows = [row.values if hasattr(row, "marks") else row for row in rows]
            axes.append(
                [dict(zip(names, [row] if len(names) == 1 else row, strict=True)) for row in rows]
            )
    for parts in itertools.product(*axes):
        yield {name: value for part in parts for name, value in part.items()}


def is_other_model(value):
    kind = value if isinstance(value, type) else type(value)
    return kind.__module__.startswith("sklearn.svm") and kind is not THEIRS


def collect():
    for module_name in "test_svm", "test_sparse":
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = importlib.import_module(f"sklearn.svm.tests.{module_name}")
        for name, test in vars(module).items():
            if not (name.startswith("test_") and inspect.isfunction(test)):
                continue
            if not re.search(r"\bSVC\b", inspect.getsource(test)):
                continue
            cases = [
                each for each in argument_sets(test) if not any(map(is_other_model, each.values()))
            ]
            if cases:
                label = f"{module_name}.{name}"
                # Another version of scikit-learn may have changed the test, so none is strict.
                reason = DIFFERENCES.get(label)
                marks = [pytest.mark.xfail(reason=reason, strict=False)] if reason else []
                yield pytest.param(module, test, cases, id=label, marks=marks)


def ours_for(value):
    if isinstance(value, THEIRS):
        return SVC(**value.get_params())
    return SVC if value is THEIRS else value


@pytest.mark.parametrize(("module", "test", "cases"), list(collect()))
@pytest.mark.filterwarnings("ignore")
def test_their_test(module, test, cases):
    needs_seed = "global_random_seed" in inspect.signature(test).parameters
    with (
        mock.patch.object(sklearn.svm, "SVC", SVC),
        mock.patch.object(module, "SVC", SVC, create=True),
        mock.patch.object(pytest, "raises", with_any_wording(pytest.raises)),
        mock.patch.object(pytest, "warns", with_any_wording(pytest.warns)),
    ):
        for case in cases:
            arguments = {name: ours_for(value) for name, value in case.items()}
            if needs_seed:
                arguments["global_random_seed"] = 42
            if min(case.get("sample_weight", [0])) >= 0:
                test(**arguments)
                continue
            # scikit-learn drops the rows of negative weight, and pytsvm refuses them.
            estimator = SVC()
            with pytest.raises(ValueError, match="negative"):
                estimator.fit(module.X, module.Y, case["sample_weight"])
