"""A snapshot as bytes: gzipped lines of JSON.

The first line has the format's number and the summary. Each other line has one region's market, or one
account's instances in one region, so a cluster keeps only the lines that are its own. gzip's trailer shows
whether the whole has arrived.
"""

import gzip
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import orjson
from pydantic import TypeAdapter, ValidationError

from veneer.sources.aws.snapshot import FORMAT, Market, Place, Snapshot, Summary

_SUMMARY, _MARKET, _PLACE = TypeAdapter(Summary), TypeAdapter(Market), TypeAdapter(Place)
_GZIP = b"\x1f\x8b"
_LONGEST_LINE = 32 << 20  # a million instances in one account and region


class UnreadableError(ValueError):
    """Its message continues a sentence that begins with the object's name."""


class ForeignError(UnreadableError):
    """These bytes were never a reading."""

    def __init__(self) -> None:
        super().__init__("is not a reading of `veneer publish`")


def encode(snapshot: Snapshot) -> bytes:
    packed = BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as lines:
        lines.write(b'{"format":%d,"summary":%s}\n' % (FORMAT, _SUMMARY.dump_json(snapshot.summary)))
        lines.writelines(b'{"market":%s}\n' % _MARKET.dump_json(each) for each in snapshot.markets)
        lines.writelines(b'{"place":%s}\n' % _PLACE.dump_json(each) for each in snapshot.places)
    return packed.getvalue()


def decode(content: bytes, account: str = "", region: str = "") -> Snapshot:
    """The summary, and what a cluster of that account and region needs."""
    if not _GZIP.startswith(content[:2]):
        raise ForeignError
    try:
        records = _records(content)
        summary, markets, places = _summary(next(records)), [], []
        for record in records:
            if (market := record.get("market")) and market["region"] == region:
                markets.append(_MARKET.validate_python(market))
            if (place := record.get("place")) and (place["account"], place["region"]) == (account, region):
                places.append(_PLACE.validate_python(place))
    except (EOFError, StopIteration):
        raise UnreadableError("is cut short") from None
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise UnreadableError(f"is damaged at {where[:80]!r}") from None
    except (OSError, zlib.error, orjson.JSONDecodeError, AttributeError, LookupError, TypeError):
        raise UnreadableError("is damaged") from None
    return Snapshot(summary, markets, places)


def _records(content: bytes) -> Iterator[Any]:
    if len(content) <= len(_GZIP):
        raise EOFError
    with gzip.GzipFile(fileobj=BytesIO(content)) as lines:
        if lines.peek(1)[:1] != b"{":
            raise ForeignError
        while line := lines.readline(_LONGEST_LINE):
            yield orjson.loads(line)


def _summary(first: Any) -> Summary:
    if not isinstance(version := first.get("format"), int):
        raise ForeignError
    if version > FORMAT:
        raise UnreadableError(f"has format {version}, and this Veneer reads up to {FORMAT}. Upgrade it")
    return _SUMMARY.validate_python(first["summary"])
