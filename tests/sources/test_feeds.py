import pytest

from signoff.sources.changes.lines import compare
from tests.sources.reading import read


def item(name, guid=None, at="Mon, 05 Jan 2026 07:00:00 GMT", title=None, text=None):
    return (
        f"<item><guid isPermaLink='false'>{guid or name}</guid><title>{title or name}</title>"
        f"<link>/{name}</link><pubDate>{at}</pubDate>"
        f"<description><![CDATA[{text or f'About {name}.'}]]></description></item>"
    )


def feed(site, *items, language=""):
    channel = f"<title>News</title><language>{language}</language>{''.join(items)}"
    return site.file("/feed", f"<rss><channel>{channel}</channel></rss>", "text/xml")


def news(site, *editions):
    """The pages fetched for the last edition, and its lines that are marked."""
    now = None
    for items in editions:
        before, (now, *pages) = now, read(feed(site, *items), baseline=now)
    marked = [line.text for line in compare(before, now) if line.mark]
    return [page.address.rpartition("/")[2] for page in pages], marked


A, B, C = (item(name, "same", f"2026-01-0{day}") for day, name in enumerate("abc", 1))


@pytest.mark.parametrize(
    "editions",
    [
        [[B, A], [C, B, A]],
        [[A], [C, A]],
        [[A], [B], [C]],
        [[item("a")], [item("c"), item("a", guid="renewed")]],
        [[item("a")], [item("b")], [item("c"), item("a", guid="renewed")]],
        [[item("b", 1), item("a", 2)], [item("c", 1), item("b", 2), item("a", 3)]],
    ],
)
def test_only_the_new_entry_is_new_whatever_the_guids_say(site, editions):
    fetched, marked = news(site, *editions)

    assert fetched == ["c"]
    assert marked[1:] == ["About c."]


def test_an_edited_entry_is_a_change_and_not_a_new_entry(site):
    before = item("a", text="Team is $49.<p>The rest stays.")
    after = item("a", title="Prices", text="Team is <del>$49</del> $39.<p>The rest stays.")

    fetched, marked = news(site, [before], [after])

    assert fetched == []
    assert "Team is ~~$49~~ $39." in marked
    assert "The rest stays." not in marked


@pytest.mark.parametrize(
    ("written", "language", "at"),
    [
        (["15 Dez 2026"], "", "2026-12-15T00:00:00"),
        (["mar, 15 dic 2026 10:00:00 +0100"], "es", "2026-12-15T09:00:00+00:00"),
        (["03.12.2026"], "", "2026-12-03T00:00:00"),
        (["03/12/2026"], "", None),
        (["03/12/2026"], "en", None),
        (["03/03/2026"], "", "2026-03-03T00:00:00"),
        (["03/12/2026"], "en-US", "2026-03-12T00:00:00"),
        (["03/12/2026"], "en-GB", "2026-12-03T00:00:00"),
        (["03/12/2026", "25/11/2026"], "en", "2026-12-03T00:00:00"),
        (["2026/1/10 14:33"], "de", "2026-01-10T14:33:00"),
        (["2026年3月4日 08:00"], "ja", "2026-03-04T08:00:00"),
        (["Tue, 15 Dec 2026 08:28:28 PM GMT"], "", "2026-12-15T20:28:28+00:00"),
        (["Tue, 15 Dec 2026 12:05 am EST"], "", "2026-12-15T05:05:00+00:00"),
        (["0001-01-01T00:00:00Z"], "", None),
    ],
)
def test_a_date_is_read_as_its_writer_meant_it(site, written, language, at):
    items = (item(f"n{n}", at=one) for n, one in enumerate(written))

    [found] = read({"url": feed(site, *items, language=language), "linked_pages": 0})

    assert found.facts["entries"][0]["at"] == at


def test_each_entry_is_a_card_with_tables_of_its_own(site):
    table = "<table><tr><th>Plan<th>Price<tr><td>Team<td>$49<tr><td>Pro<td>$99</table>"

    found, *_ = read(feed(site, item("a", text=table), item("b", text=table)))

    rows = [block for block in found.document.blocks if block.text == "Team | $49"]
    assert [(row.card, row.table) for row in rows] == [("a", 0), ("b", 1)]
