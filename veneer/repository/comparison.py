"""What a proposal changes, for each pool: against a cluster, or the same files at another revision."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from veneer.files.source import SourceError
from veneer.karpenter.fields import Json
from veneer.karpenter.overlay import Overlay
from veneer.policy.consequences import consolidation, shedding
from veneer.repository.found import Found, at
from veneer.repository.placeholders import PLACEHOLDER
from veneer.repository.proposal import Proposal, Proposed, undecided
from veneer.repository.scopes import scopes_of
from veneer.scheduling import drift
from veneer.scheduling.causes import Cause, Pool, Way, drift_causes
from veneer.scheduling.impact import Effect
from veneer.text import quote, some

T = TypeVar("T")


class InCluster(NamedTuple):
    pools: Mapping[str, Pool]
    classes: Mapping[str, Json]  # their specs
    overlays: Mapping[str, Overlay]
    held: Mapping[str, int]  # vCPUs in the cover pools of each parent


class Comparison(NamedTuple):
    effects: list[Effect]
    notes: list[str]
    gaps: list[SourceError]


def one_of_each(proposal: Proposal) -> Proposal:
    """As one cluster would get it. Raises if two objects of one name differ."""
    gaps = list(proposal.gaps)

    def distinct(objects: list[Proposed[T]]) -> list[Proposed[T]]:
        first: dict[str, Proposed[T]] = {}
        for each in objects:
            found, name = each.found, quote(each.found.name)
            place = found.locate("metadata.name")
            if PLACEHOLDER.search(found.name):
                gaps.append(SourceError(place, f"the name {name} holds a placeholder.", fatal=False))
            elif first.setdefault(found.name, each).parsed != each.parsed:
                if not found.alternative:
                    units = " and ".join(dict.fromkeys((first[found.name].found.unit, found.unit)))
                    problem = f"{name} is defined twice, differently, in {units}."
                    raise SourceError(place, f"{problem} Give only what goes to this cluster.")
                gaps.append(SourceError(place, f"{name} differs as {found.unit} renders it.", fatal=False))
        return list(first.values())

    pools, classes, overlays = (
        distinct(proposal.pools),
        distinct(proposal.classes),
        distinct(proposal.overlays),
    )
    return proposal._replace(pools=pools, classes=classes, overlays=overlays, gaps=gaps)


def with_cluster(proposal: Proposal, cluster: InCluster, prune: bool) -> Comparison:
    """`proposal` has one object of each name."""
    pools = {each.found.name: each for each in proposal.pools}
    classes = {each.found.name: each for each in proposal.classes}
    changes = {
        name: _class_changes(cluster.classes[name], new.parsed, undecided(new.found))
        for name, new in classes.items()
        if name in cluster.classes
    }
    theirs = {name: overlay for name, overlay in cluster.overlays.items() if not overlay.ours}
    overlays = ({} if prune else theirs) | {each.found.name: each.parsed for each in proposal.overlays}
    stored = {name: pool for name, pool in cluster.pools.items() if not pool.parsed.managed}
    absent = sorted(name for name, pool in stored.items() if name not in pools and not pool.parsed.deleting)
    effects = []
    for name, before in (stored | {n: p.parsed for n, p in pools.items() if n not in stored}).items():
        held = cluster.held.get(name, 0)
        if prune and name in absent:
            effects.append(_deleted(before, held))
            continue
        after, vague = (pools[name].parsed, undecided(pools[name].found)) if name in pools else (before, ())
        causes = [
            *drift_causes(before, after, changes.get(after.node_class, ()), vague),
            *filter(None, [shedding(before.parsed, after.parsed, held)]),
            *consolidation(before, after, theirs.values(), overlays.values()),
        ]
        if causes or name in pools or after.node_class in classes:
            effects.append(Effect(before, after, causes))
    notes = [
        # This is also what the wrong context looks like.
        *_listed("Not in the cluster yet: NodePool", sorted(pools.keys() - cluster.pools.keys())),
        *_listed("Not in the cluster yet: EC2NodeClass", sorted(classes.keys() - cluster.classes.keys())),
        *_listed("In the cluster but not in these files: NodePool", absent, _pruning(prune)),
    ]
    problem = "an Auto Mode NodeClass is not compared with the cluster. --base tells whether it has changed."
    uncompared = [SourceError(each.place, problem, fatal=False) for each in proposal.auto_mode_classes]
    return Comparison(effects, notes, proposal.gaps + uncompared)


def with_base(
    before: Proposal, after: Proposal, prune: bool, held: Mapping[str, int] | None = None
) -> Comparison:
    """A repository may serve many clusters, so a name can have an effect for each place that defines it."""
    effects, removed, added = [], [], []
    for old, new in _paired(before.pools, after.pools):
        vcpus = None if held is None or not old else held.get(old.found.name, 0)
        if old and new:
            causes = [
                *drift_causes(old.parsed, new.parsed, _of_class(old, new, before, after), _vague(old, new)),
                *filter(None, [shedding(old.parsed.parsed, new.parsed.parsed, vcpus)]),
                *consolidation(old.parsed, new.parsed, _overlays(old, before), _overlays(new, after)),
            ]
            effects.append(Effect(old.parsed, new.parsed, causes, new.found.unit))
        elif old:
            removed.append(old.found.name)
            effect = _deleted(old.parsed, vcpus) if prune else Effect(old.parsed, old.parsed, [])
            effects.append(effect._replace(where=old.found.unit))
        elif new:
            added.append(new.found.name)
    vague = sorted({each.name for each in after.templates if undecided(each)})
    notes = [
        *_listed("New: NodePool", added),
        *_listed("No longer in these files: NodePool", removed, _pruning(prune)),
        *_listed("Placeholders that read as before are taken to be unchanged, in", vague),
    ]
    return Comparison(
        [*effects, *_of_lone_classes(before, after)],
        notes,
        [*after.gaps, *_changed_auto_mode_classes(before, after)],
    )


def _changed_auto_mode_classes(before: Proposal, after: Proposal) -> Iterator[SourceError]:
    for new in after.auto_mode_classes:
        named = [old for old in before.auto_mode_classes if old.name == new.name]
        earlier = [old for old in named if old.unit == new.unit] or named
        if any(old.value.get("spec") != new.value.get("spec") for old in earlier):
            yield SourceError(
                new.place, "this Auto Mode NodeClass has changed, which may replace all its nodes."
            )


def _of_lone_classes(before: Proposal, after: Proposal) -> Iterator[Effect]:
    """A class whose pools are kept elsewhere still replaces their nodes."""
    used = {id(_class_of(pool, after)) for pool in after.pools}
    for old, new in _paired(before.classes, after.classes):
        if old and new and id(new) not in used:
            pool = Pool.using(new.found.name)
            if causes := list(
                drift_causes(pool, pool, _class_changes(old.parsed, new.parsed, undecided(new.found)))
            ):
                yield Effect(pool, pool, causes, new.found.unit)


def _paired(
    before: Sequence[Proposed[T]], after: Sequence[Proposed[T]]
) -> Iterator[tuple[Proposed[T] | None, Proposed[T] | None]]:
    """By name and place. One that has moved is compared with each of its name that has left its place."""
    old, new = ({(each.found.name, each.found.unit): each for each in side} for side in (before, after))
    moved = defaultdict(list)
    for key in new.keys() - old.keys():
        moved[new[key].found.name].append(key)
    matched = set(old)
    for key, each in old.items():
        successors = [key] if key in new else sorted(moved[each.found.name])
        matched.update(successors)
        yield from ((each, new[successor]) for successor in successors)
        if not successors and not each.found.alternative:
            yield each, None
    yield from (
        (None, each) for key, each in new.items() if key not in matched and not each.found.alternative
    )


def _nearest(found: Found, candidates: Sequence[Proposed[T]]) -> list[Proposed[T]]:
    for scope in scopes_of(found):
        if within := [each for each in candidates if scope in scopes_of(each.found)]:
            return within
    return []


def _classes_of(pool: Proposed[Pool], side: Proposal) -> list[Proposed[Json]]:
    return _nearest(pool.found, [each for each in side.classes if each.found.name == pool.parsed.node_class])


def _class_of(pool: Proposed[Pool], side: Proposal) -> Proposed[Json] | None:
    """None if there are two that it could mean: each is then compared by itself."""
    return found[0] if len(found := _classes_of(pool, side)) == 1 else None


def _of_class(
    old: Proposed[Pool], new: Proposed[Pool], before: Proposal, after: Proposal
) -> list[drift.Change]:
    if not (now := _class_of(new, after)):
        return []
    then = _classes_of(old, before)
    changes = (_class_changes(each.parsed, now.parsed, undecided(now.found)) for each in then)
    return [change for each in changes for change in each]


def _overlays(pool: Proposed[Pool], side: Proposal) -> list[Overlay]:
    rendered = [each.parsed for each in side.overlays if each.found.unit == pool.found.rendering]
    return rendered or [each.parsed for each in side.overlays]


def _vague(old: Proposed[Pool], new: Proposed[Pool]) -> list[str]:
    """The placeholders that read differently."""
    then, now = (each.found.written or each.found.value for each in (old, new))
    paths = dict.fromkeys((*old.found.unknown, *new.found.unknown))
    return [path for path in paths if at(then, path) != at(now, path)]


def _class_changes(old: Json, new: Json, vague: Sequence[str]) -> list[drift.Change]:
    changes = drift.class_changes(old, new)
    return [change._replace(certain=False) if change.path in vague else change for change in changes]


def _deleted(pool: Pool, held: int | None) -> Effect:
    causes = [
        Cause("its pool is deleted", way=Way.DELETION),
        *filter(None, [shedding(pool.parsed, None, held)]),
    ]
    return Effect(pool, pool, causes)


def _pruning(prune: bool) -> str:
    return " Counted as deleted." if prune else " Deleting a pool drains its nodes, which --prune counts."


def _listed(label: str, names: Sequence[str], more: str = "") -> Iterator[str]:
    if names:
        yield f"{label} {some(list(dict.fromkeys(names)), 6)}.{more}"
