"""The draft draws on the right kinds of site."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, NonNegativeInt

from signoff.core.draft import Draft
from signoff.core.text import plural
from signoff.core.verdict import Finding
from signoff.grading.cited_pages import cited_pages, within
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence
from signoff.sources.addresses import without_as_of

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_NAMED_HOST = re.compile(r"(?<![\w.@/-])(?:https?://)?((?:[a-z\d-]{1,63}\.){1,5}[a-z]{2,24})\b")


def _domain(written: str) -> str:
    """People paste URLs and write `*.example.com`."""
    domain = written.strip().lower().rpartition("://")[2].lstrip("*.").removeprefix("www.")
    if not re.fullmatch(r"[\w.-]+(?::\d+)?(?:/\S*)?", domain):
        raise ValueError(f'"{written}" is not a domain. Write it like example.com.')
    return domain.rstrip("/")


Domain = Annotated[str, AfterValidator(_domain)]


class SourceMix(Check):
    """The cited pages include primary, independent or required sites.

    A domain covers its subdomains, and may have a path: `github.com/acme`. Only live pages that
    a claim cites are counted.
    """

    check: Literal["source_mix"] = "source_mix"
    primary: tuple[Domain, ...] = Field(
        (),
        description="The subject's own domains. Default: those of the deployment's `url` sources, "
        "or else those named in the task. Files and tool results are always primary.",
    )
    min_primary: NonNegativeInt | None = Field(
        None,
        description="How many cited pages must be primary. Default: 1, unless the criterion only "
        "asks for independent or required sites.",
    )
    min_independent: NonNegativeInt = Field(
        0, description="How many different sites, other than the primary ones, must be cited."
    )
    required: tuple[Domain, ...] = Field((), description="Domains that must each be cited.")
    sections: tuple[str, ...] = Field((), description="Count only the pages cited in these.")

    @property
    def _primary_needed(self) -> int:
        if self.min_primary is not None:
            return self.min_primary
        return 0 if self.min_independent or (self.required and not self.primary) else 1

    def describe(self) -> str:
        own = ", ".join(self.primary) or "the sites of the listed sources"
        wants = [f"a page on {domain}" for domain in self.required]
        if self._primary_needed:
            wants.append(f"at least {plural(self._primary_needed, 'page')} from {own}")
        if self.min_independent:
            wants.append(f"at least {plural(self.min_independent, 'site')} other than {own}")
        return f"Cites{within(self.sections)} {' and '.join(wants) or 'any source'}."

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        cited = [page for _, page in cited_pages(draft, evidence, self.sections) if page.live]
        # An earlier snapshot of a page is the same page.
        addresses = {without_as_of(page.address) for page in cited}
        urls = [address for address in addresses if _on_the_web(address)]
        own = self.primary or _own_domains(evidence)
        others = [url for url in urls if not any(_is_on(url, domain) for domain in own)]
        primary, independent = len(addresses) - len(others), len(set(map(_site, others)))
        gaps = list(self._gaps(urls, own, primary, independent))
        if not own and urls and (primary < self._primary_needed or self.min_independent == 1):
            return self.finding(
                "ungraded", "Nothing says which sites are primary. Set `primary: [example.com]`."
            )
        tally = f"{plural(primary, 'primary page')} and {plural(independent, 'independent site')}"
        return self.conclude(gaps, f"Cites {tally}{within(self.sections)}.")

    def _gaps(
        self, urls: Sequence[str], own: Sequence[str], primary: int, independent: int
    ) -> Iterator[str]:
        where, sites = within(self.sections), ", ".join(own) or "the subject's own site"
        if primary < self._primary_needed:
            yield (
                f"Primary pages cited{where}: {primary}, of {self._primary_needed} needed. "
                f"Back a claim with a page on {sites}."
            )
        if independent < self.min_independent:
            yield (
                f"Independent sites cited{where}: {independent}, of {self.min_independent} needed. "
                f"Back a claim with a page on a further site, other than {sites}."
            )
        for domain in self.required:
            if not any(_is_on(url, domain) for url in urls):
                yield f"No live page on {domain} is cited{where}. Back a claim with one."


def _own_domains(evidence: Evidence) -> list[str]:
    watched = (page.address for page in evidence.library.snapshots if page.watched)
    if sites := {_site(address) for address in watched if _on_the_web(address)}:
        return sorted(sites)
    named = _NAMED_HOST.findall(evidence.task.lower())
    real = (_suffixes().privatesuffix(host, accept_unknown=False) for host in named)
    return sorted(set(filter(None, real)))


def _on_the_web(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def _site(url: str) -> str:
    """blog.acme.co.uk and acme.co.uk are one site. On a bare machine, each port is its own."""
    parts = urlsplit(url.partition(" ")[0])
    host = parts.hostname or ""
    numeric = host.replace(".", "").isdecimal()
    site = None if numeric else _suffixes().privatesuffix(host)
    return site or parts.netloc.rpartition("@")[2].lower()


def _is_on(url: str, domain: str) -> bool:
    parts = urlsplit(url.lower())
    name, _, path = domain.partition("/")
    hosts = (parts.hostname or "", parts.netloc.rpartition("@")[2])
    under_path = not path or f"{parts.path}/".startswith(f"/{path}/")
    return under_path and any(f".{host}".endswith(f".{name}") for host in hosts)


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
