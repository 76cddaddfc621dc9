"""The impact of a change as JSON, as text, and as Markdown for a pull request."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from veneer.cli.render import console, print_table, styled
from veneer.karpenter.fields import Json
from veneer.scheduling.impact import PoolImpact, Replaced
from veneer.text import clip, count, printable, some

# With these, five tables stay within the 65,536 characters of a comment on GitHub.
_MARKDOWN_ROWS = 40
_MARKDOWN_TABLE = 11_000


class Report(NamedTuple):
    pools: Sequence[PoolImpact]
    nodes: int  # Karpenter's, in the whole cluster
    proposed: bool  # otherwise it is about replacing each node today
    notes: Sequence[str]

    @property
    def replaced(self) -> list[Replaced]:
        return [each for pool in self.pools for each in pool.replaced]


class _Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    folded: bool = False


def as_json(report: Report) -> Json:
    pools = [
        {"name": p.name, "nodes": p.nodes, "atOnce": p.at_once, "replaced": list(map(_node, p.replaced))}
        for p in report.pools
    ]
    return {"nodePools": pools, "notes": list(report.notes)}


def _node(replaced: Replaced) -> Json:
    node = replaced.node
    return {
        "nodeClaim": node.claim,
        "node": node.node or None,
        "instanceType": node.instance_type or None,
        "why": replaced.why,
        "certain": replaced.certain,
        "blockers": [blocker._asdict() for blocker in replaced.blockers],
        "overridden": [blocker._asdict() for blocker in replaced.overridden],
        "terminationGracePeriod": node.grace or None,
        "singletons": list(replaced.singletons),
    }


def print_text(report: Report) -> None:
    out = console()
    out.print(styled(_headline(report), "bold"), end="\n\n")
    for table in _tables(report):
        print_table(table.title, [column.upper() for column in table.columns], table.rows)
    for note in report.notes:
        out.print(styled(f"- {note}", ""))


def as_markdown(report: Report) -> str:
    blocks = [f"### {_escaped(_headline(report))}"]
    for table in _tables(report):
        body = _markdown_table(table)
        folded = f"<details><summary>{table.title} ({len(table.rows):,})</summary>\n\n{body}\n\n</details>"
        blocks.append(folded if table.folded else f"**{table.title}**\n\n{body}")
    blocks.append("\n".join(f"- {_escaped(note)}" for note in report.notes))
    return "\n\n".join(filter(None, blocks))


def _markdown_table(table: _Table) -> str:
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


def _headline(report: Report) -> str:
    replaced, nodes = report.replaced, count(report.nodes, "node")
    blocked = sum(bool(each.blockers) for each in replaced)
    if not report.proposed:
        return f"{blocked:,} of {nodes} could not be replaced today."
    if not replaced:
        return f"Applying this replaces none of {nodes}."
    about = "" if all(each.certain for each in replaced) else "up to "
    held = f" {blocked:,} of them {'is' if blocked == 1 else 'are'} blocked." if blocked else ""
    return f"Applying this replaces {about}{len(replaced):,} of {nodes}.{held}"


def _tables(report: Report) -> Iterator[_Table]:
    replaced = report.replaced
    blockers = Counter(blocker for each in replaced for blocker in each.blockers)
    overridden = Counter((b.kind, b.name, each.node.grace) for each in replaced for b in each.overridden)
    singletons = [(pod, each.node.name) for each in replaced for pod in each.singletons]
    tables = (
        _pools(report),
        _Table("What blocks them", ("Nodes", "Kind", "Name", "Why"), _most_first(blockers.most_common())),
        _Table(
            "Overridden: terminationGracePeriod deletes these pods anyway",
            ("Nodes", "Kind", "Name", "Within"),
            _most_first(overridden.most_common()),
        ),
        _Table("Pods with no other replica", ("Pod", "Node"), sorted(singletons), len(singletons) > 10),
        _Table("Nodes", ("Node", "Pool", "Type", "Blocked by"), _nodes(report), folded=True),
    )
    return (table for table in tables if table.rows)


def _pools(report: Report) -> _Table:
    columns = ["Pool", "Nodes", "Blocked", "At once"] + ["Replaced", "Why"] * report.proposed
    rows = []
    for pool in sorted(report.pools, key=lambda pool: -len(pool.replaced)):
        blocked = sum(bool(each.blockers) for each in pool.replaced)
        numbers = (f"{number:,}" for number in (pool.nodes, blocked, pool.at_once, len(pool.replaced)))
        why = "; ".join(dict.fromkeys(each.why for each in pool.replaced))
        rows.append([pool.name, *numbers, why][: len(columns)])
    return _Table("NodePools", columns, rows)


def _most_first(counts: Sequence[tuple[Sequence[str], int]]) -> list[Sequence[str]]:
    return [(f"{nodes:,}", *cells) for cells, nodes in counts]


def _nodes(report: Report) -> list[Sequence[str]]:
    return [
        (each.node.name, each.node.pool, each.node.instance_type, some([b.name for b in each.blockers]))
        for each in sorted(report.replaced, key=lambda each: not each.blockers)
        if report.proposed or each.blockers
    ]
