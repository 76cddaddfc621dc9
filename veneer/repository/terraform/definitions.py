"""Kubernetes objects in Terraform's values, each tied to the heredoc, template or literal that defines it."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from veneer.files.documents import Document
from veneer.files.source import Place, Source
from veneer.repository.embedded import ANY_MENTION, Item, objects_in_heredoc, part_of_a_pool, placed
from veneer.repository.found import Found, is_wanted, is_whole
from veneer.repository.manifests import KARPENTER_MENTION
from veneer.repository.placeholders import PLACEHOLDER
from veneer.repository.terraform.expressions import Run, Scope, TooMuchError
from veneer.repository.terraform.syntax import HEREDOCS, Node, heredoc_body, parse
from veneer.repository.terraform.values import Object, Text, plain

PLAN_COMMAND = "terraform show -json PLAN | veneer check -"

Written = Callable[[str], list[Item]]  # what the file of this name holds as it is written


def objects_in_hcl(file: Source) -> list[Item]:
    """What one file defines, with a placeholder for every name. Raises if it can't be parsed."""
    scope, items = Scope(Run(Path(file.name).absolute().parent, str)), list[Item]()
    for node in parse(file).node.walk():
        if node.kind in HEREDOCS and ANY_MENTION.search(node.text):
            items += objects_in_heredoc(heredoc_body(node), file)
        elif node.kind == "string" and KARPENTER_MENTION.search(node.text):
            items += objects_among(_value(node, scope), file.place(node.start))
        elif node.kind == "object" and {"kind", "spec"} <= _members(node).keys():
            for found in objects_among(_value(node, scope), file.place(node.start)):
                partial = isinstance(found, Found) and found.is_pool and not is_whole(found.value)
                items.append(part_of_a_pool(found) if isinstance(found, Found) and partial else found)
    return [each._replace(command=PLAN_COMMAND) if isinstance(each, Found) else each for each in items]


def _value(node: Node, scope: Scope) -> Any:
    try:
        return scope.value(node)
    except (TooMuchError, RecursionError):
        raise node.source.error(node.line, "this takes too much work to evaluate.") from None


def objects_among(value: Any, place: Place, written: Written = lambda _: []) -> Iterator[Item]:
    """`place` is for those whose origin isn't known."""
    if isinstance(value, Text) and value.encodes is not None:
        yield from objects_among(value.encodes, place, written)
    elif isinstance(value, str) and ANY_MENTION.search(value):
        origin = value.origin if isinstance(value, Text) else None
        for item in objects_in_heredoc(Source(place.file, str(value)), None):
            yield _traced(item, origin, written) if origin else placed(item, place)
    elif isinstance(value, dict) and is_wanted(value) and ("spec" in value or "data" in value):
        made_of = value.origin if isinstance(value, Object) else None
        found = Found(plain(value), place, embedded=True)
        if isinstance(made_of, Node):
            yield _literal(value, made_of)
        else:
            yield _traced(found, made_of, written) if made_of else found
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from objects_among(member, place, written)


def _traced(item: Item, origin: Source, written: Written) -> Item:
    """At the object in that heredoc or file which it was rendered from."""
    lines = range(origin.lines_before + 1, origin.place(len(origin.text)).line + 1)
    if isinstance(item, Found):
        there = [
            each for each in written(origin.name) if isinstance(each, Found) and each.place.line in lines
        ]
        alike = [each for each in there if each.kind == item.kind and _could_be(each.name, item.name)]
        if home := min(alike, key=lambda each: each.name != item.name, default=None):
            return home._replace(value=item.value, unknown=item.unknown)
    kind = re.escape(item.kind) if isinstance(item, Found) else "NodePool"
    mention = re.search(rf"kind\W+{kind}", origin.text) or KARPENTER_MENTION.search(origin.text)
    return placed(item, origin.place(mention.start() if mention else 0))


def _could_be(template: str, name: str) -> bool:
    """A name with a placeholder is compared only as far as that."""
    first = PLACEHOLDER.search(template)
    return name.startswith(template[: first.start()]) if first else name == template


def _literal(value: dict[str, Any], node: Node) -> Found:
    home = Document(node.source, _as_yaml(node), plain(value))
    return Found(home.value, node.source.place(node.start), home, embedded=True)


def _members(node: Node) -> dict[str, Node]:
    return {member.parts[0].text.strip('"'): member for member in node.parts}


def _as_yaml(node: Node, name: str = "") -> yaml.Node:
    """Its shape and lines as YAML's nodes, by which a finding's path leads to a line."""
    line = node.line - node.source.lines_before - 1
    mark = yaml.Mark(node.source.name, node.start, line, 0, None, 0)
    if node.kind == "object" and not name:
        members = [(_as_yaml(m, key), _as_yaml(m.parts[1])) for key, m in _members(node).items()]
        return yaml.MappingNode("", members, mark, mark)
    if node.kind == "tuple":
        return yaml.SequenceNode("", [_as_yaml(member) for member in node.parts], mark, mark)
    return yaml.ScalarNode("", name, mark, mark)
