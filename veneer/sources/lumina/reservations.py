"""Reserved Instances, from Lumina's series.

Lumina tells which types and zones have RIs, but counts them only by family, and matches them only by exact
type. So each count here is the least that is known, and other sizes are then charged to it as AWS would.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from veneer.config import Config
from veneer.karpenter.instance_type import family_of
from veneer.savings.commitments.billing import Commitment, Demand, Product, bill
from veneer.savings.commitments.flexibility import units
from veneer.savings.commitments.usage import (
    BY_RESERVATION,
    REGIONAL,
    SPOT,
    Balance,
    Group,
    Scope,
    reservation,
)
from veneer.sources.lumina.series import Labels, Readings, account_of, is_own, lowest, region_of
from veneer.text import some


class Reservations(NamedTuple):
    balances: dict[Scope, Balance | None]
    instances: dict[Group, float]  # with those that size flexibility covers counted as covered
    partial: bool
    notes: list[str]


def read_reservations(readings: Readings, instances: Mapping[Group, float], config: Config) -> Reservations:
    scopes = {_scope(labels) for labels, _ in readings.reservations if _is_ours(labels, config)}
    own_counts = [sample for sample in readings.reservation_counts if is_own(sample[0], config)]
    owned = lowest(own_counts, lambda labels: labels.get("instance_family", ""))
    families: dict[str, list[Scope]] = defaultdict(list)
    for scope in sorted(scopes, key=lambda each: (units(each.target.instance_type), each.zone)):
        families[scope.target.family].append(scope)
    balances: dict[Scope, Balance | None] = dict.fromkeys(sorted(scopes))
    running: dict[str, dict[Group, float]] = defaultdict(dict)
    for group, count in instances.items():
        running[family_of(group.instance_type)][group] = count
    for family in families.keys() & owned.keys():
        balances |= _shared_out(owned[family], families[family], running[family])
    # Lumina copies its default region's RIs into every other.
    balances = {s: b for s, b in balances.items() if not s.zone or s.zone.startswith(config.aws.region)}
    balances, covered = _with_other_sizes(balances, instances)
    return Reservations(balances, covered, bool(owned.keys() - families.keys()), _left_out(readings, config))


def copied_regions(readings: Readings, config: Config) -> list[str]:
    """The regions whose RIs in this account are the very same as this region's, or that its zones are in."""
    listed: dict[str, set[Scope]] = defaultdict(set)
    for labels, _ in readings.reservations:
        if account_of(labels, config) == config.aws.account_id and labels.get("instance_type"):
            listed[region_of(labels, config)].add(_scope(labels))
    ours = listed.pop(config.aws.region, set())
    foreign = {
        s.zone.rstrip("abcdefghijklmnopqrstuvwxyz")
        for s in ours
        if s.zone and not s.zone.startswith(config.aws.region)
    }
    return sorted(foreign | {region for region, scopes in listed.items() if scopes == ours})


def _is_ours(labels: Labels, config: Config) -> bool:
    return is_own(labels, config) and bool(labels.get("instance_type"))


def _scope(labels: Labels) -> Scope:
    zone = labels.get("availability_zone", REGIONAL).replace("regional", REGIONAL)
    return Scope(reservation(labels["instance_type"]), zone)


def _shared_out(owned: float, scopes: list[Scope], instances: Mapping[Group, float]) -> dict[Scope, Balance]:
    """`scopes` are one family's, smallest first. What can't be placed is taken to be of the smallest."""
    used = dict.fromkeys(scopes, 0.0)
    full = set()
    at = {(scope.target.instance_type, scope.zone): scope for scope in scopes}
    for group, count in instances.items():
        fitting = [s for zone in (group.zone, REGIONAL) if (s := at.get((group.instance_type, zone)))]
        if group.cost_type == BY_RESERVATION:
            # With RIs both zonal and regional, it isn't known which is taken, so the regional is.
            used[fitting[-1] if fitting else scopes[0]] += count
        elif group.cost_type != SPOT:
            full.update(fitting)  # an instance without cover proves that none is spare for it
    spare = dict.fromkeys(scopes, 0.0)
    left = owned - sum(used.values())
    unproven = [scope for scope in scopes if scope not in full]
    for scope in unproven:
        if not used[scope] and left >= 1:
            spare[scope], left = 1, left - 1
    if unproven and left > 0:
        spare[unproven[0]] += left
    elif left > 0:
        used[scopes[0]] += left
    return {scope: Balance(used[scope] + spare[scope], spare[scope]) for scope in scopes}


def _with_other_sizes(
    balances: dict[Scope, Balance | None], instances: Mapping[Group, float]
) -> tuple[dict[Scope, Balance | None], dict[Group, float]]:
    spare = {scope: part for scope, part in balances.items() if part and not scope.zone}
    # The account is free here, and keeps instances apart by what Lumina says pays for them.
    unreserved = {
        Demand(Product(group.instance_type), group.zone, group.cost_type): count
        for group, count in instances.items()
        if group.cost_type not in (SPOT, BY_RESERVATION)
    }
    result = bill([Commitment(scope, part.remaining) for scope, part in spare.items()], unreserved, {})
    after: dict[Group, float] = defaultdict(float, instances)
    for (product, zone, cost_type), count in (
        pair for kind in result.covered.values() for pair in kind.items()
    ):
        after[Group(product.instance_type, zone, cost_type)] -= count
        after[Group(product.instance_type, zone, BY_RESERVATION)] += count
    left = {
        s: b._replace(remaining=b.remaining - used)
        for (s, b), used in zip(spare.items(), result.used, strict=True)
    }
    return balances | left, {group: count for group, count in after.items() if count > 0}


def _left_out(readings: Readings, config: Config) -> list[str]:
    owners = {
        account_of(labels, config)
        for labels, _ in readings.reservations
        if region_of(labels, config) == config.aws.region
    } - {config.aws.account_id}
    if not owners:
        return []
    return [
        f"The Reserved Instances of account {some(sorted(owners))} are left out, as Lumina "
        "doesn't see what other accounts use of them. "
        "commitments.source: aws with aws.includeLinkedAccounts takes them in."
    ]
