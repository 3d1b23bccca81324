"""Refuses rows that are evidently not independent draws, though no column says whose they are."""

import dataclasses
from collections.abc import Callable, Collection

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._columns import ENOUGH_VALUES, is_frame, is_personal_name, listed
from pytsvm._support import is_dask_array, is_sparse
from pytsvm.auto import AutoEstimator
from pytsvm.certificates._models import bare_model
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._rows import column_names, take
from pytsvm.certificates._sample import ColumnKey, Sample
from pytsvm.certificates.guards._copies import copies_refusal, refuse_copies, tilt_their_groups
from pytsvm.certificates.guards._examined import Examined, ranks
from pytsvm.certificates.guards._excerpts import MOST_COLUMNS, MOST_ROWS, Excerpts
from pytsvm.certificates.guards._interpolated import count_appended, find_interpolated
from pytsvm.certificates.guards._lasting import ROOMY, find_lasting_clumps, find_like_answers
from pytsvm.certificates.guards._neighbours import Clumps, find_clumps
from pytsvm.certificates.guards._probing import reads, sensitivities
from pytsvm.certificates.guards._prose import prose_columns, share_of_twins
from pytsvm.certificates.guards._removed_repeats import refuse_removed_repeats
from pytsvm.certificates.guards._runs import (
    has_runs,
    is_sorted_by_a_column,
    period_of,
    runs_across_groups,
    stretch_length,
    unsorted_block,
)
from pytsvm.certificates.guards._subjects import find_subjects
from pytsvm.certificates.guards._telling_columns import (
    has_stale_groups,
    hidden_identifier,
    other_orders,
    repeating_identifiers,
)
from pytsvm.exceptions import Option, Refusal
from pytsvm.population import row_digests, short_hashes

_FEWEST_COPIES = 8
_LEAST_IMPORTANCE = 0.1  # of a column that a model goes by, as a share of the greatest
_MOST_PROBED = 320  # columns, of a model that does not say which it goes by
_SHARED = ", and share its target as similar rows do not"
_OF_ONE_SUBJECT = (
    " Rows of one person or thing are not independent, and no bound holds for them. Say whose each "
    "row is, as ",
    Option("groups"),
)
_NOT_OVERSAMPLED = (
    " No bound holds for rows that were made from others, since the model would be tested on what "
    "it has learnt. Give the original rows, also to fit a model that has learnt from made ones, "
    "and for a rare class use ",
    Option("cost", "balanced"),
)

_Words = tuple[str | Option, ...]


def refuse_dependent_rows(
    sample: Sample, keep: Collection[ColumnKey], has_classes: bool, share: float = 1
) -> None:
    """Refuse copies, even if each has a number of its own, and rows that are evidently kin.

    Rows that are a random `share` of their table hold only that share of each one's kin.
    """
    X, y, groups = sample.X, sample.y, sample.groups
    hashes = short_hashes(sample.row_digests)
    refuse_copies(lambda rows: take(X, rows), hashes, y, has_classes, groups)
    refuse_rows_drawn_twice(sample, hashes, has_classes)
    if has_classes:
        refuse_removed_repeats(sample)
    if found := hidden_identifier(sample, has_classes):
        raise _refusal(found, *_OF_ONE_SUBJECT)
    if has_stale_groups(sample, has_classes):
        raise _refusal(
            Option("groups"),
            " fits the rows in the order of their index, as if X had been shuffled or sorted "
            "since. Put it in the order that X has now",
        )
    excerpts = Excerpts.of(sample, has_classes)
    if excerpts is None or len(excerpts.columns) < 2:
        return
    excerpts = dataclasses.replace(excerpts, share=share)
    if (others := excerpts.without_naming()) is not None:
        refuse_copies(others.__getitem__, short_hashes(row_digests(others)), y, has_classes, groups)

    first, near = excerpts.examined
    if (row := find_interpolated(near)) is not None:
        raise _refusal(
            f"Rows of class {_label(near.y, row)} look interpolated, as by SMOTE: they lie between "
            "others, or have many decimals where another class has few.",
            *_NOT_OVERSAMPLED,
        )
    _refuse_kin(_about_kin, excerpts, keep)
    if has_classes:
        _refuse_filled_class(sample, first)


def _refuse_filled_class(sample: Sample, first: Examined) -> None:
    for order in [np.arange(len(sample.y)), *(former for _, former in other_orders(sample))]:
        n_added = count_appended(sample.y[order])
        if n_added and not is_sorted_by_a_column(first):
            raise _refusal(
                f"The {n_added:,} rows that came last are all of class "
                f"{_label(sample.y, order[-1])}, and fill it up as oversampling does.",
                *_NOT_OVERSAMPLED,
            )


def refuse_shuffled_stretches(sample: Sample, has_classes: bool) -> None:
    """A random split would put the neighbours of each certifying stretch in the prior part."""
    if sample.groups is None or sample.time is not None:
        return
    excerpts = Excerpts.of(sample, has_classes)
    if excerpts is None or len(excerpts.columns) < 2:
        return
    if runs_across_groups(excerpts.first(np.arange(len(sample.y)))):
        raise _refusal(
            "The groups are stretches of one series, and each starts as the one before it ends. No "
            "bound holds for a model that has learnt a stretch's neighbours. To certify on the "
            "latest stretches, also give each row's date or number as ",
            Option("time"),
        )


def refuse_kin_in_used_columns(model: BaseEstimator, plan: Plan) -> None:
    """Columns that differ from visit to visit hide clumps, but not from a model that skips them."""
    sample, has_classes = plan.sample, plan.goal.has_classes
    excerpts = None if plan.pairwise or is_sparse(sample.X) else Excerpts.of(sample, has_classes)
    if excerpts is None or (width := len(excerpts.names)) <= 2:
        return
    importances = getattr(final := bare_model(model), "feature_importances_", np.empty(0))
    # A forest's own importances are large even for noise.
    is_known = isinstance(final, AutoEstimator) and len(importances) == width
    if not is_known and width <= _MOST_PROBED and len(getattr(sample.X, "shape", ())) == 2:
        importances = sensitivities(model, sample.X, plan.split.certifying)
    if len(importances) != width:
        return
    # What looks like a serial number, and is gone by, may be a position on a map.
    excerpts = dataclasses.replace(
        excerpts, naming=[at for at in excerpts.naming if excerpts.is_text[at]]
    )
    where = "" if sample.groups is None else " of another group"
    where += " in the columns that the model goes by"

    def about(own: Excerpts) -> _Words:
        # In a few columns, one class may well lie in patches, as a kind of tree does on a map.
        rows = own.examined[1]
        return _about_clumps(rows, find_clumps(rows, by_class=False), where)

    def about_lasting(own: Excerpts) -> _Words:
        rows = own.slab(own.columns[np.argmax(importances[own.columns])])
        return _about_clumps(rows, find_lasting_clumps(rows, importances[own.columns]), where)

    order, keep = np.argsort(-importances, kind="stable"), plan.options.keep or ()
    n_used = np.count_nonzero(importances >= _LEAST_IMPORTANCE * importances.max())
    # A deep forest goes by noise too, so its very first columns are tried alone.
    for count in {max(n_used, 2), max(n_used, ROOMY) if is_known else ROOMY}:
        used = dataclasses.replace(excerpts, unused=order[count:].tolist())
        if used.unused and len(used.columns) >= 2:
            _refuse_kin(about, used, keep)
    foremost = dataclasses.replace(excerpts, unused=order[MOST_COLUMNS:].tolist())
    if len(foremost.columns) > ROOMY:
        _refuse_kin(about_lasting, foremost, keep)


def refuse_kin_in_words(model: BaseEstimator, plan: Plan) -> None:
    """Texts that differ in a word are strangers as they stand, and twins once words are counted."""
    X, rows = plan.X, np.arange(min(len(plan.y), MOST_ROWS))
    for at in [] if is_dask_array(X) else prose_columns(X):
        key = (column_names(X) or range(at + 1))[at]
        if is_frame(X) and not reads(model, take(X, plan.split.certifying), key):
            continue
        owners = rows if plan.sample.groups is None else plan.sample.groups[rows]
        no_table, no_columns = np.empty((len(rows), 0)), np.empty(0, dtype=bool)
        examined = Examined(no_table, no_columns, plan.y[rows], plan.goal.has_classes, owners)
        if share := share_of_twins(take(X, rows), at, examined):
            other = "" if plan.sample.groups is None else " of another group"
            raise _refusal(
                f"About {share:.0%} of the texts have most of their words in common with a "
                f"text{other}, and share its target as similar texts do not.",
                *_OF_ONE_SUBJECT,
            )


def _refuse_kin(
    about: Callable[[Excerpts], _Words], excerpts: Excerpts, keep: Collection[ColumnKey]
) -> None:
    """Whoever keeps an identifier has said that the rows which it ties are independent.

    That explains the kin only if none are left across its values, nor within them.
    """
    words, sample = about(excerpts), excerpts.sample
    if not words:
        return
    for key, _, values in repeating_identifiers(sample, excerpts.has_classes):
        if key in keep:
            sets = ranks(values.astype(str))
            across = dataclasses.replace(excerpts, sample=dataclasses.replace(sample, groups=sets))
            if not about(across) and not about(dataclasses.replace(excerpts, centred_by=sets)):
                return
    if excerpts.share < 1 and Option("groups") in words:
        words += (", and if the table was split by row, split it by those and fit again",)
    raise _refusal(*words)


def _refusal(*words: str | Option) -> Refusal:
    meant = ". If they are separate observations that happen to agree, say "
    return Refusal(*words, meant, Option("allow_copies", True), ".")


def refuse_rows_drawn_twice(sample: Sample, contents: np.ndarray, has_classes: bool) -> None:
    """Resampling a frame repeats its index too, which shows copies that chance would hide.

    `contents` are equal for rows that are.
    """
    index = sample.index
    if index is None or index.is_unique:
        return
    labels, contents = index.factorize()[0] + 1, ranks(contents)
    rows, groups = np.arange(len(labels)), sample.groups
    if groups is not None and has_classes and tilt_their_groups(labels, ranks(sample.y), groups):
        groups = None
    if groups is not None:
        rows = np.unique(np.column_stack([labels, groups]), return_index=True, axis=0)[1]
    rows = rows[np.argsort(labels[rows], kind="stable")]
    is_pair = np.diff(labels[rows]) == 0
    is_equal = np.diff(contents[rows]) == 0
    n_copies = np.sum(is_pair & is_equal)
    # Tables that were stacked share an index as well, and may be sorted alike.
    by_chance = is_pair.sum() * np.mean(is_equal[~is_pair]) if not is_pair.all() else np.inf
    # Where a few contents are common, it tells more that no pair differs.
    never_differ = n_copies == is_pair.sum() >= by_chance + ENOUGH_VALUES
    if never_differ or n_copies >= max(_FEWEST_COPIES, is_pair.sum() / 2, 4 * by_chance):
        raise copies_refusal(f"{n_copies:,} of the {len(labels):,} rows", groups, has_classes)


def _about_kin(excerpts: Excerpts) -> _Words:
    """Say what shows that rows are kin, and the remedy. Nothing is said if nothing does."""
    other = "" if excerpts.sample.groups is None else " of another group"
    first, near = excerpts.examined
    is_personal = np.array([is_personal_name(excerpts.names[at]) for at in excerpts.columns])
    slabs = [near, *excerpts.other_slabs()]
    for rows in [first] if near is first else [first, *slabs]:
        if subjects := find_subjects(rows, is_personal):
            names = [excerpts.names[at] for at in excerpts.columns[subjects.columns]]
            return (
                f"{subjects.n_repeats:,} of {len(rows.y):,} rows agree with an earlier row{other} "
                f"in the columns {listed(names)}{_SHARED if rows.has_targets else ''}.",
                *_OF_ONE_SUBJECT,
            )
    # A series has clumps too, and needs more than groups.
    if words := _about_runs_in_any_order(excerpts, other):
        return words
    for rows in excerpts.for_clumps():
        if words := _about_clumps(rows, find_clumps(rows), other):
            return words
    if clumps := find_like_answers(near):
        return _about_clumps(near, clumps, f"{other} in their categories and other traits")
    for rows in slabs:
        if words := _about_clumps(rows, find_lasting_clumps(rows), f"{other} in several columns"):
            return words
    return ()


def _about_runs_in_any_order(excerpts: Excerpts, other: str) -> _Words:
    sample = excerpts.sample
    if words := _about_runs(excerpts.examined[0], "Rows", other):
        return words
    if period := period_of(ranks(sample.y[:MOST_ROWS])):
        by_wave = np.argsort(np.arange(len(sample.y)) % period, kind="stable")
        if has_runs(excerpts.first(by_wave)):
            found = f"Rows are much like the row{other} that stands {period:,} further on."
            return (found, *_OF_ONE_SUBJECT)
    # The times have set the order so far.
    if sample.time is not None and np.any(np.diff(sample.time.numbers) < 0):
        as_given = excerpts.first(np.arange(len(sample.y)))
        if words := _about_runs(as_given, "In the given order, rows", other):
            return words
    for label, former in other_orders(sample):
        # In its own order, a column would make the table look sorted.
        own = [at for at, name in enumerate(excerpts.names) if name == label]
        others = dataclasses.replace(excerpts, unused=own)
        if words := _about_runs(others.first(former), f"In the order of {label}, rows", other):
            return words
    return ()


def _about_clumps(rows: Examined, clumps: Clumps | None, other: str) -> _Words:
    if clumps is None:
        return ()
    of_class = "" if clumps.row is None else f" of class {_label(rows.y, clumps.row)}"
    shared = _SHARED if rows.has_targets else ""
    found = f"About {clumps.share:.0%} of the rows{of_class} nearly equal a row{other}{shared}."
    if clumps.row is None:
        return (found, *_OF_ONE_SUBJECT)
    return (found, *_NOT_OVERSAMPLED, ". For rows of one person, give ", Option("groups"))


def _about_runs(rows: Examined, which: str, other: str) -> _Words:
    if not has_runs(rows):
        block = unsorted_block(rows)
        if block is rows or not has_runs(block):
            return ()
        rows = block
    return (
        f"{which} are much like the next row{other}. Rows of one person, thing or stretch of time "
        "are not independent, and no bound holds for them. Say whose each row is, or for a series "
        f"number its stretches of at least {stretch_length(rows):,} rows, and give that as ",
        Option("groups"),
        ". To fit on a series, give ",
        Option("time"),
        " too",
    )


def _label(y: np.ndarray, row: int) -> str:
    return repr(y[row : row + 1].tolist()[0])
