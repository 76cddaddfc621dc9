"""All that `veneer savings` knows of the present."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from veneer.savings.accounting.fleet import Member, combined
from veneer.savings.accounting.idle import Statement, statement
from veneer.savings.accounting.recovery import Outlook, recoverable
from veneer.savings.commitments.usage import Usage


class Review(NamedTuple):
    usage: Usage
    money: Statement
    outlook: Outlook | None  # None without nodes, or while the figures are in doubt
    contexts: Sequence[str]  # of the clusters that the outlook counts
    left_out: Mapping[str, str]  # the other contexts, and why

    @property
    def empty(self) -> float:
        """The $/h of empty places in capacity reservations."""
        return sum((each.dollars for each in self.usage.empty_capacity), 0.0)

    @property
    def idle(self) -> float | None:
        """The idle $/h, including the empty places in capacity reservations.

        AWS bills an empty place as if an instance ran in it, and a plan may pay for that. Without them in
        this total, reserving capacity and leaving it empty would seem to lower the waste.
        """
        return None if self.money.idle is None else self.money.idle + self.empty

    def recovered(self, context: str | None = None) -> float | None:
        """The $/h by which the bill of one cluster would fall, or that of all of them."""
        if self.outlook is None:
            return None
        return sum((r.dollars for r in self.outlook.recoveries if context in (None, r.context)), 0.0)

    def taken(self, context: str) -> float:
        """The $/h of idle commitments that one cluster would use. In all, no more than is idle."""
        recoveries = self.outlook.recoveries if self.outlook else ()
        return sum((each.takes for each in recoveries if each.context == context), 0.0)


def review(members: Sequence[Member], unread: Mapping[str, str], has_nodes: bool, now: float) -> Review:
    usage = combined(members, now)
    money, counted, left_out = statement(usage, now), [], dict(unread)
    if not (has_nodes and money.sound):
        return Review(usage, money, None, [], left_out)
    clusters: dict[object, str] = {}
    for member in members:
        # Two contexts may lead to one cluster. Only then do their pools have the same uids.
        identity = frozenset(pool.uid for pool in member.observed.pools if pool.uid) or member.context
        if not statement(member.usage, now).sound:
            left_out[member.context] = " ".join(member.usage.doubts(now)) or "Its figures are incomplete."
        elif clusters.setdefault(identity, member.context) == member.context:
            counted.append(member)
    twins = [
        f"Context {member.context} is a cluster that is counted under another name."
        for member in members
        if member.context not in {*left_out, *clusters.values()}
    ]
    usage = usage._replace(notes=(*usage.notes, *twins))
    return Review(usage, money, recoverable(counted, usage, now), list(clusters.values()), left_out)
