"""A quick parser for DescribeInstances.

A page is megabytes of XML, of which Veneer needs a hundredth. botocore would build all of it twice over, as
a tree and as dictionaries. This keeps a few fields, under botocore's names, and drops the rest as it goes.
"""

from datetime import datetime
from io import BytesIO
from xml.etree.ElementTree import Element, ParseError, iterparse, tostring

from veneer.karpenter.fields import Json

_PLAIN_FIELDS = {
    "instanceId": "InstanceId",
    "instanceType": "InstanceType",
    "instanceLifecycle": "InstanceLifecycle",
    "usageOperation": "UsageOperation",
    "outpostArn": "OutpostArn",
}
_PLACEMENT = {"availabilityZone": "AvailabilityZone", "tenancy": "Tenancy"}
_TAG = {"key": "Key", "value": "Value"}
_INTERFACES, _INTERFACES_END = b"<networkInterfaceSet>", b"</networkInterfaceSet>"


def parse(response_dict: Json, customized_response_dict: Json, **_: object) -> None:
    """botocore's `before-parse` hook. It leaves botocore the page token, and whatever isn't a listing."""
    if response_dict["status_code"] != 200:
        return
    launches, element = [], Element("")
    try:
        for _event, element in iterparse(BytesIO(_without_interfaces(response_dict["body"]))):
            if element.tag.endswith("instancesSet"):
                launches.append({"Instances": [_instance(item) for item in element]})
                element.clear()
            elif element.tag.endswith("reservationSet"):
                customized_response_dict["Reservations"] = launches
                element.clear()
    except ParseError:
        return  # botocore finds the same, and says so
    response_dict["body"] = tostring(element)  # the root is the last to end


def _without_interfaces(page: bytes) -> bytes:
    """They list an address for each pod, which is most of a page. XML's text can't hold a `<`."""
    kept, position = [], 0
    while 0 <= (start := page.find(_INTERFACES, position)) < (end := page.find(_INTERFACES_END, start)):
        kept.append(page[position:start])
        position = end + len(_INTERFACES_END)
    return b"".join([*kept, page[position:]])


def _instance(item: Element) -> Json:
    row: Json = {}
    for child in item:
        name = _name(child)
        if name in _PLAIN_FIELDS:
            row[_PLAIN_FIELDS[name]] = child.text or ""
        elif name == "placement":
            row["Placement"] = _texts(child, _PLACEMENT)
        elif name == "tagSet":
            row["Tags"] = [_texts(tag, _TAG) for tag in child]
        elif name == "launchTime":
            row["LaunchTime"] = datetime.fromisoformat(child.text or "")
    return row


def _texts(parent: Element, fields: dict[str, str]) -> dict[str, str]:
    return {fields[name]: child.text or "" for child in parent if (name := _name(child)) in fields}


def _name(element: Element) -> str:
    """Without its namespace."""
    return element.tag.rpartition("}")[2]
