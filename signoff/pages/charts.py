"""Charts as inline SVG, coloured by the page's own light or dark theme."""

import re
from collections.abc import Mapping, Sequence
from io import StringIO
from itertools import pairwise

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from signoff.evals.estimators import Estimate
from signoff.ledger.tables import Run

# Drawn in these placeholders, which then become CSS variables.
_ACCENT, _SECOND, _MUTED, _LINE = "#010101", "#020202", "#030303", "#040404"
_VARIABLES = {_ACCENT: "accent", _SECOND: "warn", _MUTED: "muted", _LINE: "line"}
_MAX_DOTS = 120


def over_time(runs: Sequence[Run]) -> Markup:
    """Score and cost, with a line wherever the rubric changed. `runs` is oldest first."""
    figure = Figure(figsize=(4.6, 2.9))
    figure.subplots_adjust(0.12, 0.1, 0.98, 0.91, hspace=0.4)
    score, cost = figure.add_subplot(211), figure.add_subplot(212)
    times = np.atleast_1d(date2num([run.started_at for run in runs]))  # type: ignore[no-untyped-call]
    dots = "o" if len(runs) <= _MAX_DOTS else ""
    score.plot(times, [_share(run) for run in runs], color=_ACCENT, marker=dots, ms=3, lw=1.2)
    cost.plot(times, [run.cost_usd for run in runs], color=_ACCENT, marker=dots, ms=3, lw=1.2)
    # A category's criteria make a version of their own, so only a version never seen is a change.
    first_seen = {run.rubric_hash: at for run, at in zip(runs[::-1], times[::-1], strict=True)}
    changes = [later for _, later in pairwise(sorted(first_seen.values()))]
    margin = max(0.03 * (times[-1] - times[0]), 0.02)
    for axes, title in ((score, "Score"), (cost, "Cost")):
        _style(axes, title)
        axes.set_xlim(times[0] - margin, times[-1] + margin)
        marks = axes.get_xaxis_transform()
        axes.vlines(changes, 0, 1, transform=marks, color=_SECOND, linestyles="dashed", lw=1)
    score.set(ylim=(-0.08, 1.08), yticks=[0, 0.5, 1], xticks=[])
    score.yaxis.set_major_formatter(PercentFormatter(1))
    if changes:
        score.set_title("┆ rubric changed", loc="right", color=_SECOND, fontsize=8)
    cost.set_ylim(0, 1.15 * max(0.03, *(run.cost_usd for run in runs)))
    cost.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    cost.yaxis.set_major_formatter(r"\${x:.2f}")
    cost.xaxis.set_major_locator(days := AutoDateLocator(minticks=2, maxticks=6))
    cost.xaxis.set_major_formatter(ConciseDateFormatter(days, show_offset=False))
    return _svg(figure, "Score and cost over time")


def pass_curves(at_k: Mapping[int, Estimate], hat_k: Mapping[int, Estimate]) -> Markup:
    figure = Figure(figsize=(4.6, 2.1))
    figure.subplots_adjust(0.12, 0.14, 0.98, 0.87)
    axes = figure.add_subplot()
    for curve, colour in ((at_k, _ACCENT), (hat_k, _SECOND)):
        ks, points = list(curve), curve.values()
        axes.plot(ks, [point.value for point in points], color=colour, marker="o", ms=3, lw=1.4)
        lows, highs = [point.low for point in points], [point.high for point in points]
        axes.fill_between(ks, lows, highs, color=colour, alpha=0.12, lw=0)
    _style(axes, "pass@k: at least one of k passes", _ACCENT)
    axes.set_title("pass^k: all k pass", loc="right", color=_SECOND, fontsize=8)
    axes.set(ylim=(-0.05, 1.05), yticks=[0, 0.5, 1])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter("k={x:.0f}")
    return _svg(figure, "pass@k and pass^k")


def _share(run: Run) -> float:
    """A rubric with no weights has no score, so it shows as passed or not."""
    return (run.score or 0) / run.max_score if run.max_score else float(run.result == "satisfied")


def _style(axes: Axes, title: str, colour: str = _MUTED) -> None:
    axes.set_title(title, loc="left", color=colour, fontsize=8)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=8, colors=_MUTED)
    axes.grid(axis="y", color=_LINE, lw=0.8)


def _svg(figure: Figure, label: str) -> Markup:
    """Only our own words and numbers are drawn, so the result is safe as it stands."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(text := StringIO(), format="svg", transparent=True)
    svg = text.getvalue()
    view_box = re.findall(r'viewBox="[^"]+"', svg)[0]
    drawing = re.sub(r' id="[a-z\d.]+_\d+"', "", svg[svg.index("</defs>") + len("</defs>") :])
    for placeholder, variable in _VARIABLES.items():
        drawing = drawing.replace(placeholder, f"var(--{variable})")
    return Markup(f'<svg class="chart" role="img" aria-label="{label}" {view_box}>{drawing}')
