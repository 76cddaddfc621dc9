"""AWS names a platform in three ways. Its billing code, such as RunInstances:0002, is the exact one."""

import re

from veneer.savings.commitments.flexibility import LINUX

PLAIN = "RunInstances"
# With one's own licence, Windows and RHEL are billed as Linux.
_AS_LINUX = (PLAIN, f"{PLAIN}:0800", f"{PLAIN}:00g0")
_WHOLE = {"SUSE": "000g", "Ubuntu Pro": "0g00"}
# The other codes are sums of these.
_PARTS = {
    "Windows": 0x2,
    "SQL Server Standard": 0x4,
    "Red Hat|RHEL": 0x10,
    "SQL Server Enterprise": 0x100,
    "SQL Server Web": 0x200,
    r"\bHA\b": 0x1000,
}


def from_code(operation: str) -> str:
    """An instance's or a rate's platform."""
    return LINUX if operation in _AS_LINUX else operation


def from_name(description: str) -> str:
    """An RI's or a capacity reservation's platform. One that isn't known matches nothing."""
    if description.removesuffix(" (Amazon VPC)") == LINUX:
        return LINUX
    whole = next((code for name, code in _WHOLE.items() if name in description), "")
    parts = sum(bit for pattern, bit in _PARTS.items() if re.search(pattern, description))
    return f"{PLAIN}:{whole or format(parts, '04x')}" if whole or parts else description


def code(platform: str) -> str:
    return PLAIN if platform == LINUX else platform
