"""Finds kin by the columns that last from visit to visit, since the others hide their clumps."""

import numpy as np

from pytsvm._support import Floats, Indices
from pytsvm.certificates.guards._answers import Answers, Profiles, as_answers
from pytsvm.certificates.guards._examined import Examined
from pytsvm.certificates.guards._neighbours import (
    FEWEST_ROWS,
    Clumps,
    rows_to_try,
    search_clumps,
    squares_from,
)
from pytsvm.population import row_digests, short_hashes

ROOMY = 3  # in fewer columns, the clumps of many subjects run into each other
# In a lasting column, near rows differ by under this share of what they do in another.
_LASTING, _TRIED_FOR_COLUMNS, _ROUNDS = 0.65, 200, 4
_ALL_BUT_EQUAL = 0.35  # in normal scores, of which any two differ by about 1
_FEWEST_QUESTIONS, _FEWEST_TRAITS = 8, 4  # columns of few values: alone, and beside measurements


def find_like_answers(rows: Examined) -> Clumps | None:
    """Look for clumps in many categories and ratings, or in a few with measurements that last."""
    for answers in as_answers(rows, _FEWEST_TRAITS) if len(rows.y) >= FEWEST_ROWS else ():
        is_enough = answers.table.shape[1] >= _FEWEST_QUESTIONS and _are_mostly_distinct(answers)
        if is_enough and (clumps := search_clumps(answers, False, answers.has_many_gaps)):
            return clumps
        profiles = _with_lasting_measurements(answers, rows) if rows.has_targets else None
        if profiles and (clumps := search_clumps(profiles, by_class=False, heeds_gaps=False)):
            return clumps
    return None


def _are_mostly_distinct(answers: Answers) -> bool:
    """Rows that agree in all of their answers have a sign of their own."""
    return 2 * len(np.unique(short_hashes(row_digests(answers.table)))) >= len(answers.y)


def _with_lasting_measurements(answers: Answers, rows: Examined) -> Profiles | None:
    """Add those, such as age and weight, in which rows with like answers all but agree."""
    if rows.measurements.shape[1] < 2 or not answers.is_text.all():
        return None
    points, tried = answers.measurements, rows_to_try(rows, _TRIED_FOR_COLUMNS)
    differences = np.sum(points**2, axis=1) - 2 * points[tried] @ points.T
    differences[rows.owners[tried, None] == rows.owners] = np.inf
    steps = _usual_steps(rows.ranked, tried, differences.argmin(axis=1))
    is_lasting = (steps > 0) & (steps < _ALL_BUT_EQUAL)
    if is_lasting.sum() < 2:
        return None
    # A size may follow from its band, or from a product's options, by a plain sum.
    cells, terms = rows.ranked.table[:, is_lasting], np.c_[points, np.ones(len(points))]
    known = np.nan_to_num(cells)
    spreads = np.std(known - terms @ np.linalg.lstsq(terms, known, rcond=None)[0], axis=0)
    if (is_own := steps[is_lasting] < _ALL_BUT_EQUAL * spreads).sum() < 2:
        return None
    table = np.c_[points, cells[:, is_own]]
    return Profiles(table, np.zeros(len(table.T), bool), rows.y, rows.has_classes, rows.owners)


def _usual_steps(rows: Examined, first: Indices, second: Indices) -> Floats:
    """Return each column's median difference, but for 0, which strangers may often have too."""
    steps = np.ma.masked_invalid(abs(rows.table[first] - rows.table[second]))
    return np.asarray(np.ma.median(np.ma.masked_equal(steps, 0), axis=0).filled(0))


def find_lasting_clumps(rows: Examined, importances: Floats | None = None) -> Clumps | None:
    """Look in the columns in which near rows agree, since others may vary from visit to visit.

    At first they are near in all columns or the most important, and then in those found so far.
    """
    if rows.measurements.shape[1] <= ROOMY or len(rows.y) < FEWEST_ROWS:
        return None
    is_lasting = np.ones(rows.measurements.shape[1], dtype=bool)
    if importances is not None:
        is_lasting[np.argsort(-importances[rows.is_measured], kind="stable")[ROOMY:]] = False
    # With no target to bear them out, clumps in a few columns may be towns on a map.
    rows, fewest = rows.ranked, ROOMY if rows.has_targets else 2 * ROOMY
    tried = rows_to_try(rows, _TRIED_FOR_COLUMNS)
    for _ in range(_ROUNDS):
        nearest = squares_from(rows.of_columns(is_lasting), tried, rows.has_many_gaps).argmin(
            axis=1
        )
        steps = _usual_steps(rows, tried, nearest)
        is_lasting, before = (steps > 0) & (steps < _LASTING * steps.max()), is_lasting
        if is_lasting.sum() < fewest:
            return None
        if np.array_equal(is_lasting, before):
            break
    return search_clumps(rows.of_columns(is_lasting), by_class=False, heeds_gaps=rows.has_many_gaps)
