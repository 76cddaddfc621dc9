"""The part of an organization's snapshot that one cluster can use. It makes no call."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from veneer.config import Config
from veneer.config.sources import group_of
from veneer.savings.commitments.flexibility import LINUX, SHARED
from veneer.savings.commitments.usage import (
    COMPUTE,
    PLANS,
    RESERVATIONS,
    Balance,
    Census,
    Group,
    Holding,
    Kind,
    Peer,
    Scope,
    Sku,
    Target,
    Usage,
    total,
)
from veneer.sources.aws.snapshot import Gap, Held, Market, Place, SharingGroup, Snapshot, Summary
from veneer.text import count

_KINDS_LISTED = {PLANS: (Kind.EC2_INSTANCE, Kind.COMPUTE), RESERVATIONS: (Kind.RESERVED,)}


def usage_from(snapshot: Snapshot, config: Config, now: float) -> Usage:
    """`config.aws` names the cluster's account and region."""
    summary, home = snapshot.summary, config.aws
    group = group_of(home.account_id, summary.sharing)
    gaps = [gap for gap in summary.gaps if group_of(gap.account, summary.sharing) == group]
    if error := next((g.why for g in gaps if g.data_type != PLANS and g.region in ("", home.region)), ""):
        return Usage(error=error, ended=ended(summary, config, now))
    place = next(
        (each for each in snapshot.places if (each.account, each.region) == (home.account_id, home.region)),
        Place(home.account_id, home.region, {}, [], []),
    )
    market = next((m for m in snapshot.markets if m.region == home.region), Market(home.region, [], {}, {}))
    active = [held for held in summary.commitments if held.holds(now)]
    usable = [held for held in active if not left_out(held, summary, config)]
    balances, rates = _balances(usable), _rates(market, group, {held.scope.target for held in usable})
    shared = summary.groups.get(group, SharingGroup())
    unlisted = {gap.data_type for gap in gaps} & {PLANS}
    return Usage(
        refreshed={name: time for name, time in summary.refreshed.items() if name not in unlisted},
        plans={s.target: each for s, each in balances.items() if s.target.kind is not Kind.RESERVED},
        reservations={s: each for s, each in balances.items() if s.target.kind is Kind.RESERVED},
        instances={
            Group(each.instance_type, each.zone, each.cost_type): each.number for each in place.running
        },
        census=Census(frozenset().union(*place.ids.values()), asked=None),
        queued=_queued(shared, place, balances),
        holdings=tuple(_holding(held, summary, config) for held in active),
        plan_rates=_linux_rates(rates),
        list_prices=market.list_prices,
        spot_prices=market.spot_prices,
        suspect={held.scope.target: held.doubt for held in usable if held.doubt},
        ended=ended(summary, config, now),
        notes=(
            *_left_out_notes(active, summary, config),
            *summary.notes,
            *shared.notes,
            *_gap_notes(summary),
        ),
        rates=rates,
        upcoming=tuple(_holding(h, summary, config) for h in summary.commitments if h.starts is not None),
        unread=_unread([*gaps, *summary.gaps]),
        uncovered=summary.uncovered,
        empty_capacity=tuple(summary.empty_capacity),
        peers=tuple(_peers(summary, group, place)),
    )


def ended(summary: Summary, config: Config, now: float) -> frozenset[Target]:
    """An end date stays true, however old the snapshot is."""
    ours = [held for held in summary.commitments if not left_out(held, summary, config)]
    over = {held.scope.target for held in ours if held.ends <= now}
    return frozenset(over - {held.scope.target for held in ours if held.holds(now)})


def left_out(held: Held, summary: Summary, config: Config) -> str:
    """Why this cluster's nodes aren't steered to it."""
    account = config.aws.account_id
    together = group_of(held.account, summary.sharing) == group_of(account, summary.sharing)
    if not (together and config.shares_with(held.account)):
        return "in accounts that don't share with this one, going by commitments.sharing"
    if held.scope.target == COMPUTE:
        return ""
    if held.region != config.aws.region:
        return f"outside {config.aws.region}"
    if (held.platform, held.tenancy) != (LINUX, SHARED):
        return "for another platform or tenancy than Linux on shared hardware"
    if held.account != account and not config.steers_to_linked:
        return "in other accounts, as aws.includeLinkedAccounts is false. Set commitments.sharing instead"
    return ""


def _holding(held: Held, summary: Summary, config: Config) -> Holding:
    return Holding(
        held.scope,
        held.committed,
        None if held.doubt else held.used,
        held.ends,
        held.dollars,
        usable=not left_out(held, summary, config),
        starts=held.starts,
        account=held.account,
        region=held.region,
        partial_cost=held.partial_cost,
    )


def _balances(usable: Iterable[Held]) -> dict[Scope, Balance | None]:
    parts: dict[Scope, list[Balance | None]] = defaultdict(list)
    for held in usable:
        parts[held.scope].append(
            None if held.doubt else Balance(held.committed, round(held.committed - held.used, 9))
        )
    return {scope: total(each) for scope, each in parts.items()}


def _queued(group: SharingGroup, place: Place, scopes: Iterable[Scope]) -> dict[Target, float]:
    """What waits elsewhere. The figure has no zone, so RIs that are held in several scopes get none."""
    single = {target for target, times in Counter(scope.target for scope in scopes).items() if times == 1}
    own = {(each.target, each.region): each.amount for each in place.waiting}
    return {
        each.target: elsewhere
        for each in group.waiting
        if each.target in single and each.region in ("", place.region)
        if (elsewhere := round(each.amount - own.get((each.target, each.region), 0), 9)) > 0
    }


def _rates(market: Market, group: str, targets: set[Target]) -> dict[Target, dict[Sku, float]]:
    rates: dict[Target, dict[Sku, float]] = defaultdict(dict)
    for table in market.rates:
        if table.group == group and table.target in targets:
            for name, dollars in table.dollars.items():
                rates[table.target][Sku(name, table.platform, table.tenancy)] = dollars
    return dict(rates)


def _linux_rates(rates: Mapping[Target, Mapping[Sku, float]]) -> dict[str, float]:
    """A family plan's where there is one, as it pays first."""
    return {
        sku.instance_type: rate
        for target in sorted(rates, key=lambda each: each != COMPUTE)
        for sku, rate in rates[target].items()
        if sku == Sku(sku.instance_type)
    }


def _unread(gaps: Sequence[Gap]) -> dict[Kind, str]:
    """The first reason for each kind."""
    return {kind: gap.why for gap in reversed(gaps) for kind in _KINDS_LISTED.get(gap.data_type, ())}


def _peers(summary: Summary, group: str, place: Place) -> Iterator[Peer]:
    for each in summary.clusters:
        if group_of(each.account, summary.sharing) == group:
            nearby = (each.account, each.region) == (place.account, place.region)
            ids = frozenset(place.ids.get(each.name, ()) if nearby else ())
            yield Peer(f"{each.account}/{each.region}/{each.name}", each.region, each.pools, ids)


def _left_out_notes(active: Iterable[Held], summary: Summary, config: Config) -> Iterator[str]:
    for why, number in Counter(left_out(held, summary, config) for held in active).items():
        if why:
            yield f"Steering leaves out {count(number, 'commitment')} {why}."


def _gap_notes(summary: Summary) -> Iterator[str]:
    """Lists of commitments that are missing are doubts already."""
    if gaps := [gap for gap in summary.gaps if gap.data_type not in _KINDS_LISTED]:
        places = count(len({(gap.account, gap.region) for gap in gaps}), "place")
        yield f"The instances of {places} were not counted. {gaps[0].why}"
