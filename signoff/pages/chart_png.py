"""The scorecard as a picture, for places that cannot show a page."""

import warnings
from collections.abc import Callable, Sequence
from io import BytesIO

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from signoff.evals.card import DeploymentCard

# More would be too small to read on a phone.
MAX_DEPLOYMENTS = 8
_MAX_LABEL = 24
_COLOURS = ("#2563eb", "#a8c3f7")
_BAR = 0.36

Series = dict[str, list[float | None]]


def scorecard_png(cards: Sequence[DeploymentCard], days: int) -> bytes:
    """Drawn without pyplot, whose global state is not safe in a bot's threads."""
    shown = sorted(cards, key=lambda card: -card.totals.runs)[:MAX_DEPLOYMENTS]
    names, totals = [card.name for card in shown], [card.totals for card in shown]
    figure = Figure(figsize=(6, 2.2 + 1.0 * len(shown)), dpi=160, layout="constrained")
    busiest = f", the {len(shown)} busiest" if len(shown) < len(cards) else ""
    figure.suptitle(f"The last {days} days{busiest}", fontweight="bold", x=0.02, ha="left")
    rates: Series = {
        "Passed": [total.hit_rate for total in totals],
        "On the first draft": [total.first_draft_rate for total in totals],
    }
    money: Series = {
        "Spend": [total.spend_usd for total in totals],
        "Value": [total.value_usd for total in totals],
    }
    _bars(figure.add_subplot(211), names, rates, "{:.0%}".format, least=1)
    _bars(figure.add_subplot(212), names, money, "${:,.2f}".format, least=0.01)
    picture = BytesIO()
    with warnings.catch_warnings():
        # The message beside the chart spells out a name that the font cannot.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(picture, format="png")
    return picture.getvalue()


def _bars(
    axes: Axes, names: list[str], series: Series, show: Callable[[float], str], least: float
) -> None:
    for index, (label, values) in enumerate(series.items()):
        places = [row + (index - 0.5) * _BAR for row in range(len(names))]
        widths = [value or 0 for value in values]
        bars = axes.barh(places, widths, _BAR, color=_COLOURS[index], label=label)
        words = ["no data" if value is None else show(value) for value in values]
        axes.bar_label(bars, words, padding=4, parse_math=False)
    longest = max([least, *(value or 0 for values in series.values() for value in values)])
    axes.set(xlim=(0, 1.25 * longest), xticks=[], ylim=(len(names) - 0.4, -0.6))
    labels = [name if len(name) <= _MAX_LABEL else f"{name[: _MAX_LABEL - 1]}…" for name in names]
    axes.set_yticks(range(len(names)), labels, parse_math=False)
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, borderaxespad=0)
