"""What AWS would charge. It shares no code with Veneer, whose figures it is there to check."""

from collections.abc import Iterable
from typing import NamedTuple

RATE = 0.7  # what a commitment charges for an instance, as a share of its list price


class Commitment(NamedTuple):
    """A Compute plan; with a family, an EC2 Instance plan; with a type too, regional RIs.

    Regional Linux RIs cover any size of their family, so they are billed as a family plan is.
    """

    dollars: float  # an hour
    family: str = ""
    reserved_type: str = ""
    reserved_count: int = 0


def reserved(count: int, instance_type: str, list_price: float) -> Commitment:
    return Commitment(count * list_price * RATE, instance_type.partition(".")[0], instance_type, count)


class Running(NamedTuple):
    instance_type: str
    spot: bool
    price: float


class Charge(NamedTuple):
    """In $/h, at one moment. AWS settles by the clock hour, which forgives a little more."""

    total: float
    used: float  # of the commitment
    beyond: float  # at list: on-demand instances of the commitment's kind that it had no room for


def charge(instances: Iterable[Running], commitment: Commitment) -> Charge:
    eligible = others = 0.0
    for each in instances:
        if not each.spot and commitment.family in ("", each.instance_type.partition(".")[0]):
            eligible += each.price
        else:
            others += each.price
    used = min(commitment.dollars, eligible * RATE)
    beyond = max(0.0, eligible - used / RATE)
    return Charge(commitment.dollars + beyond + others, used, beyond)
