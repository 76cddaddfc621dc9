"""What `impact` reads from a cluster: its pools, nodes and pods."""

from collections.abc import Container, Iterator, Sequence

from veneer.cli.impact.report import Report
from veneer.cli.progress import Progress
from veneer.clients.kubernetes import (
    EC2NODECLASSES,
    NODECLAIMS,
    NODEOVERLAYS,
    NODEPOOLS,
    NODES,
    PDBS,
    PODS,
    ApiError,
    Cluster,
    Resource,
)
from veneer.errors import InputError
from veneer.files.catalog import load_catalog
from veneer.files.source import SourceError
from veneer.karpenter.fields import Json, field
from veneer.karpenter.labels import NODEPOOL
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.unreadable import Unreadable, read_all, read_overlay
from veneer.repository.comparison import InCluster, one_of_each, with_base, with_cluster
from veneer.repository.proposal import Proposal, read_proposal
from veneer.scheduling.blockers import Tenants
from veneer.scheduling.causes import Pool, parse_pool
from veneer.scheduling.impact import Change, as_things_are, held_in_cover, on_nodes
from veneer.scheduling.pdbs import parse_pdb
from veneer.scheduling.running import RunningNode, parse_running
from veneer.text import count


def read_change(paths: Sequence[str]) -> Change:
    """For `of_applying`. Raises for anything that can't be read."""
    proposal = one_of_each(read_proposal(paths))
    for gap in proposal.gaps:
        raise gap
    return Change(
        {p.found.name: p.parsed for p in proposal.pools}, {c.found.name: c.parsed for c in proposal.classes}
    )


def assess(
    reader: "Reader", before: Proposal | None, after: Proposal | None, prune: bool, now: float
) -> Report:
    """`before` is the same files at another revision. Without it, they are compared with what is stored."""
    (stored, unreadable), nodes = reader.pools(), reader.nodes()
    notes, gaps = [f"{item}. Its nodes are left out." for item in unreadable], list[SourceError]()
    if after:
        for item in unreadable:
            if any(each.found.name == item.name for each in after.pools):
                raise InputError(f"the stored {item}, so what replacing it does can't be told.")
        held = held_in_cover(stored, nodes, load_catalog())
        if before:
            effects, remarks, gaps = with_base(before, after, prune, held)
        else:
            classes = reader.classes() if after.classes else {}
            overlays = reader.overlays() if after.overlays else {}
            effects, remarks, gaps = with_cluster(after, InCluster(stored, classes, overlays, held), prune)
        pools, notes = on_nodes(effects, stored, nodes, now), notes + remarks
    else:
        pools = as_things_are(stored, nodes, now)
    if names := {each.node.node for pool in pools for each in pool.replaced if each.node.node}:
        tenants = reader.tenants(names, now)
        pools = [pool.among(tenants) for pool in pools]
    if others := reader.other_nodes:
        notes.append(
            f"Not counted, as not Karpenter's: {count(others, 'node')}, such as those of node groups."
        )
    return Report(pools, len(nodes), after is not None, notes, gaps, others)


class Reader:
    """Lists page by page, and keeps only what is parsed from each."""

    def __init__(self, cluster: Cluster, progress: Progress) -> None:
        self._cluster, self._progress = cluster, progress
        self.other_nodes = 0  # once `nodes` has read them

    def pools(self) -> tuple[dict[str, Pool], list[Unreadable]]:
        pools, unreadable = read_all(self._list(NODEPOOLS), parse_pool)
        return {pool.parsed.name: pool for pool in pools}, unreadable

    def classes(self) -> dict[str, Json]:
        return {raw["metadata"]["name"]: field(raw, "spec", dict) for raw in self._list(EC2NODECLASSES)}

    def overlays(self) -> dict[str, Overlay]:
        """Without the CRD, or the right to list them, each in the files counts as new."""
        try:
            return {overlay.name: overlay for overlay in map(read_overlay, self._list(NODEOVERLAYS))}
        except ApiError as error:
            if error.status in (403, 404):
                return {}
            raise

    def nodes(self) -> list[RunningNode]:
        claims = {each.name: each for each in map(parse_running, self._list(NODECLAIMS))}
        for raw in self._list(NODES):
            if claim := claims.get(raw["metadata"]["name"]):
                claims[claim.name] = claim.joined(raw)
            elif NODEPOOL not in field(raw, "metadata.labels", dict):
                self.other_nodes += 1
        return list(claims.values())

    def tenants(self, nodes: Container[str], now: float) -> Tenants:
        """Every pod is read, because whether one is the only replica depends on all the others."""
        tenants = Tenants(nodes, map(parse_pdb, self._list(PDBS)), now)
        for pod in self._list(PODS):
            tenants.add(pod)
        return tenants

    def _list(self, resource: Resource) -> Iterator[Json]:
        read = 0
        self._progress.text = doing = f"Reading {resource.plural}"
        for page in self._cluster.pages(resource):
            items = page.get("items") or ()
            read += len(items)
            self._progress.text = (
                f"{doing}: {read:,} of {read + page['metadata'].get('remainingItemCount', 0):,}"
            )
            yield from items
