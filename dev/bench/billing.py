"""Applying commitments to a large organization's instances. Each size runs in a new process."""

import random
import resource
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median

from dev.bench.report import Row
from veneer.files.catalog import load_catalog
from veneer.karpenter.pricing import estimate
from veneer.savings.commitments.billing import Commitment, Demand, Product, bill
from veneer.savings.commitments.flexibility import LINUX
from veneer.savings.commitments.usage import COMPUTE, Scope, family_plan, reservation

INSTANCES, COMMITMENTS = 50_000, 500
ROUNDS = 5
_ACCOUNTS = [f"{number:012}" for number in range(50)]
_REGIONS = ("us-east-1", "us-west-2", "eu-west-1", "ap-south-1")


def _measure(instances: int) -> tuple[float, float]:
    """Seconds of CPU to count and bill them, and the process's peak in MB.

    They are spread evenly over 50 accounts, 4 regions, 3 zones, 2 platforms and 400 types, so few are alike.
    Each plan has its own rates, and the commitments pay for most but not all.
    """
    rng = random.Random(0)
    types = rng.sample([each for each in load_catalog().types if each.vcpus <= 64], 400)
    prices = {
        Product(each.name, region, platform): estimate(each) * (1 if platform == LINUX else 1.8)
        for each in types
        for region in _REGIONS
        for platform in (LINUX, "RunInstances:0002")
    }
    products = list(prices)
    fleet = [Demand(rng.choice(products), rng.choice("abc"), rng.choice(_ACCOUNTS)) for _ in range(instances)]
    spend = sum(prices[each.product] for each in fleet) / COMMITMENTS
    commitments = []
    for number in range(COMMITMENTS):
        kind, account, region = rng.choice(types), rng.choice(_ACCOUNTS), rng.choice(_REGIONS)
        if number % 5 < 2:
            scope = Scope(reservation(kind.name), rng.choice(["", "", "a"]))
            commitments.append(Commitment(scope, instances // 5000, {}, account, region))
            continue
        target = family_plan(kind.family) if number % 5 == 2 else COMPUTE
        reach = [p for p in products if target == COMPUTE or p.instance_type.startswith(f"{kind.family}.")]
        rates = {product: prices[product] * rng.uniform(0.6, 0.8) for product in reach}
        commitments.append(Commitment(Scope(target), spend * 1.2, rates, account, region))

    started = time.process_time()
    result = bill(commitments, Counter(fleet), prices)
    seconds = time.process_time() - started
    if not 0 < sum(result.uncovered.values()) < instances / 2:
        raise RuntimeError("the commitments should pay for most of the instances, and not for all")
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def run() -> list[Row]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        runs = list(pool.map(_measure, [INSTANCES, 10 * INSTANCES] * ROUNDS))
    (seconds, peak), (longer, higher) = (map(median, zip(*runs[i::2], strict=True)) for i in (0, 1))
    return [
        Row(
            f"Billing {INSTANCES:,} instances against {COMMITMENTS} commitments",
            f"{seconds:.2f} s, {peak:.0f} MB",
            "under 2 s and 300 MB",
            seconds < 2 and peak < 300,
        ),
        Row(
            "The same with ten times the instances",
            f"{longer:.2f} s ({longer / seconds:.1f} times), {higher:.0f} MB",
            "at most 12 times as long",
            longer <= 12 * seconds,
        ),
    ]
