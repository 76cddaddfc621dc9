"""What AWS would charge. It shares no code with Veneer, whose figures it is there to check."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

RATE = 0.7  # what a commitment charges for an instance, as a share of its list price


class Running(NamedTuple):
    instance_type: str
    spot: bool
    price: float
    zone: str = ""


class Commitment(NamedTuple):
    """A Compute plan; with a family, an EC2 Instance plan; with a type too, RIs.

    Regional Linux RIs cover any size of their family, so they are billed as a family plan is.
    Zonal RIs cover only their own type, in their own zone.
    """

    dollars: float  # an hour
    family: str = ""
    reserved_type: str = ""
    reserved_count: int = 0
    zone: str = ""

    def covers(self, instance: Running) -> bool:
        if instance.spot:
            return False
        if self.zone:
            return (instance.instance_type, instance.zone) == (self.reserved_type, self.zone)
        return self.family in ("", instance.instance_type.partition(".")[0])


def reserved(count: int, instance_type: str, list_price: float, zone: str = "") -> Commitment:
    family = instance_type.partition(".")[0]
    return Commitment(count * list_price * RATE, family, instance_type, count, zone)


class Charge(NamedTuple):
    """In $/h, at one moment. AWS settles by the clock hour, which forgives a little more."""

    total: float
    committed: float
    used: float  # of what is committed
    beyond: float  # at list: on-demand instances of a commitment's kind that it had no room for


def charge(instances: Iterable[Running], commitments: Collection[Commitment]) -> Charge:
    """AWS applies the narrowest commitment first: zonal RIs, then those of a family, then Compute plans."""
    running = list(instances)
    unpaid = [each.price for each in running]
    used = 0.0
    for commitment in sorted(commitments, key=lambda each: (not each.zone, not each.family)):
        left = commitment.dollars
        for index, instance in enumerate(running):
            if commitment.covers(instance):
                drawn = min(left, unpaid[index] * RATE)
                left -= drawn
                unpaid[index] -= drawn / RATE
        used += commitment.dollars - left
    committed = sum(each.dollars for each in commitments)
    beyond = sum(
        dollars
        for instance, dollars in zip(running, unpaid, strict=True)
        if any(each.covers(instance) for each in commitments)
    )
    return Charge(committed + sum(unpaid), committed, used, max(0.0, beyond))
