"""Answers that AWS charges for. They are kept on disk for the day, so a restart pays nothing."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, FiniteFloat

from veneer.sources.aws.api import AwsError

DAY = 24 * 3600
NO_DATA = "DataUnavailableException"
_RETRY = 3600
_RETRY_REFUSED = 300  # a mended policy should soon take effect, and a refusal is free
_USABLE = 3 * DAY  # while newer answers fail

Figures = Mapping[str, float]


class _Kept(BaseModel):
    due: FiniteFloat = 0
    answered: FiniteFloat = 0
    answer: dict[str, FiniteFloat] = {}
    error: str = ""
    code: str = ""


def cache_file(kind: str, key: object) -> Path:
    # Unlike Path's, this doesn't raise for a user who has no home.
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(cache, "veneer", f"{kind}-{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:16]}.json")


def keep_on_disk(path: Path, content: bytes) -> None:
    with suppress(OSError):  # then it lasts as long as the process
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(content)


class DailyCache:
    def __init__(self) -> None:
        self._kept: dict[Path, _Kept] = {}

    def get(self, question: object, ask: Callable[[], Figures], now: float) -> Figures:
        """`question` is any JSON that tells this one from others."""
        path = cache_file("costs", question)
        kept = self._kept.get(path) or _load(path)
        if kept.answered > now or kept.due > now + DAY:  # written by a clock that was ahead
            kept = _Kept()
        if now >= kept.due:
            # Noted first, in case this process doesn't live to note the answer.
            kept = self._store(path, kept.model_copy(update={"due": now + _RETRY}))
            kept = self._store(path, _asked_again(kept, ask, now))
        if now - kept.answered > _USABLE:
            raise AwsError(kept.error or "Cost Explorer has not answered yet.", kept.code)
        return kept.answer

    def _store(self, path: Path, kept: _Kept) -> _Kept:
        self._kept[path] = kept
        keep_on_disk(path, kept.model_dump_json().encode())
        return kept


def _asked_again(kept: _Kept, ask: Callable[[], Figures], now: float) -> _Kept:
    try:
        answer = dict(ask())
    except AwsError as error:
        due = now + (_RETRY_REFUSED if error.refused else _RETRY)
        return kept.model_copy(update={"due": due, "error": str(error), "code": error.code})
    midnight = (now // DAY + 1) * DAY  # in UTC, when another day counts as settled
    return _Kept(due=midnight if answer else now + _RETRY, answered=now, answer=answer)


def _load(path: Path) -> _Kept:
    try:
        return _Kept.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return _Kept()
