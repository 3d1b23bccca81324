"""The `certify` command."""

import argparse
import dataclasses
from collections.abc import Callable
from typing import Any

from pytsvm import certify_predictions, save
from pytsvm._support import progress_bar
from pytsvm.cli import _models, _reading, _record, _results
from pytsvm.cli._arguments import BUNDLED_DATA, DETECTOR, GOALS_FOR_CLASSES
from pytsvm.cli._certifier import Certified, Certifier
from pytsvm.cli._cluster import connection
from pytsvm.cli._console import show, shows_progress, tell, warn
from pytsvm.cli._entries import Entries, Entry, note_on_kernels, plan_entries
from pytsvm.cli._goals import goal_parameters
from pytsvm.cli._outputs import check_outputs
from pytsvm.cli._provisos import annotator
from pytsvm.cli._spelling import flag_of, spell, spelled
from pytsvm.cli._task import wants_numbers
from pytsvm.io import Dataset, ReadOptions, Schema, read_new_rows
from pytsvm.report import Comparison, importances, write_report

_Say = Callable[[str], None]
_NEED_A_FIT = (
    "prior_fraction",
    *("save", "model", "compare", "best", "unlabeled", "kernel", "set", "time"),
    "scheduler",
    *GOALS_FOR_CLASSES,
)


def run(args: argparse.Namespace) -> int:
    check_outputs({"--save": args.save, "--report": args.report}, [args.file, args.unlabeled])
    _record.require_matplotlib(args)
    say = tell if args.json else show
    if args.predictions is None:
        with connection(args):
            _certify_models(args, _read(args, say), say)
    else:
        _refuse_options_of_fitting(args)
        _certify_column(args, _read(args, say))
    return 0


def _certify_models(args: argparse.Namespace, data: Dataset, say: _Say) -> None:
    goal = goal_parameters(args, data)
    if args.best and (goal or args.prevalence):
        raise ValueError(
            "--best goes by the limit on the error rate, so it cannot go with a goal, a prevalence "
            "or a regression. To choose among k models by another figure, divide --delta by k."
        )
    options = _models.ModelOptions.of(args, say)
    entries = plan_entries(args, data, options)
    certifier = Certifier(args, data, _read_unlabeled(args, data, say), goal, options)
    n_tuning = certifier.tuning_rows(entries.kept)
    shortcuts = [] if n_tuning is None else [_models.tuning_shortcut(n_tuning)]
    for shortcut in shortcuts:
        say(_models.shortcut_sentence(shortcut))
    if note := note_on_kernels(entries, options):
        say(note)

    # If the kept model fails, all do: another would be chosen by a result.
    name, model = entries.kept.model, certifier.certify(entries.kept)
    comparison, is_compared = Comparison([(name, model.certificate_)]), len(entries.compared) > 1
    if is_compared and args.best:
        comparison, models = _compare(model, entries, certifier)
        index, shared = comparison.best()
        comparison = dataclasses.replace(comparison, kept=index)
        name, model = comparison.results[index][0], models[index]
        model.certificate_ = shared
    failure = _try_to_save(model, args.save)
    if not args.json:
        show(_results.as_text(model, data))
        show(_results.about_fit(name, model.certificate_))
    if is_compared and not args.best:
        if args.json:
            tell(f"Kept ({name}): {_results.sentence_of(model.certificate_)}")
        comparison, _ = _compare(model, entries, certifier)

    # The results are shown even if a file cannot be written.
    if args.json:
        further = {"shortcuts": shortcuts, "importances": importances(model)}
        show(_results.as_json(model.certificate_, comparison, data, further))
    elif is_compared:
        show(f"\n{comparison}")
    if failure is not None:
        raise failure
    if args.report is not None:
        record = _record.about_model(model, is_saved=args.save is not None)
        cautions = certifier.cautions_of(name, model)
        _write_report(args, model, data, record, cautions, comparison if is_compared else None)


def _refuse_options_of_fitting(args: argparse.Namespace) -> None:
    given = [flag_of(name) for name in _NEED_A_FIT if getattr(args, name)]
    given += [f"--method {method}" for method in args.method if method != "holdout"]
    if given:
        raise ValueError(f"--predictions fits no model, so it cannot go with {given[0]}.")


def _certify_column(args: argparse.Namespace, data: Dataset) -> None:
    annotate = annotator(args, data)
    certificate = certify_predictions(
        data.y,
        data.predictions,
        groups=data.groups,
        by=_reading.subgroups_by(args, data.with_units()),
        delta=args.delta,
        X=data.others,
        allow_copies=args.allow_copies,
        assume=args.assume,
        keep=list(getattr(data.others, "columns", ())),  # the reader has judged them
        **goal_parameters(args, data),
    )
    certificate = annotate(certificate)
    if args.json:
        comparison = Comparison([(args.predictions, certificate)])
        show(_results.as_json(certificate, comparison, data, {"shortcuts": [], "importances": {}}))
    else:
        show(_results.as_text(certificate, data))
    if args.report is not None:
        _write_report(args, certificate, data, {"Predictions": args.predictions}, [], None)


def _read(args: argparse.Namespace, say: _Say) -> Dataset:
    options, is_numeric = _reading.read_options(args), wants_numbers(args, args.model)
    beside = [column for column, _ in args.by]
    if args.file is None:
        if options != ReadOptions() or args.time or is_numeric or DETECTOR in args.model:
            raise ValueError(f"These options need a FILE, and do not fit {BUNDLED_DATA}.")
        data = _bundled_data(beside)
    else:
        times = [] if args.time is None else [args.time]
        options = dataclasses.replace(
            options,
            numeric_target=is_numeric,
            has_target=DETECTOR not in args.model,
            independent=True,
            beside=[*beside, *times],
            drop=[*options.drop, *times],
        )
        with progress_bar("Reading", None, shows_progress() and _reading.is_large(args.file)):
            data = _reading.read_for_training(args.file, options, args.scheduler is not None)
    _reading.announce(data, args.file or BUNDLED_DATA, say)
    _reading.check_target_varies(data)
    if args.time is not None and args.time not in data.beside:
        raise ValueError(f"--time needs named columns, which a {data.format} file does not have.")
    if data.groups is not None and len(set(data.groups)) == 1:
        raise ValueError(
            f"--group {args.group}: all rows are of one group, so none is left to certify."
        )
    return data


def _bundled_data(beside: list[str]) -> Dataset:
    from sklearn.datasets import load_breast_cancer  # slow to import, and seldom needed

    bunch = load_breast_cancer(as_frame=True)
    y = bunch.target_names[bunch.target.to_numpy()].astype(object)
    data = Dataset("bundled with scikit-learn", bunch.data, y, source={"target": "diagnosis"})
    for name in beside:
        if name not in bunch.data:
            raise ValueError(f"--by {name}: the columns are {', '.join(bunch.data)}.")
        data.beside[name] = bunch.data[name]
    return data


def _read_unlabeled(args: argparse.Namespace, data: Dataset, say: _Say) -> Dataset | None:
    if args.unlabeled is None:
        return None
    # Lines and columns are named for FILE. How it writes text and numbers holds for both.
    shared = ("separator", "decimal", "encoding", "dates")
    options = ReadOptions(**{name: getattr(args, name) for name in shared})
    unlabeled = read_new_rows(args.unlabeled, options, Schema.like(data))
    _reading.announce(unlabeled, args.unlabeled, say)
    return unlabeled


def _compare(
    first: Certified, entries: Entries, certifier: Certifier
) -> tuple[Comparison, list[Certified]]:
    """Fit the entries beside the first, and return the model of each result too."""
    kept = Entry(entries.kept.model, first.certificate_.method)
    models, failures = {}, []
    with progress_bar("Comparing", len(entries.compared), shows_progress()) as bar:
        for entry in entries.compared:
            try:
                models[entry] = first if entry == kept else certifier.certify(entry)
            except ValueError as error:
                failures.append((entry.model, entry.method, spelled(error)))
                warn(f"{entry}, which is not the kept model: {spelled(error)}")
            bar.advance()
    results = [(entry.model, model.certificate_) for entry, model in models.items()]
    return Comparison(results, list(models).index(kept), failures), list(models.values())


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
    args: argparse.Namespace,
    subject: Any,
    data: Dataset,
    record: dict[str, str],
    cautions: list[str],
    comparison: Comparison | None,
) -> None:
    with progress_bar("Drawing the report", None, shows_progress()):
        write_report(
            args.report,
            subject,
            *_reading.rows_at_hand(data),
            title=_record.file_title(args.file),
            population=_record.about_file(args.file, data),
            record=_record.about_run(args) | record,
            cautions=[*data.notes.cautions, *cautions],
            comparison=comparison,
            spell=spell,
        )
    tell(f"Wrote the report to {args.report}")
