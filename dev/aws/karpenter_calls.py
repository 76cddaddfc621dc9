"""The calls to EC2 that only Karpenter makes."""

from collections.abc import Callable
from functools import partial

from dev.aws.answers import Asked, AwsError
from dev.aws.fleets import SECURITY_GROUP, SPOT, Fleet, Fleets, Offer, subnet, zone_id
from dev.aws.market import ZONES
from veneer.files.catalog import load_catalog
from veneer.karpenter.fields import Json

IMAGES = {"ami-0amd64": "x86_64", "ami-0arm64": "arm64"}


def actions(fleets: Fleets) -> dict[str, Callable[[Asked], Json]]:
    """For StandIn.actions."""
    answers: dict[str, Callable[[Asked], Json]] = {
        "CreateFleet": partial(_create_fleet, fleets),
        "CreateLaunchTemplate": _create_launch_template,
        "CreateTags": lambda _: {},
        "DeleteLaunchTemplate": lambda _: {},
        "DescribeImages": _images,
        "DescribeInstanceStatus": lambda _: {},
        "DescribeInstanceTypeOfferings": _offerings,
        "DescribeInstanceTypes": _instance_types,
        "DescribeLaunchTemplates": _launch_templates,
        "DescribeSecurityGroups": lambda _: {
            "SecurityGroups": [{"GroupId": SECURITY_GROUP, "GroupName": "all"}]
        },
        "DescribeSubnets": _subnets,
        "TerminateInstances": partial(_terminate, fleets),
    }
    return {f"ec2:{operation}": partial(_unless_dry_run, answer) for operation, answer in answers.items()}


def _unless_dry_run(answer: Callable[[Asked], Json], asked: Asked) -> Json:
    if asked.request.get("DryRun"):
        raise AwsError("DryRunOperation", status=412)
    return answer(asked)


def _instance_types(asked: Asked) -> Json:
    sold = set(asked.account.market.names())
    described = [
        {
            "InstanceType": each.name,
            "SupportedUsageClasses": ["on-demand", "spot"],
            "BareMetal": "metal" in each.name,
            **({"Hypervisor": name} if (name := each.labels.get("instance-hypervisor")) else {}),
            "ProcessorInfo": {"SupportedArchitectures": [each.labels["arch"].replace("amd64", "x86_64")]},
            "VCpuInfo": {"DefaultVCpus": each.vcpus},
            "MemoryInfo": {"SizeInMiB": each.memory_mib},
            "NetworkInfo": {
                "MaximumNetworkInterfaces": each.enis,
                "Ipv4AddressesPerInterface": each.ipv4_per_eni,
                "DefaultNetworkCardIndex": 0,
                "NetworkCards": [{"NetworkCardIndex": 0, "MaximumNetworkInterfaces": each.enis}],
                "EncryptionInTransitSupported": False,
            },
        }
        for each in load_catalog().types
        if each.name in sold
    ]
    return {"InstanceTypes": described}


def _offerings(asked: Asked) -> Json:
    offerings = [
        {"InstanceType": name, "Location": asked.region + zone}
        for name in asked.account.market.names()
        for zone in ZONES
    ]
    return {"InstanceTypeOfferings": offerings}


def _subnets(asked: Asked) -> Json:
    subnets = [
        {
            "SubnetId": subnet(zone),
            "AvailabilityZone": asked.region + zone,
            "AvailabilityZoneId": zone_id(zone),
            "AvailableIpAddressCount": 60_000,
            "VpcId": "vpc-0bench",
        }
        for zone in ZONES
    ]
    return {"Subnets": subnets}


def _images(_: Asked) -> Json:
    images = [
        {"ImageId": image, "Name": image, "Architecture": arch, "CreationDate": "2026-01-01T00:00:00Z"}
        for image, arch in IMAGES.items()
    ]
    return {"Images": images}


def _launch_templates(asked: Asked) -> Json:
    if "LaunchTemplateNames" in asked.request:
        raise AwsError("InvalidLaunchTemplateName.NotFoundException")
    return {}


def _create_launch_template(asked: Asked) -> Json:
    name = asked.request["LaunchTemplateName"]
    return {"LaunchTemplate": {"LaunchTemplateName": name, "LaunchTemplateId": f"lt-{name[-17:]}"}}


def _create_fleet(fleets: Fleets, asked: Asked) -> Json:
    """When capacity is short, the call succeeds, and lists the errors beside whatever it could launch."""
    request, target = asked.request, asked.request["TargetCapacitySpecification"]
    capacity_type = target["DefaultTargetCapacityType"]
    offers = [
        Offer(each["InstanceType"], each["AvailabilityZone"], each["ImageId"], float(each.get("Priority", 0)))
        for template in request["LaunchTemplateConfigs"]
        for each in template["Overrides"]
    ]
    tags = {tag["Key"]: tag["Value"] for tag in request["TagSpecifications"][0]["Tags"]}
    strategy = request["SpotOptions" if capacity_type == SPOT else "OnDemandOptions"]["AllocationStrategy"]
    fleet = Fleet(capacity_type, offers, strategy, tags)
    outcomes = [fleets.launch(fleet) for _ in range(target["TotalTargetCapacity"])]

    def about(offer: Offer) -> Json:
        chosen = {
            "InstanceType": offer.instance_type,
            "AvailabilityZone": offer.zone,
            "SubnetId": subnet(offer.zone),
            "ImageId": offer.image,
        }
        return {"Lifecycle": capacity_type, "LaunchTemplateAndOverrides": {"Overrides": chosen}}

    launched = [outcome.instance for outcome in outcomes if outcome.instance]
    errors = {offer: code for outcome in outcomes for offer, code in outcome.errors.items()}
    return {
        "FleetId": "fleet-bench",
        "Instances": [
            about(each.offer) | {"InstanceIds": [each.id], "InstanceType": each.offer.instance_type}
            for each in launched
        ],
        "Errors": [
            about(offer) | {"ErrorCode": code, "ErrorMessage": f"Can't launch {offer.instance_type}."}
            for offer, code in errors.items()
        ],
    }


def _terminate(fleets: Fleets, asked: Asked) -> Json:
    ids = asked.request["InstanceIds"]
    for instance_id in ids:
        fleets.terminate(instance_id)
    state = {"Code": 48, "Name": "terminated"}
    return {"TerminatingInstances": [{"InstanceId": each, "CurrentState": state} for each in ids]}
