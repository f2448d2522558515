"""From the sites that a person names to the pages that a new deployment reads."""

import os
from collections.abc import Sequence
from contextlib import closing
from textwrap import shorten

import click
from pydantic import ValidationError

from signoff.cli.foreground import nothing_to_save
from signoff.cli.output import print_table, say, working
from signoff.core.clock import Deadline
from signoff.core.errors import UserError
from signoff.core.settings import Settings
from signoff.core.text import plural
from signoff.core.variables import VARIABLE, fill_in
from signoff.sources.discovery.finder import Found, find_pages
from signoff.sources.discovery.links import plain_url
from signoff.sources.discovery.ranking import NAMES, addresses_in
from signoff.sources.fetcher import Fetcher
from signoff.sources.gather import own_hosts
from signoff.sources.web import UrlSource

MAX_ADDRESSES = 50
LOOKING_SECONDS = 120


def addresses(urls: Sequence[str], task: str, asks: bool) -> dict[str, str]:
    """From each address to read to how the file gives it."""
    given = list(urls) or list(filter(None, map(plain_url, addresses_in(task))))
    if len(given) > MAX_ADDRESSES:
        raise UserError(f"That is more than {MAX_ADDRESSES} addresses.", "Give fewer, with --url.")
    if not given and asks:
        question = "Which web sites is it about? Press Enter for none"
        return dict(click.prompt(question, "", show_default=False, value_proc=_each_checked))
    return dict(map(_checked, given))


def _each_checked(answer: str) -> list[tuple[str, str]]:
    try:
        return [_checked(url.rstrip(",")) for url in answer.split()]
    except UserError as mistake:
        raise click.BadParameter(str(mistake)) from None


def _checked(url: str) -> tuple[str, str]:
    url = url.strip()
    url = url if "://" in url or url.startswith("${") else f"https://{url}"
    if unset := [name for name in VARIABLE.findall(url) if not os.environ.get(name)]:
        raise UserError(f"${{{unset[0]}}} is not set.", "Put it in .env, or export it.")
    try:
        return UrlSource(
            url=fill_in(url, {n: os.environ[n] for n in VARIABLE.findall(url)})
        ).url, url
    except ValidationError:
        raise UserError(f'"{url}" is not a web address.', "Write https://example.com.") from None


def look(typed: dict[str, str], settings: Settings) -> list[Found]:
    """Only the hosts that the user typed may be private, as in a run."""
    if not typed:
        return []
    hosts = settings.allowed_hosts | own_hosts(UrlSource(url=url) for url in typed)
    fetcher = Fetcher(hosts, deadline=Deadline(LOOKING_SECONDS))
    looking = working("Looking for pricing pages, changelogs, blogs and feeds")
    with nothing_to_save(), closing(fetcher), looking:
        return find_pages(list(typed), fetcher)


def show(pages: list[Found]) -> None:
    rows = (
        (
            number,
            "ok" if page.snapshot.live else "fail",
            page.kind,
            page.snapshot.address,
            _got(page),
        )
        for number, page in enumerate(pages, 1)
    )
    print_table(["", "", "kind", "address", "what it gave"], rows)
    missing = [kind for kind in (*NAMES, "feed") if all(page.kind != kind for page in pages)]
    if missing and any(page.snapshot.live for page in pages):
        say(f"Not found: {', '.join(missing)}. --url adds any page.", "dim")


def _got(page: Found) -> str:
    read = page.snapshot
    if not read.live:
        return f"Left out: {read.cause}"
    size = plural(len(read.text.split()), "word")
    if read.kind == "feed":
        size = plural(len(read.facts["entries"]), "item")
        size += f", the newest of {read.published}" if read.published else ""
    missed = f"; not read: {read.why_not_read}" if read.why_not_read else ""
    return f"{shorten(read.title, 50, placeholder='…')} ({size}{missed})".strip()


def described(page: Found) -> dict[str, object]:
    read = page.snapshot
    named = {"source": read.address, "kind": page.kind, "title": read.title}
    return named | {"ok": read.live, "problem": read.cause, "not_read": read.why_not_read or None}


def without_unwanted(pages: list[Found]) -> list[Found]:
    def numbers(answer: str) -> set[int]:
        words = answer.replace(",", " ").split()
        if not set(words) <= {str(number) for number in range(1, len(pages) + 1)}:
            raise click.BadParameter(f"Give numbers from 1 to {len(pages)}, or nothing.")
        return set(map(int, words))

    question = "Type the numbers of any to leave out, or press Enter"
    unwanted = click.prompt(question, "", show_default=False, value_proc=numbers)
    return [p for number, p in enumerate(pages, 1) if p.snapshot.live and number not in unwanted]
