"""A headline, tables and notes: for a terminal, or as Markdown for a pull request."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from veneer.cli.render import console, print_table, styled
from veneer.files.source import SourceError
from veneer.karpenter.fields import Json
from veneer.text import clip, count, printable

# With these, all the tables stay within the 65,536 characters of a comment on GitHub.
_MARKDOWN_ROWS = 40
_MARKDOWN_TABLE = 7_500


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    folded: bool = False


class Page(NamedTuple):
    headline: str
    tables: Sequence[Table]
    notes: Sequence[str]

    def print(self) -> None:
        out = console()
        out.print(styled(self.headline, "bold"), end="\n\n")
        for table in (table for table in self.tables if table.rows):
            print_table(table.title, [column.upper() for column in table.columns], table.rows)
        for note in self.notes:
            out.print(styled(f"- {note}", ""))

    def markdown(self) -> str:
        blocks = [f"### {_escaped(self.headline)}"]
        for table in (table for table in self.tables if table.rows):
            body, summary = _markdown_table(table), f"<summary>{table.title} ({len(table.rows):,})</summary>"
            folded = f"<details>{summary}\n\n{body}\n\n</details>"
            blocks.append(folded if table.folded else f"**{table.title}**\n\n{body}")
        blocks.append("\n".join(f"- {_escaped(note)}" for note in self.notes))
        return "\n\n".join(filter(None, blocks))


def headline(replaces: str, otherwise: str, gaps: Sequence[SourceError]) -> str:
    """What could not be read may replace anything, so beside it nothing is ever called safe."""
    unread = f"{count(len(gaps), 'place')} could not be read"
    if not gaps:
        return replaces or otherwise
    return (
        f"{replaces} It may be more: {unread}."
        if replaces
        else f"What this replaces can't be told: {unread}."
    )


def gaps_table(gaps: Sequence[SourceError]) -> Table:
    return Table("Not read", ("Where", "Why"), [(str(gap.place), gap.problem) for gap in gaps])


def gaps_json(gaps: Sequence[SourceError]) -> list[Json]:
    return [{"source": str(gap.place), "message": gap.problem} for gap in gaps]


def _markdown_table(table: Table) -> str:
    lines = [f"| {' | '.join(table.columns)} |", "|---" * len(table.columns) + "|"]
    for row in table.rows[:_MARKDOWN_ROWS]:
        if sum(map(len, lines)) < _MARKDOWN_TABLE:
            lines.append(f"| {' | '.join(_escaped(clip(cell, 300)) for cell in row)} |")
    if more := len(table.rows) + 2 - len(lines):
        lines.append(f"\nAnd {more:,} more, which `-o json` lists.")
    return "\n".join(lines)


def _escaped(text: str) -> str:
    """No markup, link or mention comes of a name or a value."""
    plain = re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))
    return re.sub(r"@|#(?=\d)|:(?=//)|www(?=\.)", r"\g<0><!---->", plain)
