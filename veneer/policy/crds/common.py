"""What the three kinds share: metadata, label keys and requirements."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache, partial

from veneer.karpenter.fields import Json
from veneer.karpenter.labels import CAPACITY_TYPE, CAPACITY_TYPES, EC2, TENANCY, VALUE_PATTERN
from veneer.karpenter.requirements import COMPARISONS, MAX_REQUIREMENTS, OPERATORS, as_integer
from veneer.policy.crds.shapes import (
    Anything,
    Fault,
    ListOf,
    MapOf,
    Section,
    Shape,
    Text,
    is_templated,
    one_of,
)
from veneer.text import either

_DOMAIN = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*"
_LABEL_FORM = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
_SUBDOMAIN = rf"(?=[^/]{{1,253}}(/|\Z)){_DOMAIN}"
_RESERVED = re.compile(r"[^/]*(karpenter\.sh|karpenter\.k8s\.aws)(/.*)?|kubernetes\.io/hostname")
_FIXED_VALUES = {CAPACITY_TYPE: CAPACITY_TYPES, TENANCY: ("default", "dedicated")}

TEXT, NOT_EMPTY = Text(), Text("(?s).+", "text that isn't empty")
LABEL_VALUE = Text(f"({VALUE_PATTERN})?", _LABEL_FORM)
QUALIFIED = Text(f"({_SUBDOMAIN}/)?{VALUE_PATTERN}", f"{_LABEL_FORM}, after any domain and '/'")
QUANTITY = Text(
    r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?",
    'a whole number or a quantity, such as "1.5" or 400Gi',
    or_whole_number=True,
)
# Of Karpenter's own keys, those that both a pool and an overlay may use.
SHARED_KEYS = frozenset((*EC2.labels, f"{EC2.domain}/ec2nodeclass"))


@lru_cache(maxsize=1024)
def key_problem(allowed: frozenset[str] | None, key: str) -> str:
    """`allowed` are the reserved keys that may be used, and None where no key is reserved."""
    if not QUALIFIED.fits(key):
        return f"is no label's key, which has {QUALIFIED.form}"
    if allowed is not None and key not in allowed and _RESERVED.fullmatch(key):
        return "is a key that Karpenter reserves, and doesn't take here"
    return ""


class _Key(Shape):
    def __init__(self, allowed: frozenset[str]) -> None:
        self._allowed = allowed

    def inspect(self, value: object, path: str, faults: list[Fault]) -> bool:
        if (
            isinstance(value, str)
            and (problem := key_problem(self._allowed, value))
            and not is_templated(value)
        ):
            faults.append(Fault(path, problem))
        return TEXT.inspect(value, path, faults)


def requirements(keys: frozenset[str], need_values: Collection[str], **more: Shape) -> ListOf:
    fields = {"key": _Key(keys), "operator": one_of(*OPERATORS), "values": ListOf(LABEL_VALUE), **more}
    return ListOf(Section(fields, ("key", "operator"), [partial(_values, need_values)]), MAX_REQUIREMENTS)


def _values(need_values: Collection[str], requirement: Json) -> Iterator[tuple[str, str]]:
    operator, values = requirement["operator"], requirement.get("values", ())
    if operator in COMPARISONS:
        number = as_integer(values[0]) if len(values) == 1 else None
        if (number is None or not 0 <= number < 2**63) and not any(map(is_templated, values)):
            yield ".values", f"must be one whole number for {operator}"
    elif operator in need_values and not values:
        yield ".values", f"must not be empty for {operator}"
    elif operator == "In":
        choices = _FIXED_VALUES.get(requirement["key"])
        usable = [each for each in values if each in choices or is_templated(each)] if choices else values
        if choices and not usable:
            yield ".values", f"must have {either(choices)}, or Karpenter ignores the whole object"
        elif len(usable) < requirement.get("minValues", 0):
            yield "", "lists fewer values than its minValues"


_METADATA = Section(
    {
        "name": Text(
            _SUBDOMAIN, "lower-case letters, digits, '-' and '.', with a letter or digit at each end"
        ),
        "labels": MapOf(LABEL_VALUE, partial(key_problem, None)),
        "annotations": MapOf(TEXT, lambda key: key_problem(None, key.lower())),
        **dict.fromkeys(("generateName", "namespace"), TEXT),
        "finalizers": ListOf(TEXT),
        **dict.fromkeys(("uid", "resourceVersion", "generation", "selfLink", "managedFields"), Anything()),
        **dict.fromkeys(("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"), Anything()),
        "ownerReferences": Anything(),
    },
    rules=[
        lambda given: () if given.get("name") or given.get("generateName") else [(".name", "is required")]
    ],
)


def kind_with(spec: Shape, required: Collection[str] = ("spec",)) -> Section:
    fields = {
        "metadata": _METADATA,
        "spec": spec,
        **dict.fromkeys(("apiVersion", "kind", "status"), Anything()),
    }
    return Section(fields, ("metadata", *required))
