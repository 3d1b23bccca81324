"""Runs the installed scikit-learn's own tests of its SVMs, with pytsvm's in their place."""

import importlib
import inspect
import itertools
import re
import warnings
from unittest import mock

import pytest
import sklearn.svm

import pytsvm

NAMES = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]
OURS_FOR = {getattr(sklearn.svm, name): getattr(pytsvm, name) for name in NAMES}

_NOT_DEPRECATED = "probability=True is not deprecated"
_SPARSE_ROWS = "a model fitted on dense rows predicts sparse ones"
_PRIVATE = "it alters a private attribute"
_FEWER_STEPS = "the solver needs fewer steps than the limit that the test sets"

# docs/reference/models.md lists these for users.
DIFFERENCES = {
    "test_svm.test_probability_raises_futurewarning": _NOT_DEPRECATED,
    "test_svm.test_svc_nusvc_probA_probB_deprecated": _NOT_DEPRECATED,
    "test_svm.test_svr_errors": "a kernel function of the wrong shape fails in fit",
    "test_svm.test_bad_input": _SPARSE_ROWS,
    "test_svm.test_tweak_params": _PRIVATE,
    "test_svm.test_svc_raises_error_internal_representation": _PRIVATE,
    "test_svm.test_libsvm_convergence_warnings": _FEWER_STEPS,
    "test_sparse.test_timeout": _FEWER_STEPS,
}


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
    return kind.__module__.startswith("sklearn.svm") and kind not in OURS_FOR


def collect():
    for module_name in "test_svm", "test_sparse":
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = importlib.import_module(f"sklearn.svm.tests.{module_name}")
        for name, test in vars(module).items():
            if not (name.startswith("test_") and inspect.isfunction(test)):
                continue
            if not re.search(rf"\b({'|'.join(NAMES)})\b", inspect.getsource(test)):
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
    if type(value) in OURS_FOR:
        return OURS_FOR[type(value)](**value.get_params())
    return OURS_FOR.get(value, value) if isinstance(value, type) else value


@pytest.mark.parametrize(("module", "test", "cases"), list(collect()))
@pytest.mark.filterwarnings("ignore")
def test_their_test(module, test, cases):
    needs_seed = "global_random_seed" in inspect.signature(test).parameters
    ours = {name: getattr(pytsvm, name) for name in NAMES}
    with (
        mock.patch.multiple(sklearn.svm, **ours),
        mock.patch.multiple(module, create=True, **ours),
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
            estimator = arguments.get("Estimator", arguments.get("Classifier", pytsvm.SVC))()
            with pytest.raises(ValueError, match="negative"):
                estimator.fit(module.X, module.Y, case["sample_weight"])
