"""HCL as a tree of our own. python-hcl2 parses it, and nothing else sees that library's types."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from veneer.files.source import Source

HCL_SUFFIXES = (".tf", ".tofu", ".tfvars", ".hcl")
HEREDOCS = ("heredoc_template", "heredoc_template_trim")
_WRAPPERS = ("start", "expr_term", "string_part", "object_elem_key")


class Node(NamedTuple):
    kind: str  # the rule's name in python-hcl2's grammar
    parts: tuple["Node", ...]
    source: Source
    start: int
    end: int
    tokens: tuple[str, ...] = ()  # the names of its own punctuation and operators

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.place(self.start).line

    def walk(self) -> Iterator["Node"]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.parts)


class Block(NamedTuple):
    kind: str  # resource, variable, locals; empty for a whole file
    labels: tuple[str, ...]
    attributes: dict[str, Node]
    blocks: list["Block"]
    node: Node


@lru_cache(maxsize=1024)
def parse(source: Source) -> Block:
    """Raises SourceError."""
    import hcl2  # slow to import
    from lark import UnexpectedInput

    try:
        return _block("", (), _node(hcl2.parses_to_tree(source.text), source))
    except UnexpectedInput as error:
        raise source.error(source.lines_before + max(error.line, 1), "not valid HCL.") from None
    except RecursionError:
        raise source.error(0, "its expressions are nested too deeply to be read. Flatten them.") from None


def _node(tree: Any, source: Source) -> Node:
    trees = [each for each in tree.children if hasattr(each, "data") and each.data != "new_line_or_comment"]
    tokens = tuple(each.type for each in tree.children if hasattr(each, "type"))
    if tree.data in _WRAPPERS and len(trees) == 1 and not tokens:
        return _node(trees[0], source)
    start, end = (0, 0) if tree.meta.empty else (tree.meta.start_pos, tree.meta.end_pos)
    return Node(str(tree.data), tuple(_node(each, source) for each in trees), source, start, end, tokens)


def _block(kind: str, labels: tuple[str, ...], body: Node) -> Block:
    block = Block(kind, labels, {}, [], body)
    for member in body.parts:
        name, *middle, last = member.parts
        if member.kind == "attribute":
            block.attributes[name.text] = last
        else:
            block.blocks.append(_block(name.text, tuple(label.text.strip('"') for label in middle), last))
    return block


def heredoc_body(heredoc: Node) -> Source:
    """The lines between its two markers."""
    text = re.sub(r"\r?\n\Z", "", heredoc.text)
    return heredoc.source.part(heredoc.start + text.index("\n") + 1, heredoc.start + text.rindex("\n") + 1)
