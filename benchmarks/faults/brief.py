"""The deployment that every run produces, and what its writer and judge say."""

from benchmarks.faults.scenario import Drafts, Scenario
from signoff.testing.judge import judge
from signoff.testing.replies import Block, Scripted, edits, prompt_of
from tests.sandbox import MADE_UP, QUOTE, Sandbox

VAGUE = "at a price that we could not find"
# A draft that holds one of these fails its rubric, and any other passes.
FLAWS = (MADE_UP, VAGUE)
NOTE = "Keep to what the page says."
_EXACT = "at the listed price"
_TEAMS = ("design", "sales", "support", "finance", "legal", "research", "marketing")
_TOPICS = (*_TEAMS, "billing", "seats", "renewals")
_FILLER = "Buyers compare the plans with care before they sign for another year. "


def set_up(sandbox: Sandbox, scenario: Scenario) -> None:
    news = sandbox.site.page("/news", "<h1>News</h1><p>Acme has opened an office in Lisbon.</p>")
    sources = [{"url": sandbox.pricing}, {"url": news}]
    yearly = {"cron": "0 0 1 1 *"}
    sandbox.deployment(sources=sources, max_iterations=2, schedule=yearly, verify=scenario.support)
    if scenario.drafts is Drafts.NONE:
        sandbox.rubric({"id": "citations", "check": "citatoins"})


def passages(scenario: Scenario) -> list[str]:
    """What readers must get, in this order. A long report takes three messages."""
    claims = [f"A {team} team can buy the Team plan" for team in _TEAMS]
    # With no figure or name, since no source would have it.
    notes = [f"Note on {topic}. {_FILLER * 13}That is all on {topic}." for topic in _TOPICS]
    # Readers get no entry's quote, so the report repeats it where a flaw in it can be seen.
    return [
        f"The Team plan is sold {_EXACT}",
        *claims,
        *notes * scenario.long,
        f"In short: {QUOTE}",
    ]


def write(request: Block, scenario: Scenario, source: str) -> Scripted:
    sound, flawed = (_EXACT, VAGUE) if scenario.judged_flaw else (QUOTE, MADE_UP)
    guided = NOTE in prompt_of(request)
    if turn_of(request) or guided:
        mended = guided or scenario.drafts is Drafts.MENDED
        places = ("",) if scenario.judged_flaw else ("In short: ", '"')
        mends = [(before + flawed, before + sound) for before in places]
        return edits(*mends if mended else [("# Acme brief", "# Acme brief, revised")])
    body = passages(scenario)
    lines = [line if line.startswith("Note") else f"{line} [1]." for line in body]
    sources = f'## Sources\n[1] "{QUOTE}" - Acme pricing - {source}'
    draft = "\n\n".join(["# Acme brief", *lines, sources])
    return draft if scenario.drafts is Drafts.PASS else draft.replace(sound, flawed)


def turn_of(request: Block) -> int:
    return sum(message["role"] == "assistant" for message in request["messages"])


grade = judge(lambda criterion, subject: VAGUE in subject)
