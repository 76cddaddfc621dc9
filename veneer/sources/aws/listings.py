"""What each account owns and runs in each region, asked as often as it is likely to have changed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from veneer.config import Config
from veneer.config.sources import group_of
from veneer.savings.commitments.billing import Demand
from veneer.savings.commitments.usage import INSTANCES, PLANS, RESERVATIONS
from veneer.sources.aws import inventory
from veneer.sources.aws.api import Api, AwsError
from veneer.sources.aws.cache import Cache
from veneer.sources.aws.confirming import Confirmed
from veneer.sources.aws.daily import DAY
from veneer.sources.aws.inventory import Fleet, Purchase
from veneer.sources.aws.pace import Pace
from veneer.sources.aws.snapshot import Gap

T = TypeVar("T")

_PAGES_AT_ONCE = 8  # of instances, as each is megabytes


class Place(NamedTuple):
    api: Api
    region: str

    def __str__(self) -> str:
        return f"{self.api.account}/{self.region}"


class Listed(NamedTuple):
    refreshed: Mapping[str, float]
    regions: list[str]
    purchases: list[Purchase]  # from the last list that could be read, where there is a gap
    fleets: dict[Place, Fleet]
    empty_places: list[tuple[Demand, int]]
    hosts: list[Demand] | None  # None if some may not be listed
    gaps: list[Gap]


class Listings:
    def __init__(self, config: Config, region: str, clock: Callable[[], float]) -> None:
        """`region` is read in every account, whatever the settings list."""
        self._settings, self._region, self._clock = config.commitments, region, clock
        self._pace = Pace(config)
        self._home: Place | None = None
        self._committed: set[tuple[str, str]] = set()  # sharing groups, with regions. "" is any region
        self._regions: Cache[Api, list[str]] = Cache(inventory.regions, lambda *_: DAY)
        self._plans: Cache[Api, list[Purchase]] = Cache(
            Confirmed(inventory.plans, clock), lambda _, plans: self._until_a_change(PLANS, plans), at_once=8
        )
        self._reserved: Cache[Place, list[Purchase]] = Cache(
            Confirmed[Place](lambda place: inventory.reservations(*place), clock), self._keep_reserved
        )
        self._fleets: Cache[Place, Fleet] = Cache(
            lambda place: inventory.fleet(*place), self._keep_fleet, at_once=_PAGES_AT_ONCE
        )
        self._empty: Cache[Place, list[tuple[Demand, int]]] = Cache(
            lambda place: inventory.empty_places(*place), self._keep_empty_places
        )
        self._hosts: Cache[Place, list[Demand] | None] = Cache(
            lambda place: inventory.hosts(*place), self._keep_hosts
        )

    def read(self, accounts: Sequence[Api], home: Place | None, now: float) -> Listed:
        """`home` is the place of the cluster that asks, if a cluster does."""
        self._home, gaps = home, list[Gap]()

        def in_each(cache: Cache[Place, T], data_type: str) -> dict[Place, T]:
            found, failed = cache.get(places, now)
            gaps.extend(self._gap(data_type, place, error) for place, error in failed.items())
            return found

        failed = self._plans.get(accounts, now).failed
        gaps += [Gap(PLANS, api.account, "", str(error)) for api, error in failed.items()]
        purchases = [plan for api in accounts for plan in self._plans.last.get(api, ())]
        places = list(self._places(accounts, purchases, gaps, now))
        in_each(self._reserved, RESERVATIONS)
        purchases += [each for place in places for each in self._reserved.last.get(place, ())]
        held = (purchase.commitment for purchase in purchases if purchase.holds(now))
        self._committed = {(self._group(each.account), each.region) for each in held}
        fleets, empty = in_each(self._fleets, INSTANCES), in_each(self._empty, INSTANCES)
        hosts = list(in_each(self._hosts, INSTANCES).values())
        busy = [place for place in places if self._is_busy(place)]
        refreshed = {
            PLANS: min(self._plans.asked[api] for api in accounts),
            RESERVATIONS: min((self._reserved.asked[place] for place in busy), default=now),
            INSTANCES: min((self._fleets.asked[place] for place in busy if place in fleets), default=now),
        }
        return Listed(
            refreshed,
            sorted({place.region for place in places}),
            purchases,
            fleets,
            [each for some in empty.values() for each in some],
            None if None in hosts else [each for some in hosts for each in some or ()],
            list(dict.fromkeys(gaps)),
        )

    def _places(
        self, accounts: Sequence[Api], plans: Sequence[Purchase], gaps: list[Gap], now: float
    ) -> Iterator[Place]:
        if listed := self._settings.regions:
            regions = {*listed, self._region, *(plan.commitment.region for plan in plans)} - {""}
            yield from (Place(api, region) for api in accounts for region in sorted(regions))
            return
        failed = self._regions.get(accounts, now).failed
        for api in accounts:
            if api in self._regions.last:  # regions are rarely switched on, so an old list will do
                regions = {*self._regions.last[api]}
                regions |= {self._region} if self._home and self._home.api is api else set()
                yield from (Place(api, region) for region in sorted(regions))
            else:
                gaps.append(Gap(RESERVATIONS, api.account, "", str(failed[api])))

    def _gap(self, data_type: str, place: Place, error: AwsError) -> Gap:
        closed = error.refused and place.region != self._region
        advice = " If nothing runs there, list the other regions in commitments.regions." if closed else ""
        return Gap(data_type, place.api.account, place.region, f"{error}{advice}")

    def _group(self, account: str) -> str:
        return group_of(account, self._settings.sharing)

    def _is_busy(self, place: Place) -> bool:
        """Whether it runs instances that a commitment could pay for."""
        group, fleet = self._group(place.api.account), self._fleets.last.get(place)
        committed = not self._committed.isdisjoint({(group, ""), (group, place.region)})
        return place == self._home or bool(committed and fleet and fleet.ids)

    def _until_a_change(self, data_type: str, purchases: Sequence[Purchase]) -> float:
        """A renewal starts about when the old term ends, and AWS shows neither at once."""
        changing = any(purchase.is_changing(self._clock()) for purchase in purchases)
        return min(self._pace.usual(data_type), self._pace.usual(INSTANCES) if changing else DAY)

    def _keep_reserved(self, place: Place, purchases: list[Purchase]) -> float:
        if purchases or self._is_busy(place):
            return self._until_a_change(RESERVATIONS, purchases)
        return self._pace.quiet(RESERVATIONS, str(place))

    def _keep_fleet(self, place: Place, _: Fleet) -> float:
        return (
            self._pace.usual(INSTANCES) if self._is_busy(place) else self._pace.quiet(INSTANCES, str(place))
        )

    def _keep_empty_places(self, place: Place, reservations: Sequence[object]) -> float:
        """A launch takes a place, so they are counted together with the instances."""
        if reservations or place == self._home:
            return self._pace.usual(INSTANCES)
        return self._keep_reserved(place, [])

    def _keep_hosts(self, place: Place, hosts: list[Demand] | None) -> float:
        return self._pace.usual(RESERVATIONS) if hosts else self._pace.quiet(RESERVATIONS, str(place))
