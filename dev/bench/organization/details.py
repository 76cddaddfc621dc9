"""All that EC2 says of an instance and Veneer has no use for. It is what makes a page large."""

import re
from datetime import UTC, datetime

from dev.aws import wire
from veneer.karpenter.fields import Json

_ADDRESSES = 16  # on each network interface. The VPC CNI takes one for each pod
_THEN = datetime(2026, 1, 1, tzinfo=UTC)
_GROUPS = [{"GroupId": f"sg-{n:017x}", "GroupName": f"eks-cluster-sg-production-{n}"} for n in range(2)]


def details(interfaces: int) -> str:
    """As XML, to go inside an instance's element."""
    disk = {"VolumeId": f"vol-{1:017x}", "Status": "attached", "AttachTime": _THEN}
    instance = {
        "ImageId": f"ami-{1:017x}",
        "Architecture": "x86_64",
        "ClientToken": "fleet-00000000-0000-4000-8000-000000000000-0",
        "BlockDeviceMappings": [{"DeviceName": "/dev/xvda", "Ebs": disk}],
        "IamInstanceProfile": {"Arn": "arn:aws:iam::111111111111:instance-profile/production_nodes"},
        "SecurityGroups": _GROUPS,
        "CpuOptions": {"CoreCount": 4, "ThreadsPerCore": 2},
        "MetadataOptions": {"State": "applied", "HttpTokens": "required", "HttpPutResponseHopLimit": 1},
        "Monitoring": {"State": "disabled"},
        "SubnetId": f"subnet-{1:017x}",
        "VpcId": f"vpc-{1:017x}",
        "RootDeviceName": "/dev/xvda",
        "RootDeviceType": "ebs",
        "VirtualizationType": "hvm",
        "Hypervisor": "xen",
        "PlatformDetails": "Linux/UNIX",
        "UsageOperationUpdateTime": _THEN,
        "CurrentInstanceBootMode": "uefi",
        "CapacityReservationSpecification": {"CapacityReservationPreference": "open"},
        "HibernationOptions": {"Configured": False},
        "EnclaveOptions": {"Enabled": False},
        "MaintenanceOptions": {"AutoRecovery": "default"},
        "PrivateDnsNameOptions": {"HostnameType": "ip-name", "EnableResourceNameDnsARecord": False},
        **dict.fromkeys(("EbsOptimized", "EnaSupport", "SourceDestCheck"), True),
        "NetworkInterfaces": [_interface(number) for number in range(interfaces)],
        **_address(0),
    }
    page = wire.write("ec2", "DescribeInstances", {"Reservations": [{"Instances": [instance]}]})
    return str(re.findall("<instancesSet><item>(.*)</item></instancesSet>", page)[0])


def _interface(number: int) -> Json:
    attachment = {"AttachmentId": f"eni-attach-{number:017x}", "DeviceIndex": number, "AttachTime": _THEN}
    return {
        "NetworkInterfaceId": f"eni-{number:017x}",
        "SubnetId": f"subnet-{1:017x}",
        "VpcId": f"vpc-{1:017x}",
        "MacAddress": "02:00:00:00:00:00",
        "Status": "in-use",
        "Groups": _GROUPS,
        "Attachment": attachment,
        "PrivateIpAddresses": [_address(n) | {"Primary": not n} for n in range(_ADDRESSES)],
    }


def _address(number: int) -> Json:
    name = f"ip-10-100-100-{number}.us-west-2.compute.internal"
    return {"PrivateIpAddress": f"10.100.100.{number}", "PrivateDnsName": name}
