"""The commitments that a new purchase would stand beside, in $/h of list price."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from veneer.errors import InputError
from veneer.savings.accounting.demand import UNKNOWN_FAMILY, Family, PastUse
from veneer.savings.accounting.shares import Shares
from veneer.savings.accounting.valuation import Valuation
from veneer.savings.commitments.usage import COMPUTE, Holding, Kind, Target, Usage
from veneer.text import count, either, quote
from veneer.times import DAY, format_timestamp

ENDS_SOON = 30 * DAY


class Held(NamedTuple):
    compute: float = 0
    families: Mapping[Family, float] = {}  # family plans, and RIs that haven't started
    released: Mapping[Family, float] = {}  # use that RIs pay for now, and soon won't
    notes: Sequence[str] = ()


def held_beside(
    usage: Usage,
    without: Collection[str],
    past: PastUse,
    shares: Shares,
    prices: Valuation,
    region: str,
    now: float,
) -> Held:
    """A queued commitment counts as held. One that ends soon, or that `without` names, does not.

    So the advice includes whatever should replace the latter.
    """
    bought = [h for h in (*usage.holdings, *usage.upcoming) if h.committed and (h.ends or now + 1) > now]
    dropped = _named(without, {holding.scope.target for holding in bought})

    def worth(holding: Holding, amount: float | None) -> float:
        target = holding.scope.target
        if target.kind is Kind.RESERVED:
            return (amount or 0) * prices.listed(target.instance_type)
        return (amount or 0) / shares.of_held(target)

    def active(time: float) -> list[Holding]:
        in_term = [h for h in bought if (h.starts or 0) <= time < (h.ends or time + 1)]
        return [holding for holding in in_term if holding.scope.target not in dropped]

    # A purchase lasts at least a year, so size it for the coming moment at which the most is committed.
    soon = now + ENDS_SOON
    moments = [soon, *(holding.starts for holding in bought if holding.starts and holding.starts > soon)]
    kept = max(map(active, moments), key=lambda some: sum(worth(each, each.committed) for each in some))

    compute, by_family = 0.0, UNKNOWN_FAMILY not in past.loads
    families: dict[Family, float] = defaultdict(float)
    released: dict[Family, float] = defaultdict(float)
    for holding in bought:
        target = holding.scope.target
        family = Family(target.family, holding.region in ("", region)) if by_family else UNKNOWN_FAMILY
        used = holding.committed if holding.used is None or holding.starts else holding.used
        if target.kind is Kind.RESERVED and not holding.starts:
            # The history leaves out the use that RIs paid for. If these end, that use comes back.
            released[family] += 0 if holding in kept else worth(holding, used)
        elif holding in kept and target == COMPUTE:
            compute += worth(holding, holding.committed)
        elif holding in kept:
            # A usage file doesn't say which families ran, so assume that the plan is as full as today.
            families[family] += worth(holding, holding.committed if by_family else used)
    return Held(compute, dict(families), dict(released), list(_notes(bought, kept, dropped)))


def _spellings(target: Target) -> tuple[str, ...]:
    return ("compute", "all") if target == COMPUTE else (target.instance_type or target.family,)


def _named(scopes: Collection[str], targets: Collection[Target]) -> set[Target]:
    known = {spelling: target for target in targets for spelling in _spellings(target)}
    for scope in scopes:
        if scope.strip().lower() not in known:
            names = sorted({_spellings(target)[0] for target in targets})
            cure = f"Use {either(names)}." if names else "None was read, so leave the flag out."
            raise InputError(f"--without {quote(scope)} names no commitment. {cure}")
    return {known[scope.strip().lower()] for scope in scopes}


def _notes(bought: Sequence[Holding], kept: Sequence[Holding], dropped: Collection[Target]) -> Iterator[str]:
    running = [holding for holding in kept if not holding.starts]
    if running:
        yield f"The advice comes on top of the {count(len(running), 'commitment')} that you hold."
    for target in sorted(dropped):
        yield f"The {target} are left out, as --without says."
    for holding in bought:
        target = holding.scope.target
        size = f"{holding.committed:g}" if target.kind is Kind.RESERVED else f"${holding.committed:,.2f}/h of"
        if holding in kept and holding.starts:
            yield f"It allows for {size} {target}, queued for {_day(holding.starts)}."
        elif holding not in kept and target not in dropped and holding.ends and not holding.starts:
            yield f"It replaces {size} {target}, ending on {_day(holding.ends)}. Queue it for that day."


def _day(time: float) -> str:
    return format_timestamp(time).partition("T")[0]
