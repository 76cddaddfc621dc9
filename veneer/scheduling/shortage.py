"""Why no type of a pool has room for a pod."""

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.nodeclass import NodeClass
from veneer.karpenter.quantities import STORAGE, Resources, format_amount, format_resources
from veneer.karpenter.typeset import TypeSet
from veneer.scheduling.allocatable import MODELLED
from veneer.scheduling.pod_enis import POD_ENI
from veneer.scheduling.sizes import Sizes
from veneer.text import some


def shortage(
    requests: Resources, types: TypeSet, sizes: Sizes, catalog: Catalog, node_class: NodeClass
) -> str:
    lead = f"none of its instance types has room for {format_resources(requests)}"
    if not types & sizes.sound:
        short, amount = min(sizes.allocatable[types & -types].items(), key=lambda pair: pair[1])
        cure = _more_disk(types, catalog, node_class) if short == STORAGE else ""
        return f"{lead}: the kubelet reserves {format_amount(short, -amount)} more than a node has{cure}"
    types &= sizes.sound
    most = {name: int(sizes.free(name).highest(types)) for name in requests}
    if (name := next((name for name in requests if most[name] < requests[name]), None)) is None:
        return f"{lead}: some have enough of each, but none of all at once"
    tied = types & sizes.free(name).between(most[name], most[name])
    largest = tied & -tied
    if not sizes.allocatable[largest].get(name):
        cure = "" if name in MODELLED else ". Karpenter learns of it only from a NodeOverlay's spec.capacity"
        cure = ". That takes a trunk interface, which t types and Xen lack" if name == POD_ENI else cure
        return f"{lead}: none has any {name}{cure}"
    left = f"{next(iter(catalog.members(largest))).name}, has {format_amount(name, max(0, most[name]))} left"
    if taken := sizes.taken(name, largest):
        left += f" after DaemonSet {some(list(taken))} took {format_amount(name, sum(taken.values()))}"
    cure = _more_disk(types, catalog, node_class) if name == STORAGE else ""
    return f"{lead}: {name} is short. The type with the most, {left}{cure}"


def _more_disk(types: TypeSet, catalog: Catalog, node_class: NodeClass) -> str:
    local = any(each.labels.get("instance-local-nvme") for each in catalog.members(types))
    unused = local and node_class.spec.get("instanceStorePolicy") != "RAID0"
    return (
        f". The disk of EC2NodeClass {node_class.name} is {format_amount('memory', node_class.disk)}: "
        "raise volumeSize in its blockDeviceMappings"
        + (", or set instanceStorePolicy: RAID0 to use the types' own disks" if unused else "")
    )
