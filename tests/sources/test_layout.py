from datetime import date

from signoff.core.baseline import Baseline
from signoff.core.snapshot import Snapshot
from signoff.core.text import estimate_tokens
from signoff.sources.memory import Reading
from tests.sources.watching import lay_out

URL = "https://example.com/pricing"


def paragraph(n):
    return f"Paragraph {n} tells of the many things that the product does for teams. " * 5 + "End."


def long_text(sections=300):
    return "\n".join(f"Heading {n}\n{paragraph(n)}" for n in range(sections))


def reading(text, was=None, address=URL, **fields):
    baseline = was and Baseline(Snapshot(address=address, text=was), date(2026, 1, 5))
    return Reading(Snapshot(address=address, text=text, watched=True, **fields), baseline)


def test_a_small_job_is_sent_whole_with_its_changes_marked():
    shown = lay_out([reading("Team\n$59\nPro", was="Team\n$49\nPro")], 30_000)

    assert "\nTeam\n[was] $49\n[new] $59\nPro\n" in shown
    assert f'earlier="{URL} (as of 2026-01-05)"' in shown
    assert "Left out" not in shown


def test_a_run_of_short_changed_lines_shares_a_mark_that_is_never_far_away():
    rows = [f"Seat {n} | $59" for n in range(200)]

    shown = lay_out([reading("\n".join(["Team", *rows]), was="Team\nDay\nWeek\nMonth")], 30_000)

    assert "\nTeam\n[was]\nDay\nWeek\nMonth\n[/was]\n[new]\nSeat 0 | $59\n" in shown
    blocks = [block.partition("\n[/new]")[0] for block in shown.split("\n[new]\n")[1:]]
    assert "\n".join(blocks).splitlines() == rows
    assert max(map(len, blocks)) <= 1001


def test_changes_then_cited_passages_go_in_and_the_rest_is_outlined():
    text = long_text()
    report = f'# Brief\n\nIt does much [1].\n\n## Sources\n[1] "Paragraph 200 tells of" - T - {URL}'
    big = reading(f"{text}\nTeam plan\n$59", was=f"{text}\nTeam plan\n$49")
    small = reading("A short page.", was="A short page.", address=f"{URL}/small")

    shown = lay_out([big, small], 2000, [report])

    for wanted in (
        "Team plan\n[was] $49\n[new] $59",
        paragraph(200),
        paragraph(0),
        "A short page.",
    ):
        assert wanted in shown
    assert paragraph(150) not in shown
    assert "Heading" in shown.partition("Outline:")[2]
    assert 1700 < estimate_tokens(shown) < 2200


def test_new_text_goes_in_past_the_setting():
    text = long_text()

    assert text in lay_out([reading(text)], 100)
    changed = lay_out([reading(text, was="Soon.")], 100)
    assert all(paragraph(n) in changed for n in range(300))


def test_past_the_ceiling_changes_come_first_and_the_cut_is_named(monkeypatch):
    monkeypatch.setattr("signoff.writing.selection.MAX_NEW_TOKENS", 1000)

    shown = lay_out([reading(long_text()), reading("$59", was="$49", address=f"{URL}/b")], 100)

    assert "[new] $59" in shown
    assert "of them new" in shown
    assert estimate_tokens(shown) < 1400


def test_a_failed_source_is_named_with_its_last_good_copy():
    shown = lay_out([reading("", was="Team is $49.", problem="HTTP 503")], 30_000)

    assert f'state="unavailable" earlier="{URL} (as of 2026-01-05)">\nHTTP 503\n' in shown
    assert "$49" not in shown


def test_earlier_reports_say_each_thing_once_without_their_sources():
    sources = f'\n\n## Sources\n[1] "some quoted words" - T - {URL}'
    reports = [
        f"# B\n\n- Price rose [1].\n- Hiring.{sources}",
        f"# B\n\n- Hiring.\n- Old.{sources}",
    ]

    shown = lay_out([], 30_000, reports)

    assert [shown.count(words) for words in ("Price rose", "Hiring.", "Old.")] == [1, 1, 1]
    assert "some quoted words" not in shown


def test_a_very_long_line_is_shown_as_it_was_written():
    text = f"{paragraph(1) * 9} {'价格是五十元。' * 300}{'9' * 1500}"

    assert "".join(text.split()) in "".join(lay_out([reading(text, was=text)], 30_000).split())


def test_a_lost_line_has_an_id_of_its_own_from_the_earlier_copy():
    shown = lay_out([reading("Team\n$59", was="Team\n$49")], 30_000, ids=True)

    assert "\n[p1] Team\n[p2] [was] $49\n[p1] [new] $59\n" in shown


def test_a_page_that_was_mostly_rewritten_is_sent_as_new():
    old = "\n".join(f"Our {word} have long been the best in town. " * 9 for word in "abcdefgh")

    shown = lay_out([reading(long_text(10), was=old)], 30_000)

    assert long_text(10) in shown
    assert 'state="mostly rewritten"' in shown
    assert "best in town" not in shown
    assert "[new]" not in shown


def test_changed_figures_go_in_whatever_is_picked_and_however_much_else_has_changed():
    kept, new = long_text(), long_text(60).replace("Paragraph", "Chapter").replace("Heading", "Top")
    page = reading(f"{new}\n{kept}\nTeam plan\n$59", was=f"{kept}\nTeam plan\n$49")

    def pick(material, tokens):
        return [excerpt for excerpt in material.excerpts if paragraph(7) in excerpt.text]

    shown = lay_out([page], 4000, pick=pick)

    assert "Team plan\n[was] $49\n[new] $59" in shown
    assert paragraph(7) in shown
    assert estimate_tokens(shown) < 1000
