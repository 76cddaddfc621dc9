"""What `status` finds, as data. `tables` shows the same to people."""

import math
from collections.abc import Iterator

from veneer.cli.grants import grants_of, moves_of
from veneer.cli.inputs import Inputs
from veneer.cli.status import tables
from veneer.clients.kubernetes import Cluster
from veneer.doctor.cover import use_of_covers
from veneer.explain.effect import Effects
from veneer.karpenter.fields import Json
from veneer.policy.engine import Policy
from veneer.preferences.overlays import is_composed
from veneer.reconciler import verdicts
from veneer.savings.commitments.usage import COMPUTE, Balance, Kind
from veneer.savings.steering.cover.pools import State, read_cover
from veneer.savings.steering.discount.commitment_overlays import name_of, target_of
from veneer.savings.steering.records import is_record, paused_until
from veneer.savings.steering.writes import AnyWrite, ClaimWrite, PoolWrite, all_writes
from veneer.text import count
from veneer.times import format_timestamp

_LAGS = {
    "create": "should exist, and doesn't",
    "update": "is not as it should be",
    "delete": "should be gone",
}
_UNHEALTHY = ("Rejected", "FeatureGateOff", "Unreadable", "CoverAbandoned")


class Status:
    def __init__(self, inputs: Inputs, cluster: Cluster) -> None:
        observed, usage = inputs.observed, inputs.observed.usage
        stored = observed.overlays.values()
        found = verdicts.problems(verdicts.rejected(stored), verdicts.unevaluated(stored, observed.now))
        worded = [
            (f"{p.subject.name}: {p.message}" if p.subject else p.message, p.reason in _UNHEALTHY)
            for p in found + inputs.plan.problems
        ]
        until, policy = paused_until(observed.overlays, observed.pools), Policy(inputs.config, inputs.catalog)
        self._data: Json = {
            "pausedUntil": None
            if until <= observed.now
            else "resumed"
            if until == math.inf
            else format_timestamp(until),
            "commitments": list(_commitments(inputs)) if usage else None,
            "dataAge": list(_ages(inputs)),
            "overlays": list(_overlays(inputs)),
            "coverPools": list(_covers(inputs, cluster)),
            "grants": grants_of(inputs.plan),
            "moves": moves_of(inputs.plan),
            "violations": [
                {"nodePool": pool.name, "rule": rule, "types": types}
                for pool in observed.pools
                for rule, types in policy.audit(pool).items()
            ],
            "problems": [
                *(usage.doubts(observed.now) if usage else ()),
                *lagging(inputs),
                *(text for text, grave in worded if grave),
            ],
            "warnings": [*(text for text, grave in worded if not grave), *(usage.notes if usage else ())],
        }

    @property
    def healthy(self) -> bool:
        return not self._data["problems"]

    @property
    def summary(self) -> str:
        data = self._data
        counts = [count(len(data[key] or ()), noun) for key, noun in _COUNTED.items()]
        paused = [f"paused until {data['pausedUntil']}"] if data["pausedUntil"] else []
        return "; ".join([", ".join(counts), *paused, *data["problems"][:1]])

    def as_json(self) -> Json:
        return self._data

    def show(self) -> None:
        tables.show(self._data)


_COUNTED = {
    "commitments": "commitment",
    "overlays": "overlay",
    "coverPools": "cover pool",
    "problems": "problem",
}


def lagging(inputs: Inputs) -> Iterator[str]:
    """Where what exists isn't what should."""
    observed = inputs.observed
    for write in all_writes(inputs.plan, observed, inputs.config):
        if not _is_excused(write, inputs):
            lag = f"{' '.join(write.key)} {_LAGS[write.operation]}"
            yield f"{lag}. Is the reconciler running? Run `veneer doctor`."
    for name, overlay in observed.overlays.items():
        if overlay.ours and overlay.status.deleting:
            yield f"NodeOverlay {name} is deleted, but a finalizer holds it, so it still sets prices."


def _is_excused(write: AnyWrite, inputs: Inputs) -> bool:
    """The reconciler knows more than one look can: how long it has waited, and what it could read."""
    usage, config = inputs.observed.usage, inputs.config
    unsure = usage is None or bool(usage.doubts(inputs.observed.now))
    if isinstance(write, ClaimWrite):
        return write.move is not None or unsure
    if isinstance(write, PoolWrite):
        # Its reading is up to an interval older than ours, so limits may differ a little.
        stored = write.stored and read_cover(write.stored)
        close = abs(write.growth) <= config.cover.max_node_cpu and write.operation == "update"
        return unsure or bool(close and stored and stored.state in (write.cover.state, State.RESTING))
    waits = config.overlays.compute_savings_plan.min_below_threshold_duration > 0
    waiting = waits and name_of(COMPUTE, config) not in inputs.observed.overlays
    follows_compute = target_of(write.overlay) == COMPUTE or is_composed(write.overlay)
    if write.operation == "create" and waiting and follows_compute:
        return True
    return unsure and bool(target_of(write.overlay) or is_composed(write.overlay))


def _commitments(inputs: Inputs) -> Iterator[Json]:
    reported, adjusted = inputs.observed.usage, inputs.plan.adjusted
    for decision in inputs.plan.decisions if reported and adjusted else ():
        assert reported
        assert adjusted
        target = decision.target
        yield {
            "commitment": str(target),
            "unit": "instances" if target.kind is Kind.RESERVED else "$/h",
            "reported": _balance(reported.balance(target)),
            "adjusted": _balance(adjusted.balance(target)),
            "overlay": decision.exists,
            "settled": decision.settled and ("on" if decision.settled.on else "off"),
            "code": decision.code,
            "reason": decision.reason,
        }


def _balance(balance: Balance | None) -> Json | None:
    if balance is None:
        return None
    return {
        "committed": balance.commitment,
        "remaining": balance.remaining,
        "percentUsed": balance.utilization,
    }


def _ages(inputs: Inputs) -> Iterator[Json]:
    if usage := inputs.observed.usage:
        for data_type, limit in usage.stale_after.items():
            refreshed = usage.refreshed.get(data_type)
            age = None if refreshed is None else round(inputs.observed.now - refreshed)
            yield {"data": data_type, "seconds": age, "staleAfterSeconds": limit}


def _overlays(inputs: Inputs) -> Iterator[Json]:
    stored = inputs.observed.overlays
    effects = Effects(list(stored.values()), inputs.observed.pools, inputs.catalog)
    for name, overlay in sorted(stored.items()):
        if overlay.ours and not is_record(overlay):
            types, note = effects.of(overlay)
            yield {
                "name": name,
                "weight": overlay.weight,
                "adjust": overlay.price_adjustment or f"={overlay.price}",
                "accepted": overlay.status.valid,
                "message": overlay.status.message if overlay.status.valid is False else "",
                "types": types,
                "note": note,
            }


def _covers(inputs: Inputs, cluster: Cluster) -> Iterator[Json]:
    for use in use_of_covers(cluster, inputs.observed):
        stored, planned = use.cover, inputs.plan.covers.get(use.cover.name)
        yield {
            "name": stored.name,
            "parent": stored.parent,
            "commitment": str(stored.scope or "unknown"),
            "state": (planned or stored).state.value,
            "limitCpu": stored.limit,
            "cpu": planned.holds if planned else 0,
            "requestedCpu": use.requested,
            "uncoveredDollarsPerHour": planned.dollars_at_list if planned else 0,
            "note": use.why_empty
            or use.strays
            or (planned.reason if planned else "empty, and about to be deleted"),
        }
