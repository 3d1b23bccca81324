"""How many rows to collect, where only some of them count towards a proof."""

import bisect

from scipy import special

# How likely it must be that a sample of the advised size has enough of the rows that count.
_POWER = 0.9
_MOST_ROWS = 10**12


def rows_in_all(needed: int, n_counted: int, n_seen: int) -> int:
    """Return how many rows probably hold `needed` that count, if `n_counted` of `n_seen` did.

    Both the share that was seen and that of the next sample differ from the true one by chance.
    """
    share = n_counted / n_seen

    def is_enough(n: int) -> bool:
        variance = n * share * (1 - share) * (1 + n / n_seen)
        return n * share - special.ndtri(_POWER) * variance**0.5 >= needed

    # So few were seen that the share could be near 0, and then no number is enough.
    most = min(round(10 * needed / share), _MOST_ROWS)
    return bisect.bisect_left(range(most), True, lo=needed, key=is_enough)
