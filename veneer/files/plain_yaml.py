"""A quick way through the YAML that nearly every manifest is: no anchor, no tag, and each key once.

The full reader in `documents` parses twice, to keep to its limits, and builds values through PyYAML's general
machinery. It gets whatever is not plain, and everything that is wrong, so errors have one source.
"""

import operator
import re
from functools import lru_cache
from typing import Any

import yaml
from yaml.resolver import Resolver

from veneer.files.yaml_limits import MAX_DEPTH, MAX_VALUES

# libyaml's composer recurses in C, so only a document too short to exhaust the stack may reach it unchecked.
_MAX_CHARACTERS = 16_384
_NEXT_DOCUMENT = re.compile(r"\n---[ \r\n]")  # nothing stays open across it
_TAGGED = re.compile("![!<]|%TAG")
_TAG = "tag:yaml.org,2002:"
_STRING, _INTEGER, _NULL, _BOOLEAN, _LIST, _MAPPING = (
    _TAG + t for t in ("str", "int", "null", "bool", "seq", "map")
)


class _NotPlainError(Exception):
    pass


class _Loader(yaml.CSafeLoader):
    # The composer asks for the tag of every scalar, and manifests repeat the same few hundred.
    resolve = staticmethod(lru_cache(maxsize=4096)(Resolver().resolve))
    # It also calls these around every node, for path resolvers, of which there are none. Builtins cost least.
    descend_resolver, ascend_resolver = staticmethod(operator.is_), staticmethod(tuple)  # type: ignore[assignment]


def read_plain(text: str) -> list[tuple[yaml.Node, Any]] | None:
    """Each document's node and value, or None for the full reader."""
    if len(text) > MAX_VALUES or max(map(len, _NEXT_DOCUMENT.split(text))) > _MAX_CHARACTERS:
        return None
    if ("&" in text and "*" in text) or _TAGGED.search(text):
        return None
    try:
        return [(node, _value(node, 1)) for node in yaml.compose_all(text, _Loader)]
    except (_NotPlainError, yaml.YAMLError, ValueError):
        return None


def _value(node: yaml.Node, depth: int) -> Any:
    tag, content = node.tag, node.value
    if tag == _STRING:
        return content
    if tag == _MAPPING and depth < MAX_DEPTH:
        mapping = {key.value: _value(item, depth + 1) for key, item in content if key.tag == _STRING}
        if len(mapping) == len(content):
            return mapping
    elif tag == _LIST and depth < MAX_DEPTH:
        return [_value(item, depth + 1) for item in content]
    elif tag == _INTEGER and str(number := int(content)) == content:
        return number
    elif tag == _BOOLEAN:
        return yaml.SafeLoader.bool_values[content.lower()]
    elif tag == _NULL:
        return None
    raise _NotPlainError
