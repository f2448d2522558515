"""The scorecard at the size of a phone."""

from signoff.cli.card_remarks import remarks_on
from signoff.core.markup import literal
from signoff.core.text import dollars, plural
from signoff.delivery.message import Message
from signoff.evals.card import DeploymentCard
from signoff.evals.scorecard import scorecard
from signoff.pages.chart_png import scorecard_png
from signoff.workspace.folder import Workspace
from signoff.workspace.terms import collect_terms

DAYS = 7


def show_scorecard(workspace: Workspace, names: list[str]) -> list[Message | bytes]:
    every = scorecard(workspace.ledger, DAYS, collect_terms(workspace)).deployments
    cards = [card for card in every if card.name in names]
    text = "\n\n".join([f"Live runs of the last {DAYS} days", *map(_block, cards)])
    return [Message(text), scorecard_png(cards, DAYS)]


def _block(card: DeploymentCard) -> str:
    totals = card.totals
    lines = [
        f"{plural(totals.runs, 'run')}, {totals.deliveries} delivered, {dollars(totals.spend_usd)}"
    ]
    if totals.hit_rate is not None:
        lines.append(f"Hit rate: {totals.hit_rate:.0%} ({totals.successes} of {totals.graded})")
    if totals.value_usd is not None:
        lines.append(f"Value: {dollars(totals.value_usd)}")
    return "\n".join([f"# {literal(card.name)}", *map(literal, lines + remarks_on(card))])
