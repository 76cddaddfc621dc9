"""An EC2NodeClass."""

from collections import Counter
from collections.abc import Iterator

from veneer.karpenter.fields import Json
from veneer.karpenter.labels import EC2, NODEPOOL
from veneer.policy.crds.common import NOT_EMPTY, TEXT, kind_with
from veneer.policy.crds.shapes import (
    Flag,
    ListOf,
    MapOf,
    Number,
    Rule,
    Section,
    Shape,
    Text,
    excludes,
    is_templated,
    needs_one_of,
    one_of,
    present,
)

_Faults = Iterator[tuple[str, str]]
_MAX_TERMS = 30
_KARPENTERS_TAGS = (
    "",
    "eks:eks-cluster-name",
    NODEPOOL,
    "karpenter.sh/nodeclaim",
    f"{EC2.domain}/ec2nodeclass",
)
_LARGEST_VOLUME = {"Gi": 59_000, "G": 64_000, "Ti": 58, "T": 64}
_SWITCH, _FLAG = one_of("enabled", "disabled"), Flag()
_SELECTED_TAGS = MapOf(NOT_EMPTY, lambda key: "" if key else "needs a key", most=20)


def _id(prefix: str) -> Text:
    return Text(f"(?s).*{prefix}-[0-9a-z].*", f"an id, such as {prefix}-0123456789abcdef0")


def _terms(fields: dict[str, Shape], *rules: Rule, least: int = 1, together: Rule = lambda _: ()) -> ListOf:
    return ListOf(Section({"tags": _SELECTED_TAGS, **fields}, rules=rules), _MAX_TERMS, least, [together])


def _in_every_term(*rules: Rule) -> Rule:
    """The CRD means these for each term, and refuses a list only if all its terms break one."""

    def faults(terms: list[Json]) -> _Faults:
        for rule in rules:
            broken = [list(rule(present(term))) for term in terms]
            if broken and all(broken):
                yield from ((f"[0]{below}", problem) for below, problem in broken[0])
                return

    return faults


def _alias_is_alone(terms: list[Json]) -> _Faults:
    if len(terms) > 1 and any(term.get("alias") for term in terms):
        yield "", "has an alias, which must be its only term"


def _family_fits(spec: Json) -> _Faults:
    alias = next((term["alias"] for term in spec["amiSelectorTerms"] if term.get("alias")), "")
    family = spec.get("amiFamily", "")
    if not (alias or family):
        yield ".amiFamily", "is required, unless amiSelectorTerms has an alias"
    elif (
        alias
        and family.lower() not in ("", "custom", alias.partition("@")[0])
        and not is_templated(alias + family)
    ):
        yield ".amiFamily", f"must be Custom, or the family of the alias {alias}"


def _tag_problem(key: str) -> str:
    reserved = key in _KARPENTERS_TAGS or key.startswith("kubernetes.io/cluster")
    return "is a tag that Karpenter sets itself" if reserved else ""


def _volume(ebs: Json) -> _Faults:
    unit = (size := ebs.get("volumeSize", "")).lstrip("0123456789")
    if unit in _LARGEST_VOLUME and int(size.removesuffix(unit)) > _LARGEST_VOLUME[unit]:
        yield ".volumeSize", f"must be at most {_LARGEST_VOLUME[unit]}{unit}"
    if "volumeInitializationRate" in ebs and not ebs.get("snapshotID"):
        yield ".volumeInitializationRate", "needs a snapshotID"


def _one_root(volumes: list[Json]) -> _Faults:
    if sum(bool(volume.get("rootVolume")) for volume in volumes) > 1:
        yield "", "has more than one rootVolume"


def _interfaces(listed: list[Json]) -> _Faults:
    slots = [(each["networkCardIndex"], each["deviceIndex"], each["interfaceType"]) for each in listed]
    if any(is_templated(kind) for *_, kind in slots):
        return
    if slots and (0, 0, "interface") not in slots:
        yield "", "needs an interfaceType of interface on card 0, device 0"
    efa_only = Counter(card for card, _, kind in slots if kind == "efa-only")
    if (
        len({(card, device) for card, device, _ in slots}) < len(slots)
        or max(efa_only.values(), default=0) > 1
    ):
        yield "", "takes one interface for each card and device, and one efa-only for each card"


_AMIS = _terms(
    {
        "alias": Text(
            r"(?=.{1,30}\Z)((al2|al2023|bottlerocket)@.+|windows20(19|22|25)@latest)",
            "al2, al2023 or bottlerocket with @ and a version, or a Windows release with @latest",
        ),
        "id": _id("ami"),
        **dict.fromkeys(("name", "owner", "ssmParameter"), TEXT),
    },
    needs_one_of("alias", "id", "name", "tags", "ssmParameter"),
    excludes("id", "tags", "name", "owner"),
    excludes("alias", "id", "tags", "name", "owner"),
    together=_alias_is_alone,
)
_SUBNETS = _terms(
    {"id": _id("subnet")}, needs_one_of("tags", "id"), together=_in_every_term(excludes("id", "tags"))
)
_SECURITY_GROUPS = _terms(
    {"id": _id("sg"), "name": TEXT},
    needs_one_of("tags", "id", "name"),
    together=_in_every_term(excludes("id", "tags", "name"), excludes("name", "tags", "id")),
)
_RESERVATIONS = _terms(
    {
        "id": Text("cr-[0-9a-z]+", "an id, such as cr-0123456789abcdef0"),
        "ownerID": Text("[0-9]{12}", "an account's 12 digits, in quotes"),
        "instanceMatchCriteria": one_of("open", "targeted"),
    },
    needs_one_of("tags", "id", "instanceMatchCriteria"),
    together=_in_every_term(excludes("id", "tags", "ownerID", "instanceMatchCriteria")),
)
_EBS = Section(
    {
        **dict.fromkeys(("deleteOnTermination", "encrypted"), _FLAG),
        **dict.fromkeys(("iops", "throughput"), Number(-(2**63), 2**63 - 1)),
        **dict.fromkeys(("kmsKeyID", "snapshotID"), TEXT),
        "volumeInitializationRate": Number(100, 300),
        "volumeSize": Text("[1-9][0-9]{0,5}[GT]i?", "a whole number of Gi, G, Ti or T, such as 100Gi"),
        "volumeType": one_of("standard", "io1", "io2", "gp2", "gp3", "sc1", "st1"),
    },
    rules=[needs_one_of("volumeSize", "snapshotID"), _volume],
)
_INTERFACE = {
    "networkCardIndex": Number(),
    "deviceIndex": Number(),
    "interfaceType": one_of("interface", "efa-only"),
}
_TIMEOUTS = {
    "tcpEstablishedTimeout": Number(60, 432_000),
    "udpStreamTimeout": Number(60, 180),
    "udpTimeout": Number(30, 60),
}
_SPEC = Section(
    {
        "amiSelectorTerms": _AMIS,
        "subnetSelectorTerms": _SUBNETS,
        "securityGroupSelectorTerms": _SECURITY_GROUPS,
        "capacityReservationSelectorTerms": _RESERVATIONS,
        "amiFamily": one_of(
            "AL2", "AL2023", "Bottlerocket", "Custom", "Windows2019", "Windows2022", "Windows2025"
        ),
        **dict.fromkeys(("role", "instanceProfile"), NOT_EMPTY),
        **dict.fromkeys(("context", "userData"), TEXT),
        **dict.fromkeys(("associatePublicIPAddress", "detailedMonitoring"), _FLAG),
        "blockDeviceMappings": ListOf(
            Section({"deviceName": TEXT, "ebs": _EBS, "rootVolume": _FLAG}), 50, rules=[_one_root]
        ),
        "connectionTracking": Section(_TIMEOUTS, rules=[needs_one_of(*_TIMEOUTS)]),
        "cpuOptions": Section({"nestedVirtualization": _SWITCH}),
        "instanceStorePolicy": one_of("RAID0"),
        "ipPrefixCount": Number(),
        "kubelet": Section(closed=False),
        "metadataOptions": Section(
            {
                **dict.fromkeys(("httpEndpoint", "httpProtocolIPv6"), _SWITCH),
                "httpPutResponseHopLimit": Number(1, 64),
                "httpTokens": one_of("required", "optional"),
            }
        ),
        "networkInterfaces": ListOf(Section(_INTERFACE, required=[*_INTERFACE]), 150, rules=[_interfaces]),
        "placementGroupSelector": Section(
            {"name": NOT_EMPTY, "id": Text("pg-[0-9a-z]+", "an id, such as pg-0123456789abcdef0")},
            rules=[needs_one_of("name", "id"), excludes("name", "id")],
        ),
        "tags": MapOf(TEXT, _tag_problem),
    },
    required=("amiSelectorTerms", "subnetSelectorTerms", "securityGroupSelectorTerms"),
    rules=[needs_one_of("role", "instanceProfile"), excludes("role", "instanceProfile"), _family_fits],
)
NODE_CLASS = kind_with(_SPEC, required=())
