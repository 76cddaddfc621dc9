"""The report when there is no cluster: which of each pool's nodes a change would replace."""

from collections.abc import Sequence
from typing import NamedTuple

from veneer.cli.impact.page import Page, Table, gaps_json, gaps_table, headline
from veneer.files.source import SourceError
from veneer.karpenter.fields import Json
from veneer.policy.extent import Extent, PoolExtent
from veneer.text import count, quote


class PoolReport(NamedTuple):
    pools: Sequence[PoolExtent]
    notes: Sequence[str]
    gaps: Sequence[SourceError]


def as_json(report: PoolReport) -> Json:
    pools = [
        {
            "name": each.effect.after.parsed.name or None,
            "nodeClass": each.effect.after.node_class or None,
            "definedIn": each.effect.where,
            "replaces": list(map(_extent, each.replaces)),
            "mayConsolidate": [extent.cause.why for extent in each.consolidates],
            "mostNodes": each.most_nodes,
        }
        for each in report.pools
    ]
    return {"nodePools": pools, "notes": list(report.notes), "unread": gaps_json(report.gaps)}


def _extent(extent: Extent) -> Json:
    cause = extent.cause
    return {"nodes": extent.nodes, "instanceTypes": extent.types, "why": cause.why, "certain": cause.certain}


def as_page(report: PoolReport) -> Page:
    replaced = [(*_named(p), _nodes(each), each.cause.why) for p in report.pools for each in p.replaces]
    cheaper = [(*_named(pool), each.cause.why) for pool in report.pools for each in pool.consolidates]
    tables = (
        Table("Replaced", ("Pool", "Defined in", "Nodes", "Why"), replaced),
        Table("May be consolidated", ("Pool", "Defined in", "Why"), cheaper),
        gaps_table(report.gaps),
    )
    return Page(_headline(report), tables, report.notes)


def _named(pool: PoolExtent) -> tuple[str, str]:
    after = pool.effect.after
    return after.parsed.name or f"any of EC2NodeClass {quote(after.node_class)}", pool.effect.where


def _nodes(extent: Extent) -> str:
    return extent.nodes if extent.cause.certain else f"possibly {extent.nodes}"


def _headline(report: PoolReport) -> str:
    pools, hit = count(len(report.pools), "NodePool"), [pool for pool in report.pools if pool.replaces]
    sure = all(any(each.cause.certain for each in pool.replaces) for pool in hit)
    replaces = f"This change {'replaces' if sure else 'may replace'} nodes in {len(hit):,} of {pools}."
    cheaper = sum(bool(pool.consolidates) for pool in report.pools)
    quiet = f"This change {'drifts' if cheaper else 'replaces'} nodes in none of {pools}."
    more = f" Karpenter may consolidate nodes in {cheaper:,}." if cheaper else ""
    return headline(replaces if hit else "", quiet, report.gaps) + more
