"""YAML and JSON documents that know their lines, read within limits."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

import yaml
from yaml.constructor import ConstructorError, SafeConstructor
from yaml.reader import ReaderError

from veneer.files.plain_yaml import read_plain
from veneer.files.source import Source, SourceError
from veneer.files.yaml_limits import TOO_DEEP, inspect

_TAG = "tag:yaml.org,2002:"
_STRING = _TAG + "str"
_STEP = re.compile(r"\[([^\]]*)\]|([^.\[]+)")
_NOT_BLANK = re.compile(r"\S")
_TEMPLATE = re.compile(r"^[^#\n]*?\{\{", re.MULTILINE)
_HINTS = {
    r"^```": " Remove the Markdown fence.",
    r"^ *\t": " Indent with spaces, not tabs.",
    "\u00a0": " The file has no-break spaces, as text pasted from a page does: retype them.",
}


class _Plain(SafeConstructor):
    """Builds only what JSON can hold."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        # Most nodes are strings, which need none of the bookkeeping for aliases.
        if node.tag == _STRING and type(node) is yaml.ScalarNode:
            return node.value
        return super().construct_object(node, deep)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}


def _by_shape(constructor: SafeConstructor, node: yaml.Node) -> object:
    if isinstance(node, yaml.MappingNode):
        return constructor.construct_mapping(node)
    return constructor.construct_sequence(node) if isinstance(node, yaml.SequenceNode) else node.value


def _number(constructor: SafeConstructor, node: yaml.ScalarNode) -> object:
    # To PyYAML alone, 22:00 is a number in base 60.
    return node.value if ":" in node.value else SafeConstructor.yaml_constructors[node.tag](constructor, node)


def _refuse_tag(_: SafeConstructor, node: yaml.Node) -> NoReturn:
    # PyYAML's own message would repeat the text, which may be a password.
    raise ConstructorError(problem="a value starts with !; put it in quotes", problem_mark=node.start_mark)


def _constructors(otherwise: object, **by_tag: object) -> dict[Any, Any]:
    table = {
        name: SafeConstructor.yaml_constructors[_TAG + name] for name in ("null", "bool", "str", "seq", "map")
    }
    return {_TAG + name: construct for name, construct in (table | by_tag).items()} | {None: otherwise}


class Typed(_Plain):
    """Scalars as Kubernetes reads them: dates stay strings, and unknown tags are ignored."""

    yaml_constructors = _constructors(_by_shape, int=_number, float=_number)

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """To kubectl, and against YAML's rule, a << overrides the keys written before it."""
        if any(key.tag == _TAG + "merge" for key, _ in node.value):
            entries = [yaml.MappingNode(node.tag, [pair]) for pair in node.value]
            for entry in entries:
                super().flatten_mapping(entry)
            node.value = [pair for entry in entries for pair in entry.value]


class Verbatim(_Plain):
    """Scalars as they were written, so that 012345670123 isn't octal and `off` isn't false."""

    yaml_constructors = _constructors(
        _refuse_tag, **dict.fromkeys(("timestamp", "value", "int", "float", "bool"), _by_shape)
    )


class Document(NamedTuple):
    source: Source
    node: yaml.Node
    value: Any

    @property
    def line(self) -> int:
        return self.line_of("")

    def line_of(self, path: str) -> int:
        """The line of a field such as spec.requirements[1], or of its nearest parent that exists."""
        key = node = self.node
        for step in steps(path):
            if not (found := child(node, step)):
                break
            key, node = found
        return self.source.lines_before + int(key.start_mark.line) + 1


def child(node: yaml.Node, step: str) -> tuple[yaml.Node, yaml.Node] | None:
    """The key and the value under a mapping. An item of a list is its own key."""
    if isinstance(node, yaml.MappingNode):
        # Of merged keys, the last wins.
        return next((pair for pair in reversed(node.value) if pair[0].value == step), None)
    if isinstance(node, yaml.SequenceNode) and step.isdecimal() and int(step) < len(node.value):
        return node.value[int(step)], node.value[int(step)]
    return None


def steps(path: str) -> list[str]:
    return [bracketed or plain for bracketed, plain in _STEP.findall(path)]


def read_documents(source: Source, scalars: type[SafeConstructor] = Typed) -> Iterator[Document]:
    for part in _json_values(source) or [source]:
        yield from _read(part, scalars)


def _json_values(source: Source) -> list[Source]:
    """JSON needs no --- between values, as jq prints them. Empty for what isn't JSON."""
    parts, text, end, lines = [], source.text, 0, source.lines_before
    if text.lstrip()[:1] not in '{["':
        return []
    try:
        while found := _NOT_BLANK.search(text, end):
            start, (_, end) = end, json.JSONDecoder().raw_decode(text, found.start())
            parts.append(
                Source(source.name, text[start:end], offset=source.offset + start, lines_before=lines)
            )
            lines += text.count("\n", start, end)
    except (ValueError, RecursionError):
        return []
    return [part._replace(text=part.text.expandtabs(1)) for part in parts]  # YAML allows fewer tabs


def _read(source: Source, scalars: type[SafeConstructor]) -> Iterator[Document]:
    text = source.text
    # JSON may write an emoji as two escapes, which only the slower of PyYAML's parsers accepts.
    loader = yaml.SafeLoader if "\\ud8" in text or "\\uD8" in text else yaml.CSafeLoader
    try:
        if scalars is Typed and (plain := read_plain(text)) is not None:
            yield from (Document(source, node, value) for node, value in plain if value is not None)
            return
        inspect(source, yaml.parse(text, loader))
        for node in yaml.compose_all(text, loader):
            if (value := scalars().construct_document(node)) is not None:
                yield Document(source, node, value)
    except yaml.MarkedYAMLError as error:
        if template := _TEMPLATE.search(text):
            raise unrendered(source, source.place(template.start()).line) from None
        line = source.lines_before + (error.problem_mark.line if error.problem_mark else 0) + 1
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and can meet its own limit first
            raise source.error(line, TOO_DEEP) from None
        hint = next((hint for sign, hint in _HINTS.items() if re.search(sign, text, re.MULTILINE)), "")
        raise source.error(line, f"not valid YAML: {error.problem}.{hint}") from None
    except ReaderError as error:
        line = source.place(text.find(chr(error.character))).line
        raise source.error(line, f"not valid YAML: {error.reason}. Remove U+{error.character:04X}.") from None
    except (ValueError, LookupError, TypeError):
        raise source.error(0, "a number or boolean can't be read. Put it in quotes.") from None


def unrendered(source: Source, line: int) -> SourceError:
    return source.error(
        line, "this is an unrendered template. Render it first, as in `helm template . | veneer check -`."
    )
