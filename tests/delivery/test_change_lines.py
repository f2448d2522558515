import pytest

from signoff.delivery.change_lines import change_lines
from signoff.sources.library import Library
from tests.sources.watching import URL, cards, listed, page

TEAM = f"Also changed: Team: was $3,600, now $4,200 ({URL})"


def lines(claim, quote="Plans", pro="$9,000", **fields):
    old = page(cards(Team="$3,600", Pro="$3,600" if pro == "$4,200" else pro), **fields)
    new = page(cards(Team="$4,200", Pro=pro) + "<p>Audit logs come with every plan.", **fields)
    draft = f'# Scan\n\n{claim} [1]\n\n## Sources\n[1] "{quote}" - Acme - {URL}'
    return change_lines(listed(old, new), draft, Library(None, [new]))


@pytest.mark.parametrize("claim", ["Prices held steady.", "Team costs $4,200."])
def test_citing_the_page_or_giving_the_new_value_does_not_state_a_change(claim):
    assert lines(claim, "Team $4,200") == [TEAM, f"Also changed: 1 other thing in {URL}"]


def test_what_the_report_states_is_not_repeated():
    assert lines("Team went from $3600 to $4.2k, with logs.", "Audit logs come with every") == []


def test_one_plans_change_does_not_state_anothers_like_it():
    assert TEAM in (said := lines("Pro went from $3,600 to $4,200.", pro="$4,200"))
    assert not any("Pro" in line for line in said)


def test_a_private_source_gives_only_a_count():
    assert lines("All is well.", private=True) == [f"Also changed: 2 other things in {URL}"]


def test_an_office_page_that_needs_no_login_gives_its_figures():
    assert TEAM in lines("All is well.", private=True, facts={"needs_no_login": True})


@pytest.mark.parametrize(("was", "now"), [("Unlimited seats", "50 seats"), ("10 GB", "1 TB")])
def test_a_figure_that_changed_with_its_words_is_given_though_the_report_quotes_it(was, now):
    old, new = (page(f"<h2>Team</h2><p>{text}") for text in (was, now))
    draft = f'# Scan\n\nTeam is roomy [1].\n\n## Sources\n[1] "{now}" - Acme - {URL}'

    assert change_lines(listed(old, new), draft, Library(None, [new])) == [
        f"Also changed: Team: was “{was}”, now “{now}” ({URL})"
    ]


def test_two_counts_do_not_state_a_price_that_has_their_digits():
    old, new = (page(f"<h2>Team</h2><p>{price}") for price in ("$5", "$10"))

    def lines(claim):
        return change_lines(listed(old, new), f"# Scan\n\n{claim}", Library(None, [new]))

    assert lines("Team suits 5 to 10 people.") and not lines("Team went from $5 to $10.")
