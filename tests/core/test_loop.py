import pytest

from signoff.core.loop import Attempt, best, next_move
from signoff.core.verdict import Finding, Verdict


def attempts(*failures, round=1):
    """One draft for each string, failing the criteria that its letters name, a gap a letter."""

    def finding(name, failed):
        gaps = tuple(f"gap {n}" for n in range(failed.count(name)))
        return Finding(id=name, status="fail" if gaps else "pass", reason="", gaps=gaps)

    return [
        Attempt(n, f"draft {n}", Verdict(findings=[finding(c, failed) for c in "abc"]), round)
        for n, failed in enumerate(failures, 1)
    ]


@pytest.mark.parametrize(
    ("failures", "move"),
    [
        ((), None),
        (("",), "satisfied"),
        (("a", "a"), None),
        (("a", "a", "a"), "stalled"),
        (("a", "ab", "ac"), "stalled"),
        (("aaa", "aaa", "aa"), None),
        (("a", "b", "c"), None),
        (("aaaaa", "aaaa", "aaa", "aa", "a"), "max_iterations_reached"),
        (("a", "a", ""), "satisfied"),
    ],
)
def test_next_move(failures, move):
    assert next_move(attempts(*failures), max_iterations=5) == move


def test_a_new_round_has_its_own_allowance():
    history = attempts("a", "a", "a")
    retried = Attempt(4, "draft 4", history[0].verdict, round=2)

    assert next_move(history, 3, round=2) is None
    assert next_move([*history, retried], 3, round=2) is None


def test_the_best_draft_has_the_fewest_blockers_and_is_the_latest_of_equals():
    assert best(attempts("ab", "a", "b", "abc")).number == 3
