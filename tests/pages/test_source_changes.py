from signoff.pages.source_changes import changed_sources
from tests.sources.watching import DAY, cards, page, reading


def shown(*, for_readers, **fields):
    old = page(cards(Team="$49", Pro="$99"), screenshots=("old",), **fields)
    new = page(cards(Team="$59", Pro="$99") + "<p>Layoffs follow.", screenshots=("new",), **fields)
    read = reading(old, new)
    snapshots = [new, read.earlier_copy]
    [source] = changed_sources(read.changes(DAY), snapshots, for_readers=for_readers)
    return [change.now for change in source.changes], source.withheld, source.before + source.after


def test_readers_get_all_of_a_public_source_and_the_owner_all_of_any():
    everything = (["$59", "Layoffs follow."], 0, ("old", "new"))

    assert shown(for_readers=True) == shown(for_readers=False, private=True) == everything


def test_readers_get_no_words_or_pictures_of_a_private_source():
    assert shown(for_readers=True, private=True) == ([], 2, ())
    assert shown(for_readers=True, private=True, facts={"needs_no_login": True}) == (["$59"], 1, ())
