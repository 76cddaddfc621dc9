"""What `impact` reads: a change from files, and from the cluster its pools, nodes and pods."""

from collections.abc import Callable, Container, Iterator, Sequence
from typing import TypeVar

from veneer.cli.progress import Progress
from veneer.clients.kubernetes import (
    EC2NODECLASSES,
    NODECLAIMS,
    NODEPOOLS,
    NODES,
    PDBS,
    PODS,
    Cluster,
    Resource,
)
from veneer.errors import InputError
from veneer.files.documents import Document
from veneer.karpenter.fields import Json, SchemaError, field
from veneer.karpenter.unreadable import Unreadable, read_all
from veneer.repository.manifests import nodepools_in, of_kind, parsed, read_manifests
from veneer.scheduling.blockers import Tenants
from veneer.scheduling.impact import Change, Pool, parse_pool
from veneer.scheduling.pdbs import parse_pdb
from veneer.scheduling.running import RunningNode, parse_running
from veneer.text import quote

T = TypeVar("T")


def read_change(paths: Sequence[str]) -> Change:
    documents = read_manifests(paths)
    change = Change(
        _by_name(nodepools_in(documents), parse_pool), _by_name(of_kind(documents, "EC2NodeClass"), _spec)
    )
    if not (change.pools or change.classes):
        raise InputError(f"no NodePool or EC2NodeClass found in {', '.join(paths)}.")
    return change


def _by_name(documents: list[Document], parse: Callable[[Json], T]) -> dict[str, T]:
    found: dict[str, T] = {}
    for document in documents:
        name, value = parsed(document, _name), parsed(document, parse)
        if found.setdefault(name, value) != value:
            problem = f"{quote(name)} is defined twice, differently. Give only what goes to this cluster."
            raise document.source.error(document.line_of("metadata.name"), problem)
    return found


def _name(raw: Json) -> str:
    if not (name := field(raw, "metadata.name", str)):
        raise SchemaError("metadata.name", "is required")
    return name


def _spec(raw: Json) -> Json:
    return field(raw, "spec", dict)


class Reader:
    """Lists page by page, and keeps only what is parsed from each."""

    def __init__(self, cluster: Cluster, progress: Progress) -> None:
        self._cluster, self._progress = cluster, progress

    def pools(self) -> tuple[dict[str, Pool], list[Unreadable]]:
        pools, unreadable = read_all(self._list(NODEPOOLS), parse_pool)
        return {pool.parsed.name: pool for pool in pools}, unreadable

    def classes(self) -> dict[str, Json]:
        return {_name(raw): _spec(raw) for raw in self._list(EC2NODECLASSES)}

    def nodes(self) -> list[RunningNode]:
        claims = {each.name: each for each in map(parse_running, self._list(NODECLAIMS))}
        for raw in self._list(NODES):
            if claim := claims.get(_name(raw)):
                claims[claim.name] = claim.joined(raw)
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
