"""Sources on the web."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import Literal, Self

import httpx2
from pydantic import Field, JsonValue, ValidationInfo, field_validator, model_validator
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from signoff.core.clock import now
from signoff.core.errors import UserError, Waiting
from signoff.core.secrets import MIN_LENGTH, describe, protect, redact, redact_error
from signoff.core.snapshot import Snapshot
from signoff.core.text import digest
from signoff.sources import feeds
from signoff.sources.addresses import citable, is_spelling_of, is_url, key, signs_in
from signoff.sources.browser.reading import PageReader, Render
from signoff.sources.capped import start_worker
from signoff.sources.content import NotText
from signoff.sources.download import Download, Unreadable
from signoff.sources.feed_identity import new_links, remembering
from signoff.sources.fetcher import MAX_PER_HOST, Ask, Disallowed, Fetcher
from signoff.sources.liveness import refuse_replacement
from signoff.sources.refresh import followed
from signoff.sources.source import Source, SourceContext
from signoff.sources.upgrade import also_flat, is_flat

_CREDENTIAL = re.compile(r"auth|key|token|secret|cookie|passw|session", re.I)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)


class UrlSource(Source):
    """A page, feed, PDF, DOCX, JSON API or text file, told apart by what comes back."""

    url: str = Field(description="Its address.")
    select: str | None = Field(None, description="Read only what this CSS selector matches.")
    ignore: tuple[str, ...] = Field((), description="CSS selectors of parts to leave out.")
    render: Render = Field(
        "auto", description="Read it in a browser. `auto` does so if its HTML alone will not do."
    )
    click: tuple[str, ...] = Field(
        (), max_length=10, description="What to click before reading, such as `text=Yearly`."
    )
    method: Literal["GET", "POST"] | None = Field(
        None, description="Default: POST if there is a body, else GET."
    )
    body: JsonValue = Field(
        None, repr=False, description="Text is sent as it is; keys or a list are sent as JSON."
    )
    headers: dict[str, str] = Field(
        default_factory=dict,
        repr=False,
        description="Sent to this host only. Take secrets from `${NAME}`.",
    )
    linked_pages: int = Field(
        10, ge=0, le=100, description="For a feed: how many new entries' pages to read."
    )
    obey_robots: bool = Field(
        True, description="false reads this one address even if its site's robots.txt forbids it."
    )

    @field_validator("url")
    @classmethod
    def _is_url(cls, url: str) -> str:
        url = url.strip().replace(" ", "%20")
        try:
            parts = httpx2.URL(url)
            valid = is_url(url) and parts.host and 0 < (parts.port or 80) < 65536
        except (httpx2.InvalidURL, UnicodeError):
            valid = False
        if not valid:
            raise ValueError("this is not a web address. Write it as https://example.com/page.")
        protect(parts.password)
        for name, value in parts.params.multi_items():
            if _CREDENTIAL.search(name) and value in os.environ.values():
                protect(value)
        return url

    @field_validator("method", mode="before")
    @classmethod
    def _in_capitals(cls, method: object) -> object:
        return method.upper() if isinstance(method, str) else method

    @field_validator("select", "ignore", mode="before")
    @classmethod
    def _are_selectors(cls, given: object, info: ValidationInfo) -> object:
        if given is None:
            # YAML reads an unquoted `#pricing` as a comment, which would select the whole page.
            if info.context:
                raise ValueError(f'{info.field_name} is empty. Put "#name" selectors in quotes.')
            return given
        selectors = [
            _selector(one) for one in (given if isinstance(given, list | tuple) else [given])
        ]
        return selectors if info.field_name == "ignore" else ", ".join(selectors)

    @field_validator("click", mode="before")
    @classmethod
    def _are_clicks(cls, given: object) -> object:
        clicks = given if isinstance(given, list | tuple) else [given]
        if any(one is None or not str(one).strip() for one in clicks):
            raise ValueError('click is empty. Put "#name" selectors in quotes.')
        return clicks

    @model_validator(mode="after")
    def _can_click(self) -> Self:
        if self.click and self.render == "never":
            raise ValueError("`click` needs a browser. Remove it, or `render: never`.")
        return self

    @field_validator("headers")
    @classmethod
    def _protect_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                raise ValueError(f'the header "{name}" cannot be sent. Use one line of ASCII.')
            secrets = [known for known in _variables_in(value) if len(known) >= MIN_LENGTH]
            if _CREDENTIAL.search(name):
                secrets += [value, value.rpartition(" ")[2]]
            for secret in secrets:
                protect(secret)
        return {name: value.strip() for name, value in headers.items()}

    @property
    def address(self) -> str:
        return citable(self.url)

    @property
    def may_vary(self) -> bool:
        return self._ask({}).method == "GET"

    def was_stored_as(self, address: str) -> bool:
        return is_spelling_of(self.url, address)

    def read(self, around: SourceContext) -> list[Snapshot]:
        start_worker()
        baseline = around.baseline(self.address)
        try:
            own = self._read_own(around.fetcher, baseline)
        except Disallowed as refusal:
            way = "if you may read it anyway, set `obey_robots: false` on this source"
            raise Unreadable(f"{refusal}; {way}") from None
        if own.kind != "feed":
            return [own]
        if baseline and baseline.kind == "feed":
            own = remembering(own, baseline)
        return [own, *self._read_linked(own, baseline, around.fetcher)]

    def rendering(self, baseline: Snapshot | None) -> Render:
        """Once rendered, always rendered: the two readings differ, and that is no news."""
        same = self._comparable(baseline)
        return "always" if self.click or (same and same.facts.get("rendered")) else self.render

    @property
    def _options(self) -> str:
        return digest(redact(self.model_dump_json()))

    def _comparable(self, baseline: Snapshot | None) -> Snapshot | None:
        """A stored copy answers only for the options with which it was read."""
        return baseline if baseline and baseline.facts.get("options") == self._options else None

    def _read_own(self, fetcher: Fetcher, baseline: Snapshot | None) -> Snapshot:
        same, flat = self._comparable(baseline), is_flat(baseline)
        conditions = same.facts["conditions"] if same and not flat else {}
        download = fetcher.get(self.url, self._ask(conditions))
        if same and download.status == 304:
            if same.facts["answered_by"] == digest(download.url):
                return same.model_copy(update={"fetched_at": now()})
            download = fetcher.get(self.url, self._ask({}))
        ask, render = Ask(headers=self.headers, crawling=self._crawling), self.rendering(baseline)
        reader = PageReader(fetcher, self.url, ask, self.select, self.ignore, render, self.click)
        snapshot, download = followed(reader.read, self.url, download, fetcher, self._ask({}))
        if baseline and (same or (flat and not self.select and not self.ignore)):
            _refuse_stand_in(baseline, snapshot)
        if flat:
            snapshot = also_flat(snapshot, download, self.select, self.ignore)
        # An unchanged answer vouches only for what was read from it alone.
        whole = not snapshot.unread and not snapshot.facts.get("rendered")
        facts = {
            "options": self._options,
            "answered_by": digest(download.url),
            "conditions": _conditions(download) if whole else {},
            "needs_no_login": not self.holds_more_than_an_address(),
        }
        private = snapshot.private or self.holds_more_than_an_address()
        return snapshot.model_copy(update={"private": private, "facts": snapshot.facts | facts})

    def holds_more_than_an_address(self) -> bool:
        return bool(self.headers) or self.body is not None or self.address != self.url

    def _ask(self, conditions: dict[str, str]) -> Ask:
        method = self.method or ("GET" if self.body is None else "POST")
        headers = httpx2.Headers(conditions if method == "GET" else {})
        body = self.body if isinstance(self.body, str | None) else json.dumps(self.body)
        if body:
            is_json = body.lstrip().startswith(("{", "["))
            headers["Content-Type"] = (
                f"application/{'json' if is_json else 'x-www-form-urlencoded'}"
            )
        headers.update(self.headers)
        crawling = self._crawling and method == "GET"
        return Ask(method, dict(headers), body.encode() if body else None, crawling)

    @property
    def _crawling(self) -> bool:
        signed_in = signs_in(self.url) or any(
            _CREDENTIAL.search(name) or redact(value) != value
            for name, value in self.headers.items()
        )
        return self.obey_robots and not signed_in

    def _read_linked(
        self, feed: Snapshot, baseline: Snapshot | None, fetcher: Fetcher
    ) -> list[Snapshot]:
        dates = feeds.entry_dates(feed)
        links = {key(self.url): self.url}
        for link in new_links(feed, baseline):
            links.setdefault(key(link), link)

        def read(link: str) -> Snapshot:
            page = read_url(link, fetcher, dates.get(link))
            facts = page.facts | {"source": self.address}
            # The links of a private feed may be unlisted ones.
            return page.model_copy(update={"facts": facts, "private": page.private or feed.private})

        with ThreadPoolExecutor(MAX_PER_HOST) as pool:
            return list(pool.map(read, list(links.values())[1 : self.linked_pages + 1]))


def read_url(url: str, fetcher: Fetcher, published: date | None = None) -> Snapshot:
    """Failure is the snapshot's `problem`. `published` is what a feed says, and beats a guess."""
    address = citable(url)
    try:
        read = PageReader(fetcher, url).read
        page, download = followed(read, url, fetcher.get(url), fetcher, Ask())
    except Waiting:
        raise
    except Exception as error:
        return unavailable(address, error)
    known = {
        "links": (*page.links, download.url),
        "published": published or page.published,
        "private": page.private or address != url,
    }
    return page.model_copy(update=known)


def unavailable(address: str, error: Exception) -> Snapshot:
    """Whatever one source does to a parser, the others are still read."""
    problem = str(error) if isinstance(error, Unreadable | UserError) else describe(error)
    facts = {"reachable": True} if isinstance(error, NotText) else {}
    return Snapshot(address=address, problem=redact_error(problem), facts=facts)


def _variables_in(text: str) -> list[str]:
    """`${NAME}` is filled in before a source is made, so it can be told only by its value."""
    return [value for value in map(str.strip, os.environ.values()) if value in text]


def _selector(given: object) -> str:
    try:
        LexborHTMLParser("").css(str(given))
    except SelectolaxError:
        raise ValueError(
            f'"{given}" is not a CSS selector. Write one such as "#pricing".'
        ) from None
    return str(given)


def _conditions(download: Download) -> dict[str, str]:
    """The headers with which to ask next time whether it has changed."""
    headers = download.headers
    if (etag := headers.get("etag", "")) and etag.isascii():
        return {"If-None-Match": etag}
    # A date has whole seconds, so it would hide a second change within the same one.
    modified = headers.get("last-modified", "")
    usable = modified and modified.isascii() and modified != headers.get("date")
    return {"If-Modified-Since": modified} if usable else {}


def _refuse_stand_in(baseline: Snapshot, snapshot: Snapshot) -> None:
    """A maintenance page or an emptied feed must not replace the last good copy."""
    if snapshot.kind != baseline.kind and snapshot.kind in ("page", "text"):
        raise Unreadable(
            f"{'a page' if snapshot.kind == 'page' else 'plain text'} came back in place of the "
            f"usual {baseline.kind}; if that is to stay, add #new to the url to start afresh"
        )
    if snapshot.kind == "page":
        refuse_replacement(baseline, snapshot)
    if snapshot.kind == "feed" and baseline.facts.get("entries") and not snapshot.facts["entries"]:
        raise Unreadable("the feed has lost all its entries")
