"""A unified diff of a few small edits. difflib's own takes half a minute on a thousand similar pools."""

import re
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

_WINDOW = 20  # lines; more than any one fix adds


class _NearbyMatcher(SequenceMatcher[str]):
    """After a difference, looks only a little way ahead for where the texts agree again."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        self.a, self.b = before, after

    def get_matching_blocks(self) -> list[Match]:
        a, b = self.a, self.b
        blocks, i, j = [], 0, 0
        while i < len(a) and j < len(b):
            size = 0
            while i + size < len(a) and j + size < len(b) and a[i + size] == b[j + size]:
                size += 1
            if size:
                blocks.append(Match(i, j, size))
                i, j = i + size, j + size
            else:
                near = SequenceMatcher(
                    None, a[i : i + _WINDOW], b[j : j + 2 * _WINDOW]
                ).get_matching_blocks()[0]
                i, j = i + near.a, j + near.b
        return [*blocks, Match(len(a), len(b), 0)]


def unified_diff(name: str, old: str, new: str) -> str:
    if old == new:
        return ""
    before, after = re.findall(r".*\n|.+", old), re.findall(r".*\n|.+", new)
    lines = [f"--- {name}\n", f"+++ {name}\n", *_hunks(before, after)]
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _hunks(before: list[str], after: list[str]) -> Iterator[str]:
    for hunk in _NearbyMatcher(before, after).get_grouped_opcodes():
        (_, i, _, j, _), (_, _, i_end, _, j_end) = hunk[0], hunk[-1]
        yield f"@@ -{i + 1},{i_end - i} +{j + 1},{j_end - j} @@\n"
        for change, i, i_end, j, j_end in hunk:
            yield from ((" " if change == "equal" else "-") + line for line in before[i:i_end])
            if change != "equal":
                yield from ("+" + line for line in after[j:j_end])
