"""Lumina's metrics for the account, for runs without the real one. It samples every five minutes."""

import contextlib
import threading
import time
from collections.abc import Iterator

from dev.cluster.lumina import Lumina, Scrape
from dev.karpenter_bench.account import Account
from dev.karpenter_bench.bill import RATE
from dev.karpenter_bench.market import REGION, SPOT

_PERIOD = 300


@contextlib.contextmanager
def stand_in_lumina(account: Account) -> Iterator[int]:
    """Gives the port of its metrics."""
    stopped = threading.Event()

    def keep_sampling() -> None:
        while not stopped.wait(_PERIOD):
            lumina.show(sample(account))

    with Lumina() as lumina:
        lumina.show(sample(account))
        threading.Thread(target=keep_sampling, daemon=True).start()
        try:
            yield lumina.port
        finally:
            stopped.set()


def sample(account: Account) -> Scrape:
    """As in Lumina, the oldest instances are covered first, and an RI covers only its own type."""
    page, commitment = Scrape(REGION).sampled_at(time.time()), account.commitment
    dollars, family, reserved_type, spare = commitment or (0, "", "", 0)
    left = 0 if reserved_type else dollars
    for instance in account.instances:
        name, cost, cost_type = instance.offer.instance_type, instance.price, "on_demand"
        if instance.fleet.capacity_type == SPOT:
            cost_type = "spot"
        elif name == reserved_type and spare:
            spare, cost, cost_type = spare - 1, 0, "reserved_instance"
        elif left and family in ("", account.products[name].family):
            covered = min(left, cost * RATE)
            left, cost = left - covered, covered + (cost - covered / RATE)
            cost_type = "ec2_instance_savings_plan" if family else "compute_savings_plan"
        page.instances(1, name, cost_type, cost, instance.offer.zone)
    if not commitment:
        return page
    if reserved_type:
        return page.reserved(reserved_type, commitment.reserved_count)
    return page.plan(family, dollars, left) if family else page.compute(dollars, left)
