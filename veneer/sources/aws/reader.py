"""Reads a whole organization, for a cluster or for the publisher."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

from veneer.config import Config
from veneer.config.sources import group_of
from veneer.karpenter.pricing import Price
from veneer.savings.commitments.billing import Product
from veneer.savings.commitments.usage import Kind
from veneer.sources import Observer
from veneer.sources.aws import calls, malloc, price_list
from veneer.sources.aws.accounts import Accounts
from veneer.sources.aws.api import Api
from veneer.sources.aws.cache import Cache, side_by_side
from veneer.sources.aws.daily import DAY
from veneer.sources.aws.explorer import Explorer, Watched
from veneer.sources.aws.inventory import Purchase
from veneer.sources.aws.listings import Listed, Listings, Place
from veneer.sources.aws.org_checks import check_organization
from veneer.sources.aws.rates import Rates, applies
from veneer.sources.aws.reading import Seen, Where, snapshot_of
from veneer.sources.aws.snapshot import Snapshot
from veneer.sources.aws.unseen import Estimator, Unseen
from veneer.sources.aws.use_log import UseLog

_PRICES_RETRY = 300
_PRICE_LISTS_AT_ONCE = 2  # AWS allows about five calls a second
_PLANS_AT_ONCE = 8


class Reader:
    def __init__(self, config: Config, observe: Observer, clock: Callable[[], float] = time.time) -> None:
        malloc.release_large_blocks()
        self.accounts = Accounts(config, observe, clock)
        self.explorer, self.log = Explorer(), UseLog()
        self.purchases: Sequence[Purchase] = ()  # as last listed
        self._settings = config.commitments
        self._listings = Listings(config, self.accounts.region, clock)
        self._estimator = Estimator(config.commitments, self.explorer)
        self._rates: dict[str, Rates] = {}
        self._list_prices: Cache[Place, dict[str, float]] = Cache(
            lambda place: _by_type(price_list.on_demand(*place)),
            lambda *_: DAY,
            _PRICES_RETRY,
            _PRICE_LISTS_AT_ONCE,
        )
        self._spot_prices: Cache[Place, dict[str, float]] = Cache(
            lambda place: _by_type(price_list.spot(*place)), lambda *_: 3600, _PRICES_RETRY, at_once=4
        )

    def read(self, now: float, home: Place | None = None) -> Snapshot:
        """For the cluster at `home`, or for all clusters. It raises only if it can't tell whom to ask."""
        accounts = self.accounts.all()
        listed = self._listings.read(accounts, home, now)
        with_nodes = [place for place, fleet in listed.fleets.items() if fleet.pools]
        clusters = [home] if home else [Place(self.accounts.caller, self.accounts.region), *with_nodes]
        running = self._running(listed, {place.region for place in clusters})
        self.purchases, unrated = self._with_rates(listed.purchases, accounts, running, clusters, now)
        list_prices, spot_prices, notes = self._prices(clusters, running, now)
        seen = Seen(
            time=now,
            refreshed=listed.refreshed,
            accounts=[api.account for api in accounts],
            regions=listed.regions,
            purchases=self.purchases,
            fleets={Where(place.api.account, place.region): fleet for place, fleet in listed.fleets.items()},
            cluster_regions={place.region for place in clusters},
            list_prices=list_prices,
            spot_prices=spot_prices,
            empty_places=listed.empty_places,
            hosts=listed.hosts or (),
            gaps=listed.gaps,
            unrated=unrated,
            unseen=dict(self._unseen(accounts, listed, now)),
            notes=[*notes, *self._blind_spots(listed)],
        )
        snapshot = snapshot_of(seen, self._settings.sharing)
        if self._settings.cost_explorer:
            self.log.add(snapshot.summary)
        return snapshot

    def _group(self, account: str) -> str:
        return group_of(account, self._settings.sharing)

    def _running(self, listed: Listed, cluster_regions: Collection[str]) -> dict[str, set[Product]]:
        """By sharing group."""
        demands = [*(demand for demand, _ in listed.empty_places), *(listed.hosts or ())]
        for place, fleet in listed.fleets.items():
            demands += fleet.on_demand
            # What a cluster runs on spot may move into a cover pool, on its own platform and tenancy.
            demands += fleet.spot if place.region in cluster_regions else ()
        running: dict[str, set[Product]] = defaultdict(set)
        for account, product in {(demand.account, demand.product) for demand in demands}:
            running[self._group(account)].add(product)
        return running

    def _with_rates(
        self,
        purchases: Sequence[Purchase],
        accounts: Sequence[Api],
        running: dict[str, set[Product]],
        clusters: Sequence[Place],
        now: float,
    ) -> tuple[list[Purchase], dict[str, str]]:
        """The purchases, and why some plans' rates could not be read."""
        owners = {api.account: api for api in accounts}
        plans = {each.arn: each for each in purchases if each.arn and each.holds(now)}
        self._rates = {
            arn: self._rates.get(arn) or Rates(owners[plan.commitment.account], plan)
            for arn, plan in plans.items()
        }

        def learn(arn: str) -> None:
            group = self._group(plans[arn].commitment.account)
            regions = {place.region for place in clusters if self._group(place.api.account) == group}
            self._rates[arn].learn(running[group], regions, now)

        failed = side_by_side(learn, plans, _PLANS_AT_ONCE).failed
        rated = [
            each._replace(commitment=each.commitment._replace(rates=self._rates[each.arn].known))
            if each.arn in plans
            else each
            for each in purchases
        ]
        return rated, {arn: str(error) for arn, error in failed.items()}

    def _prices(
        self, clusters: Sequence[Place], running: dict[str, set[Product]], now: float
    ) -> tuple[dict[str, dict[str, float]], dict[str, dict[str, float]], list[str]]:
        """List and spot prices by region, and notes. Room rarely depends on them, so old ones will do."""
        # Any account that uses a region can ask for its spot prices. The first keeps its answer.
        spot_from = list({place.region: place for place in reversed(clusters)}.values())
        plans = [each.commitment for each in self.purchases if each.arn in self._rates]
        unrated = {
            product.region
            for plan in plans
            for product in running[self._group(plan.account)].difference(plan.rates)
            if applies(plan, product)
        }
        regions = dict.fromkeys([*(place.region for place in clusters), *sorted(unrated)])
        list_from = [Place(clusters[0].api, region) for region in regions]
        failed = self._list_prices.get(list_from, now).failed | self._spot_prices.get(spot_from, now).failed
        return (
            {place.region: self._list_prices.last.get(place, {}) for place in list_from},
            {place.region: self._spot_prices.last.get(place, {}) for place in spot_from},
            [f"Prices are old or estimated: {error}" for error in failed.values()][:1],
        )

    def _unseen(self, accounts: Sequence[Api], listed: Listed, now: float) -> Iterator[tuple[str, Unseen]]:
        compute: dict[str, list[Purchase]] = defaultdict(list)
        for purchase in listed.purchases:
            if purchase.commitment.kind is Kind.COMPUTE and purchase.holds(now):
                compute[self._group(purchase.commitment.account)].append(purchase)
        if self._settings.cost_explorer:
            self.explorer.payer = self.accounts.payer()
        for group, plans in compute.items():
            members = [api for api in accounts if self._group(api.account) == group]
            watched = Watched(members, self._settings.regions and listed.regions, listed.hosts is not None)
            yield group, self._estimator.estimate(watched, plans, now)

    def _blind_spots(self, listed: Listed) -> Iterator[str]:
        if (organization := check_organization(self.accounts, self._settings.sharing)).status == "warning":
            yield organization.detail
        if listed.hosts is None and any(fleet.on_hosts for fleet in listed.fleets.values()):
            yield (
                "Dedicated Hosts may use some of what looks idle in the Savings Plans. "
                f"Allow {calls.HOSTS.action} to count them."
            )


def _by_type(prices: Sequence[Price]) -> dict[str, float]:
    """The price in the cheapest zone, which is where Karpenter launches unless something stops it."""
    zones = defaultdict(list)
    for price in prices:
        zones[price.instance_type].append(price.dollars)
    return {name: min(dollars) for name, dollars in zones.items()}
