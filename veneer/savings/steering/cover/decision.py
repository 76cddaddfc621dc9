"""The cover pools that should exist, each with its limit and its state."""

from collections.abc import Iterator
from typing import NamedTuple

from veneer.karpenter import labels
from veneer.karpenter.nodepool import NodePool
from veneer.savings.commitments.usage import Scope
from veneer.savings.steering.cover import parents, sizing
from veneer.savings.steering.cover.pools import Cover, State, name_for, narrowing, read_cover, template_for
from veneer.savings.steering.cover.sharing import share_out
from veneer.savings.steering.cover.sizing import Candidate
from veneer.savings.steering.problems import Problem, pool_subject
from veneer.savings.steering.situation import Situation
from veneer.times import format_duration

LAST_LAUNCH = 5  # seconds in which Karpenter may still act on the limit from before


class Covers(NamedTuple):
    pools: dict[str, Cover]  # a stored one that is missing here is empty, and can be deleted
    parents: frozenset[str]  # which commitment overlays leave alone
    promised: dict[Scope, float]  # room that their limits allow and they haven't filled
    problems: list[Problem]


def decide_covers(situation: Situation) -> Covers:
    return _Deciding(situation).result()


class _Deciding:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._pools = {pool.name: pool for pool in situation.observed.pools}
        self._stored = {p.name: read_cover(p) for p in self._pools.values() if p.managed and not p.deleting}
        self._asking = {parent.pool.name: parent for parent in parents.asking(situation)}
        self._served = {
            name: parent
            for name, parent in self._asking.items()
            if situation.config.cover.enabled and not (parent.obstacle or situation.config.overlays.disabled)
        }
        self._covers = Covers({}, frozenset(self._served), {}, [])

    def result(self) -> Covers:
        self._covers.problems.extend(self._refusals())
        if not self._situation.config.cover.enabled or self._situation.observed.blind:
            self._covers.pools.update(self._untouched())
            return self._covers
        candidates = [
            found for cover in (*self._stored.values(), *self._new()) if (found := self._review(cover))
        ]
        caps = {name: parent.vcpus for name, parent in self._served.items()}
        shares = share_out(candidates, list(self._covers.pools.values()), caps, self._situation)
        for cover, reason in shares.shedding:
            self._shed(cover, reason)
        for cover in shares.active:
            self._keep(cover)
        self._covers.promised.update(shares.promised)
        return self._covers

    def _refusals(self) -> Iterator[Problem]:
        enabled = self._situation.config.cover.enabled
        for pool, _, obstacle in self._asking.values():
            if obstacle or not enabled:
                message = f"It gets no cover pool: {obstacle or 'cover.enabled is false'}."
                yield Problem(pool_subject(pool), "NoCover", message)
        for name in () if enabled else self._stored:
            message = "Nothing keeps it, as cover.enabled is false. Set it, or run `veneer cleanup`."
            yield Problem(pool_subject(self._pools[name]), "CoverAbandoned", message)

    def _untouched(self) -> Iterator[tuple[str, Cover]]:
        """Nothing is written to these. They lose their discount, which nobody would be keeping true."""
        for name, cover in self._stored.items():
            reason = self._situation.observed.blind or "cover.enabled is false"
            state = cover.state if cover.state is State.SHEDDING else State.PAUSED
            yield name, cover._replace(state=state, reason=reason)

    def _new(self) -> Iterator[Cover]:
        situation, scopes = self._situation, self._situation.usage.balances
        kept = {(cover.parent, cover.scope) for cover in self._stored.values()}
        taken = set(self._stored)
        unreadable = {item.name for item in situation.observed.unreadable}
        for pool, _, _ in self._served.values():
            for scope in sorted(scopes):
                narrower = narrowing(pool, scope, situation.config.cover.max_node_cpu)
                if (pool.name, scope) in kept or parents.why_not(pool, scope, situation):
                    continue
                if not parents.launchable(pool, scope, narrower, situation):
                    continue
                name = name_for(
                    pool.name, scope, taken, alone=len(situation.usage.by_zone(scope.target)) == 1
                )
                if len(name) > labels.MAX_VALUE_LENGTH:
                    self._refuse(
                        pool, f"the name {name} would pass {labels.MAX_VALUE_LENGTH} characters", scope
                    )
                elif name in unreadable or (name in self._pools and not self._pools[name].managed):
                    self._refuse(pool, f"NodePool {name} is someone else's. Rename or delete it", scope)
                elif name not in self._pools:
                    taken.add(name)
                    yield Cover(name, pool.name, scope, {}, {}, None)

    def _refuse(self, pool: NodePool, why: str, scope: Scope) -> None:
        self._covers.problems.append(
            Problem(pool_subject(pool), "NoCover", f"It gets no cover for {scope}: {why}.")
        )

    def _review(self, cover: Cover) -> Candidate | None:
        """Settles a pool that sheds or waits. Returns one whose limit follows its commitment."""
        situation, scope = self._situation, cover.scope
        cover = cover._replace(holds=situation.vcpus(situation.nodes(cover.name)))
        parent, types = self._pools.get(cover.parent), []
        if parent:
            cover = cover._replace(disruption=parent.spec.get("disruption") or {})
        if parent and scope:
            narrower = narrowing(parent, scope, self._largest(cover, parent))
            # A template that can launch nothing would drift every node at once, so the old one stays.
            if (types := parents.launchable(parent, scope, narrower, situation)) and not parent.static:
                template = template_for(parent, narrower, cover.template or None)
                cover = cover._replace(template=template, weight=parent.spec.get("weight"))
        if any(item.name == cover.parent for item in situation.observed.unreadable):
            self._hold(cover, "its parent can't be read")
        elif reason := self._unwanted(cover, parent, bool(types)):
            self._shed(cover, reason)
        elif situation.paused:
            self._pause(cover)
        elif scope and situation.observed.usage is None:
            self._keep(cover._replace(reason="commitments were not read"))
        elif scope and self._is_gone(scope):
            self._shed(cover, "the commitment is gone")
        elif scope and (doubt := situation.usage.doubt_about(scope.target, situation.now)):
            self._hold(cover, doubt)
        else:
            return sizing.candidate(cover, types, situation)
        return None

    def _largest(self, cover: Cover, parent: NodePool) -> int:
        """A lower cap would drift the larger nodes, so it waits until they have gone."""
        situation, largest = self._situation, self._situation.config.cover.max_node_cpu
        claims = situation.claims[cover.name]
        if all(claim.instance_type and situation.vcpus([claim]) <= largest for claim in claims):
            return largest
        key = parent.provider.keys[labels.CPU]
        caps = (
            [r.bounds[1] for r in self._pools[cover.name].listed if r[:2] == (key, "Lt")]
            if cover.template
            else []
        )
        return max(
            [largest, *caps[-1:], *(situation.vcpus([claim]) for claim in claims if claim.instance_type)]
        )

    def _unwanted(self, cover: Cover, parent: NodePool | None, can_launch: bool) -> str:
        if self._situation.config.overlays.disabled:
            return "overlays.disabled is set"
        if parent is None or parent.deleting:
            return "its parent is deleted"
        if cover.parent not in self._served:
            asking = self._asking.get(cover.parent)
            return f"its parent can't have cover: {asking.obstacle}" if asking else "its parent has opted out"
        if cover.scope is None:
            return "its commitment is not known"
        return parents.why_not(parent, cover.scope, self._situation) or (
            "" if can_launch else "its parent launches nothing that the commitment covers"
        )

    def _is_gone(self, scope: Scope) -> bool:
        usage, now = self._situation.usage, self._situation.now
        moved = not usage.doubt_about(scope.target, now) and scope.zone not in usage.by_zone(scope.target)
        return moved or usage.is_gone(scope.target, now)

    def _pause(self, cover: Cover) -> None:
        if cover.state is State.SHEDDING:
            self._keep(cover._replace(reason="it was shedding when Veneer was paused"))
        else:
            launching = any(not claim.instance_type for claim in self._situation.claims[cover.name])
            limit = cover.limit if launching else cover.holds
            self._keep(cover._replace(limit=limit, state=State.PAUSED, since=None, reason="paused"))

    def _hold(self, cover: Cover, doubt: str) -> None:
        now = self._situation.now
        since = min(now, cover.since or now)
        left = since + self._situation.config.overlays.stale_grace - now
        if left <= 0 or cover.state is State.SHEDDING:
            self._shed(cover, doubt)
        else:
            reason = f"held for another {format_duration(left)}: {doubt}"
            state = State.PAUSED if self._situation.paused else State.HELD
            self._keep(cover._replace(state=state, since=since, reason=reason))

    def _shed(self, cover: Cover, reason: str) -> None:
        now, stored = self._situation.now, self._stored.get(cover.name)
        closed = stored and stored.state is State.SHEDDING and not stored.limit and not stored.holds
        if not (closed and (cover.since or now) + LAST_LAUNCH <= now) or self._situation.claims[cover.name]:
            self._keep(cover.shedding(reason, now))

    def _keep(self, cover: Cover) -> None:
        stored = self._stored.get(cover.name)
        if stored is None and not cover.limit:
            return
        # With a limit between 0 and its use, Karpenter can't even replace a node.
        in_use = max(cover.holds, stored.holds if stored else 0)
        self._covers.pools[cover.name] = cover._replace(limit=cover.limit and max(cover.limit, in_use))
