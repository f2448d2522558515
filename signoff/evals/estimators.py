"""pass@k and pass^k from counts of trials, by the unbiased estimators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import comb, hypot
from statistics import fmean

from signoff.core.intervals import wilson

# One case's passes and trials.
Count = tuple[int, int]


@dataclass(frozen=True)
class Estimate:
    """A mean over cases, with its 95% interval."""

    value: float
    low: float
    high: float


def pass_hat_k(counts: Sequence[Count], k: int) -> Estimate:
    """The chance that all of k trials pass."""
    values = [comb(passes, k) / comb(trials, k) for passes, trials in counts]
    return _mean(counts, values, lambda rate: rate**k)


def pass_at_k(counts: Sequence[Count], k: int) -> Estimate:
    """The chance that at least one of k trials passes."""
    values = [1 - comb(trials - passes, k) / comb(trials, k) for passes, trials in counts]
    return _mean(counts, values, lambda rate: 1 - (1 - rate) ** k)


def _mean(
    counts: Sequence[Count], values: Sequence[float], at_rate: Callable[[float], float]
) -> Estimate:
    """Each case's Wilson bounds are carried to k, and their distances add as variances do.

    Unlike a bootstrap, this does not claim certainty when every trial has passed.
    """
    below, above = [], []
    for count, value in zip(counts, values, strict=True):
        low, high = map(at_rate, wilson(*count))
        below.append(max(0, value - low))
        above.append(max(0, high - value))
    mean, cases = fmean(values), len(values)
    return Estimate(
        mean, max(0, mean - hypot(*below) / cases), min(1, mean + hypot(*above) / cases)
    )
