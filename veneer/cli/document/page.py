"""A report as one HTML page that can be mailed: it runs no script, and asks for nothing."""

import re
from collections.abc import Iterable
from html import escape

import click

from veneer import __version__
from veneer.cli.document import Bars, Block, Drawing, Lines, Notes, Table
from veneer.cli.document.charts import svg
from veneer.cli.render import Cell
from veneer.text import printable
from veneer.times import format_timestamp

_FIGURE = re.compile(r"-?\$?[0-9][0-9,.]*(/h|%| RIs)?( \([0-9]+%\))?|unknown|-")
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2933; background: #fff; max-width: 60rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { margin-bottom: 0 }
h2, figcaption { font-size: 1.05rem; font-weight: 600; margin: 1.5rem 0 .25rem }
p { margin: .4rem 0 }
.quiet, ul { color: #52606d; font-size: .9rem }
.table { overflow-x: auto; margin: 1rem 0 1.5rem }
table { border-collapse: collapse; width: 100% }
th { font-size: .75rem; color: #52606d; letter-spacing: .03em }
th, td { text-align: left; vertical-align: top; padding: .35rem .6rem; border-bottom: 1px solid #d9dee3 }
.figure { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
figure { margin: 0 0 1rem }
svg { width: 100%; height: auto }
"""


def show_page(title: str, blocks: Iterable[Block], now: float) -> None:
    body = "\n".join(map(_html, blocks))
    page = f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{_text(title)}</title>
<style>{_STYLE}</style>
</head>
<body>
<h1>{_text(title)}</h1>
<p class="quiet">Veneer {__version__}, {format_timestamp(now, "minutes")}</p>
{body}
</body>
</html>"""
    # In ASCII it survives any shell's redirection, and any mail program.
    click.echo(page.encode("ascii", "xmlcharrefreplace").decode())


def _html(block: Block) -> str:
    if isinstance(block, Table):
        return _table(block)
    if isinstance(block, Lines | Bars):
        return f"<figure><figcaption>{_text(block.title)}</figcaption>{svg(block)}</figure>"
    if isinstance(block, Notes):
        items = "".join(f"<li>{_text(text)}</li>" for text in block.texts)
        return items and f"<h2>Notes</h2><ul>{items}</ul>"
    return "" if isinstance(block, Drawing) else f"<p>{_text(block)}</p>"


def _table(table: Table) -> str:
    figures = [
        all(_FIGURE.fullmatch(str(cell)) for cell in column) for column in zip(*table.rows, strict=True)
    ]
    classes = [' class="figure"' if figure else "" for figure in figures]

    def row(tag: str, cells: Iterable[Cell]) -> str:
        marked = (f"<{tag}{kind}>{_text(cell)}</{tag}>" for cell, kind in zip(cells, classes, strict=True))
        return f"<tr>{''.join(marked)}</tr>"

    rows = "\n".join([row("th", table.columns), *(row("td", cells) for cells in table.rows)])
    return f'<div class="table"><table>\n{rows}\n</table></div>'


def _text(cell: Cell) -> str:
    return re.sub("`(veneer [a-z]+)`", r"<code>\1</code>", escape(printable(str(cell))))
