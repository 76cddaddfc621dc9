"""The commands in a page's `console` blocks, and what the page says that they print.

In the printed output, `...` stands for any text, and a date stands for any date.
"""

import os
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
_STEP = re.compile(r"^\$ (?P<command>(?:.*\\\n)*.*)\n(?P<shown>(?:(?!\$ ).*\n)*)", re.MULTILINE)
_DATE = r"\d{4}-\d\d-\d\d(?:T[\d:]+Z)?"
_LIKE_A_TERMINAL = {"LANG": "C.UTF-8", "PYTHONUNBUFFERED": "1"}
_SAVE_STATE = r"""{ code=$?; export -p; printf 'cd %q\n(exit %d)\n' "$PWD" $code; } > "$0" """
_PATIENCE = 90  # seconds for a controller to do its work. The pages tell their readers to wait too


class Step(NamedTuple):
    command: str
    shown: str
    start: int  # where `shown` begins in the page

    def is_shown(self, printed: str) -> bool:
        pieces = re.split(rf"(^\.\.\.\n|\.\.\.|{_DATE})", self.shown, flags=re.MULTILINE)
        pattern = "".join(
            re.escape(piece) if index % 2 == 0 else ".*" if piece.startswith("...") else _DATE
            for index, piece in enumerate(pieces)
        )
        return re.fullmatch(pattern, printed, re.DOTALL) is not None


def steps(page: str) -> list[Step]:
    return [
        Step(step["command"], step["shown"], block.start(1) + step.start("shown"))
        for block in _BLOCK.finditer(page)
        for step in _STEP.finditer(block[1])
    ]


class Shell:
    """Each command has a process of its own, and inherits the last one's variables, folder and `$?`."""

    def __init__(self, script: str, folder: Path) -> None:
        self._state = folder / "state.sh"
        self._state.write_text(script)
        (folder / ".gitconfig").write_text("[user]\nname = reader\nemail = reader@example.com\n")

    def run(self, command: str) -> str:
        """Both output streams, as a terminal shows them."""
        script = f'source "$0"\n{command}\n{_SAVE_STATE}'
        result = subprocess.run(
            ["bash", "-c", script, self._state],
            env=_LIKE_A_TERMINAL | {"PATH": os.environ["PATH"], "HOME": str(self._state.parent)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        return "".join(f"{line.rstrip()}\n" for line in result.stdout.rstrip().splitlines())


def differences(page: str, shell: Shell, patience: float = _PATIENCE) -> Iterator[tuple[Step, str]]:
    """Runs the page's commands in order. Yields each that prints something else, with what it printed."""
    for step in steps(page):
        deadline = time.monotonic() + patience
        while not step.is_shown(printed := shell.run(step.command)):
            if not _looks_at_controllers(step.command) or time.monotonic() > deadline:
                yield step, printed
                break
            time.sleep(2)


def _looks_at_controllers(command: str) -> bool:
    return command.startswith(("kubectl get", "veneer status", "veneer doctor"))
