"""The bench's prices, for `--prices`."""

from dev.karpenter_bench.market import ON_DEMAND, SPOT, ZONES


def price_file(cluster, folder):
    rows = [
        f"{name},{kind},{product.price(kind, zone)},{zone}"
        for name, product in cluster.account.products.items()
        for kind in (SPOT, ON_DEMAND)
        for zone in ZONES
    ]
    (path := folder / "prices.csv").write_text("\n".join(["instance_type,capacity_type,price,zone", *rows]))
    return path
