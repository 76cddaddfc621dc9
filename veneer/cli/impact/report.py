"""The report on a cluster's nodes."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from veneer.cli.impact.page import Page, Table, gaps_json, gaps_table, headline
from veneer.files.source import SourceError
from veneer.karpenter.fields import Json
from veneer.scheduling.impact import PoolImpact, Replaced
from veneer.text import count, some


class Report(NamedTuple):
    pools: Sequence[PoolImpact]
    nodes: int  # Karpenter's, in the whole cluster
    proposed: bool  # otherwise it is about replacing each node today
    notes: Sequence[str]
    gaps: Sequence[SourceError] = ()
    other_nodes: int = 0  # of node groups, Fargate and so on

    @property
    def replaced(self) -> list[Replaced]:
        return [each for pool in self.pools for each in pool.replaced]


def as_json(report: Report) -> Json:
    pools = [
        {
            "name": p.name,
            "nodes": p.nodes,
            "atOnce": p.at_once,
            "replaced": list(map(_node, p.replaced)),
            "mayBeConsolidated": list(map(_node, p.consolidated)),
        }
        for p in report.pools
    ]
    return {
        "nodePools": pools,
        "notes": list(report.notes),
        "unread": gaps_json(report.gaps),
        "otherNodes": report.other_nodes,
    }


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
    as_page(report).print()


def as_markdown(report: Report) -> str:
    return as_page(report).markdown()


def as_page(report: Report) -> Page:
    return Page(_headline(report), _tables(report), report.notes)


def _headline(report: Report) -> str:
    replaced, nodes = report.replaced, count(report.nodes, "node")
    blocked = sum(bool(each.blockers) for each in replaced)
    if not report.proposed:
        return f"{blocked:,} of {nodes} could not be replaced today."
    about = "" if all(each.certain for each in replaced) else "up to "
    held = f" {blocked:,} of them {'is' if blocked == 1 else 'are'} blocked." if blocked else ""
    replaces = f"Applying this replaces {about}{len(replaced):,} of {nodes}.{held}" if replaced else ""
    cheaper = sum(len(pool.consolidated) for pool in report.pools)
    quiet = f"Applying this {'drifts' if cheaper else 'replaces'} none of {nodes}."
    more = f" Karpenter may consolidate {cheaper:,}{' more' * bool(replaced)}." if cheaper else ""
    return headline(replaces, quiet, report.gaps) + more


def _tables(report: Report) -> tuple[Table, ...]:
    replaced = report.replaced
    blockers = Counter(blocker for each in replaced for blocker in each.blockers)
    overridden = Counter((b.kind, b.name, each.node.grace) for each in replaced for b in each.overridden)
    singletons = [(pod, each.node.name) for each in replaced for pod in each.singletons]
    cheaper = Counter((each.node.pool, each.why) for pool in report.pools for each in pool.consolidated)
    return (
        _pools(report),
        gaps_table(report.gaps),
        Table("May be consolidated", ("Nodes", "Pool", "Why"), _most_first(cheaper.most_common())),
        Table("What blocks them", ("Nodes", "Kind", "Name", "Why"), _most_first(blockers.most_common())),
        Table(
            "Overridden: terminationGracePeriod deletes these pods anyway",
            ("Nodes", "Kind", "Name", "Within"),
            _most_first(overridden.most_common()),
        ),
        Table("Pods with no other replica", ("Pod", "Node"), sorted(singletons), len(singletons) > 10),
        Table("Nodes", ("Node", "Pool", "Type", "Blocked by"), _nodes(report), folded=True),
    )


def _pools(report: Report) -> Table:
    columns = ["Pool", "Nodes", "Blocked", "At once"] + ["Replaced", "Why"] * report.proposed
    rows = []
    for pool in sorted(report.pools, key=lambda pool: -len(pool.replaced)):
        blocked = sum(bool(each.blockers) for each in pool.replaced)
        numbers = (f"{number:,}" for number in (pool.nodes, blocked, pool.at_once, len(pool.replaced)))
        why = "; ".join(dict.fromkeys(each.why for each in pool.replaced))
        rows.append([pool.name, *numbers, why][: len(columns)])
    return Table("NodePools", columns, rows)


def _most_first(counts: Sequence[tuple[Sequence[str], int]]) -> list[Sequence[str]]:
    return [(f"{nodes:,}", *cells) for cells, nodes in counts]


def _nodes(report: Report) -> list[Sequence[str]]:
    return [
        (each.node.name, each.node.pool, each.node.instance_type, some([b.name for b in each.blockers]))
        for each in sorted(report.replaced, key=lambda each: not each.blockers)
        if report.proposed or each.blockers
    ]
