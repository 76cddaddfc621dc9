"""The objects in one file, wherever they stand: at the top, inside another object, or in a heredoc."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import yaml

from veneer.files.documents import Document
from veneer.files.source import Place, Source, SourceError
from veneer.repository.found import COMPANIONS, Found, is_whole
from veneer.repository.manifests import POOL_MENTION, claims_to_be_a_pool, objects_of
from veneer.repository.templates import Directive, deciding, read_template
from veneer.repository.walk import MANIFEST_SUFFIXES

SCRIPT_SUFFIXES = (".tf", ".tofu", ".tfvars", ".hcl", ".sh", ".bash", ".zsh")
TEMPLATE_SUFFIXES = (".tpl", ".tftpl", ".tmpl", ".gotmpl", ".template", ".j2", ".jinja", ".envsubst")
ANY_MENTION = re.compile(rf"{POOL_MENTION.pattern}|kind\W{{1,40}}({'|'.join(COMPANIONS)})", re.IGNORECASE)
_HEREDOC = re.compile(r"""^(?![ \t]*#).*?(?<!<)<<[-~]?[ \t]*["'\\]?([A-Za-z_][\w-]*+).*\n""", re.MULTILINE)
_KARPENTER = re.compile(r"karpenter\.sh/v1")
_MAX_NESTING = 5  # of text in text

Item = Found | SourceError


def objects_in(file: Source) -> list[Item]:
    """Raises if the file as a whole can't be read."""
    suffix = Path(file.name).suffix.lower()
    if suffix in SCRIPT_SUFFIXES or (suffix not in MANIFEST_SUFFIXES and any(_heredocs(file))):
        return list(_in_script(file, file, 1))
    return list(_in_yaml(file, file, 0))


def _in_yaml(text: Source, file: Source | None, depth: int) -> Iterator[Item]:
    documents, directives = read_template(text)
    for document in documents:
        for top in objects_of(document):
            yield from _in_value(top, file, directives, depth, nested=False)


def _in_value(
    document: Document, file: Source | None, directives: list[Directive], depth: int, nested: bool
) -> Iterator[Item]:
    source, node, value = document
    if isinstance(value, dict) and (claims_to_be_a_pool(value) or value.get("kind") in COMPANIONS):
        # Without a spec it is a reference, such as an owner or a patch's target.
        if "spec" in value or not (nested or depth):
            place = Place(source.name, document.line)
            yield _checked(Found(value, place, document, file, nested or depth > 0), directives, nested)
        if claims_to_be_a_pool(value):
            return
    if isinstance(value, str):
        if POOL_MENTION.search(value):
            yield from _in_string(document, file, depth + 1)
    elif isinstance(value, dict):
        nodes = {key.value: item for key, item in node.value}
        for key in (key for key in value if key in nodes and key != "annotations"):
            yield from _in_value(Document(source, nodes[key], value[key]), file, directives, depth, True)
    elif isinstance(value, list):
        for pair in zip(node.value, value, strict=True):
            yield from _in_value(Document(source, *pair), file, directives, depth, True)


def _checked(found: Found, directives: list[Directive], nested: bool) -> Item:
    assert found.home
    if not found.is_pool:
        inside = range(found.home.node.start_mark.index, found.home.node.end_mark.index)
        return found._replace(unknown=("spec",)) if any(d.start in inside for d in directives) else found
    for directive in deciding(directives, found.home):
        return found.left_open(found.home.source.place(directive.start), directive.text)
    if nested and not is_whole(found.value):
        return _part_of_a_pool(found)
    return found


def _part_of_a_pool(found: Found) -> SourceError:
    return SourceError(
        found.place, "part of a NodePool, such as a patch, is not judged by itself.", fatal=False
    )


def _in_string(string: Document, file: Source | None, depth: int) -> Iterator[Item]:
    source, node, value = string
    assert isinstance(node, yaml.ScalarNode)
    if node.style != "|" or depth > _MAX_NESTING:
        problem = "a NodePool in a quoted or folded string is not judged. Write it as a | block."
        yield SourceError(Place(source.name, string.line), problem, fatal=bool(_KARPENTER.search(value)))
        return
    block = source.part(source.text.find("\n", node.start_mark.index) + 1, node.end_mark.index)
    if file:  # its expressions may have been masked
        block = block._replace(text=file.text[block.offset : block.offset + len(block.text)])
    for item in _in_script(block, file, depth) if any(_heredocs(block)) else _in_block(block, file, depth):
        partial = isinstance(item, Found) and item.is_pool and not is_whole(item.value)
        yield _part_of_a_pool(item) if isinstance(item, Found) and partial else item


def _heredocs(script: Source) -> Iterator[Source]:
    """Those that hold something to judge."""
    position = 0
    while opening := _HEREDOC.search(script.text, position):
        position = opening.end()
        if closing := re.compile(rf"^[ \t]*{opening[1]}\b[ \t\r)\"]*$", re.MULTILINE).search(
            script.text, position
        ):
            if ANY_MENTION.search(script.text, position, closing.start()):
                yield script.part(position, closing.start())
            position = closing.end()


def _in_script(script: Source, file: Source | None, depth: int) -> Iterator[Item]:
    heredocs = list(_heredocs(script))
    for heredoc in heredocs:
        if depth < _MAX_NESTING and any(_heredocs(heredoc)):
            yield from _in_script(heredoc, file, depth + 1)
        else:
            yield from _in_block(heredoc, file, depth)
    for mention in POOL_MENTION.finditer(script.text):
        index = mention.start()
        if not any(0 <= script.offset + index - heredoc.offset < len(heredoc.text) for heredoc in heredocs):
            comment = (
                script.text[script.text.rfind("\n", 0, index) + 1 : index].lstrip().startswith(("#", "//"))
            )
            defined = _KARPENTER.search(script.text, max(index - 200, 0), index + 200)
            problem = "a NodePool outside a YAML heredoc is not judged. Check the rendered text instead."
            yield SourceError(script.place(index), problem, fatal=bool(defined and not comment))


def _in_block(block: Source, file: Source | None, depth: int) -> Iterator[Item]:
    """YAML that is indented as a whole, and so is its ---."""
    if "\n\t" in "\n" + block.text:  # the shell's <<- strips tabs, which inserted lines would lack
        block, file = block._replace(text=re.sub(r"(?m)^\t+", "", block.text)), None
    margin = min(map(len, re.findall(r"(?m)^ *(?=\w)", block.text)), default=0)
    separators = list(re.finditer(rf"(?m)^ {{0,{margin}}}---(?!\S)", block.text))
    bounds = [(0, 0), *(separator.span() for separator in separators), (len(block.text), 0)]
    for (_, start), (end, _) in pairwise(bounds):
        part = block.part(start, end)
        try:
            yield from list(_in_yaml(part, file, depth)) if ANY_MENTION.search(part.text) else ()
        except SourceError as error:
            if POOL_MENTION.search(part.text):
                yield SourceError(error.place, error.problem, fatal=bool(_KARPENTER.search(part.text)))
