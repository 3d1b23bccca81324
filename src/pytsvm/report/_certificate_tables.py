"""What the page and the terminal both say of one certificate."""

import numpy as np

from pytsvm.certificates import Bound, Certificate, HoldOutEvidence, confidence
from pytsvm.plot import bounds_in_subgroups
from pytsvm.report._table import Row, Table

# With more classes, the commonest confusions are listed in place of the matrix.
_LARGEST_MATRIX = 8
_MOST_CLAIMS = 3
_MOST_WEAK_SPOTS = 6
MORE_ROWS = "What more rows would prove"
BY_GROUP = "Each group counts once."


def headline(certificate: Certificate) -> str | None:
    """Say what makes the certified model unfit for use, if anything does."""
    if certificate.record.predicts_one_class:
        return "Useless: this model gives every row the same answer."
    if not certificate.is_useful:
        return "Not shown to be useful: a rule that ignores the data does as well as this bound."
    # A recall that the sentence states is a trade that the user chose, and can see.
    stated = [bound.label for bound in certificate.claimed if bound.name == "recall"]
    missed = [label for label in certificate.record.mostly_missed or () if label not in stated]
    if len(missed) == 1:
        return f"This model misses most rows of class {missed[0]!r}."
    if missed:
        return f"This model misses most rows of {len(missed)} of the classes."
    return None


def weak_spots(certificate: Certificate) -> list[str]:
    """Return a sentence for each subgroup that is proved to do worse than the whole's limit."""
    overall = {(b.name, b.label): b for b in certificate.bounds if b.subgroup is None}
    spots = {(spot.name, spot.label, spot.subgroup): spot for spot in certificate.weak_spots}
    for bound in certificate.subgroups:
        if bound.excludes(overall[bound.name, bound.label]):
            spots.setdefault((bound.name, bound.label, bound.subgroup), bound)
    sentences = [f"{spot.title}: {spot.text}." for spot in spots.values()]
    if len(sentences) <= _MOST_WEAK_SPOTS:
        return sentences
    n_more = len(sentences) - _MOST_WEAK_SPOTS
    return [*sentences[:_MOST_WEAK_SPOTS], f"The table of subgroups marks {n_more:,} more."]


def note_on_weak_spots(certificate: Certificate) -> str | None:
    """Keep the lack of a weak spot from reading as a clean bill."""
    if isinstance(certificate.evidence, HoldOutEvidence):
        return None
    return "Weak spots were not tested. That takes unseen rows, which the holdout method keeps."


def main_claims(claims: list[Bound]) -> list[Bound]:
    """The recalls of many classes would not fit in a line."""
    if len(claims) <= _MOST_CLAIMS:
        return claims
    return [bound for bound in claims if bound.name != "recall"][:_MOST_CLAIMS]


def limit_text(bound: Bound) -> str:
    return f"at {'least' if bound.is_success else 'most'} {bound.limit}"


def seen_text(bound: Bound) -> str:
    if bound.observed is None:
        return "–"
    return f"{bound.observed:.3g}" if bound.name == "cost" else f"{bound.observed:.1%}"


def limit_and_seen(bound: Bound | None) -> str:
    if bound is None:
        return "no proof"
    if bound.n == 0:
        return "no such row"
    limits = limit_text(bound) if bound.subgroup is None else bound.range
    return limits if bound.observed is None else f"{limits} (seen {seen_text(bound)})"


def has_groups(certificate: Certificate) -> bool:
    return certificate.evidence.n_groups is not None


def class_tables(certificate: Certificate) -> list[Table]:
    """Return the bounds of each class, the confusion matrix, and the bounds over all classes."""
    return [_classes(certificate), _confusion(certificate), overall_table(certificate)]


def _classes(certificate: Certificate) -> Table:
    title = "Each class"
    bounds = {(b.name, b.label): b for b in certificate.bounds if b.subgroup is None}
    recalls = [bound for bound in bounds.values() if bound.name == "recall"]
    if not recalls:
        return Table(title, [], [], ["This method limits the error rate alone."])
    if len(recalls) > _LARGEST_MATRIX:
        recalls.sort(key=lambda bound: bound.low)
        title += ", from the least recall"
    names, unit = {name for name, _ in bounds}, "Groups" if has_groups(certificate) else "Rows"
    header, notes = ["Class", unit, "Recall"], ["Recall is the share of a class that is found."]
    if "precision" in names:
        header += ["Precision", "At prevalence"]
        notes.append("Precision is how often an answer of that class is right.")
    if "accepted-in-class" in names:
        header.append("Accepted")
        notes.append("Accepted is the share of a class on which the model does not abstain.")
    rows = []
    for recall in recalls:
        cells = [str(recall.label), f"{recall.n:,}", limit_and_seen(recall)]
        if "precision" in names:
            precision = bounds.get(("precision", recall.label))
            share = None if precision is None else precision.prevalence
            cells += [limit_and_seen(precision), "–" if share is None else f"{100 * share:.3g}%"]
        if "accepted-in-class" in names:
            cells.append(limit_and_seen(bounds["accepted-in-class", recall.label]))
        is_missed = recall.label in (certificate.record.mostly_missed or ())
        rows.append(Row(cells, "mostly missed" if is_missed else ""))
    return Table(title, header, rows, [*notes, f"{unit} are those that certify."])


def overall_table(certificate: Certificate) -> Table:
    bounds = [b for b in certificate.bounds if b.label is None and b.subgroup is None]
    rows = [Row([bound.title, limit_and_seen(bound)]) for bound in bounds]
    title, notes = "All rows", []
    if certificate.goal.has_classes:
        title = "All classes"
        notes.append(
            f"With {confidence(certificate.delta)} confidence, the bounds of the statement hold "
            "together, and so do the recalls. Any other holds alone."
        )
    if has_groups(certificate):
        notes.append(BY_GROUP)
    return Table(title, ["Rate", "On new rows"], rows, notes)


def _confusion(certificate: Certificate) -> Table:
    evidence = certificate.evidence
    if not isinstance(evidence, HoldOutEvidence):
        note = (
            f"There is none, since {certificate.method} lets the model learn from the certifying "
            "rows. The holdout method keeps them unseen."
        )
        return Table("Confusion matrix", [], [], [note])
    if not evidence.confusion:
        return Table("Confusion matrix", [], [], ["There are too many classes for one."])
    counts, labels = np.array(evidence.confusion), list(map(str, certificate.goal.classes))
    unseen, notes = f"on {counts.sum():,} rows that the model did not learn from", []
    if certificate.goal.min_lead is not None:
        notes.append("It counts the rows on which the model abstains too.")
    if has_groups(certificate):
        notes.append("Each row counts once here, and each group in the bounds.")
    if len(labels) <= _LARGEST_MATRIX:
        rows = [Row([label, *map("{:,}".format, counts[at])]) for at, label in enumerate(labels)]
        header = ["True class", *(f"said {label}" for label in labels)]
        return Table(f"Confusion matrix, {unseen}", header, rows, notes)
    np.fill_diagonal(counts, 0)
    order = np.argsort(-counts, axis=None, kind="stable")[:_LARGEST_MATRIX]
    rows = [
        Row([labels[truth], labels[said], f"{counts[truth, said]:,}"])
        for truth, said in zip(*np.unravel_index(order, counts.shape), strict=True)
        if counts[truth, said]
    ]
    header = ["True class", "Said", "Rows"]
    return Table(f"Commonest confusions, {unseen}", header, rows, notes if rows else ["None."])


def subgroup_rates(certificate: Certificate) -> list[Bound]:
    """Return the bound over all rows of each rate that is limited in some subgroup."""
    rates = dict.fromkeys((bound.name, bound.label) for bound in bounds_in_subgroups(certificate))
    return [certificate.bound(name, label) for name, label in rates]


def subgroup_tables(certificate: Certificate) -> list[Table]:
    tables = {"Each subgroup": certificate.subgroups, "Each period": certificate.periods}
    return [_subgroups(title, bounds, certificate) for title, bounds in tables.items() if bounds]


def _subgroups(title: str, bounds: tuple[Bound, ...], certificate: Certificate) -> Table:
    """Each rate has a column. Many rates have a line each instead, the worst first."""
    overall = {(b.name, b.label): b for b in certificate.bounds if b.subgroup is None}
    titles = list(dict.fromkeys(overall[bound.name, bound.label].title for bound in bounds))
    is_wide = len(titles) <= _MOST_CLAIMS
    lines: dict[tuple[str, ...], list[Bound]] = {}
    for bound in bounds:
        assert bound.subgroup is not None
        names = tuple(map(str, bound.subgroup))
        if not is_wide:
            names += (overall[bound.name, bound.label].title,)
        lines.setdefault(names, []).append(bound)
    rows = []
    for names, own in lines.items():
        is_worse = any(bound.excludes(overall[bound.name, bound.label]) for bound in own)
        remark = "worse than the whole" if is_worse else ""
        rows.append(Row([*names, *map(limit_and_seen, own)], remark))
    if not is_wide:
        rows.sort(key=lambda row: not row.remark)
    notes = [f"With {confidence(certificate.delta)} confidence, all of these hold together."]
    if has_groups(certificate):
        notes.append(BY_GROUP)
    header = ["Column", "Value", *(titles if is_wide else ["Rate", "Limits"])]
    return Table(title, header, rows, notes)


def outlook_table(certificate: Certificate) -> Table | None:
    """Say how many more rows would tighten the claims by how much."""
    forecasts = certificate.outlook()
    if not forecasts:
        return None
    # A required rate stays where it was put, and its partner gains.
    is_required = certificate.goal.required is not None
    first = 1 if is_required and certificate.prevalence is None else 0
    rows = []
    for forecast in forecasts:
        is_now = forecast is forecasts[0]
        n_samples = f"{forecast.n_samples:,} (now)" if is_now else f"{forecast.n_samples:,}"
        limits = map(limit_text, main_claims(forecast.claims)[first:])
        remark = "" if forecast.is_useful or is_now else "still useless"
        rows.append(Row([n_samples, f"{forecast.n_certifying:,}", *limits], remark))
    notes = [
        "Estimates, if the rates on the certifying rows stay as they are.",
        "More rows often give a better model as well.",
    ]
    if is_required:
        notes.append("They also let the threshold move, which can gain much more.")
    if has_groups(certificate):
        notes.append("They must come from new groups.")
    titles = [bound.title for bound in main_claims(certificate.claimed)[first:]]
    return Table(MORE_ROWS, ["Rows in all", "Certifying", *titles], rows, notes)
