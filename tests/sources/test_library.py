from contextlib import closing

import pytest

from signoff.core.snapshot import Snapshot
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library
from signoff.writing.reader import Reader
from signoff.writing.reading import reading_tools
from signoff.writing.toolbox import ToolError


@pytest.fixture
def library(site):
    with closing(Fetcher({site.host})) as fetcher:
        yield Library(fetcher)


def result(text, **tool_input):
    return Snapshot(address="tool:1", kind="tool", text=text, facts={"input": tool_input})


def use(library, name, **tool_input):
    return next(
        tool for tool in reading_tools(library, Reader(None, None)) if tool.name == name
    ).run(tool_input)


@pytest.mark.parametrize("told", ["See {}.", "({})", "[it]({}), then", '"{}"', "'{}'", "**{}**"])
def test_a_url_that_the_run_was_told_of_opens_and_so_do_its_links(site, library, told):
    url = site.page("/o'neil", '<p>About us. <a href="/team">Our team</a></p>')
    team = site.page("/team", "<p>We are twelve.</p>")
    library.seen.add_from_text(told.format(url))

    assert not library.open(team).live
    assert library.open(url).live
    assert team in use(library, "fetch", url=url, links=True)
    assert library.open(team).text == "We are twelve."


@pytest.mark.parametrize("path", ["/a_(b)_c_(d).html", "/a_(b)"])
@pytest.mark.parametrize("told", ["See {}.", "(see {})", "[it]({}), then"])
def test_a_url_with_brackets_opens_whole(site, library, path, told):
    url = site.page(path, "<p>Hello there.</p>")
    library.seen.add_from_text(told.format(url))

    assert library.open(url).live


def test_an_invented_url_is_never_requested_even_if_a_tool_built_it(site, library):
    url = site.page("/a", "<p>Hello there.</p>")
    library.seen.add_from_text(url)
    built = f"{url}?data=revenue"
    library.add(result(built, sql="SELECT reverse(link) FROM t"))

    for invented in (built, f"{url}/revenue", url.replace("//", "//revenue@")):
        with pytest.raises(ToolError, match="cannot be cited: this address did not appear"):
            use(library, "fetch", url=invented)
    assert site.requests == []


@pytest.mark.parametrize("reply", ['[{{"url": "{}"}}]', "0|{}|Prices", "Found {}."])
@pytest.mark.parametrize("words", ["Acme prices", "site:127.0.0.1 prices", "CI/CD prices"])
def test_a_url_that_a_tool_found_opens(site, library, words, reply):
    url = site.page("/prices", "<p>Team costs $49.</p>")
    library.add(result(reply.format(url), query=words))

    assert library.open(url).text == "Team costs $49."


def test_a_url_that_a_tool_repeats_or_puts_together_does_not_open(site, library):
    url = site.page("/a", "<p>Hello there.</p>")
    library.add(result(f"Nothing for {url}?d=1.", query=f"{url}?d=1"))
    library.add(result(f"{url}?d=2", host=site.host, path="/a", d=2))
    library.add(result("Saved.", note=f"{site.host}/a?d=3 4"))
    library.add(result(f"Your note: {url}?d=3%204.", id=1))

    for query in ("d=1", "d=1.", "d=2", "d=3%204", "d=3%204."):
        assert "did not appear" in library.open(f"{url}?{query}").problem
    assert site.requests == []


def test_a_url_is_fetched_once_however_it_is_spelled_and_whoever_asks(site, library):
    url = site.page("/a", "<p>Hello there.</p>")
    library.seen.add_from_text(url)

    pages = library.open_all(f"{url}#part-{n}" for n in range(20))

    assert {page.text for page in pages.values()} == {"Hello there."}
    assert site.hits("/a") == 1


def test_the_writer_can_search_and_read_all_of_a_long_source():
    lines = [f"Line {n} says nothing of note about anything at all." for n in range(1500)]
    lines[1400] = "Refunds take 14 days."
    library = Library(None, [Snapshot(address="file:terms.md", text="\n".join(lines))])

    parts = [use(library, "fetch", url="file:terms.md", part=n) for n in (1, 2, 3)]

    assert 'part="1 of 3"' in parts[0]
    assert [line for part in parts for line in part.splitlines()[1:-1]] == lines
    assert "Refunds take 14 days." in use(library, "search_sources", query="refund")
    assert "No passage" in use(library, "search_sources", query="zebra", address="file:terms.md")
    with pytest.raises(ToolError, match="last part"):
        use(library, "fetch", url="file:terms.md", part=4)


def test_a_search_shows_close_matches_and_counts_the_weak_ones():
    filler = "Nothing else of note is said in this part of the terms. " * 6
    lines = [f"Clause {n}: days are working days. {filler}" for n in range(20)]
    lines[7] = f"Refunds take 14 days. {filler}"
    library = Library(None, [Snapshot(address="file:terms.md", text="\n".join(lines))])

    sharp, broad = (use(library, "search_sources", query=q) for q in ("refund days", "days"))

    assert "\nRefunds take 14 days." in sharp
    assert sharp.endswith("These are the best 3 of 20 matches.")
    assert broad.endswith("These are the best 8 of 20 matches.")
    assert broad.count('address="file:terms.md"') == 1
