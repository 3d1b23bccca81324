"""What the page and the terminal both say of a check."""

from pytsvm._columns import counted, listed, quoted
from pytsvm.certificates import Check
from pytsvm.report._certificate_tables import limit_text, seen_text
from pytsvm.report._table import Row, Table

_MEANINGS = {
    "confirmed": "Confirmed: {rows} prove all that was signed.",
    "undecided": "Undecided: {rows} neither prove nor contradict all that was signed.",
    "contradicted": "Contradicted: on {rows} the model is proved to do worse than was signed.",
    "drifted": "Drifted: {rows} are not from the source that the certificate is about.",
    "no-drift-seen": "No drift seen in {rows}. Without labels nothing can be confirmed.",
}
_MOST_COLUMNS = 20


def is_alarming(check: Check) -> bool:
    return check.verdict in ("contradicted", "drifted")


def verdict_sentence(check: Check) -> str:
    verdict = _MEANINGS[check.verdict].format(rows=f"these {counted(check.n_samples, 'row')}")
    return " ".join([verdict, *check.provisos])


def drift_sentences(check: Check) -> list[str]:
    sentences = []
    if check.drifted:
        columns = listed([quoted(name) for name in check.drifted], _MOST_COLUMNS)
        sentences.append(f"The rows differ from those that certified the model in {columns}.")
    if check.has_drifted_score:
        sentences.append("The model scores them differently from the rows that certified it.")
    return sentences


def statements_table(check: Check) -> Table:
    rows = []
    for statement in check.statements:
        signed, fresh = statement.signed, statement.fresh
        limits = fresh.range if fresh.n else "no such row"
        cells = [fresh.title, limit_text(signed), seen_text(fresh), limits, statement.verdict]
        rows.append(Row(cells, "!" if statement.verdict == "contradicted" else ""))
    notes = [
        "A statement is confirmed if the new limit is at least as good as the signed one, and "
        "contradicted if both new limits are worse."
    ]
    if any(each.verdict == "undecided" and not each.obstacle for each in check.statements):
        notes.append("More rows would narrow them.")
    header = ["Rate", "Signed", "Seen now", "Limits now", "Verdict"]
    return Table("Each signed statement", header, rows, notes)
