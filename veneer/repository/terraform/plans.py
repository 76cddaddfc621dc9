"""The output of `terraform show -json`, for a plan or for the state."""

import json
import re
from collections.abc import Iterator
from typing import Any

from veneer.files.source import Place, Source, SourceError
from veneer.karpenter.fields import Json
from veneer.repository.embedded import Item
from veneer.repository.found import Found, at
from veneer.repository.terraform.definitions import objects_among
from veneer.repository.terraform.values import unknown

_SIGN = re.compile(r'\s*\{\s*"format_version"\s*:\s*"[^"]*"\s*,\s*"terraform_version"')
# Where the usual resources keep what they apply. Their other attributes repeat it, or hold what was stored.
_HOLDERS = {
    "kubectl_manifest": ("yaml_body",),
    "kubernetes_manifest": ("manifest",),
    "helm_release": ("values", "manifest"),
}


def is_plan(source: Source) -> bool:
    return _SIGN.match(source.text) is not None


def objects_in_plan(source: Source) -> list[Item]:
    try:
        resources = list(_resources(json.loads(source.text)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise source.error(0, "not the whole output of `terraform show -json`. Save it again.") from None
    items: list[Item] = []
    for address, kind, values in resources:
        place, seen = Place(source.name, 1), []
        held = [values.get(name) for name in _HOLDERS[kind]] if kind in _HOLDERS else [values]
        if held[0] == unknown("computed") and kind != "helm_release":
            items.append(
                SourceError(place, f"{address} is known only after apply, so it is not judged.", False)
            )
        for item in objects_among(held, place):
            if isinstance(item, SourceError):
                items.append(SourceError(place, f"{address}: {item.problem}", item.fatal))
            elif item.value not in seen:
                seen.append(item.value)
                items.append(Found(item.value, place, embedded=True, rendering=address, unknown=item.unknown))
    return items


def _resources(output: Json) -> Iterator[tuple[str, str, Json]]:
    """The address, type and attributes of each that exists afterwards."""
    for each in output.get("resource_changes") or ():
        if each["mode"] == "managed" and (after := each["change"]["after"]):
            yield each["address"], each["type"], _marked(after, each["change"].get("after_unknown"))
    modules = list(filter(None, [at(output, "values.root_module")]))
    for module in modules:
        modules += module.get("child_modules") or ()
        managed = (each for each in module.get("resources") or () if each["mode"] == "managed")
        yield from ((each["address"], each["type"], dict(each["values"])) for each in managed)


def _marked(value: Any, unknowns: Any) -> Any:
    """A plan leaves out what it doesn't know, and says where in a second value of the same shape."""
    if unknowns is True:
        return unknown("computed")
    if isinstance(value, dict) and isinstance(unknowns, dict):
        return value | {key: _marked(value.get(key), each) for key, each in unknowns.items() if each}
    if isinstance(value, list) and isinstance(unknowns, list):
        return [_marked(*pair) for pair in zip(value, unknowns, strict=True)]
    return value
