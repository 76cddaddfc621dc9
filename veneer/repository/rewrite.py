"""Requirements added to a manifest by inserting text, so that every other byte stays as it was."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import yaml

from veneer.errors import InputError
from veneer.files.documents import Document, child, read_documents
from veneer.files.source import Source
from veneer.karpenter.requirements import Requirement
from veneer.repository.replace import write_atomically as write_atomically  # released under this name

Fix = tuple[Document, Sequence[Requirement]]

_DASH = re.compile(r"(?<=[\r\n])( *)-\s")
_NEWLINE = re.compile(r"\r\n?|\n")


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def with_fixes(source: Source, fixes: Sequence[Fix]) -> str:
    """The file's text with each pool's requirements appended."""
    by_part: dict[Source, list[Fix]] = {}
    for fix in fixes:
        by_part.setdefault(fix[0].source, []).append(fix)
    in_file = []
    for part, its_fixes in by_part.items():
        # Pools that share a list through an anchor, and need the same fix, make one edit.
        edits = {edit for fix in its_fixes for edit in _edits(part.text, *fix)}
        _verify(part, _edited(part.text, edits), its_fixes)
        in_file += [_Edit(part.offset + start, part.offset + end, text) for start, end, text in edits]
    return _edited(source.text, in_file)


def _edited(text: str, edits: Iterable[_Edit]) -> str:
    pieces, done = [], 0
    for edit in sorted(edits):
        newline = _NEWLINE.search(text, edit.start) or _NEWLINE.search(text)
        pieces += [text[done : edit.start], edit.text.replace("\n", newline[0] if newline else "\n")]
        done = edit.end
    return "".join([*pieces, text[done:]])


def _edits(text: str, pool: Document, added: Sequence[Requirement]) -> list[_Edit]:
    spec = pool.node
    for step in ("spec", "template", "spec"):
        spec = (child(spec, step) or (spec, spec))[1]
    assert isinstance(spec, yaml.MappingNode)
    as_json = text[spec.start_mark.index :][:200].lstrip("{ \t\r\n").startswith('"')
    inline = [json.dumps(r.manifest()) if as_json else r.as_yaml() for r in added]
    if not (found := child(spec, "requirements")):
        raise pool.source.error(pool.line, "this NodePool has no requirements, so it may be a patch.")
    key, items = found
    if isinstance(items, yaml.SequenceNode) and items.value:
        if items.flow_style:
            return [_append_inline(text, items, inline)]
        dash = _DASH.search(text, items.start_mark.index - items.start_mark.column)
        return [_insert_lines(text, _end_of(items), _block(added, len(dash[1]) if dash else 0))]
    # Empty or null: the list's own line has to change.
    start, end = items.start_mark.index, items.end_mark.index
    if "#" in text[start:end]:  # a comment between the brackets
        inside = text.index("[", start) + 1
        return [_Edit(inside, inside, ", ".join(inline))]
    if spec.flow_style:
        return [_Edit(start, end, f"{' ' * (start == end)}[{', '.join(inline)}]")]
    line_end = _line_end(text, end)
    return [
        _Edit(len(text[:start].rstrip(" ")), end, ""),
        _Edit(line_end, line_end, _block(added, key.start_mark.column + 2)),
    ]


def _block(added: Sequence[Requirement], indent: int) -> str:
    pad = "\n" + " " * indent
    return "".join(
        f"{pad}- key: {r.key}{pad}  operator: {r.operator}{pad}  values: [{', '.join(r.values)}]"
        for r in added
    )


def _end_of(node: yaml.Node) -> int:
    """Where a node's content ends. A block's own end lies past any comments that follow it."""
    if not isinstance(node, yaml.CollectionNode) or node.flow_style:
        return int(node.end_mark.index)
    if isinstance(node, yaml.MappingNode):
        return max(max(key.end_mark.index, _end_of(value)) for key, value in node.value)
    return node.end_mark.index if _ends_in_alias(node) else _end_of(node.value[-1])


def _ends_in_alias(collection: yaml.CollectionNode) -> bool:
    """An alias has its anchor's position, so only the collection's end is known to lie past it."""
    *earlier, last = [item[1] if isinstance(item, tuple) else item for item in collection.value]
    return bool(last.start_mark.index <= max(node.start_mark.index for node in [collection, *earlier]))


def _line_end(text: str, index: int) -> int:
    found = _NEWLINE.search(text, index)
    return found.start() if found else len(text)


def _insert_lines(text: str, after: int, lines: str) -> _Edit:
    while text[after - 1].isspace():
        after -= 1
    end = _line_end(text, after)
    return _Edit(end, end, lines)


def _append_inline(text: str, collection: yaml.CollectionNode, items: list[str]) -> _Edit:
    if not collection.value or _ends_in_alias(collection):
        end = len(text[: collection.end_mark.index - 1].rstrip().removesuffix(","))
        return _Edit(end, end, (", " if collection.value else "") + ", ".join(items))
    last = collection.value[-1]
    first, last = last if isinstance(last, tuple) else (last, last)
    indent = text[first.start_mark.index - first.start_mark.column : first.start_mark.index]
    separator = ", " if indent.strip() else f",\n{indent}"
    return _Edit(last.end_mark.index, last.end_mark.index, "".join(separator + item for item in items))


def _verify(source: Source, text: str, fixes: Sequence[Fix]) -> None:
    """The new text must say exactly what the old one did, plus the fixes."""
    additions = {pool.node.start_mark.index: added for pool, added in fixes}
    expected = [_expected(document.node, document.value, additions) for document in read_documents(source)]
    try:
        intact = [document.value for document in read_documents(source._replace(text=text))] == expected
    except InputError:
        intact = False
    if not intact:
        pool, added = fixes[0]
        raise source.error(
            pool.line,
            "the fix would change something else too, such as what shares an anchor with this pool. "
            f"The file is unchanged. Add {' and '.join(r.as_yaml() for r in added)} yourself.",
        )


def _expected(node: yaml.Node, value: Any, additions: Mapping[int, Sequence[Requirement]]) -> Any:
    """A copy of the value in which nothing is shared, with the fixes."""
    if isinstance(value, list):
        return [_expected(*pair, additions) for pair in zip(node.value, value, strict=True)]
    if not isinstance(value, dict):
        return value
    nodes = {key.value: item for key, item in node.value}
    copy = {
        key: _expected(nodes[key], item, additions) if key in nodes else item for key, item in value.items()
    }
    if added := additions.get(node.start_mark.index):
        spec = copy["spec"]["template"]["spec"]
        spec["requirements"] = [*(spec.get("requirements") or []), *(r.manifest() for r in added)]
    return copy
