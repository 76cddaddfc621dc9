"""Size flexibility: which RIs cover other sizes of their family, and at what rate of exchange."""

import re
from functools import cache

from veneer.karpenter.instance_type import family_of

LINUX, WINDOWS = "Linux/UNIX", "RunInstances:0002"  # platforms. All but Linux go by their billing code
SHARED, DEDICATED = "default", "dedicated"  # tenancies

_UNITS = {"nano": 0.25, "micro": 0.5, "small": 1, "medium": 2, "large": 4, "xlarge": 8}
_MULTIPLE = re.compile(r"(?:metal-)?([0-9]+)xl(?:arge)?")
# A plain `metal` counts as the family's largest virtual size. The first match wins.
_METAL = {
    r"a1": 32,
    r"m5zn|z1d": 96,
    r"c5n": 144,
    r"i3|g4dn|g5g|i4g|x2gd|[cmr][67]g[dn]?": 128,
    r"[cmr]6id?n?|i4i|x2i(dn|edn)": 256,
    r"[cmr]6a|g7": 384,
    r"u-.*": 896,
    r"x2iezn": 96,
    r".*": 192,
}
_INFLEXIBLE = re.compile(r"g4ad|g4dn|g5g?|g6[ef]?|gr6f?|hpc7a|p5|inf[12]|u7i-[68]tb")


@cache
def units(instance_type: str) -> float:
    """AWS's normalization factor."""
    family, _, size = instance_type.partition(".")
    if multiple := _MULTIPLE.fullmatch(size):
        return 8 * int(multiple[1])
    return _UNITS.get(size) or next(n for pattern, n in _METAL.items() if re.fullmatch(pattern, family))


@cache
def exchangeable(instance_type: str, platform: str, tenancy: str) -> str:
    """What a regional RI for this can cover: its whole family, or just its type."""
    family = family_of(instance_type)
    flexible = (platform, tenancy) == (LINUX, SHARED) and not _INFLEXIBLE.fullmatch(family)
    return family if flexible else instance_type
