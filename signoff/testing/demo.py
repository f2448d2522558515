"""The demo's scene: a made-up competitor, its pages, and a writer that slips twice."""

from datetime import timedelta
from pathlib import Path

from signoff.core.clock import now
from signoff.testing.messages import MessagesApi
from signoff.testing.replies import Says, edits, text
from signoff.testing.site import Site

NAME = "competitor-brief"
READERS = "-1001234567890"

_PRICING = """\
<h1>Tallyho pricing</h1>
<p>Tallyho is built for finance teams at companies that have outgrown spreadsheets.</p>
<table>
<tr><th>Plan</th><th>Price</th><th>Includes</th></tr>
<tr><td>Starter</td><td>$19 per seat per month</td><td>Budgets and reports</td></tr>
<tr><td>Team</td><td>$59 per seat per month</td><td>Forecasts and approvals</td></tr>
<tr><td>Business</td><td>$99 per seat per month</td><td>Audit trail and single sign-on</td></tr>
</table>
<p>Every plan starts with a free trial. Cancel at any time.</p>"""

_NEWS = """\
<h1>Tallyho raises a Series B</h1>
<p>We have raised $24 million to bring forecasting to Europe, and will open an office in Dublin.</p>
<p>The round lets us hire 40 engineers over the coming year.</p>"""

_REVIEW = """\
<h1>Tallyho review: quick to start, slow to leave</h1>
<p>Setting up took one afternoon, and the forecasts are easy to read.</p>
<p>Exports are the weak spot: large reports time out, and there is no API to fall back on.</p>"""

_RUBRIC = """\
criteria:
  - {id: sections, check: sections, sections: [Pricing, Customers, Latest move, Criticism]}
  - {id: criticism, judge: Reports a criticism from someone other than the company.}
  - {id: fresh, check: freshness, days: 90, share: 0.6, weight: 2}
  - {id: no-hedging, check: banned_phrases, phrases: [might, seems], weight: 1}
"""

_DEPLOYMENT = """\
task: Write a one-page brief on our competitor Tallyho.
rubric: rubrics/{name}.yaml
sources: [{{url: "{site}/pricing"}}, {{url: "{site}/news/series-b"}}, {{url: "{site}/review"}}]
deliver: [{{telegram: "{readers}"}}]
"""

_MADE_UP = "the only finance tool that a startup will ever need"
_SAID = "built for finance teams at companies that have outgrown spreadsheets"

_DRAFT = """\
# Tallyho: competitor brief

## Pricing
Starter costs $19 and Team $59 per seat per month, a difference of $40 [1].

<!-- chart: bar -->
| Plan | Price per seat |
|---|---|
| Starter | $19 [1] |
| Team | $59 [1] |
| Business | $99 [1] |

## Customers
They sell to finance teams that are moving off spreadsheets [2].

## Latest move
They raised $24 million to expand into Europe, and plan to hire 40 engineers [3].

## Criticism
A reviewer found that large exports time out, with no API as a way round [4].

## Sources
[1] "Team $59 per seat per month" - Tallyho pricing - {site}/pricing
[2] "{made_up}" - Tallyho pricing - {site}/pricing
[3] "We have raised $24 million to bring forecasting to Europe" - Series B - {site}/news/series-b
[4] "large reports time out, and there is no API" - Tallyho review - {site}/old/review"""


def set_stage(root: Path, site: Site, claude: MessagesApi) -> None:
    """Write the workspace, put up the pages and script the writer."""
    today = now().date()
    site.page("/pricing", f'{_PRICING}<a href="/old/review">Reviews</a>', "Tallyho pricing")
    site.page("/news/series-b", _NEWS, "Tallyho raises a Series B", today - timedelta(days=12))
    site.page("/review", _REVIEW, "Tallyho review", today - timedelta(days=30))
    deployment = _DEPLOYMENT.format(name=NAME, site=site.url, readers=READERS)
    for folder, content in (("deployments", deployment), ("rubrics", _RUBRIC)):
        (root / folder).mkdir()
        (root / folder / f"{NAME}.yaml").write_text(content, encoding="utf-8")
    claude.writer.replies = [
        Says([text("Here is the brief.\n\n" + _DRAFT.format(site=site.url, made_up=_MADE_UP))]),
        edits((_MADE_UP, _SAID), ("/old/review", "/review")),
    ]
