"""Sentences, broken into lines that are easy to read."""

import shutil
import sys
import textwrap

from veneer.text import printable

_WIDTH = 100


def wrapped(text: str, indent: int) -> str:
    """For a first line that has `indent` characters before it. A name is never broken."""
    width = min(shutil.get_terminal_size().columns, _WIDTH) if sys.stdout.isatty() else _WIDTH
    lines = textwrap.wrap(
        printable(text), max(20, width - indent), break_on_hyphens=False, break_long_words=False
    )
    return ("\n" + " " * indent).join(lines)
