"""Says when an update makes Karpenter replace running nodes, which `kubectl apply` doesn't."""

from collections.abc import Iterator

from veneer.karpenter import nodeclass
from veneer.karpenter.fields import field
from veneer.karpenter.nodepool import NodePool
from veneer.policy.consequences import shedding
from veneer.policy.cover_pools import parent_name
from veneer.policy.findings import Finding, warning
from veneer.policy.known import Known
from veneer.policy.subject import Other, Subject, annotation_path
from veneer.preferences.cover import COVER_CPU
from veneer.scheduling.drift import class_changes, narrowed, template_changes
from veneer.text import clip, count, some

ID = "drift"


def check(subject: Subject) -> Iterator[Finding]:
    pool, stored = subject.reach.pool, subject.stored
    if stored and stored.annotations and (covers := _covers_of(pool.name, subject.known)):
        yield from _of_cover(stored, pool, covers, subject.known)
    if not stored or not subject.known.nodes or stored.spec.get("template") == pool.spec.get("template"):
        return
    if not (nodes := _nodes_of(pool.name, subject.known)):
        return
    if paths := template_changes(stored.spec, pool.spec):
        yield warning(ID, paths[0], f"changing {some(paths, 2)} replaces the pool's {count(nodes, 'node')}.")
    elif narrower := narrowed(stored, pool, subject.reach.catalog):
        path, key = pool.path(pool.listed.index(narrower[0])), clip(narrower[0].key.rpartition("/")[2])
        message = f"narrowing {path} ({key}) replaces up to {count(nodes, 'node')}."
        yield warning(ID, path, f"{message} See `veneer impact`.")


def _nodes_of(name: str, known: Known) -> int:
    """A change to a pool's template reaches its cover pools."""
    return sum(known.nodes.get(each, 0) for each in (name, *(pool.name for pool in _covers_of(name, known))))


def _covers_of(name: str, known: Known) -> list[NodePool]:
    return [pool for pool in known.pools.values() if parent_name(pool) == name]


def _of_cover(
    stored: NodePool, pool: NodePool | None, covers: list[NodePool], known: Known
) -> Iterator[Finding]:
    held = sum(cover.managed.cpu for cover in covers if cover.managed)
    nodes = sum(known.nodes.get(cover.name, 0) for cover in covers)
    if nodes and (cause := shedding(stored, pool, held or None)):
        shed = f"{'' if cause.certain else 'up to '}{count(nodes, 'node')}"
        message = f"this sheds {shed} of {some([cover.name for cover in covers])}: {cause.why}."
        yield warning(ID, annotation_path(COVER_CPU), message)


def check_deletion(stored: NodePool, known: Known) -> Iterator[Finding]:
    """Only ever warnings: nothing may stand in the way of a deletion."""
    if nodes := known.nodes.get(stored.name):
        message = f"deleting the pool drains its {count(nodes, 'node')} at once, whatever its budgets allow."
        yield warning(ID, "metadata.name", message)
    yield from _of_cover(stored, None, _covers_of(stored.name, known), known)


def _check_class(other: Other) -> Iterator[Finding]:
    if not other.stored:
        return
    known, name = other.known, field(other.raw, "metadata.name", str)
    changes = class_changes(field(other.stored, "spec", dict), field(other.raw, "spec", dict))
    running = {pool.name: nodes for pool in known.pools_of(name) if (nodes := known.nodes.get(pool.name))}
    if not changes or (not running and (known.pools or known.every_class)):
        return
    paths = [change.path for change in changes if change.certain == changes[0].certain]
    whose = f"the {count(sum(running.values()), 'node')} of {some([*running])}" if running else "its nodes"
    verb = "replaces" if changes[0].certain else "may replace"
    yield warning(ID, paths[0], f"changing {some(paths, 2)} {verb} {whose}.")


OTHER_KINDS = {nodeclass.KIND: _check_class}
