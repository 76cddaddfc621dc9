"""A list price for any product, though AWS is asked only for Linux's, and only in some regions."""

from collections.abc import Mapping
from functools import cache

from veneer.files.catalog import load_catalog
from veneer.karpenter.pricing import closer_estimate
from veneer.savings.commitments.billing import Product
from veneer.savings.commitments.draw import Draws, known_or_twin
from veneer.savings.commitments.usage import COMPUTE, Sku, Usage
from veneer.sources.aws.inventory import HOST

_catalog = cache(load_catalog)


def list_price(product: Product, listed: Mapping[str, Mapping[str, float]]) -> float:
    """From `listed` for its own region, else for another, else by its size."""
    name = _whole_host(product.instance_type) if product.tenancy == HOST else product.instance_type
    known = (prices[name] for prices in (listed.get(product.region, {}), *listed.values()) if name in prices)
    linux = next(known, None) or closer_estimate(known_or_twin(name, _catalog()))
    # Draws knows what a licence or dedicated hardware adds to a price.
    draws = Draws(Usage(plan_rates={name: linux}), _catalog())
    return draws.of(COMPUTE, Sku(name, product.platform, product.tenancy))


def _whole_host(family: str) -> str:
    """A Dedicated Host costs about what its family's largest type does."""
    sizes = [each for each in _catalog().types if each.family == family]
    return max(sizes, key=lambda each: each.vcpus).name if sizes else f"{family}.metal"
