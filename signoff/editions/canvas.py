"""Drawing by the pixel on white, without pyplot, whose global state is not safe in threads."""

from io import BytesIO
from threading import RLock
from typing import Any

from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D

from signoff.editions.direction import direction_mark
from signoff.editions.fonts import families_for

INK, MUTED, LINE, TINT = "#1c2330", "#5b6575", "#dde2ea", "#f3f5f9"
# matplotlib's fonts are shared, and channels are served side by side.
DRAWING = RLock()


class Canvas:
    """Units are points, from the top left. The height is settled last, by what was drawn."""

    def __init__(self, width: float, text: str) -> None:
        """`text` is all that will be written. Raises `UserError`."""
        self.width = width
        self._families = families_for(text)
        self._figure = Figure(dpi=72, facecolor="white")
        self._ruler: RendererBase = RendererAgg(1, 1, 72 * 8)  # type: ignore[no-untyped-call]
        self._to_inches = Affine2D()
        self._at = self._to_inches + self._figure.dpi_scale_trans
        FigureCanvasAgg(self._figure)

    def measure(self, text: str, size: float, bold: bool = False) -> float:
        font = self._font(size, bold)
        return self._ruler.get_text_width_height_descent(text, font, ismath=False)[0] / 8

    def wrap(self, text: str, room: float, size: float, bold: bool = False) -> list[str]:
        """Between words, or within one that is too long for a line."""
        if self.measure(text, size, bold) <= room:
            return [text]
        lines = [""]
        for word in text.split():
            whole = self.measure(word, size, bold) <= room
            for piece in [f" {word}"] if whole else f" {word}":
                if self.measure((lines[-1] + piece).strip(), size, bold) > room and lines[-1]:
                    lines.append("")
                lines[-1] += piece
        return [direction_mark(text) + line.strip() for line in lines]

    def write(
        self, x: float, y: float, text: str, size: float, bold: bool = False, **style: Any
    ) -> None:
        """`y` is the middle of the line."""
        style.setdefault("color", INK)
        style.update(va="baseline", parse_math=False, usetex=False)
        text, font = direction_mark(text) + text, self._font(size, bold)
        self._figure.text(x, y + 0.35 * size, text, font=font, transform=self._at, **style)

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        shape = Rectangle((x, y), width, height, color=colour, lw=0, transform=self._at, zorder=1)
        self._figure.add_artist(shape)

    def line(self, xs: list[float], ys: list[float], colour: str = LINE, **style: Any) -> None:
        style = {"lw": 1, "zorder": 2} | style
        self._figure.add_artist(Line2D(xs, ys, color=colour, transform=self._at, **style))

    def save(self, height: float, pixels_wide: int, kind: str = "png") -> bytes:
        self._figure.set_size_inches(self.width / 72, height / 72)
        self._to_inches.clear().scale(1 / 72, -1 / 72).translate(0, height / 72)
        picture = BytesIO()
        dpi = 72 * pixels_wide / self.width
        self._figure.savefig(picture, format=kind, dpi=dpi, facecolor="white")
        return picture.getvalue()

    def _font(self, size: float, bold: bool) -> FontProperties:
        return FontProperties(family=self._families, size=size, weight="bold" if bold else "normal")
