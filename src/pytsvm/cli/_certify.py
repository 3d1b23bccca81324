"""The `certify` command."""

import argparse
import copy
import dataclasses
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from pytsvm import save
from pytsvm._support import progress_bar
from pytsvm.cli import _models, _reading
from pytsvm.cli._arguments import BUNDLED_DATA
from pytsvm.cli._certifier import Certifier
from pytsvm.cli._console import show, shows_progress, tell, warn
from pytsvm.cli._entries import Entries, Entry, plan_entries
from pytsvm.cli._goals import goal_parameters
from pytsvm.cli._outputs import check_outputs
from pytsvm.cli._record import record
from pytsvm.cli._results import as_json, comparison_as_text, kept_as_text
from pytsvm.cli._spelling import spelled
from pytsvm.io.tables import Dataset, Notes, ReadOptions, Schema, read_new_rows, read_training_rows
from pytsvm.plot import Certified, Comparison, write_report


def run(args: argparse.Namespace) -> int:
    check_outputs({"--save": args.save, "--report": args.report}, [args.file, args.unlabeled])
    if args.report and not find_spec("matplotlib"):
        raise ValueError("--report needs matplotlib: pip install 'pytsvm[plot]'.")
    say = tell if args.json else show
    data = _read(args, say)
    goal = goal_parameters(args, data)
    if args.best and goal:
        raise ValueError(
            "--best goes by the limit on the error rate, so it cannot go with a goal or a "
            "regression. To choose among k models by another figure, divide --delta by k."
        )
    options = _models.ModelOptions.of(args, say)
    entries = plan_entries(args, data, options)
    certifier = Certifier(args, data, _read_unlabeled(args, data, say), goal, options)
    for shortcut in certifier.shortcuts:
        say(_models.shortcut_sentence(shortcut))

    # If the kept model fails, all do: another would be chosen by a result.
    first = certifier.certify(entries.kept)
    comparison = Comparison([(entries.kept.model, first)])
    if args.best:
        comparison = _compare(first, entries, certifier).keeping_best()
    name, model = comparison.results[comparison.kept][0], _with_stated_grid(comparison.model)
    failure = _try_to_save(model, args.save)
    if not args.json:
        show(kept_as_text(name, model, data, options))
    if len(entries.compared) > 1 and not args.best:
        if args.json:
            tell(f"Kept ({name}): {model.certificate_.sentence}")
        comparison = _compare(first, entries, certifier)

    # The results are shown even if a file cannot be written.
    if args.json:
        show(as_json(comparison, data, certifier.shortcuts))
    elif len(entries.compared) > 1:
        show(comparison_as_text(comparison))
    if failure is not None:
        raise failure
    if args.report:
        facts = record(model, data, args, options)
        facts += [("Shortcut", text) for text in certifier.shortcuts]
        _write_report(comparison, data, facts, certifier.cautions_of(name, model), args)
    return 0


def _read(args: argparse.Namespace, say: Callable[[str], None]) -> Dataset:
    options, is_numeric = _reading.read_options(args), _models.predict_numbers(args.model)
    if args.file is not None:
        options = dataclasses.replace(options, numeric_target=is_numeric)
        data = read_training_rows(args.file, options)
    elif is_numeric:
        raise ValueError(f"--model {args.model[0]} needs a FILE whose target is a number.")
    elif options != ReadOptions():
        raise ValueError("The options for reading a file need a FILE.")
    else:
        data = _bundled_data()
    _reading.announce(data, args.file or BUNDLED_DATA, say)
    _reading.check_target_varies(data)
    if data.groups is not None and len(set(data.groups)) == 1:
        raise ValueError(
            f"--group {args.group}: all rows are of one group, so none is left to certify."
        )
    return data


def _bundled_data() -> Dataset:
    from sklearn.datasets import load_breast_cancer  # slow to import, and seldom needed

    bunch = load_breast_cancer(as_frame=True)
    y = bunch.target_names[bunch.target.to_numpy()].astype(object)
    return Dataset("bundled with scikit-learn", bunch.data, y, Notes(), {"target": "diagnosis"})


def _read_unlabeled(
    args: argparse.Namespace, data: Dataset, say: Callable[[str], None]
) -> Dataset | None:
    if args.unlabeled is None:
        return None
    # Lines and columns are named for FILE. How it writes text and numbers holds for both.
    shared = ("separator", "decimal", "encoding", "dates")
    options = ReadOptions(**{name: getattr(args, name) for name in shared})
    unlabeled = read_new_rows(args.unlabeled, options, Schema.like(data))
    _reading.announce(unlabeled, args.unlabeled, say)
    return unlabeled


def _compare(kept: Certified, entries: Entries, certifier: Certifier) -> Comparison:
    """Fit the entries beside the kept one."""
    kept_entry = Entry(entries.kept.model, kept.certificate_.method)
    models, failures = {}, []
    with progress_bar("Comparing", len(entries.compared), shows_progress()) as bar:
        for entry in entries.compared:
            try:
                models[entry] = kept if entry == kept_entry else certifier.certify(entry)
            except ValueError as error:
                failures.append((entry.model, entry.method, spelled(error)))
                warn(f"{entry}, which is not the kept model: {spelled(error)}")
            bar.advance()
    results = [(entry.model, model) for entry, model in models.items()]
    return Comparison(results, list(models).index(kept_entry), failures)


def _with_stated_grid(model: Certified) -> Certified:
    """Return a copy whose `param_grid` says what was tuned, which --set may have cut down."""
    searched = [result["params"] for result in model.search_results_]
    return copy.copy(model).set_params(param_grid=model.param_grid.stated(searched))


def _try_to_save(model: Certified, path: str | None) -> Exception | None:
    """Return what went wrong, if anything did, to be raised once the results are shown."""
    if path is None:
        return None
    try:
        save(model, path)
    except (OSError, ValueError) as error:
        return error
    tell(f"Saved the model to {path}")
    return None


def _write_report(
    comparison: Comparison,
    data: Dataset,
    facts: list[tuple[str, str]],
    cautions: list[str],
    args: argparse.Namespace,
) -> None:
    title = Path(args.file).name if args.file else BUNDLED_DATA
    cautions = [*map(spelled, data.notes.cautions), *cautions]
    with progress_bar("Drawing the report", None, shows_progress()):
        write_report(args.report, comparison, data.X, data.y, title, facts, cautions)
    tell(f"Wrote the report to {args.report}")
