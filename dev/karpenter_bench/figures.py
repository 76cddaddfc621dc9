"""A run's figures, from its record."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from dev.karpenter_bench.bill import Commitment, Running, charge
from dev.karpenter_bench.market import SPOT
from veneer.karpenter.fields import Json


class Figures(NamedTuple):
    minutes: float
    bill: float  # $/h
    used: float  # a share of the commitment, while it lasts
    beyond: float  # $/h at list
    peak_beyond: float  # over the whole run
    replaced: float  # nodes disrupted for any reason but emptiness
    replaced_late: float
    last_replaced: float  # a minute
    last_overlay: float  # the minute of the last write to one
    evictions: float
    pending: float  # pods, at the end
    past_limit: float  # the most vCPUs by which a launch took a pool past its limit


def figures(
    events: Sequence[Json], commitment: Commitment, measured_from: float, still_from: float
) -> Figures:
    """Of a run that hasn't reached `measured_from`, the means are for its last minute."""
    end = next((e["minute"] for e in events if e["event"] == "end"), events[-1]["minute"])
    events = [event for event in events if event["minute"] <= end]
    start = measured_from if end > measured_from else end - 1
    running: dict[str, Running] = {}
    bill = used = owed = beyond = peak = 0.0
    for event, following in itertools.pairwise(events):
        if event["event"] == "launch":
            running[event["id"]] = Running(event["type"], event["capacity"] == SPOT, event["price"])
        elif event["event"] == "terminate":
            del running[event["id"]]
        elif event["event"] == "commitment-ended":
            commitment = commitment._replace(dollars=0)
        now = charge(running.values(), commitment)
        share = max(0, following["minute"] - max(event["minute"], start)) / (end - start)
        bill += share * now.total
        used += share * now.used
        owed += share * commitment.dollars
        beyond += share * now.beyond
        peak = max(peak, now.beyond)
    replaced = [e["minute"] for e in events if e["event"] == "disrupted" and e["reason"] != "Empty"]
    return Figures(
        minutes=end,
        bill=bill,
        used=used / owed if owed else 0,
        beyond=beyond,
        peak_beyond=peak,
        replaced=len(replaced),
        replaced_late=sum(minute >= still_from for minute in replaced),
        last_replaced=max(replaced, default=0),
        last_overlay=max([0, *(event["minute"] for event in events if event["event"] == "overlay")]),
        evictions=sum(event["event"] == "evicted" for event in events),
        pending=next((e["pods"] for e in reversed(events) if e["event"] == "pending"), 0),
        past_limit=_past_limit(events),
    )


def _past_limit(events: Sequence[Json]) -> int:
    """As in Karpenter, a node that is being replaced doesn't count, and nor does one that then goes."""
    leaving = {event["id"]: event["minute"] for event in events if event["event"] == "disrupted"}
    limits: dict[str, int] = {}
    launched: list[Json] = []
    worst = 0
    for event in events:
        if event["event"] == "pool" and event["limit"] is not None:
            limits[event["name"]] = int(event["limit"])
        elif event["event"] == "launch":
            launched.append(event)
            held: Counter[str] = Counter()
            for each in launched:
                if leaving.get(each["id"], float("inf")) > event["minute"] + 1:
                    held[each["pool"]] += each["vcpus"]
            if event["pool"] in limits:
                worst = max(worst, held[event["pool"]] - limits[event["pool"]])
    return worst
