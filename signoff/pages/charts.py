"""Charts as inline SVG, coloured by the page's own light or dark theme."""

import re
from collections.abc import Callable, Mapping, Sequence
from io import StringIO

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from signoff.core.change import Change, amount
from signoff.evals.estimators import Estimate
from signoff.ledger.tables import Run

# Drawn in these placeholders, which then become CSS variables.
_ACCENT, _SECOND, _BAD, _MUTED, _LINE = "#010101", "#020202", "#030303", "#040404", "#050505"
_VARIABLES = {_ACCENT: "accent", _SECOND: "warn", _BAD: "bad", _MUTED: "muted", _LINE: "line"}
_MAX_DOTS = 120
# As wide as a phone shows it, so that its words are legible there.
_INCHES = (3.8, 2.0)
_FONT = 9


def score_over_time(runs: Sequence[Run]) -> Markup:
    """`runs` is oldest first, here and below."""
    axes = _timeline(runs, _share)
    if missed := [run for run in runs if run.result != "satisfied"]:
        axes.plot(_times(missed), [_share(run) for run in missed], "o", color=_BAD, ms=4)
        axes.set_title("● did not pass", loc="right", color=_BAD, fontsize=_FONT)
    _as_shares(axes)
    return _svg(axes, "Score")


def cost_over_time(runs: Sequence[Run]) -> Markup:
    axes = _timeline(runs, lambda run: run.cost_usd)
    if rubric_changes(runs):
        axes.set_title("┆ rubric changed", loc="right", color=_SECOND, fontsize=_FONT)
    axes.set_ylim(0, 1.15 * max(0.03, *(run.cost_usd for run in runs)))
    axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(r"\${x:.2f}")
    return _svg(axes, "Cost")


def price_over_time(moves: Sequence[Change]) -> Markup:
    """A price holds until the day on which a run saw the next one."""
    axes = _axes()
    days = list(date2num([moves[0].since, *(move.on for move in moves)]))  # type: ignore[no-untyped-call]
    prices = [amount(moves[0].was) or 0, *(amount(move.now) or 0 for move in moves)]
    axes.step(days, prices, where="post", color=_ACCENT, marker="o", ms=3, lw=1.4)
    axes.margins(y=0.2)
    axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(EngFormatter(sep="") if max(prices) >= 1e5 else "{x:,g}")
    _as_days(axes, days, least_margin=1)
    return _svg(axes, "Price")


def rubric_changes(runs: Sequence[Run]) -> list[Run]:
    """The first run under each new rubric. A category may have criteria of its own."""
    latest: dict[str | None, str | None] = {}
    changes = []
    for run in runs:
        if run.category in latest and run.rubric_hash not in latest.values():
            changes.append(run)
        latest[run.category] = run.rubric_hash
    return changes


def pass_curves(at_k: Mapping[int, Estimate], hat_k: Mapping[int, Estimate]) -> Markup:
    axes = _axes()
    # One is dashed, since the two coincide when every case always passes or always fails.
    for curve, colour, style in ((at_k, _ACCENT, "o-"), (hat_k, _SECOND, "o--")):
        ks, points = list(curve), curve.values()
        axes.plot(ks, [point.value for point in points], style, color=colour, ms=3, lw=1.4)
        lows, highs = [point.low for point in points], [point.high for point in points]
        axes.fill_between(ks, lows, highs, color=colour, alpha=0.12, lw=0)
    axes.set_title("pass^k: all pass", loc="right", color=_SECOND, fontsize=_FONT)
    _as_shares(axes)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter("k={x:.0f}")
    return _svg(axes, "pass@k: any passes", _ACCENT)


def _timeline(runs: Sequence[Run], value: Callable[[Run], float]) -> Axes:
    axes, times = _axes(), _times(runs)
    dots = "o" if len(runs) <= _MAX_DOTS else ""
    axes.plot(times, list(map(value, runs)), color=_ACCENT, marker=dots, ms=2.5, lw=1)
    changes, whole_height = _times(rubric_changes(runs)), axes.get_xaxis_transform()
    axes.vlines(changes, 0, 1, transform=whole_height, color=_SECOND, linestyles="dashed", lw=1)
    _as_days(axes, times, least_margin=0.02)
    return axes


def _as_days(axes: Axes, times: Sequence[float], least_margin: float) -> None:
    margin = max(0.03 * (times[-1] - times[0]), least_margin)
    axes.set_xlim(times[0] - margin, times[-1] + margin)
    axes.xaxis.set_major_locator(days := AutoDateLocator(minticks=2, maxticks=6))  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(ConciseDateFormatter(days, show_offset=False))  # type: ignore[no-untyped-call]


def _times(runs: Sequence[Run]) -> list[float]:
    return list(date2num([run.started_at for run in runs]))  # type: ignore[no-untyped-call]


def _share(run: Run) -> float:
    """A rubric with no weights has no score, so it shows as passed or not."""
    return (run.score or 0) / run.max_score if run.max_score else float(run.result == "satisfied")


def _as_shares(axes: Axes) -> None:
    axes.set(ylim=(-0.06, 1.06), yticks=[0, 0.5, 1])
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _axes() -> Axes:
    axes = Figure(figsize=_INCHES).add_axes((0.14, 0.14, 0.84, 0.72))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=_FONT, colors=_MUTED)
    axes.grid(axis="y", color=_LINE, lw=0.8)
    return axes


def _svg(axes: Axes, title: str, colour: str = _MUTED) -> Markup:
    """Only our own words and numbers are drawn, so the result is safe as it stands."""
    axes.set_title(title, loc="left", color=colour, fontsize=_FONT)
    assert isinstance(axes.figure, Figure)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        axes.figure.savefig(text := StringIO(), format="svg", transparent=True)
    svg = text.getvalue()
    view_box = re.findall(r'viewBox="[^"]+"', svg)[0]
    drawing = re.sub(r' id="[a-z\d.]+_\d+"', "", svg[svg.index("</defs>") + len("</defs>") :])
    for placeholder, variable in _VARIABLES.items():
        drawing = drawing.replace(placeholder, f"var(--{variable})")
    return Markup(f'<svg class="chart" role="img" aria-label="{title}" {view_box}>{drawing}')
