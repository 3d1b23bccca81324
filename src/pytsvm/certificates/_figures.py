"""Writes figures, rounded so that the printed one is true as well."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal


def _decimal(value: float) -> Decimal:
    return Decimal(repr(float(value)))


def percent_down(bound: float) -> str:
    """Write a lower limit as a percentage."""
    step = Decimal("0.1") if bound <= 0.99 else Decimal("0.001")
    return f"{(_decimal(bound) * 100).quantize(step, ROUND_FLOOR)}%"


def percent_up(bound: float) -> str:
    """Write an upper limit as a percentage."""
    step = Decimal("0.1") if bound >= 0.01 else Decimal("0.001")
    return f"{(_decimal(bound) * 100).quantize(step, ROUND_CEILING)}%"


def percent(share: float) -> str:
    """Write a share that the user chose as a percentage, with just the digits that it has."""
    return f"{(_decimal(share) * 100).normalize():f}%"


def number_up(value: float) -> str:
    """Write a number with four significant digits at most, rounded up."""
    rounded = Context(4, ROUND_CEILING).create_decimal(repr(float(value))).normalize()
    return f"{rounded:{'f' if -5 < rounded.adjusted() < 9 else 'e'}}"


def cost_text(value: float, is_upper: bool) -> str:
    """Write a limit on a cost with three significant digits."""
    rounding = ROUND_CEILING if is_upper else ROUND_FLOOR
    return f"{Context(3, rounding).create_decimal(repr(float(value))):f}"


def confidence(delta: float) -> str:
    """Write 1 − delta as a percentage."""
    if delta < 1e-9:
        return f"1 - {delta!r}"
    return f"{(100 - _decimal(delta) * 100).normalize():f}%"
