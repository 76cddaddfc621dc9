"""Which changes to a NodePool or an EC2NodeClass make Karpenter replace running nodes.

It hashes most of a pool's template and of a class's spec, and replaces every node that has another hash.
Requirements and selectors are compared with each node instead. These functions take specs as they come,
valid or not, and are cheapest when nothing changed.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.fields import Json
from veneer.karpenter.labels import ALIASES, AUTO_MODE, CAPACITY_TYPE, ON_DEMAND, OS, REGION, SPOT
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.quantities import parse_quantity
from veneer.karpenter.requirements import COMPARISONS, Requirement, allowed
from veneer.times import parse_duration

_EXPIRY, _AUTO_MODE_EXPIRY = "720h", "336h"  # where a pool sets none
_METADATA_DEFAULTS = {
    "httpEndpoint": "enabled",
    "httpProtocolIPv6": "disabled",
    "httpPutResponseHopLimit": 1,
    "httpTokens": "required",
}
_AMIS, _GROUPS = "amiSelectorTerms", "securityGroupSelectorTerms"
_SELECTORS = (_AMIS, _GROUPS, "subnetSelectorTerms", "capacityReservationSelectorTerms")
_UNHASHED = (*_SELECTORS, "ipPrefixCount", "amiFamily")
# The hash skips a zero only where Go holds the field by value. An empty list or map is not a zero.
_BY_VALUE = ("value", "role", "rootVolume", "networkCardIndex", "deviceIndex")
_VERBATIM = ("labels", "annotations", "tags", "kubelet")
_PARSED = {
    "expireAfter": parse_duration,
    "terminationGracePeriod": parse_duration,
    "volumeSize": parse_quantity,
}
# What nodes have where their pool doesn't say. All are in the cluster's region, whichever is named.
_USUAL = {OS: ("linux",), CAPACITY_TYPE: (SPOT, ON_DEMAND), REGION: ()}


class Change(NamedTuple):
    path: str
    certain: bool = True  # it replaces every node; otherwise that depends on what AWS selects


def template_changes(old: Json, new: Json) -> list[str]:
    """Given two specs of a pool, the changed fields that replace all its nodes."""
    before, after = _mapping(old.get("template")), _mapping(new.get("template"))
    if before == after:
        return []
    metadata = (_mapping(each.get("metadata")) for each in (before, after))
    specs = (_with_defaults(_without(each.get("spec"), ("requirements",))) for each in (before, after))
    return _differing("spec.template.metadata", *metadata) + _differing("spec.template.spec", *specs)


def class_changes(old: Json, new: Json) -> list[Change]:
    """Given two specs of an EC2NodeClass, the changed fields that replace its nodes, or may."""
    if old == new:
        return []
    changes = [Change(path) for path in _differing("spec", _hashed(old), _hashed(new))]
    for name in _SELECTORS:
        before, after = (_terms(spec, name) for spec in (old, new))
        # A node needs only one of the subnets or reservations, but the newest AMI and exactly the groups.
        if before != after and (name in (_AMIS, _GROUPS) or not before <= after):
            pinned = name == _AMIS and _pinned(old) and _pinned(new) and not before & after
            changes.append(Change(f"spec.{name}", pinned))
    return sorted(changes, key=lambda change: not change.certain)


def unmet(requirements: Iterable[Requirement], labels: Mapping[str, str]) -> Requirement | None:
    """The first of a pool's listed requirements that drifts a NodeClaim with these labels."""
    known = {ALIASES.get(key, key): value for key, value in labels.items()}
    return next((each for each in requirements if not each.allows(known.get(each.key))), None)


def narrowed(old: NodePool, new: NodePool, catalog: Catalog) -> list[Requirement]:
    """The new requirements that some node of the old pool could fail. Only such nodes are replaced."""
    added = [requirement for requirement in new.listed if requirement not in old.listed]
    if not added:
        return []
    types = catalog.select(old.provider, old.requirements)
    return [
        requirement
        for requirement in added
        if (
            types & ~catalog.select(new.provider, (requirement,))
            if requirement.key in new.provider.in_catalog
            else not all(map(requirement.allows, _possible(old, requirement)))
        )
    ]


def _possible(pool: NodePool, added: Requirement) -> Iterable[str | None]:
    """Values that the pool's nodes may have for a label: enough of them to tell two requirements apart."""
    own = [requirement for requirement in pool.requirements if requirement.key == added.key]
    if not own and added.key in _USUAL:
        return _USUAL[added.key]
    if not own and added.key not in pool.provider.labels:
        return (None,)
    named = [value for each in (*own, added) for value in each.values]
    edges = [str(edge) for each in own if each.operator in COMPARISONS for edge in each.bounds]
    label = pool.provider.labels.get(added.key)
    return allowed(own, added.key, (label and label.choices) or (*named, *edges, "(another)")) or (None,)


def _with_defaults(node: Json) -> Json:
    auto_mode = _mapping(node.get("nodeClassRef")).get("group") == AUTO_MODE.domain
    return {"expireAfter": _AUTO_MODE_EXPIRY if auto_mode else _EXPIRY} | node


def _hashed(spec: Json) -> Json:
    aliases = (_mapping(term).get("alias") for term in _list(spec.get(_AMIS)))
    family = spec.get("amiFamily") or str(next(filter(None, aliases), "custom")).partition("@")[0]
    return _without(spec, _UNHASHED) | {
        "amiFamily": str(family).lower(),
        "kubelet": spec.get("kubelet") or None,
        "metadataOptions": _METADATA_DEFAULTS | _without(spec.get("metadataOptions"), ()),
    }


def _terms(spec: Json, name: str) -> set[object]:
    return {_canonical(name, term) for term in _list(spec.get(name))}


def _pinned(spec: Json) -> bool:
    terms = map(_mapping, _list(spec.get(_AMIS)))
    return all(term.get("id") or "@v" in str(term.get("alias")) for term in terms)


def _differing(path: str, old: Json, new: Json) -> list[str]:
    return [
        f"{path}.{name}"
        for name in old | new
        if old.get(name) != new.get(name)
        and _canonical(name, old.get(name)) != _canonical(name, new.get(name))
    ]


def _canonical(name: str, value: object, verbatim: bool = False) -> object:
    """Equal for two values that hash alike: lists have no order, and 720h is 43200m."""
    if isinstance(value, dict):
        inside = verbatim or name in _VERBATIM
        pairs = ((key, _canonical(key, item, inside)) for key, item in value.items())
        return frozenset(pair for pair in pairs if pair[1] is not None)
    if isinstance(value, list):
        return (tuple if verbatim else frozenset)(_canonical(name, item, verbatim) for item in value)
    if verbatim or value is None:
        return value
    if name in _PARSED:
        try:
            return _PARSED[name](str(value))
        except ValueError:  # Never, or something that the schema will refuse
            return value
    return (value or None) if name in _BY_VALUE else value


def _without(value: object, names: tuple[str, ...]) -> Json:
    return {key: item for key, item in _mapping(value).items() if item is not None and key not in names}


def _mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
