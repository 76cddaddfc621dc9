"""A run's figures, from its record."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from dev.karpenter_bench.bill import RATE, Charge, Commitment, Running, charge
from dev.karpenter_bench.market import SPOT
from veneer.karpenter.fields import Json

HOURS_A_MONTH = 730


class Span(NamedTuple):
    """Minutes during which the bill stayed the same."""

    start: float
    end: float
    charge: Charge


def spans(events: Sequence[Json]) -> list[Span]:
    return list(_spans(events))


def _spans(events: Sequence[Json]) -> Iterator[Span]:
    running: dict[str, Running] = {}
    commitments: dict[int, Commitment] = {}
    changes = [e for e in events if e["event"] in ("launch", "terminate", "commitment", "commitment-ended")]
    for event, following in itertools.pairwise([*changes, events[-1]]):
        match event["event"]:
            case "launch":
                spot = event["capacity"] == SPOT
                running[event["id"]] = Running(event["type"], spot, event["price"], event["zone"])
            case "terminate":
                del running[event["id"]]
            case "commitment":
                commitments[event["number"]] = Commitment(**event["terms"])
            case "commitment-ended":
                del commitments[event["number"]]
        yield Span(event["minute"], following["minute"], charge(running.values(), commitments.values()))


def mean(timeline: Sequence[Span], start: float, end: float) -> Charge:
    weights = [max(0, min(span.end, end) - max(span.start, start)) / (end - start) for span in timeline]
    columns = zip(*(span.charge for span in timeline), strict=True)
    return Charge(*(math.fsum(map(math.prod, zip(weights, each, strict=True))) for each in columns))


class Figures(NamedTuple):
    minutes: float
    bill: float  # $/h, from `measured_from` on, like the next two
    used: float  # a share of the commitments, while they last
    beyond: float  # on-demand that they had no room for, at their rate, as a share of them
    peak_beyond: float  # $/h at list, over the whole run, like all that follow
    whole_bill: float  # $/h
    replaced: float  # nodes disrupted for any reason but emptiness
    last_replaced: float  # a minute
    evictions: float
    moves: float  # nodes that Veneer marked, and Karpenter then replaced as drifted
    moved: float  # pods evicted from those
    on_cover: float  # pods on cover nodes, at the end
    harmed: float  # protected pods evicted without an interruption, and unmarked nodes that drifted
    pending: float  # pods, at the end
    past_limit: float  # the most vCPUs by which a launch took a pool past its limit
    counted: float  # dollars: veneer_saved_dollars_total, when it was last read
    estimated: float  # $/h: what `veneer savings` said could be recovered, from `measured_from` on


def figures(events: Sequence[Json], measured_from: float) -> Figures:
    """Of a run that hasn't reached `measured_from`, the means are for its last minute."""
    end = max(events[-1]["minute"], 0.01)
    timeline = spans(events)
    measured = mean(timeline, measured_from if end > measured_from else end - 1, end)

    def of(kind: str) -> list[Json]:
        return [event for event in events if event["event"] == kind and event["minute"] >= 0]

    replaced = [event["minute"] for event in of("disrupted") if event["reason"] != "Empty"]
    drifted = {event["id"] for event in of("disrupted") if event["reason"] == "Drifted"}
    moves = drifted & {event["id"] for event in of("marked")}
    interrupted = {event["id"] for event in of("warned")}
    unprotected = [event for event in of("evicted") if event["protected"] and event["id"] not in interrupted]
    return Figures(
        minutes=end,
        bill=measured.total,
        used=measured.used / measured.committed if measured.committed else 0,
        beyond=measured.beyond * RATE / measured.committed if measured.committed else 0,
        peak_beyond=max(span.charge.beyond for span in timeline if span.end >= 0),
        whole_bill=mean(timeline, 0, end).total,
        replaced=len(replaced),
        last_replaced=max(replaced, default=0),
        evictions=len(of("evicted")),
        moves=len(moves),
        moved=sum(event["id"] in moves for event in of("evicted")),
        on_cover=_on_cover(events),
        harmed=len(unprotected) + len(drifted - moves),
        pending=sum({e["cluster"]: e["pods"] for e in events if e["event"] == "pending"}.values()),
        past_limit=_past_limit(events),
        counted=next((event["saved"] for event in reversed(of("alive")) if event["saved"]), 0),
        estimated=_estimated(of("estimate"), measured_from, end),
    )


def _estimated(estimates: Sequence[Json], start: float, end: float) -> float:
    """Each phase has an estimate, and weighs by its minutes. Only a run without Veneer has any."""
    known = [each for each in estimates if each["monthly"] is not None]
    minutes = [max(0, min(each["ends"], end) - max(each["begins"], start)) for each in known]
    return fmean([each["monthly"] / HOURS_A_MONTH for each in known], minutes) if any(minutes) else 0


def _on_cover(events: Sequence[Json]) -> int:
    cover_nodes = {event["id"] for event in events if event["event"] == "launch" and "--" in event["pool"]}
    last = {(e["cluster"], e["name"]): e for e in events if e["event"] in ("placed", "left")}
    return sum(event["event"] == "placed" and event["id"] in cover_nodes for event in last.values())


def _past_limit(events: Sequence[Json]) -> int:
    """As in Karpenter, a node that is being replaced doesn't count, and nor does one that then goes."""
    leaving = {e["id"]: e["minute"] for e in reversed(events) if e["event"] in ("disrupted", "terminate")}
    limits: dict[tuple[str, str], int] = {}
    launched: list[Json] = []
    worst = 0
    for event in events:
        if event["event"] == "pool" and event["limit"] is not None:
            limits[event["cluster"], event["name"]] = int(event["limit"])
        elif event["event"] == "launch":
            launched.append(event)
            held: Counter[tuple[str, str]] = Counter()
            for each in launched:
                if leaving.get(each["id"], math.inf) > event["minute"] + 1:
                    held[each["cluster"], each["pool"]] += each["vcpus"]
            if (pool := (event["cluster"], event["pool"])) in limits:
                worst = max(worst, held[pool] - limits[pool])
    return worst
