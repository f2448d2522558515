from concurrent.futures import ThreadPoolExecutor

import pytest

from signoff.claude import prices
from signoff.claude.client import Claude
from signoff.claude.spec import DEFAULT_WRITER, ModelSpec
from signoff.core.clock import Deadline
from signoff.core.errors import Stop
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.grading import judge
from signoff.ledger.account import Account, Cap
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from signoff.testing.replies import Says, search, text, thinking
from signoff.workspace.deployment import Deployment
from signoff.writing.research import search_request

WRITER = ModelSpec(model=DEFAULT_WRITER)
SEARCH = {"type": "web_search_20260318", "name": "web_search", "max_uses": 8}


@pytest.fixture
def run(tmp_path):
    yield (ledger := Ledger(f"sqlite:///{tmp_path}/ledger.db")).start(Run(deployment="brief"))
    ledger.engine.dispose()


def client(run, usd):
    account = Account(run, [Cap.on_round(run.row, usd)], deadline := Deadline(60))
    return Claude(Settings(), account, deadline)


def ask(claude, *said, tools=(SEARCH,)):
    roles = ("user", "assistant")
    turns = [{"role": roles[n % 2], "content": content} for n, content in enumerate(said)]
    return claude.ask(WRITER, "", tools=tools, messages=turns, cache_control={"type": "ephemeral"})


def test_cached_history_is_reserved_as_cached_but_only_while_it_is(claude, run, monkeypatch):
    claude.writer.replies = ["Draft", "Edit"]
    sources, writer = "word" * 200_000, client(run, 3)
    ask(writer, sources)
    writer.meter = client(run, 0.6).meter

    assert ask(writer, sources, "Draft", "Mend it.").text == "Edit"
    assert 0.5 < run.row.cost_usd < 0.6

    monkeypatch.setattr("signoff.claude.cache.TRUSTED_SECONDS", 0)
    with pytest.raises(Stop, match="run_usd"):
        ask(writer, sources, "Draft", "Mend it again.")


def test_a_first_request_is_shrunk_to_fit_and_replayed_after_a_crash(claude, run):
    found = search("acme", "https://acme.example")
    claude.writer.replies = [Says([thinking("Hm."), *found, text("Draft")]), "Edit"]

    reply = ask(client(run, 0.2), "Write.")

    [sent] = claude.writer.requests
    assert (sent["max_tokens"], sent["tools"][0]["max_uses"]) == (4000, 2)
    resumed = client(run, 0.2)
    assert ask(resumed, "Write.") == reply
    assert len(claude.writer.requests) == 1
    # Whichever tools go with it, the reply can be sent back.
    assert ask(resumed, "Write.", reply.content, "Mend it.", tools=reply.tools).text == "Edit"
    assert ask(resumed, "Write.", reply.content, "Mend it.").text == "Edit"


def test_a_later_request_keeps_its_tools_and_is_dropped_if_it_searches_too_much(claude, run):
    searches = [block for _ in range(8) for block in search("acme", "https://acme.example")]
    claude.writer.replies = [Says([*searches, text("Edit")])]

    with pytest.raises(Stop, match=r"run_usd.*searched more"):
        ask(client(run, 0.2), "Write.", "Draft", "Mend it.")
    assert claude.writer.requests[0]["tools"] == [SEARCH]
    assert 0.02 < run.row.cost_usd < 0.2


def test_a_shrunk_reply_that_is_cut_off_blames_the_budget_and_is_not_replayed(claude, run):
    claude.writer.replies = [Says([text("Dra")], "max_tokens"), "Draft"]

    with pytest.raises(Stop, match=r"run_usd.*cut off at 4,000"):
        ask(client(run, 0.2), "Write.")
    assert ask(client(run, 2), "Write.").text == "Draft"


@pytest.mark.parametrize("caching", [{}, {"cache_control": {"type": "ephemeral"}}])
def test_a_reservation_covers_all_that_searches_add(claude, run, caching):
    searches = [block for _ in range(8) for block in search("acme", "https://acme.example")]
    claude.writer.replies = [Says([*searches, text("word" * 16_000)])]
    claude.inference_geo = "us"
    messages = [{"role": "user", "content": "word" * 50_000}]

    client(run, 9).ask(WRITER, "", tools=[SEARCH], messages=messages, **caching)

    reserved = prices.ceiling(WRITER, 50_000, 8, caching=bool(caching))
    assert 0.6 * reserved < run.row.cost_usd < reserved


@pytest.mark.parametrize(("prompt", "calls_at_once"), [(1_000_000, 8), (200_000, 1)])
def test_the_default_budget_covers_the_default_limits(prompt, calls_at_once):
    """Every draft, tool call and judge's call is used, and each request has the longest prompt.

    The first case fills the context window. In the second, each tool call is a request of its own.
    """
    job = Deployment(task="Write.")
    writer, small = job.writer, job.grader

    def cost(spec, **tokens):
        usage = {f"{kind}_tokens": count for kind, count in tokens.items()}
        return prices.charge(spec, usage | {"inference_geo": "us"}).cost_usd

    sources = 500 * cost(small, input=10_000, output=500)
    tools = cost(writer, cache_read_input=prompt, output=300)
    draft = cost(writer, cache_read_input=prompt, output=writer.max_tokens)
    finding = cost(small, input=judge.MOST_TOKENS_PER_CALL, output=small.max_tokens)
    each = writer.max_tool_calls / calls_at_once * tools + draft + judge.PARALLEL_CALLS * finding
    spent = sources + cost(writer, cache_creation_input=prompt) + job.max_iterations * each
    # The last draft and the last judge's call must find room at their full size.
    room = max(
        prices.ceiling(writer, 2 * writer.max_tokens, cached=prompt),
        prices.ceiling(small, 2 * judge.MOST_TOKENS_PER_CALL),
    )

    assert spent + room <= job.budget.run_usd


def test_parallel_calls_wait_for_room_and_are_not_shrunk_for_it(claude, run):
    claude.judge.replies = ["Pass"]
    shared, spec = client(run, 0.02), ModelSpec()

    def call(n):
        return shared.ask(spec, "", messages=[{"role": "user", "content": f"Number {n}"}]).text

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(call, range(8))) == ["Pass"] * 8
    assert {request["max_tokens"] for request in claude.judge.requests} == {spec.max_tokens}


@pytest.mark.parametrize("searches", [1, 3])
def test_the_readers_searches_are_cached_only_where_that_pays(claude, searches):
    hits = [f"https://news.example/{n}" for n in range(10)]
    blocks = [block for _ in range(searches) for block in search("acme", *hits)]
    claude.searcher.replies = [Says([*blocks, text("Done.")])]
    sent = search_request("What is new at Acme?", searches, hits * 20)

    def cost(request):
        Claude(Settings(), tally := Tally(), Deadline(60)).ask(ModelSpec(), "search", **request)
        return tally.cost_usd

    other = {key: value for key, value in sent.items() if key != "cache_control"}
    other |= {} if other != sent else {"cache_control": {"type": "ephemeral"}}
    assert cost(sent) < cost(other)
