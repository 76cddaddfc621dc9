"""Says when an update makes Karpenter replace running nodes, which `kubectl apply` doesn't."""

from collections.abc import Iterator

from veneer.karpenter import nodeclass
from veneer.karpenter.fields import field
from veneer.policy.cover_pools import parent_name
from veneer.policy.findings import Finding, warning
from veneer.policy.known import Known
from veneer.policy.subject import Other, Subject
from veneer.scheduling.drift import class_changes, narrowed, template_changes
from veneer.text import clip, count, some

ID = "drift"


def check(subject: Subject) -> Iterator[Finding]:
    pool, stored = subject.reach.pool, subject.stored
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
    covers = [pool.name for pool in known.pools.values() if parent_name(pool) == name]
    return sum(known.nodes.get(each, 0) for each in (name, *covers))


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
