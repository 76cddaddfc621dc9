"""Savings Plans, from Lumina's series."""

import math
from collections import defaultdict
from typing import NamedTuple

from veneer.config import Config
from veneer.savings.commitments.usage import COMPUTE, Balance, Holding, Kind, Scope, Target, family_plan
from veneer.sources.lumina.freshness import Freshness
from veneer.sources.lumina.series import Labels, Readings, account_of, lowest, region_of

_KINDS = {"compute": Kind.COMPUTE, "ec2_instance": Kind.EC2_INSTANCE}
_ROUNDING = 1e-6


class Plans(NamedTuple):
    balances: dict[Target, Balance | None]
    holdings: list[Holding]
    suspect: dict[Target, str]
    partial: frozenset[Kind]
    notes: list[str]


def read_plans(readings: Readings, freshness: Freshness, config: Config) -> Plans:
    committed, remaining, hours = (
        lowest(samples, _arn) for samples in (readings.commitments, readings.remaining, readings.hours_left)
    )
    described = {_arn(labels): labels for labels, _ in readings.commitments}
    # Only the commitment series says which family a plan is for.
    strays = {labels.get("type", "") for labels, _ in readings.remaining if _arn(labels) not in described}
    found = Plans({}, [], {}, frozenset(kind for name, kind in _KINDS.items() if name in strays), [])
    usable: dict[Target, list[str]] = defaultdict(list)
    for arn, labels in sorted(described.items()):
        if (target := _target(labels)) is None or hours.get(arn, math.inf) <= 0:
            continue
        owner, region = account_of(labels, config), None if target == COMPUTE else region_of(labels, config)
        shared = config.shares_with(owner)
        ours = shared and (region is None or owner == config.aws.account_id or config.steers_to_linked)
        here = region in (None, config.aws.region)
        doubt = freshness.stale_elsewhere(owner, region)
        if remaining.get(arn, 0) > committed.get(arn, math.inf) + _ROUNDING:
            doubt = f"Lumina shows more left of the {target} than is committed"
        known = arn in committed and arn in remaining and not doubt
        listed = freshness.of_plans(owner)
        found.holdings.append(
            Holding(
                Scope(target),
                committed.get(arn),
                committed[arn] - max(0, remaining[arn]) if known else None,
                listed + hours[arn] * 3600 if arn in hours and listed is not None else None,
                usable=ours and here,
                account=owner,
                region=region or "",
            )
        )
        if here and not ours:
            why = (
                "aws.includeLinkedAccounts takes them in" if shared else "commitments.sharing keeps it apart"
            )
            found.notes.append(f"Account {owner}'s {target} are left out. {why}.")
        elif here:
            usable[target].append(arn)
            found.suspect.update({target: doubt} if doubt else {})
    for target, arns in usable.items():
        # A standby replica lists plans without their room. Beside a measured plan, one of those has none.
        measured = any(arn in committed and arn in remaining for arn in arns) and target not in found.suspect
        sums = (
            sum(figures.get(arn, 0) for arn in arns if arn in committed) for figures in (committed, remaining)
        )
        found.balances[target] = Balance(*sums) if measured else None
    if "compute" in strays:
        found.balances[COMPUTE] = None
    return found


def _arn(labels: Labels) -> str:
    return labels.get("savings_plan_arn", "")


def _target(labels: Labels) -> Target | None:
    kind, family = _KINDS.get(labels.get("type", "")), labels.get("instance_family")
    if kind is Kind.COMPUTE:
        return COMPUTE
    return family_plan(family) if kind and family else None
