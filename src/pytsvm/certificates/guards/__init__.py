"""The guards, which look for signs that the rows are not what a certificate assumes.

No proof rests on them: each can only refuse, leave out a column, or narrow the sentence.
`_stages.py` says when each runs, and docs/reference/methods.md what each finds.
"""

from pytsvm.certificates.guards._copies import MOST_ROWS, Repeats, refuse_repeats
from pytsvm.certificates.guards._dates import as_given_to, unread_dates
from pytsvm.certificates.guards._drift import refuse_drift
from pytsvm.certificates.guards._scope import provisos_beside, scope_provisos
from pytsvm.certificates.guards._screening import screen_columns
from pytsvm.certificates.guards._stages import (
    admit_columns,
    guard_fit,
    guard_fitted,
    guard_predictions,
    guard_rows,
    refuse_outliers,
    refuse_seen_rows,
)
from pytsvm.certificates.guards._telling_columns import (
    names_to_leave_out,
    refuse_repeating_identifier,
)

__all__: list[str] = []
