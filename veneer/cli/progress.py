"""A line on the terminal that shows long work advancing. Short work, and pipes, see nothing."""

import sys
import threading
from typing import Self

import click

from veneer.text import clip

_DELAY = 0.5
_REFRESH = 0.1
_ERASE = "\r\x1b[K"


class Progress:
    def __init__(self) -> None:
        self.text = ""
        self._done = threading.Event()
        self._painter = threading.Thread(target=self._paint, daemon=True)

    def __enter__(self) -> Self:
        self._painter.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._painter.join()

    def show(self, text: str) -> None:
        self.text = text

    def _paint(self) -> None:
        if not sys.stderr.isatty() or self._done.wait(_DELAY):
            return
        while not self._done.wait(_REFRESH):
            click.echo(_ERASE + clip(self.text, 79), nl=False, err=True)
        click.echo(_ERASE, nl=False, err=True)
