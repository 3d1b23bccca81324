"""What certificates rest on, in words."""

INDEPENDENT_ROWS = (
    "The rows are independent draws from one source (i.i.d.), and new rows come from that same "
    "source. Repeated measurements, time series, resampled classes and drift all break this."
)
INDEPENDENT_GROUPS = (
    "The groups are independent draws from one source (i.i.d.), and new groups come from that same "
    "source. Rows of one group may depend on each other in any way, and rows of two may not."
)
ONLY_LATEST = "That is assumed of the latest ones alone. The earlier ones may be anything at all."
OVER_SAMPLE = "The confidence is over the draw of the given rows."
OVER_SEED_TOO = (
    "The confidence is over the draw of the given rows, and over the seed too if their order is "
    "not random."
)
OVER_HASH = (
    "The confidence is over the draw of the given rows. Their SHA-256 seeds the split, and is "
    "taken for a random function."
)
GOAL_BEFORE = "The goal, too, was chosen before any result or refusal was seen."
COVERAGE_BEFORE = "The coverage, too, was chosen before any result was seen."
CHOSEN_BEFORE = (
    "The method, the model and the seed were chosen before any result was seen. Trying several "
    "and keeping the best is a choice that this certificate has not paid for."
)
NOT_PREPARED = (
    "Outside the certified model, the columns were not scaled, encoded, filtered or selected using "
    "these rows."
)
NOT_TUNED = (
    "No value among the model's parameters or their candidates was computed from these rows "
    "beforehand."
)
OWN_WEIGHTS = "A row's weight depends on that row alone."
NO_COPIES = "Rows that repeat are separate observations that happen to agree, and are no copies."
ROW_BY_ROW = "The prediction for a row depends on that row alone, not on others in its batch."
FROZEN = "The frozen parts of the model were not fitted on any of the given rows."
SEEN_CLASSES = "A balanced error is a mean over the classes that are listed, and over no other."
TWO_CLASSES = "The source has no class other than the two that were seen."
ONLY_SHARES_CHANGE = (
    "At the stated prevalence only the shares of the classes differ. The rows of each class come "
    "from the same source as its given rows."
)
# A proviso of the sentence, for a model that came fitted.
NO_ROW_OF_GROUPS = "it has seen no other row of the given groups"

# What `assume` may list. Each settles some guards, and becomes a proviso of the sentence.
MEASURED, UNSELECTED, UNSEEN, SAME_PERIOD = "measured", "unselected", "unseen", "same-period"
PROVISO_OF = {
    MEASURED: "no given target was filled in, and no column was made from those targets",
    UNSELECTED: "no given target had a say in the choice of the columns",
    UNSEEN: "the model has learnt from no given row, and from no copy or kin of one",
    SAME_PERIOD: "new rows are from the same period as the certifying ones",
}
