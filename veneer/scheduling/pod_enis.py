"""How many pods with a security group of their own a type can run. Each takes a branch network interface."""

from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.labels import CATEGORY, HYPERVISOR

POD_ENI = "vpc.amazonaws.com/pod-eni"

# EC2's API doesn't give these. They are the usual figures in the VPC resource controller's table, by the
# least vCPUs that have them. Families other than c, m and r often differ, as do sizes above 4xlarge.
_USUAL = {1: 4, 2: 9, 4: 18, 8: 38, 16: 54, 64: 107}
_FLEX = {1: 1, 2: 3, 4: 8, 8: 18, 16: 34, 32: 52}
_REGULAR, _MOST_THAT_IS_SURE = ("c", "m", "r"), 50


def pod_enis(instance: InstanceType) -> int:
    """Branches hang off a trunk interface, which Xen and the burstable types lack."""
    if instance.labels.get(HYPERVISOR) == "xen" or instance.labels.get(CATEGORY) == "t":
        return 0
    table = _FLEX if instance.family.endswith("-flex") else _USUAL
    return max((enis for vcpus, enis in table.items() if vcpus <= instance.vcpus), default=0)


def surely_holds(instance: InstanceType, pods: int) -> bool:
    """Whether the usual figure can be trusted for that many."""
    return pods <= (_MOST_THAT_IS_SURE if instance.labels.get(CATEGORY) in _REGULAR else _USUAL[1])
