"""A file's text, and the way back to its bytes."""

import codecs
import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

from veneer.errors import InputError

MAX_BYTES = 64 * 2**20
_SMALL = 2**16
_LONGEST_MENTION = 2_200  # characters
STDIN, STDIN_NAME = "-", "<stdin>"
_PROSE_SUFFIXES = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".html")


class Place(NamedTuple):
    file: str
    line: int = 0  # 0: the file as a whole

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class SourceError(InputError):
    """What could not be read or judged. One that isn't `fatal` is reported, and fails nothing."""

    def __init__(self, place: Place, problem: str, fatal: bool = True) -> None:
        super().__init__(f"{place}: {problem}")
        self.place, self.problem, self.fatal = place, problem, fatal

    @property
    def in_prose(self) -> bool:
        """It is about a page of documentation, which nothing applies."""
        return not self.fatal and self.place.file.lower().endswith(_PROSE_SUFFIXES)


class Source(NamedTuple):
    """A file, or a part of one, such as a heredoc."""

    name: str
    text: str
    encoding: str = "utf-8"
    bom: bytes = b""
    offset: int = 0  # characters of the file before this text
    lines_before: int = 0

    def encode(self, text: str) -> bytes:
        if self.bom == codecs.BOM_UTF16_BE:  # Python would write the machine's byte order
            return self.bom + text.encode("utf-16-be")
        return text.encode(self.encoding)

    def part(self, start: int, end: int) -> "Source":
        before = self.lines_before + self.text.count("\n", 0, start)
        return self._replace(text=self.text[start:end], offset=self.offset + start, lines_before=before)

    def place(self, index: int) -> Place:
        return Place(self.name, self.lines_before + self.text.count("\n", 0, index) + 1)

    def error(self, line: int, problem: str) -> SourceError:
        """`line` counts from the top of the file."""
        return SourceError(Place(self.name, line), problem)


def read_source(path: str | Path) -> Source:
    name = STDIN_NAME if path == STDIN else str(path)
    try:
        if path == STDIN:
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with open(path, "rb") as file:  # noqa: PTH123 (a Path for each file is slow)
                # `read` sets aside as much memory as it is asked for, and most files are small.
                data = file.read(_SMALL)
                data += file.read(MAX_BYTES + 1 - _SMALL) if len(data) == _SMALL else b""
    except OSError as error:
        raise unreadable(name, error) from None
    if len(data) > MAX_BYTES:
        raise SourceError(Place(name), f"larger than the limit of {MAX_BYTES >> 20} MiB. Split it.")
    encoding = json.detect_encoding(data)
    try:
        return Source(name, data.decode(encoding), encoding, bom=data[: len("".encode(encoding))])
    except UnicodeError:
        raise SourceError(Place(name), "not UTF-8 or UTF-16 text. Save it as UTF-8.") from None


def mentions(path: str | Path, pattern: re.Pattern[str]) -> bool:
    """Whether a file has the pattern, whatever its size and whether or not it is text."""
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            encoding, tail = json.detect_encoding(file.peek(4)[:4]), ""
            for chunk in codecs.iterdecode(iter(lambda: file.read(_SMALL), b""), encoding, "replace"):
                if pattern.search(tail + chunk):
                    return True
                tail = chunk[-_LONGEST_MENTION:]
    except OSError as error:
        raise unreadable(str(path), error) from None
    return False


def unreadable(name: str, error: OSError) -> SourceError:
    return SourceError(Place(name), f"can't read it: {error.strerror}. Check the path.")
