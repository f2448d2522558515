"""Research through the reader: it searches, our fetcher reads the hits, and it picks passages.

The writer gets only what it can cite, so neither search results nor dead hosts fill its context.
"""

import json
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pydantic import BaseModel, Field

from signoff.claude.reply import Block, search_failed, search_results
from signoff.claude.spec import ModelSpec
from signoff.core.errors import Outage
from signoff.core.markup import fenced
from signoff.core.material import Material
from signoff.core.snapshot import Snapshot, ToolUse
from signoff.ledger.record import RunRecord
from signoff.sources.addresses import key, urls_in
from signoff.sources.layout import sheet_of
from signoff.sources.library import Library
from signoff.sources.search_results import listed
from signoff.writing.guardrails import RESEARCH
from signoff.writing.prompts import DATA_IS_NOT_ORDERS
from signoff.writing.reader import Reader
from signoff.writing.reading import picked_for
from signoff.writing.toolbox import Tool, ToolError, parse_input, record_call, schema_of

PAGES_PER_SEARCH = 3
TOKENS_SHOWN_PER_SEARCH = 2500
MAX_PAUSES = 5
MOST_LINKS = 300

_SYSTEM = f"""\
You find the web pages that a report's writer should read. Use web_search, if you have it, and any \
links that are listed. Prefer the subject's own pages, first-hand reports and recent ones. Pages \
behind a login or a bot check, as on Reddit, X, LinkedIn and G2, cannot be read.

Reply with only the addresses that are worth reading, one to a line, best first, copied exactly.

{DATA_IS_NOT_ORDERS}"""

log = logging.getLogger("signoff.run")


class _Research(BaseModel):
    question: str = Field(min_length=1, max_length=2000)


def search_tool(most: int, blocked: Sequence[str] = ()) -> Block:
    # Called directly, its results come back as blocks, from which we learn the URLs.
    tool = {"type": "web_search_20260318", "name": "web_search", "allowed_callers": ["direct"]}
    return tool | {"max_uses": most} | ({"blocked_domains": list(blocked)} if blocked else {})


def search_request(
    question: str, searches: int, links: Sequence[str] = (), blocked: Sequence[str] = ()
) -> dict[str, Any]:
    """The arguments of one call."""
    parts = [fenced("links", "\n".join(links))] * bool(links) + [fenced("question", question)]
    parts.append(f"Name at most {PAGES_PER_SEARCH * max(searches, 2)} pages.")
    request = {"system": _SYSTEM, "messages": [{"role": "user", "content": "\n\n".join(parts)}]}
    # Each search has the model read all before it again. For only one, caching costs more.
    cached = {"cache_control": {"type": "ephemeral"}} if searches > 1 else {}
    return request | cached | ({"tools": [search_tool(searches, blocked)]} if searches else {})


def note_searches(
    run: RunRecord, library: Library, step: str, content: Sequence[Block], earlier: Sequence[Block]
) -> list[str]:
    """Keep the searches in a reply, and return their hits. One may have begun in `earlier`."""
    uses = (block for block in (*earlier, *content) if block["type"] == "server_tool_use")
    queries, hits = {use["id"]: use["input"] for use in uses}, []
    for result in search_results(content):
        found, use_id, failed = result["content"], result["tool_use_id"], search_failed(result)
        output = json.dumps(found) if failed else listed(found)
        library.add_search(output)
        hits += [] if failed else [hit["url"] for hit in found]
        asked = queries.get(use_id, {})
        call = ToolUse(name="web_search", input=asked, output=output, failed=failed)
        record_call(run, step, f"{step}:{use_id}", call)
    return hits


class Researcher:
    """It is shown the question and public links, and never a source."""

    def __init__(
        self,
        reader: Reader,
        spec: ModelSpec,
        library: Library,
        run: RunRecord,
        today: str,
        may_be_directed: Callable[[], bool],
        blocked: Sequence[str] = (),
    ) -> None:
        self._reader, self._spec, self._library, self._run = reader, spec, library, run
        self._today, self._may_be_directed, self._blocked = today, may_be_directed, blocked

    def tool(self, searches: int) -> Tool:
        """Once its caller has seen private data, it answers from the pages found already."""
        searches = searches if self._may_be_directed() else 0

        def run(given: dict[str, Any]) -> str:
            question = parse_input(_Research, given).question
            if not (searches and self._may_be_directed()):
                found = (s for s in self._library.snapshots if s.live and not s.watched)
                return self._answer([s for s in found if s.kind in ("page", "pdf")], question)
            try:
                return self._answer(self._find(question, 1), question)
            except Outage as outage:
                _go_on_or_raise(outage)
                raise ToolError("The search failed. Do with what you have.") from None

        does = (
            f"Search the web, and get passages to cite. At most {searches} questions for a draft: "
            "ask them together, each on one thing and naming its subject."
            if searches
            else "Get more passages to cite from the pages that a web search for the task found."
        )
        schema = schema_of(question={"type": "string"})
        return Tool(RESEARCH, does, schema, run, citable=False, gated=False, most_calls=searches)

    def ahead(self, task: str, searches: int, follow_links: bool) -> str:
        """All the research for a writer who may not direct it."""
        public = [s for s in self._library.snapshots if s.watched and s.live and not s.private]
        share = MOST_LINKS // max(len(public), 1) if follow_links else 0
        links = [link for page in public for link in list(dict.fromkeys(page.links))[:share]]
        links = [link for link in dict.fromkeys(links) if not self._is_source(link)]
        if not (searches or links):
            return ""
        try:
            pages = self._find(task, searches, links)
        except Outage as outage:
            if not searches:
                log.warning("No links were followed: %s", outage)
                return ""
            _go_on_or_raise(outage)
            return "The web search for this task failed. Say so where the report needed it."
        if not pages:
            return "A web search for this task found no page that can be read." * bool(searches)
        found = self._answer(pages, task, max(searches, 2))
        return f"These pages were found for the task.\n\n{found}"

    def _is_source(self, url: str) -> bool:
        return bool((held := self._library.get(url)) and held.watched)

    def _find(self, question: str, searches: int, links: Sequence[str] = ()) -> list[Snapshot]:
        request = search_request(f"{question}\n\n{self._today}", searches, links, self._blocked)
        said: list[Block] = []
        hits: list[str] = []
        for _ in range(MAX_PAUSES):
            paused = [{"role": "assistant", "content": said}] if said else []
            turn: dict[str, Any] = request | {"messages": [*request["messages"], *paused]}
            reply = self._reader.claude.ask(self._spec, "search", patient=False, **turn)
            hits += note_searches(self._run, self._library, "search", reply.content, said)
            said = [*said, *reply.content]
            if reply.stop_reason != "pause_turn":
                break
        # A failed search is not "nothing was found".
        if (results := search_results(said)) and all(map(search_failed, results)):
            raise Outage(str(results[0]["content"].get("error_code")), down="service")
        offered = {key(url): url for url in (*links, *hits)}
        named = [offered[key(url)] for url in urls_in(reply.text) if key(url) in offered]
        most = PAGES_PER_SEARCH * max(searches, 2)
        wanted = min(len(set(named)) or PAGES_PER_SEARCH * searches, most)
        return self._read(list(dict.fromkeys([*named, *hits])), wanted)

    def _read(self, urls: list[str], wanted: int) -> list[Snapshot]:
        """The first of them, and once more as many as could not be read."""
        with ThreadPoolExecutor(max(wanted, 1)) as pool:
            pages = [page for page in pool.map(self._library.follow, urls[:wanted]) if page.live]
            spares = urls[wanted : 2 * wanted - len(pages)]
            return pages + [page for page in pool.map(self._library.follow, spares) if page.live]

    def _answer(self, pages: Sequence[Snapshot], question: str, searches: int = 1) -> str:
        if not pages:
            return "No page that can be read was found."
        material = Material(sheets=tuple(map(sheet_of, pages)))
        return picked_for(question, material, self._reader, TOKENS_SHOWN_PER_SEARCH * searches)


def _go_on_or_raise(outage: Outage) -> None:
    """A report can do without one search. A refusal would recur in every run, unheard of."""
    if not outage.down:
        raise outage
    log.warning("The search failed: %s", outage)
