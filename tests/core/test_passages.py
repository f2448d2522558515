from hypothesis import given
from hypothesis import strategies as st

from signoff.core.passages import passages, ranked


def best_matches(query, text, limit):
    found = passages(text)
    return [found[at] for at, _ in ranked(query, found)[:limit]]


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "x" * 700, "价格。" * 99])))
def test_passages_lose_no_text_and_stay_short(parts):
    found = passages(text := "".join(parts))

    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(0 < len(passage) <= 1300 for passage in found)


def test_a_rare_word_outweighs_common_ones():
    filler = "The plan is the plan that the team likes. " * 8
    text = "\n".join([*[filler] * 9, f"{'Other words here. ' * 18}Refunds are slow.", filler])

    assert best_matches("the plan refund", text, 1)[0].endswith("Refunds are slow.")
    assert best_matches("zebra", text, 3) == []
