"""A chart of how much of their commitments some runs used, minute by minute."""

from collections.abc import Sequence
from pathlib import Path

import pygal
from pygal.style import Style

from dev.karpenter_bench import record
from dev.karpenter_bench.figures import mean, spans

_STEP = 0.25  # minutes
_LEGEND = {"none": "No Veneer", "cover": "Cover pools", "move": "Cover pools with move"}
_STYLE = Style(
    background="white",
    font_family="sans-serif",
    colors=("#777777", "#e69f00", "#0072b2"),
    stroke_width=3,
    stroke_opacity=1,
    guide_stroke_color="#dddddd",
    major_guide_stroke_color="#dddddd",
)


def chart(runs: Sequence[Path]) -> str:
    """As SVG, with no script and nothing to fetch."""
    drawing = pygal.XY(
        width=760,
        height=340,
        range=(0, 100),
        show_dots=False,
        x_title="Minutes since Veneer started",
        y_title="Commitment used",
        value_formatter=lambda percent: f"{percent:.0f}%",
        legend_at_bottom=True,
        legend_at_bottom_columns=len(runs),
        truncate_legend=-1,
        style=_STYLE,
        js=[],
        no_prefix=True,
    )
    for run in runs:
        events = record.read(run)
        timeline = spans(events)
        minutes = [_STEP * count for count in range(int(events[-1]["minute"] / _STEP) + 1)]
        charges = [mean(timeline, minute - _STEP, minute) for minute in minutes]
        steering = run.name.rpartition(".")[2].rpartition("-")[0]
        used = [round(100 * each.used / each.committed, 1) if each.committed else None for each in charges]
        drawing.add(_LEGEND.get(steering, steering), list(zip(minutes, used, strict=True)))
    tree = drawing.render_tree()
    for parent in tree.iter():
        for script in parent.findall("script"):
            parent.remove(script)
    return str(pygal.etree.etree.tostring(tree, encoding="unicode"))
