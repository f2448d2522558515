import random
from itertools import combinations
from statistics import fmean

import pytest

from signoff.core.intervals import wilson
from signoff.evals.estimators import pass_at_k, pass_hat_k


@pytest.mark.parametrize(("estimator", "rule"), [(pass_at_k, any), (pass_hat_k, all)])
def test_estimators_agree_with_counting_every_subset_of_trials(estimator, rule):
    for trials in range(1, 11):
        for passes in range(trials + 1):
            results = [True] * passes + [False] * (trials - passes)
            for k in range(1, trials + 1):
                counted = fmean(map(rule, combinations(results, k)))
                estimate = estimator([(passes, trials)], k)

                assert estimate.value == pytest.approx(counted)
                assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1


@pytest.mark.parametrize("rates", [[0.7], [0.95, 0.5, 0.8], [0.9] * 6])
@pytest.mark.parametrize("k", [1, 4])
def test_simulated_evals_are_unbiased_and_their_intervals_hold_the_truth(rates, k):
    dice = random.Random(6)
    evals = [
        [(sum(dice.random() < rate for _ in range(10)), 10) for rate in rates] for _ in range(1500)
    ]
    truths = {
        pass_at_k: fmean(1 - (1 - rate) ** k for rate in rates),
        pass_hat_k: fmean(rate**k for rate in rates),
    }
    for estimator, truth in truths.items():
        estimates = [estimator(counts, k) for counts in evals]

        assert fmean(e.value for e in estimates) == pytest.approx(truth, abs=0.015)
        assert fmean(e.low <= truth <= e.high for e in estimates) > 0.9


def test_cases_count_equally_however_many_trials_each_had():
    assert pass_hat_k([(2, 2), (0, 8)], 1).value == 0.5


@pytest.mark.parametrize(
    ("count", "interval"),
    [((8, 10), (0.4902, 0.9433)), ((5, 5), (0.5655, 1)), ((0, 20), (0, 0.1611)), ((0, 0), (0, 1))],
)
def test_wilson_intervals(count, interval):
    assert wilson(*count) == pytest.approx(interval, abs=1e-4)
