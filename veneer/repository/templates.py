"""A template read as the YAML that it is, apart from its expressions."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import yaml

from veneer.files.documents import Document, child, read_documents
from veneer.files.source import Source, SourceError
from veneer.repository.placeholders import DECISIVE

# Go, Jinja, Terraform and the shell.
_EXPRESSION = re.compile(
    r"\{\{.{0,2000}?\}\}|\{%.{0,2000}?%\}|[$%]\{(?:[^{}]|\{[^{}]*+\}){0,2000}+\}|\$\([^()\n]*+\)", re.DOTALL
)
_PRINTS_NOTHING = re.compile(r"%\{|\{%|\{\{-?\s*(if|else|end|range|with|define|/\*|\$\w*\s*:?=)")
_REST_OF_LINE = re.compile(r"[ \t\r]*(\n|\Z)")
_PRIVATE_USE = 0xF0000
_MASK = re.compile("([\U000f0000-\U000ffffd])\\1*")


class Directive(NamedTuple):
    """An expression with a line to itself. It can add or remove fields."""

    start: int
    text: str


def read_template(source: Source) -> tuple[list[Document], list[Directive]]:
    """Values keep their expressions as text. Each is hidden from the parser by as many inert characters."""
    try:
        return list(read_documents(source)), []
    except SourceError as error:
        as_plain_yaml = error
    masks: dict[str, str] = {}
    directives = []

    def mask(found: re.Match[str]) -> str:
        text, start = found[0], found.start()
        blank = re.sub(r"[^\r\n]", " ", text)
        alone = not source.text[source.text.rfind("\n", 0, start) + 1 : start].strip()
        if alone and _REST_OF_LINE.match(source.text, found.end()):
            directives.append(Directive(start, text))
            return blank
        width = len(text.splitlines()[0])
        return masks.setdefault(text, chr(_PRIVATE_USE + len(masks) % 0xFFFD)) * width + blank[width:]

    try:
        documents = list(read_documents(source._replace(text=_EXPRESSION.sub(mask, source.text))))
    except SourceError:
        raise as_plain_yaml from None
    texts = {character: text for text, character in masks.items()}
    return [document._replace(value=_unmasked(document.value, texts)) for document in documents], directives


def has_directives(source: Source) -> bool:
    return _EXPRESSION.search(source.text) is not None and not _is_plain_yaml(source)


def _is_plain_yaml(source: Source) -> bool:
    try:
        return bool(list(read_documents(source)))
    except SourceError:
        return False


def _unmasked(value: Any, texts: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {_unmasked(key, texts): _unmasked(item, texts) for key, item in value.items()}
    if isinstance(value, list):
        return [_unmasked(item, texts) for item in value]
    return _MASK.sub(lambda run: texts.get(run[1], run[0]), value) if isinstance(value, str) else value


def deciding(directives: Sequence[Directive], pool: Document) -> Iterator[Directive]:
    """Those that stand in a field that the guardrails read, or that could supply one."""
    for directive in directives:
        prints = not _PRINTS_NOTHING.match(directive.text)
        for field in DECISIVE[1:]:
            key, node, depth = pool.node, pool.node, 0
            while depth < len(field) and (found := child(node, field[depth])):
                (key, node), depth = found, depth + 1
            # Labels and annotations are optional: a directive elsewhere is not taken to add them.
            if depth < len(field) and field[-1] in ("labels", "annotations") and node.value:
                continue
            end = len(pool.source.text[: node.end_mark.index].rstrip())
            if prints:  # it may add to the field, from anywhere before the next one
                end = len(pool.source.text) - len(pool.source.text[end:].lstrip())
            whole = depth == len(field) and isinstance(node, yaml.ScalarNode) and node.value
            if key.start_mark.index < directive.start < end and not whole:
                yield directive
