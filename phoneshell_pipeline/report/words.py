"""How a report writes its figures."""

from collections.abc import Sequence

NOTHING = "-"


def percent(rate: float | None) -> str:
    return NOTHING if rate is None else f"{rate:.1%}"


def share(rate: float | None) -> str:
    """Rounded down to a whole percent, so that 100% means all."""
    return NOTHING if rate is None else f"{int(100 * rate + 1e-9)}%"


def interval(low: float | None, high: float | None) -> str:
    return NOTHING if low is None or high is None else f"{100 * low:.1f} to {100 * high:.1f}"


def number(value: float | None, places: int = 1) -> str:
    return NOTHING if value is None else f"{value:.{places}f}"


def dollars(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    return "<$0.0001" if 0 < usd < 0.0001 else f"${usd:.4f}" if 0 < usd < 1 else f"${usd:,.2f}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def listed(names: Sequence[str], most: int = 6) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
