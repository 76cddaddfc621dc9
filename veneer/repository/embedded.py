"""The objects in one file, wherever they stand: at the top, inside another object, or in a heredoc."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from veneer.files.documents import Document
from veneer.files.source import Place, Source, SourceError
from veneer.policy import cilium
from veneer.policy.rules.autoscaler_habits import SAFE_TO_EVICT
from veneer.repository.found import COMPANIONS, Found, is_wanted, is_whole
from veneer.repository.manifests import KARPENTER_MENTION, POOL_MENTION, claims_to_be_a_pool, objects_of
from veneer.repository.templates import Directive, deciding, read_template
from veneer.repository.walk import MANIFEST_SUFFIXES

SCRIPT_SUFFIXES = (".tf", ".tofu", ".tfvars", ".hcl", ".sh", ".bash", ".zsh")
TEMPLATE_SUFFIXES = (".tpl", ".tftpl", ".tmpl", ".gotmpl", ".template", ".j2", ".jinja", ".envsubst")
ANY_MENTION = re.compile(
    rf"{POOL_MENTION.pattern}|kind\W{{1,40}}({'|'.join(COMPANIONS)})|name\W{{1,40}}{cilium.CONFIG_NAME}|{SAFE_TO_EVICT}",
    re.IGNORECASE,
)
KARPENTER_API = re.compile(r"karpenter\.sh/v1")
_OPENING = re.compile(r"""^(?![ \t]*#).*?(?<!<)<<[-~]?[ \t]*["'\\]?([A-Za-z_][\w-]*+).*\n""", re.MULTILINE)
_CLOSING = re.compile(r"""^[ \t]*+([A-Za-z_][\w-]*+)[ \t\r)"]*$""", re.MULTILINE)
_MAX_NESTING = 5  # of text in text

Item = Found | SourceError


class _Context(NamedTuple):
    file: Source | None  # all of the file, if text can be inserted there
    depth: int = 0  # of text in text
    directives: Sequence[Directive] = ()
    every_kind: bool = False

    def inside(self) -> "_Context":
        return _Context(self.file, self.depth + 1)


def objects_in(file: Source, every_kind: bool = False) -> list[Item]:
    """Raises if the file as a whole can't be read."""
    suffix = Path(file.name).suffix.lower()
    if suffix in SCRIPT_SUFFIXES or (suffix not in MANIFEST_SUFFIXES and any(_heredocs(file))):
        return list(_in_script(file, _Context(file, 1)))
    return list(_in_yaml(file, _Context(file, every_kind=every_kind)))


def objects_in_heredoc(heredoc: Source, file: Source | None) -> Iterator[Item]:
    """A heredoc may be YAML, or a script with heredocs of its own."""
    return _in_text(heredoc, _Context(file, 1))


def _in_yaml(text: Source, context: _Context) -> Iterator[Item]:
    documents, directives = read_template(text)
    for document in documents:
        for top in objects_of(document):
            yield from _in_value(top, context._replace(directives=directives), nested=False)


def _in_value(document: Document, context: _Context, nested: bool) -> Iterator[Item]:
    source, node, value = document
    embedded = nested or context.depth > 0
    if isinstance(value, dict) and is_wanted(value, context.every_kind and not embedded):
        # Without a spec it is a reference, such as an owner or a patch's target.
        if "spec" in value or "data" in value or not embedded:
            found = Found(value, Place(source.name, document.line), document, context.file, embedded)
            yield _checked(found, context.directives, nested)
        if claims_to_be_a_pool(value):
            return
    if isinstance(value, str):
        if KARPENTER_MENTION.search(value):
            yield from _in_string(document, context.inside())
    elif isinstance(value, dict):
        yield from _in_mapping(document, context)
    elif isinstance(value, list):
        for pair in zip(node.value, value, strict=True):
            yield from _in_value(Document(source, *pair), context, True)


def _in_mapping(document: Document, context: _Context) -> Iterator[Item]:
    source, node, value = document
    if (joined := _joined(value)) is not None:
        yield from _in_value(document._replace(value=joined), context, True)
        return
    target = value.get("target")
    if "patch" in value and isinstance(target, dict) and KARPENTER_MENTION.search(str(target)):
        problem = (
            f"this patch of a {target.get('kind')} is not judged: Veneer renders only kustomization.yaml."
        )
        yield SourceError(Place(source.name, document.line_of("target")), problem, fatal=False)
        return
    nodes = {key.value: item for key, item in node.value}
    for key in (key for key in value if key in nodes and key not in ("annotations", "oldState")):
        yield from _in_value(Document(source, nodes[key], value[key]), context, True)


def _joined(value: dict[str, Any]) -> str | None:
    """The text of CloudFormation's Fn::Join, which is how the CDK writes a manifest that has references."""
    match value:
        case {"Fn::Join": [str(glue), list(parts)]}:
            return glue.join(part if isinstance(part, str) else "${reference}" for part in parts)
    return None


def _checked(found: Found, directives: Sequence[Directive], nested: bool) -> Item:
    assert found.home
    if not found.is_pool:
        inside = range(found.home.node.start_mark.index, found.home.node.end_mark.index)
        return found._replace(unknown=("spec",)) if any(d.start in inside for d in directives) else found
    for directive in deciding(directives, found.home):
        return found.left_open(found.home.source.place(directive.start), directive.text)
    if nested and not is_whole(found.value):
        return part_of_a_pool(found)
    return found


def part_of_a_pool(found: Found) -> SourceError:
    return SourceError(
        found.place, "part of a NodePool, such as a patch, is not judged by itself.", fatal=False
    )


def _in_string(string: Document, context: _Context) -> Iterator[Item]:
    source, node, value = string
    place = Place(source.name, string.line)
    if context.depth > _MAX_NESTING:
        problem = f"text in text, past {_MAX_NESTING} levels, is not judged."
        yield SourceError(place, problem, fatal=bool(KARPENTER_API.search(value)))
        return
    if isinstance(node, yaml.ScalarNode) and node.style == "|":
        block = source.part(source.text.find("\n", node.start_mark.index) + 1, node.end_mark.index)
        if file := context.file:  # its expressions may have been masked
            block = block._replace(text=file.text[block.offset : block.offset + len(block.text)])
        items = _in_text(block, context)
    else:  # its characters and lines are not the file's
        unquoted = _in_text(Source(source.name, value), context._replace(file=None))
        items = (placed(item, place) for item in unquoted)
    for item in items:
        partial = isinstance(item, Found) and item.is_pool and not is_whole(item.value)
        yield part_of_a_pool(item) if isinstance(item, Found) and partial else item


def placed(item: Item, place: Place) -> Item:
    """For what was found in generated text, whose lines mean nothing to the user."""
    if isinstance(item, SourceError):
        return SourceError(place, item.problem, item.fatal)
    return item._replace(place=place, home=None, file=None)


def _heredocs(script: Source) -> Iterator[Source]:
    """A shell's heredocs that hold something to judge."""
    if "<<" not in script.text:
        return
    closings: dict[str, list[re.Match[str]]] = defaultdict(list)
    for line in _CLOSING.finditer(script.text):
        closings[line[1]].append(line)
    position = 0
    while opening := _OPENING.search(script.text, position):
        position, candidates = opening.end(), closings[opening[1]]
        if (index := bisect_left(candidates, position, key=re.Match.start)) < len(candidates):
            if ANY_MENTION.search(script.text, position, candidates[index].start()):
                yield script.part(position, candidates[index].start())
            position = candidates[index].end()


def _in_text(text: Source, context: _Context) -> Iterator[Item]:
    if context.depth < _MAX_NESTING and any(_heredocs(text)):
        return _in_script(text, context.inside())
    return _in_block(text, context)


def _in_script(script: Source, context: _Context) -> Iterator[Item]:
    heredocs = list(_heredocs(script))
    for heredoc in heredocs:
        yield from _in_text(heredoc, context)
    starts = [heredoc.offset - script.offset for heredoc in heredocs]
    for mention in POOL_MENTION.finditer(script.text):
        index = mention.start()
        before = bisect_right(starts, index) - 1
        if before < 0 or index >= starts[before] + len(heredocs[before].text):
            comment = (
                script.text[script.text.rfind("\n", 0, index) + 1 : index].lstrip().startswith(("#", "//"))
            )
            defined = KARPENTER_API.search(script.text, max(index - 200, 0), index + 200)
            problem = "a NodePool outside a YAML heredoc is not judged. Check the rendered text instead."
            yield SourceError(script.place(index), problem, fatal=bool(defined and not comment))


def _in_block(block: Source, context: _Context) -> Iterator[Item]:
    """YAML that is indented as a whole, and so is its ---."""
    if "\n\t" in "\n" + block.text:  # the shell's <<- strips tabs, which inserted lines would lack
        block, context = block._replace(text=re.sub(r"(?m)^\t+", "", block.text)), context._replace(file=None)
    margin = min(map(len, re.findall(r"(?m)^ *(?=\w)", block.text)), default=0)
    separators = list(re.finditer(rf"(?m)^ {{0,{margin}}}---(?!\S)", block.text))
    bounds = [(0, 0), *(separator.span() for separator in separators), (len(block.text), 0)]
    for (_, start), (end, _) in pairwise(bounds):
        part = block.part(start, end)
        try:
            yield from list(_in_yaml(part, context)) if ANY_MENTION.search(part.text) else ()
        except SourceError as error:
            if KARPENTER_MENTION.search(part.text):
                defined = POOL_MENTION.search(part.text) and KARPENTER_API.search(part.text)
                yield SourceError(error.place, error.problem, fatal=bool(defined))
