"""Decides what to ask AWS on each pass, and what a failure leaves unknown."""

import time
from collections.abc import Callable, Iterator, Sequence

from veneer.config import Config
from veneer.diagnosis import Result
from veneer.karpenter.pricing import Price
from veneer.savings.commitments.usage import COMPUTE, INSTANCES, PLANS, RESERVATIONS, Kind, Target, Usage
from veneer.sources import Observer, stale_after
from veneer.sources.aws import checks, inventory, price_list
from veneer.sources.aws.accounts import Accounts
from veneer.sources.aws.api import Api, AwsError
from veneer.sources.aws.cache import Cache, side_by_side
from veneer.sources.aws.confirming import Confirmed
from veneer.sources.aws.explorer import DAY, Explorer
from veneer.sources.aws.inventory import Fleet, Purchase
from veneer.sources.aws.rates import Rates
from veneer.sources.aws.reading import Seen, left_out, usage_from

Place = tuple[Api, str]  # an account, and a region

# Karpenter draws on the same EC2 throttle. Just short of a minute is every second pass.
_PERIODS = {INSTANCES: 55, PLANS: 900, RESERVATIONS: 900}
_PRICES_RETRY = 300
_UNSEEN = (
    "Fargate, Lambda and accounts that are not read may use some of what looks idle in the Compute plans. "
    "Set commitments.costExplorer or commitments.unseenDollars to allow for them."
)


class AwsSource:
    def __init__(self, config: Config, observe: Observer, clock: Callable[[], float] = time.time) -> None:
        self._accounts = Accounts(config, observe)
        self._region = self._accounts.region
        self._clock = clock
        self.config = config.in_region(self._region)
        period = {name: min(_PERIODS[name], limit / 4) for name, limit in stale_after(config).items()}

        def until_a_change(data_type: str) -> Callable[[list[Purchase], float], float]:
            """A renewal starts about when the old term ends, and AWS shows neither at once."""
            return lambda some, now: min(
                period[data_type], period[INSTANCES] if any(p.is_changing(now) for p in some) else DAY
            )

        self._regions = Cache(inventory.regions, lambda *_: DAY)
        self._plans: Cache[Api, list[Purchase]] = Cache(
            Confirmed(inventory.plans, clock), until_a_change(PLANS)
        )
        self._reserved: Cache[Place, list[Purchase]] = Cache(
            Confirmed(lambda place: inventory.reservations(*place), clock), until_a_change(RESERVATIONS)
        )
        self._fleets: Cache[Place, Fleet] = Cache(
            lambda place: inventory.fleet(*place), lambda *_: period[INSTANCES]
        )
        self._prices = (
            Cache(price_list.on_demand, lambda *_: DAY, _PRICES_RETRY),
            Cache(price_list.spot, lambda *_: 3600, _PRICES_RETRY),
        )
        self._rates: dict[str, Rates] = {}
        self._explorer = Explorer()

    def read(self, instance_ids: Sequence[str] = ()) -> Usage:
        """Its census holds every instance, so it answers for any id."""
        now = self._clock()
        try:
            usage = self._read(now)
        except AwsError as error:
            usage = Usage(error=str(error))
        return usage._replace(source="AWS", stale_after=stale_after(self.config), ended=self._ended(now))

    def check(self) -> Iterator[Result]:
        return checks.check(self._accounts, self.config, self.read)

    def _read(self, now: float) -> Usage:
        accounts, own, region = self._accounts.all(), self._accounts.own(), self._region
        aws = self.config.aws.model_copy(update={"account_id": own.account})
        self.config = self.config.model_copy(update={"aws": aws})
        listed = [plan for some in self._plans.all(accounts, now) for plan in some]
        plans = [plan for plan in listed if plan.holds(now)]
        places = self._places(accounts, plans, now)
        reserved, unlisted = self._reserved.get(places, now)
        listed += [each for some in reserved.values() for each in some]
        purchases = [each for each in listed if each.holds(now)]
        upcoming = [each for each in listed if each.awaited is not None]

        # Instances matter only where a commitment could pay for them. A Compute plan has no region.
        wanted = {purchase.commitment.region for purchase in purchases} | {region}
        fleets, uncounted = self._fleets.get([p for p in places if p[1] in wanted or "" in wanted], now)
        unread = {}
        for (_, where), error in (unlisted | uncounted).items():
            if where == region:
                raise error
            unread[where] = f"{error} If nothing runs there, list the other regions in commitments.regions."

        purchases, unsure = self._with_rates(purchases, accounts, list(fleets.values()), now)
        known_prices, notes = self._known_prices(own, now) if purchases else ([], [])
        unseen = self.config.commitments.unseen_dollars
        if compute := [plan for plan in plans if plan.commitment.kind is Kind.COMPUTE]:
            try:
                unseen = max(unseen, self._measured_unseen(accounts, compute, now))
                notes.append(self._unseen_note(unseen))
            except AwsError as error:
                unsure[COMPUTE] = str(error)
        by_name = {(account.account, where): fleet for (account, where), fleet in fleets.items()}
        usage = usage_from(
            Seen(purchases, by_name, known_prices, unseen, unread, unsure, upcoming), self.config
        )
        refreshed = {
            PLANS: self._plans.asked[own],
            RESERVATIONS: self._reserved.asked[own, region],
            INSTANCES: self._fleets.asked[own, region],
        }
        return usage._replace(refreshed=refreshed, notes=(*usage.notes, *notes))

    def _ended(self, now: float) -> frozenset[Target]:
        """By the last lists that could be read."""
        lists = *self._plans.last.values(), *self._reserved.last.values()
        ours = [each for some in lists for each in some if not left_out(each.commitment, self.config)]
        over = {each.commitment.scope.target for each in ours if each.ends <= now}
        return frozenset(over - {each.commitment.scope.target for each in ours if each.holds(now)})

    def _places(self, accounts: Sequence[Api], plans: Sequence[Purchase], now: float) -> list[Place]:
        always = {self._region, *(plan.commitment.region for plan in plans)} - {""}
        if listed := self.config.commitments.regions:
            return [(account, where) for account in accounts for where in sorted({*listed, *always})]
        enabled = self._regions.all(accounts, now)
        return [
            (account, where)
            for account, regions in zip(accounts, enabled, strict=True)
            for where in sorted({*regions, self._region})
        ]

    def _with_rates(
        self, purchases: Sequence[Purchase], accounts: Sequence[Api], fleets: Sequence[Fleet], now: float
    ) -> tuple[list[Purchase], dict[Target, str]]:
        owners = {account.account: account for account in accounts}
        plans = {each.arn: each for each in purchases if each.arn}
        self._rates = {
            arn: self._rates.get(arn) or Rates(owners[plan.commitment.account], plan)
            for arn, plan in plans.items()
        }
        running = {demand.product for fleet in fleets for demand in fleet.on_demand}
        # What runs on spot here may move into a cover pool, on its own platform and tenancy.
        running |= {d.product for fleet in fleets for d in fleet.spot if d.product.region == self._region}
        _, failed = side_by_side(lambda arn: self._rates[arn].learn(running, now), plans)
        # What a family plan doesn't cover falls to the Compute plans, so they share its doubt.
        unsure = {
            target: str(error)
            for arn, error in failed.items()
            for target in (plans[arn].commitment.scope.target, COMPUTE)
        }
        rated = [
            each._replace(commitment=each.commitment._replace(rates=self._rates[each.arn].known))
            if each.arn
            else each
            for each in purchases
        ]
        return rated, unsure

    def _known_prices(self, own: Api, now: float) -> tuple[list[Price], list[str]]:
        """Room doesn't depend on them, so old ones will do, or none."""
        failures = [error for cache in self._prices for error in cache.get([own], now).failed.values()]
        known = [price for cache in self._prices for price in cache.last.get(own, ())]
        return known, [f"Prices are old or estimated: {error}" for error in failures]

    def _measured_unseen(self, accounts: Sequence[Api], plans: Sequence[Purchase], now: float) -> float:
        settings = self.config.commitments
        if not settings.cost_explorer:
            return 0
        regions = settings.regions and (*settings.regions, self._region)
        return self._explorer.unseen(accounts, plans, sorted(set(regions)), now)

    def _unseen_note(self, unseen: float) -> str:
        if unseen or self.config.commitments.cost_explorer:
            return f"The Compute plans' use includes an estimated ${unseen:,.2f}/h that can't be seen."
        return _UNSEEN
