"""Charts as inline SVG, drawn by pygal."""

import math
import re
from datetime import UTC, datetime
from statistics import fmean
from typing import Any
from xml.etree import ElementTree

import pygal
from pygal.etree import etree
from pygal.style import Style

from veneer.cli.document import Bars, Lines, Points
from veneer.text import clip
from veneer.times import DAY

MOST_POINTS = 750  # a month of hours. A page is no wider than that
_TICKS = 6
_STYLE = Style(
    background="transparent",
    plot_background="transparent",
    colors=("#1f6fb2", "#e07b00", "#8fb8de", "#52606d"),
    font_family="system-ui, sans-serif",
    opacity=1,
    stroke_width=2,
    label_font_size=12,
    major_label_font_size=12,
    title_font_size=13,
    legend_font_size=13,
    guide_stroke_color="#d9dee3",
    major_guide_stroke_color="#d9dee3",
)
_SETTINGS = {
    "style": _STYLE,
    "width": 900,
    "js": [],
    "legend_at_bottom": True,
    "legend_at_bottom_columns": 3,
    "truncate_label": -1,
    "truncate_legend": -1,
    "max_scale": 6,
    "value_formatter": lambda value: f"${value:,.2f}".removesuffix(".00"),
}


def svg(chart: Lines | Bars) -> str:
    etree.to_etree()  # pygal prefers lxml where that is installed
    root = (_lines(chart) if isinstance(chart, Lines) else _bars(chart)).render_tree()
    # What serves pygal's tooltips, and its comments.
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag not in ("script", "desc", ElementTree.Comment)]
    root.attrib = {name: value for name, value in root.attrib.items() if not name.startswith("xmlns")}
    root.attrib |= {"role": "img", "aria-label": chart.title}
    for path in root.iter("path"):
        path.set("d", re.sub(r"(\.[0-9])[0-9]+", r"\1", path.get("d", "")))  # a tenth of a pixel will do
    return ElementTree.tostring(root, "unicode")


def _lines(chart: Lines) -> Any:
    drawn = pygal.XY(**_SETTINGS, height=340, show_dots=False, x_title=chart.x_title, y_title=chart.y_title)
    if chart.x_title:
        drawn.config.margin_bottom = 40  # with a title under the axis, pygal pushes the legend off the edge
    else:
        times = [time for points in chart.series.values() for time, _ in points]
        first, last = min(times), max(times)
        form = "%Y-%m-%d" if last - first > _TICKS * DAY else "%m-%d %H:%M"
        ticks = (first + (last - first) * index / (_TICKS - 1) for index in range(_TICKS))
        drawn.x_labels = [{"value": t, "label": f"{datetime.fromtimestamp(t, UTC):{form}}"} for t in ticks]
        drawn.config.range = 0, max(value for points in chart.series.values() for _, value in points) or 1
        drawn.config.margin_right = 40
    for name, points in chart.series.items():
        drawn.add(name, _thinned(points), show_dots=len(points) == 1, dots_size=5)
    return drawn


def _bars(chart: Bars) -> Any:
    drawn = pygal.HorizontalStackedBar(**_SETTINGS, height=110 + 32 * len(chart.labels))
    drawn.x_labels = [clip(label, 40) for label in reversed(chart.labels)]  # it draws from the bottom up
    for name, values in chart.series.items():
        drawn.add(name, list(reversed(values)))
    return drawn


def _thinned(points: Points) -> list[tuple[float, float]]:
    together = math.ceil(len(points) / MOST_POINTS)
    runs = (points[start : start + together] for start in range(0, len(points), together))
    return [(fmean(x for x, _ in run), fmean(y for _, y in run)) for run in runs]
