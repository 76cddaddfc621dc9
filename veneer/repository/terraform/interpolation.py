"""A string, a heredoc or a template file as literal text and the ${ } and %{ } sequences between it."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from veneer.files.source import Source, SourceError
from veneer.repository.terraform.syntax import Node, parse

_OPENING = re.compile(r"\$\$\{|%%\{|[$%]\{")
_ESCAPE = re.compile(r"""\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[nrt"\\])""")
_DIRECTIVE = re.compile(r"\s*(if|for|else|endif|endfor)\b(.*)", re.DOTALL)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_MAX_BRACES = 50  # inside one sequence
_STARTS = {"template_if_start": "template_endif", "template_for_start": "template_endfor"}


class Section(NamedTuple):
    """An `if` or a `for`, with what it encloses."""

    start: Node
    body: list["Piece"]
    otherwise: list["Piece"]


Piece = str | Node | Section


def of_string(string: Node) -> list[Piece]:
    pieces = [_unescaped(part.text) if part.kind == "string_part" else part for part in string.parts]
    return _nested(_stripped(pieces), string.source)


@lru_cache(maxsize=256)
def of_template(template: Source, flush: bool = False) -> list[Piece]:
    """python-hcl2 leaves a heredoc as text. `flush` is for <<-, which removes the indentation."""
    pieces = _stripped(list(_scanned(template)))
    return _nested(_flushed(pieces) if flush else pieces, template)


def _unescaped(text: str) -> str:
    if text.startswith(("$${", "%%{")):
        return text[1:]
    return _ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), text)


def _scanned(template: Source) -> Iterator[str | Node]:
    """Terraform takes literal text line by line, which is how far a ~ strips."""
    text, literal, position = template.text, "", 0
    while opening := _OPENING.search(text, position):
        literal += text[position : opening.start()]
        if len(opening[0]) == len("$${"):
            literal, position = literal + opening[0][1:], opening.end()
            continue
        yield from _LINE.findall(literal)
        yield (sequence := _sequence(template, opening.start()))
        literal, position = "", sequence.end
    yield from _LINE.findall(literal + text[position:])


def _sequence(template: Source, start: int) -> Node:
    """It ends at the first } before which the parser finds a whole expression."""
    parts: tuple[Node, ...]
    for closing in islice(re.compile(r"\}").finditer(template.text, start), _MAX_BRACES):
        inside = template.text[start + 2 : closing.start()].removeprefix("~").removesuffix("~")
        with suppress(SourceError):
            if template.text[start] == "$":
                kind, parts = "interpolation", (_expression(f"({inside}\n)", template, start),)
            elif directive := _DIRECTIVE.fullmatch(inside):
                kind, parts = _directive(directive[1], directive[2], template, start)
            else:
                break
            return Node(kind, parts, template, start, closing.end())
    problem = f"Terraform can't read this {template.text[start : start + 2]} }}."
    raise SourceError(template.place(start), problem)


def _directive(word: str, rest: str, template: Source, start: int) -> tuple[str, tuple[Node, ...]]:
    if word == "if":
        return "template_if_start", _expression(f"({rest}\n)", template, start).parts
    if word == "for":
        return "template_for_start", _expression(f"[for {rest}\n: 0]", template, start).parts[0].parts
    return f"template_{word}", ()


def _expression(text: str, template: Source, start: int) -> Node:
    lines_before = template.place(start).line - 1
    return parse(Source(template.name, f"_ = {text}", lines_before=lines_before)).attributes["_"]


def _stripped(pieces: list[str | Node]) -> list[str | Node]:
    def marked(index: int, end: int) -> bool:
        piece = pieces[index] if 0 <= index < len(pieces) else ""
        return isinstance(piece, Node) and piece.text[end] == "~"

    result = []
    for index, piece in enumerate(pieces):
        if isinstance(piece, str):
            piece = piece.lstrip() if marked(index - 1, -2) else piece
            piece = piece.rstrip() if marked(index + 1, 2) else piece
        result.append(piece)
    return result


def _flushed(pieces: list[str | Node]) -> list[str | Node]:
    margins = {}
    for index, (before, piece) in enumerate(zip(["\n", *pieces], pieces, strict=False)):
        blank = isinstance(piece, str) and piece.isspace() and piece.endswith("\n")
        if isinstance(before, str) and before.endswith("\n") and not blank:
            margins[index] = len(piece) - len(piece.lstrip()) if isinstance(piece, str) else 0
    margin = min(margins.values(), default=0)
    return [p[margin:] if i in margins and isinstance(p, str) else p for i, p in enumerate(pieces)]


def _nested(pieces: list[str | Node], source: Source) -> list[Piece]:
    top: list[Piece] = []
    current = top
    opened: list[tuple[Section, list[Piece]]] = []  # each with the list that it stands in
    for piece in pieces:
        if isinstance(piece, str) or piece.kind == "interpolation":
            current.append(piece)
        elif piece.kind in _STARTS:
            current.append(section := Section(piece, [], []))
            opened.append((section, current))
            current = section.body
        elif opened and piece.kind == "template_else":
            current = opened[-1][0].otherwise
        elif opened and piece.kind == _STARTS[opened[-1][0].start.kind]:
            _, current = opened.pop()
        else:
            raise source.error(piece.line, f"{piece.text} closes nothing.")
    if opened:
        raise source.error(opened[-1][0].start.line, "this directive is never closed.")
    return top
