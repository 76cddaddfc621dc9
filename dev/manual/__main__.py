"""Run the commands of the walks in a new playground, and write what they print into the pages.

Output that a page already shows is left alone, with any `...` in it. Read the diff before you commit it.
"""

import tempfile
from pathlib import Path

from dev.manual.playground import PAGES, ROOT, playground
from dev.manual.transcript import Shell, differences


def rewrite(path: Path, shell: Shell) -> None:
    page = path.read_text()
    for step, printed in reversed(list(differences(page, shell, patience=30))):
        print(f"{path.name}: {step.command}")
        page = page[: step.start] + printed + page[step.start + len(step.shown) :]
    path.write_text(page)


if __name__ == "__main__":
    with playground() as script, tempfile.TemporaryDirectory() as home:
        for name in PAGES:
            rewrite(ROOT / name, Shell(script, Path(home)))
