"""What a check found."""

from typing import Literal, NamedTuple


class Result(NamedTuple):
    check: str
    status: Literal["ok", "warning", "failed", "skipped"]
    detail: str
