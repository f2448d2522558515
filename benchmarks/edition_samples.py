"""Made-up reports with their sources, for the editions' benchmark and tests."""

from dataclasses import replace

from signoff.core.snapshot import Snapshot
from signoff.delivery.message import Message
from signoff.editions.edition import Edition

PRICING, NEWS = "https://www.tallyho.example/pricing", "https://news.example/2027/ledgerly-europe"

SOURCES = [
    Snapshot(
        address=PRICING,
        title="Tallyho pricing",
        text="Starter | $19 per seat\nTeam | $59 per seat, billed month-to-month\n"
        "Business | $99 per seat\nForecasts now come with every plan above Starter.",
    ),
    Snapshot(
        address=NEWS,
        title="Ledgerly opens in Europe",
        text="Ledgerly has raised $24 million to bring its forecasting product to Europe this "
        "spring.\nLarge exports still time out, customers say.",
    ),
    Snapshot(address="tool:by_region", kind="table", title="by_region", private=True),
    Snapshot(address="file:data/finance/weekly_orders.csv", kind="table", private=True),
]

SCAN = f"""\
# Competitor scan: Tallyho raises its Team price

Tallyho's Team plan now costs **$59 per seat** [1], and Ledgerly is coming to Europe [4].

## Market Shifts
- Forecasting is becoming standard: Tallyho includes it in every plan above Starter [3].
- Ledgerly raised $24 million to enter Europe this spring [4].

## Competitor Moves
| Competitor | Plan | Per seat | What changed |
|---|---|---|---|
| Tallyho | Starter | $19 [2] | Nothing, and it still has no forecasts [3] |
| Tallyho | Team | $59 [1] | Billed month-to-month, with forecasts included [1][3] |
| Tallyho | Business | $99 [6] | Gains forecasts [3] |
| Ledgerly | All | n/a | Opens in Europe this spring [4] |

## Risk Flags
Ledgerly's customers say that large exports time out [5].

## 3 Ship-Now Actions
1. **Update the battle card** with Team's new price. Owner: Sales, by Tuesday.
2. **Email European trials** before Ledgerly opens. Owner: Marketing, by Thursday.
3. **Show a large export** in the demo. Owner: Product, by Friday.

## Sources
[1] "$59 per seat, billed month-to-month" - Pricing - {PRICING}
[2] "Starter | $19 per seat" - Pricing - {PRICING}
[3] "Forecasts now come with every plan above Starter" - Pricing - {PRICING}
[4] "raised $24 million to bring its forecasting product to Europe" - News - {NEWS}
[5] "Large exports still time out" - News - {NEWS}
[6] "Business | $99 per seat" - Pricing - {PRICING}"""

KPIS = """\
# Weekly KPIs: revenue up 6.5%

Revenue was **$48,210**, up 6.5% on the week before, with most of the gain in the North [1].

## Revenue by region
<!-- chart: bar -->
| Region | This week | Week before | Change | Orders |
|---|---|---|---|---|
| North | $18,400 | $15,900 | +15.7% | 212 [1] |
| South | $12,950 | $13,420 | -3.5% | 161 [1] |
| East | $9,760 | $9,100 | +7.3% | 118 [1] |
| West | $7,100 | $6,850 | +3.6% | 87 [1] |
| **Total** | **$48,210** | **$45,270** | **+6.5%** | **578** [1] |

## Orders
Orders have risen for three weeks running [2].

<!-- chart: line -->
| Week of | Orders |
|---|---|
| 30 Nov 2026 | 512 [2] |
| 7 Dec 2026 | 468 [2] |
| 14 Dec 2026 | 503 [2] |
| 21 Dec 2026 | 541 [2] |
| 28 Dec 2026 | 578 [2] |

## Sources
[1] "North | 18400 | 15900" - SELECT region FROM orders - tool:by_region
[2] "2026-12-28 | 578" - data/finance/weekly_orders.csv - file:data/finance/weekly_orders.csv"""

HEBREW = f"""\
# Tallyho מעלה מחירים

Tallyho העלתה את מחיר חבילת Team ל-$59 למשתמש [1].

- Ledgerly تفتح مكتبًا جديدًا في أوروبا.

<!-- chart: bar -->
| חבילה | מחיר | שינוי |
|---|---|---|
| Starter בסיסית | $19 | -3% |
| Team לצוותים | $59 | +20% [1] |

## Sources
[1] "$59 per seat" - Pricing - {PRICING}"""


def report(text, notes=(), **more):
    """The message that readers would get for a draft."""
    edition = replace(
        Edition.of(text, SOURCES, notes),
        dateline="28 December 2026 to 3 January 2027",
        stamp="Checked by Signoff. Citations 6/6 verified. Sentences: 21 backed, 6 opinion.",
    )
    return Message(text, subject=edition.title, for_readers=True, report=edition, **more)
