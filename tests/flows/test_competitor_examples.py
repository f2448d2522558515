"""The shipped examples, from gathering to delivery, on drafts worded as a model words them."""

import re
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from signoff.core.clock import now
from signoff.testing.replies import edits
from signoff.testing.server import Response

REPOSITORY = Path(__file__).parents[2]
LAUNCHED = now().date() - timedelta(days=4)
DAY = f"{LAUNCHED:%B} {LAUNCHED.day}, {LAUNCHED.year}"
PAGES = {
    "/linear.app/pricing": """<h1>Pricing</h1>
        <div><h2>Free</h2><p>$0</p><ul><li>2 teams<li>250 issues</ul></div>
        <div><h2>Basic</h2><span>$10</span> <span>per user/month</span><p>Billed yearly</div>
        <div><h2>Business</h2><span>$16</span> <span>per user/month</span><p>Billed yearly</div>""",
    "/linear.app/about": "<p>Linear is built for modern product teams. More than 25,000 "
    "companies, from ambitious startups to major enterprises, use it.</p>",
    "/linear.app/changelog": f"<h2>{DAY}</h2><p>Triage Intelligence now routes new issues to the "
    "right team, on Business and Enterprise plans.</p>",
    "/www.shortcut.com/pricing": "<table><tr><th>Plan<th>Yearly<th>Monthly<tr><td>Team"
    "<td>$8.50/user/month<td>$10/user/month</table><p>Free for up to 10 users.</p>",
    "/asana.com/pricing": "<h2>Starter</h2><p>US$10.99</p><p>Per user, per month billed "
    "annually</p><p>AI Sandbox is now included in every paid plan.</p>",
}
REVIEW = """<h1>A year with Linear</h1><p>By Dev Weekly</p><p>Reporting is thin unless you pay
for Business. In our poll of 1,240 readers, 62 percent asked for better reporting, and 38 percent
for time tracking.</p>"""
SOURCES = """
## Sources
[1] "Basic $10 per user/month" - Pricing – Linear - {site}/linear.app/pricing
[2] "Triage Intelligence now routes new issues" - Changelog - {site}/linear.app/changelog
[3] "Reporting is thin unless you pay for Business" - A year with Linear - {site}/review
"""
BRIEF = f"""# Linear: one-page brief

**Bottom line:** Linear keeps its AI features for a tier that costs 60% more ($16 vs. $10) [1][2].

## Pricing

| Plan | Per user/month | Notes |
|---|---|---|
| Free | $0 | 2 teams, 250 issues [1] |
| Basic | $10 | Billed yearly [1] |
| Business | $16 | Billed yearly [1] |

At $16 per user per month, a 25-person team would pay $4,800 a year [1].

## Customers

Linear says it is "built for modern product teams" and claims 25,000+ companies [4].

## Latest move

On {DAY}, within the last 90 days, it extended Triage Intelligence to route new issues [2].

## Criticism

Dev Weekly calls reporting "thin", and 62% of its 1,240 polled readers want it improved [3].
{SOURCES}[4] "built for modern product teams" - About - {{site}}/linear.app/about
"""
SCAN = f"""# Competitor scan: week of {DAY}

AI is now the reason to upgrade at two of our three competitors.

## 1. Market Shifts

1. **AI moves into paid tiers.** Linear keeps Triage Intelligence for Business and up [2].
2. **Entry prices converge.** They run from $8.50 to $10.99 per user, a $2.49 spread [4, 5].
3. **Free plans are capped.** Linear stops at 250 issues and Shortcut at 10 users [1][4].

## 2. Competitor Moves

- **Linear:** Basic is $10/user/month and Business $16, or 60% more [1].
- **Shortcut:** Team is $8.50 billed yearly against $10 monthly, a 15% discount [4].
- **Asana:** Starter costs $10.99 per user per month and includes AI Sandbox [5].

## 3. Audience Signals

- 62% of 1,240 Dev Weekly readers asked for better reporting; 38% want time tracking [3].

## 4. Risk Flags

No new risks this week: none of the three changed a list price.

## 3 Ship-Now Actions

| Action | Owner | Deadline | Expected impact |
|---|---|---|---|
| Add a reporting row to the comparison page | Marketing | Tuesday | 5% more trials |
| Email 20 churned accounts | Sales | Wednesday | 3 calls booked |
| Draft a one-page AI triage spec | Product | Friday | A go/no-go decision |
{SOURCES}[4] "Free for up to 10 users" - Pricing - {{site}}/www.shortcut.com/pricing
[5] "AI Sandbox is now included in every paid plan" - Pricing - {{site}}/asana.com/pricing
"""


BOTH = pytest.mark.parametrize(
    ("name", "honest"),
    [("competitor-brief", BRIEF), ("competitor-scan", SCAN)],
    ids=["brief", "scan"],
)


def install(sandbox, site, name):
    for path, html in PAGES.items():
        site.page(path, html)
    review = site.page("/review", REVIEW, published=LAUNCHED)
    shutil.copy(REPOSITORY / f"rubrics/{name}.yaml", sandbox.root / "rubrics")
    shipped = (REPOSITORY / f"deployments/{name}.yaml").read_text()
    local = re.sub("(?<=url: )https:/", site.url, shipped)
    sandbox.write(
        f"deployments/{name}.yaml", local.replace("sources:", f"sources:\n  - url: {review}")
    )


@BOTH
def test_a_week_in_which_no_review_can_be_read_is_delivered(sandbox, site, claude, name, honest):
    install(sandbox, site, name)
    site.route("/review", Response(status=403))
    quiet = re.sub(r"(?m)^\[3].*\n", "", honest.format(site=site.url))
    claude.writer.replies = [re.sub(r"(?m)^.*\[3]\.$", "No data: the site refused us.", quiet)]

    run = sandbox.run(name)

    assert (run.row.status, run.row.iterations) == ("delivered", 1)


@BOTH
def test_one_wrong_figure_is_sent_back_and_the_honest_draft_is_delivered(
    sandbox, site, claude, name, honest
):
    install(sandbox, site, name)
    honest = honest.format(site=site.url)
    claude.writer.replies = [honest.replace("62%", "72%"), edits(("72%", "62%"))]

    run = sandbox.run(name)

    failed = [[f.id for f in attempt.verdict.marked("fail")] for attempt in run.attempts()]
    assert (run.row.status, failed) == ("delivered", [["figures"], []])
    assert honest.strip() in (sandbox.root / "out" / name / "latest.md").read_text()
