"""A chart as a picture that can be read on a phone. Every axis starts at zero."""

from itertools import chain
from math import nan

from matplotlib.ticker import MaxNLocator

from signoff.core.draft.chart import Chart, Series
from signoff.editions.canvas import INK, LINE, MUTED, Canvas

_WIDTH, _PIXELS, _MARGIN = 480, 1280, 18
_TEXT, _LEADING, _TITLE, _TITLE_LEADING = 13, 17, 15, 20
_PLOT_HEIGHT = 190
# They differ in lightness too, for colour-blind readers and for print.
_COLOURS = ("#2457d6", "#9db4e0", "#e08a1e", "#1c2330")
_DASHES = ("-", "-", "--", ":")
_MOST_POINTS_LABELLED = 8


def draw_chart(chart: Chart, kind: str = "png") -> bytes:
    """Raises `UserError`."""
    cells = (cell for series in chart.series for cell in series.cells)
    canvas = Canvas(_WIDTH, "".join([chart.title, chart.axis, "…−", *chart.labels, *cells]))
    top = _heading(canvas, chart)
    bottom = (_bars if chart.kind == "bar" else _lines)(canvas, chart, top + 8)
    return canvas.save(bottom + _MARGIN, _PIXELS, kind)


def _heading(canvas: Canvas, chart: Chart) -> float:
    """The title names each series, after its colour if there are several."""
    x = y = float(_MARGIN)
    key = 18 * (len(chart.series) > 1)
    for series, colour in zip(chart.series, _COLOURS, strict=False):
        lines = canvas.wrap(series.name, _WIDTH - 2 * _MARGIN - key, _TITLE, bold=True)
        width = key + max(canvas.measure(line, _TITLE, bold=True) for line in lines)
        if x > _MARGIN and x + width > _WIDTH - _MARGIN:
            x, y = _MARGIN, y + _TITLE_LEADING
        if key:
            canvas.box(x, y + 2, 12, 12, colour)
        for at, line in enumerate(lines):
            y += _TITLE_LEADING * bool(at)
            canvas.write(x + key, y + 8, line, _TITLE, bold=True)
        x += width + 20
    return y + _TITLE_LEADING


def _bars(canvas: Canvas, chart: Chart, top: float) -> float:
    """Each bar ends in its cell's own words, so no scale is needed."""
    low, high = _range(chart)
    labels = [canvas.wrap(label, 0.3 * _WIDTH, _TEXT) for label in chart.labels]
    axis = _cut(canvas, chart.axis, 0.3 * _WIDTH)
    left = _MARGIN + max(canvas.measure(line, _TEXT) for line in chain([axis], *labels))
    canvas.write(left, top + 4, axis, _TEXT, ha="right", color=MUTED)
    top += 14 * bool(axis)
    cells = [[_cut(canvas, cell, 0.35 * _WIDTH) for cell in s.cells] for s in chart.series]
    words = max(canvas.measure(cell, _TEXT) for column in cells for cell in column)
    scale = (_WIDTH - _MARGIN - words - left - 16) / (high - low)
    zero, thick, y = left + 10 - low * scale, 22 if len(chart.series) == 1 else 16, top
    for row, lines in enumerate(labels):
        bars = len(chart.series) * (thick + 1)
        height = max(bars, len(lines) * _LEADING) + 10
        for at, line in enumerate(lines):
            middle = y + height / 2 + (at - (len(lines) - 1) / 2) * _LEADING
            canvas.write(left, middle, line, _TEXT, ha="right")
        for at, series in enumerate(chart.series):
            length, edge = (series.values[row] or 0) * scale, y + (height - bars) / 2
            edge += at * (thick + 1)
            canvas.box(zero, edge, length, thick, _COLOURS[at])
            end, colour = zero + max(length, 0) + 6, MUTED if at else INK
            canvas.write(end, edge + thick / 2, cells[at][row], _TEXT, color=colour)
        y += height
    canvas.line([zero, zero], [top, y], MUTED)
    return y - 4


def _lines(canvas: Canvas, chart: Chart, top: float) -> float:
    steps = MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]).tick_values(*_range(chart))
    ticks = {float(value): _tick(value, chart.series[0]) for value in steps}
    left = _MARGIN + max(canvas.measure(tick, _TEXT) for tick in ticks.values()) + 8
    if len(unit := chart.series[0].unit) > 1:
        canvas.write(_MARGIN, top + 2, _cut(canvas, unit, _WIDTH / 2), _TEXT, color=MUTED)
        top += 10
    right, top = _WIDTH - _MARGIN, top + 16
    bottom, first = top + _PLOT_HEIGHT, min(chart.places)
    span, whole = max(chart.places) - first, float(steps[-1] - steps[0])

    def height(value: float | None) -> float:
        return nan if value is None else bottom - _PLOT_HEIGHT * (value - steps[0]) / whole

    for value, tick in ticks.items():
        canvas.line([left, right], [height(value)] * 2, LINE if value else MUTED)
        canvas.write(left - 8, height(value), tick, _TEXT, ha="right", color=MUTED)
    rows = sorted(range(len(chart.labels)), key=chart.places.__getitem__)
    xs = [left + 24 + (right - left - 48) * (chart.places[row] - first) / span for row in rows]
    for series, colour, dash in reversed(list(zip(chart.series, _COLOURS, _DASHES, strict=False))):
        ys = [height(series.values[row]) for row in rows]
        canvas.line(xs, ys, colour, lw=2.2, ls=dash, marker="o", ms=5 if len(rows) < 40 else 2)
    if len(chart.series) == 1:
        [series] = chart.series
        known = [
            (x, row) for x, row in zip(xs, rows, strict=True) if series.values[row] is not None
        ]
        ys = _clear_of_the_line([height(series.values[row]) for _, row in known], bottom)
        values = [(x, y, series.cells[row]) for (x, row), y in zip(known, ys, strict=True)]
        _spaced(canvas, values if len(values) <= _MOST_POINTS_LABELLED else values[-1:], INK)
    labels = [(x, bottom + 15, chart.labels[row]) for x, row in zip(xs, rows, strict=True)]
    _spaced(canvas, labels, MUTED)
    _spaced(canvas, [((left + right) / 2, bottom + 34, chart.axis)], MUTED)
    return bottom + 20 + 18 * bool(chart.axis)


def _clear_of_the_line(ys: list[float], bottom: float) -> list[float]:
    """A point's value goes above it, or below it where the line dips and there is room."""
    places = []
    for at, y in enumerate(ys):
        near = ys[max(at - 1, 0) : at + 2]
        dips = y > sum(near) / len(near) + 4 and y + 14 < bottom + 2
        places.append(y + 14 if dips else y - 14)
    return places


def _spaced(canvas: Canvas, labels: list[tuple[float, float, str]], colour: str) -> None:
    """From the newest back, leaving out each that would run into the one after it."""
    free = float(_WIDTH + 8)
    for x, y, label in reversed(labels):
        half = canvas.measure(text := _cut(canvas, label, _WIDTH / 3), _TEXT) / 2
        x = min(max(x, half + 4), _WIDTH - 4 - half)
        if x + half + 10 <= free:
            canvas.write(x, y, text, _TEXT, ha="center", color=colour)
            free = x - half


def _range(chart: Chart) -> tuple[float, float]:
    values = [0, *(value or 0 for series in chart.series for value in series.values)]
    return min(values), max(values) if any(values) else 1


def _tick(value: float, series: Series) -> str:
    scales = ((1e12, "tn"), (1e9, "bn"), (1e6, "M"), (1e3, "k"))
    scale, name = next((pair for pair in scales if abs(value) >= pair[0]), (1, ""))
    unit = series.unit * (len(series.unit) == 1)
    return f"{'−' * bool(value < 0)}{series.currency}{abs(value) / scale:g}{name}{unit}"


def _cut(canvas: Canvas, text: str, room: float) -> str:
    first, *more = canvas.wrap(text, room, _TEXT)
    return f"{first}…" if more else first
