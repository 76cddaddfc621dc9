"""Node selectors and tolerations, as they are typed for kubectl."""

import re

from veneer.karpenter.labels import ALIASES, VALUE_PATTERN
from veneer.karpenter.requirements import Requirement
from veneer.scheduling.taints import PREFER_NO_SCHEDULE, Toleration
from veneer.text import quote

_KEY = rf"(?P<key>([-.a-z0-9]+/)?{VALUE_PATTERN})"
_VALUE = rf"(?P<value>{VALUE_PATTERN}|)"
_MATCHER = re.compile(rf"{_KEY}\s*(?P<operator>==?|!=|:)\s*{_VALUE}")
_TOLERATION = re.compile(rf"{_KEY}(={_VALUE})?(:(?P<effect>NoSchedule|NoExecute|{PREFER_NO_SCHEDULE}))?")


def parse_selector(text: str) -> list[Requirement]:
    requirements = []
    for part in text.strip(", ").split(","):
        if not (match := _MATCHER.fullmatch(part.strip())):
            raise ValueError(f"{quote(part)} is not a label and a value. Write it like workload-tier=spot")
        operator = "NotIn" if match["operator"] == "!=" else "In"
        requirements.append(Requirement(ALIASES.get(match["key"], match["key"]), operator, (match["value"],)))
    return requirements


def parse_toleration(text: str) -> Toleration:
    if not (match := _TOLERATION.fullmatch(text)):
        raise ValueError(
            f"{quote(text)} is not a taint. Write it like dedicated or dedicated=batch:NoSchedule"
        )
    return Toleration(match["key"], match["value"], match["effect"] or "")
