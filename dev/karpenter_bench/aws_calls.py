"""The answer to each AWS call that Karpenter, Lumina or Veneer makes, spelt as on the wire."""

import time
from collections.abc import Callable

from dev.cluster.lumina import ACCOUNT
from dev.karpenter_bench.account import Account, Fleet, Instance, Offer
from dev.karpenter_bench.bill import RATE
from dev.karpenter_bench.market import REGION, SPOT, ZONES, Product
from veneer.karpenter.fields import Json

IMAGES = {"ami-0amd64": "x86_64", "ami-0arm64": "arm64"}
SECURITY_GROUP = "sg-0bench"
PLAN_ID = "bench"
_LINUX = "RunInstances"
_YEAR = 365 * 24 * 3600


class AwsError(Exception):
    """Its argument is AWS's error code."""


def subnet(zone: str) -> str:
    return f"subnet-0{zone[-1]}"


def _date(offset: float = 0, since: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime((since or time.time()) + offset))


def _listed(request: Json, name: str) -> list[Json]:
    return list(request.get(name, {}).values())


def _described_type(product: Product) -> Json:
    card = {"networkCardIndex": 0, "maximumNetworkInterfaces": product.enis}
    return {
        "instanceType": product.name,
        "supportedUsageClasses": ["on-demand", "spot"],
        "bareMetal": "metal" in product.name,
        "hypervisor": product.hypervisor,
        "processorInfo": {"supportedArchitectures": [product.arch.replace("amd64", "x86_64")]},
        "vCpuInfo": {"defaultVCpus": product.vcpus},
        "memoryInfo": {"sizeInMiB": product.memory_mib},
        "networkInfo": {
            "maximumNetworkInterfaces": product.enis,
            "ipv4AddressesPerInterface": product.ipv4_per_eni,
            "defaultNetworkCardIndex": 0,
            "networkCards": [card],
            "encryptionInTransitSupported": False,
        },
    }


def _instance_types(account: Account, _: Json) -> Json:
    return {"instanceTypeSet": [_described_type(product) for product in account.products.values()]}


def _offerings(account: Account, _: Json) -> Json:
    offerings = [{"instanceType": name, "location": zone} for name in account.products for zone in ZONES]
    return {"instanceTypeOfferingSet": offerings}


def _spot_prices(account: Account, request: Json) -> Json:
    prices = [
        {
            "instanceType": name,
            "availabilityZone": zone,
            "spotPrice": account.products[name].price(SPOT, zone),
            "productDescription": "Linux/UNIX",
            "timestamp": _date(),
        }
        for name in request.get("InstanceType", {}).values() or account.products
        for zone in ZONES
    ]
    return {"spotPriceHistorySet": prices}


def _subnets(_account: Account, _: Json) -> Json:
    subnets = [
        {
            "subnetId": subnet(zone),
            "availabilityZone": zone,
            "availabilityZoneId": f"use1-az{number}",
            "availableIpAddressCount": 60_000,
            "vpcId": "vpc-0bench",
        }
        for number, zone in enumerate(ZONES, 1)
    ]
    return {"subnetSet": subnets}


def _images(_account: Account, _: Json) -> Json:
    images = [
        {"imageId": image, "name": image, "architecture": arch, "creationDate": "2026-01-01T00:00:00Z"}
        for image, arch in IMAGES.items()
    ]
    return {"imagesSet": images}


def _launch_templates(_account: Account, request: Json) -> Json:
    if "LaunchTemplateName" in request:
        raise AwsError("InvalidLaunchTemplateName.NotFoundException")
    return {}


def _create_launch_template(_account: Account, request: Json) -> Json:
    name = request["LaunchTemplateName"]
    return {"launchTemplate": {"launchTemplateName": name, "launchTemplateId": f"lt-{name[-17:]}"}}


def _create_fleet(account: Account, request: Json) -> Json:
    target = request["TargetCapacitySpecification"]
    capacity_type = target["DefaultTargetCapacityType"]
    offers = [
        Offer(each["InstanceType"], each["AvailabilityZone"], each["ImageId"], float(each.get("Priority", 0)))
        for template in _listed(request, "LaunchTemplateConfigs")
        for each in _listed(template, "Overrides")
    ]
    tags = {tag["Key"]: tag["Value"] for tag in _listed(request["TagSpecification"]["1"], "Tag")}
    strategy = request["SpotOptions" if capacity_type == SPOT else "OnDemandOptions"]["AllocationStrategy"]
    fleet = Fleet(capacity_type, strategy, offers, tags)
    launched = [account.launch(fleet) for _ in range(int(target["TotalTargetCapacity"]))]
    return {"fleetId": "fleet-bench", "fleetInstanceSet": [_fleet_member(each) for each in launched]}


def _fleet_member(instance: Instance) -> Json:
    offer = instance.offer
    chosen = {
        "instanceType": offer.instance_type,
        "availabilityZone": offer.zone,
        "subnetId": subnet(offer.zone),
        "imageId": offer.image,
    }
    return {
        "instanceIds": [instance.id],
        "instanceType": offer.instance_type,
        "lifecycle": instance.fleet.capacity_type,
        "launchTemplateAndOverrides": {"overrides": chosen},
    }


def _described_instance(instance: Instance) -> Json:
    spot = {"instanceLifecycle": SPOT, "spotInstanceRequestId": f"sir-{instance.id}"}
    return {
        "instanceId": instance.id,
        "instanceType": instance.offer.instance_type,
        "imageId": instance.offer.image,
        "instanceState": {"code": 16, "name": "running"},
        "launchTime": _date(since=instance.launched),
        "placement": {"availabilityZone": instance.offer.zone, "tenancy": "default"},
        "usageOperation": _LINUX,
        "privateDnsName": instance.id,
        "subnetId": subnet(instance.offer.zone),
        "groupSet": [{"groupId": SECURITY_GROUP}],
        "tagSet": [{"key": key, "value": value} for key, value in instance.fleet.tags.items()],
        **(spot if instance.fleet.capacity_type == SPOT else {}),
    }


def _instances(account: Account, request: Json) -> Json:
    wanted = set(request.get("InstanceId", {}).values())
    found = [each for each in account.instances if not wanted or each.id in wanted]
    return {"reservationSet": [{"instancesSet": [_described_instance(each)]} for each in found]}


def _terminate(account: Account, request: Json) -> Json:
    ids = list(request["InstanceId"].values())
    for instance_id in ids:
        account.terminate(instance_id)
    state = {"code": 48, "name": "terminated"}
    return {"instancesSet": [{"instanceId": each, "currentState": state} for each in ids]}


def _reserved_instances(account: Account, _: Json) -> Json:
    if not (account.commitment and account.commitment.reserved_type):
        return {"reservedInstancesSet": []}
    reservation = {
        "reservedInstancesId": "ri-bench",
        "instanceType": account.commitment.reserved_type,
        "instanceCount": account.commitment.reserved_count,
        "scope": "Region",
        "state": "active",
        "productDescription": "Linux/UNIX",
        "instanceTenancy": "default",
        "start": _date(-_YEAR),
        "end": _date(_YEAR),
    }
    return {"reservedInstancesSet": [reservation]}


def _savings_plans(account: Account, _: Json) -> Json:
    if not account.commitment or account.commitment.reserved_type:
        return {"savingsPlans": []}
    family = account.commitment.family
    plan = {
        "savingsPlanId": PLAN_ID,
        "savingsPlanArn": f"arn:aws:savingsplans::{ACCOUNT}:savingsplan/{PLAN_ID}",
        "savingsPlanType": "EC2Instance" if family else "Compute",
        "state": "active",
        "commitment": str(account.commitment.dollars),
        "start": _date(-_YEAR),
        "end": _date(_YEAR),
        **({"region": REGION, "ec2InstanceFamily": family} if family else {}),
    }
    return {"savingsPlans": [plan]}


def _plan_rates(account: Account, _: Json) -> Json:
    family = account.commitment.family if account.commitment else ""
    rates = [
        {
            "rate": f"{product.list_price * RATE:.6f}",
            "usageType": f"BoxUsage:{name}",
            "operation": _LINUX,
            "properties": [{"name": "instanceType", "value": name}],
        }
        for name, product in account.products.items()
        if family in ("", product.family)
    ]
    return {"savingsPlanId": PLAN_ID, "searchResults": rates}


def _assume_role(_account: Account, _: Json) -> Json:
    keys = dict.fromkeys(("AccessKeyId", "SecretAccessKey", "SessionToken"), "bench")
    return {"AssumeRoleResult": {"Credentials": keys | {"Expiration": _date(_YEAR)}}}


def _fixed(answer: Json) -> Callable[[Account, Json], Json]:
    return lambda _account, _request: answer


CALLS: dict[str, Callable[[Account, Json], Json]] = {
    "AssumeRole": _assume_role,
    "CreateFleet": _create_fleet,
    "CreateLaunchTemplate": _create_launch_template,
    "CreateTags": _fixed({}),
    "DeleteLaunchTemplate": _fixed({}),
    "DescribeCapacityReservations": _fixed({"capacityReservationSet": []}),
    "DescribeImages": _images,
    "DescribeInstances": _instances,
    "DescribeInstanceStatus": _fixed({}),
    "DescribeInstanceTypeOfferings": _offerings,
    "DescribeInstanceTypes": _instance_types,
    "DescribeLaunchTemplates": _launch_templates,
    "DescribeReservedInstances": _reserved_instances,
    "DescribeSavingsPlanRates": _plan_rates,
    "DescribeSavingsPlans": _savings_plans,
    "DescribeSecurityGroups": _fixed(
        {"securityGroupInfo": [{"groupId": SECURITY_GROUP, "groupName": "all"}]}
    ),
    "DescribeSpotPriceHistory": _spot_prices,
    "DescribeSubnets": _subnets,
    "GetCallerIdentity": _fixed({"GetCallerIdentityResult": {"Account": ACCOUNT}}),
    "TerminateInstances": _terminate,
}
