"""Where a reading is kept: an object in S3, or a file. A reader gets all of the old one or all of the new."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from botocore.exceptions import BotoCoreError

from veneer.errors import UnavailableError
from veneer.sources.aws.api import Api, AwsError
from veneer.sources.aws.calls import Call
from veneer.text import clip

GET, PUT = Call("s3", "GetObject", "Body"), Call("s3", "PutObject", "ETag")

_LARGEST = 64 << 20  # a hundred times an organization of 50,000 instances


class MissingError(UnavailableError):
    pass


class Store(Protocol):
    def get(self) -> bytes: ...

    def put(self, content: bytes) -> None: ...


def store_at(url: str, caller: Callable[[], Api]) -> Store:
    """`caller` is asked only for S3, as a file needs neither credentials nor a region."""
    return _Object(url, caller()) if url.startswith("s3://") else _File(url.removeprefix("file://"))


class _File:
    def __init__(self, path: str) -> None:
        self._path = Path(path)

    def get(self) -> bytes:
        try:
            with self._path.open("rb") as file:
                return file.read(_LARGEST)
        except FileNotFoundError:
            raise MissingError(f"There is no reading at {self._path}. Is `veneer publish` running?") from None
        except OSError as error:
            raise UnavailableError(f"Can't read {self._path}: {error.strerror}.") from None

    def put(self, content: bytes) -> None:
        target = self._path.resolve()  # a link stays one
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            try:
                draft.write_bytes(content)
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise UnavailableError(f"Can't write {self._path}: {error.strerror}.") from None


class _Object:
    def __init__(self, url: str, api: Api) -> None:
        bucket, _, key = url.removeprefix("s3://").partition("/")
        self._url, self._api, self._address = url, api, {"Bucket": bucket, "Key": key}
        self._tag, self._content = "", b""

    def get(self) -> bytes:
        """It is fetched only if it has changed."""
        unless_same = {"IfNoneMatch": self._tag} if self._tag else {}
        try:
            answer = self._api.send(GET, "", **self._address, **unless_same)
            if answer["ContentLength"] > _LARGEST:
                answer["Body"].close()
                raise UnavailableError(f"{self._url} is too large to be a reading of `veneer publish`.")
            self._content, self._tag = answer["Body"].read(), answer.get("ETag", "")
        except BotoCoreError as error:
            raise UnavailableError(f"The download of {self._url} was cut short: {clip(str(error))}") from None
        except AwsError as error:
            if error.code != "304":
                raise self._explain(error) from None
        return self._content

    def put(self, content: bytes) -> None:
        try:
            self._api.send(PUT, "", **self._address, Body=content, ContentType="application/gzip")
        except AwsError as error:
            raise UnavailableError(f"Can't write {self._url}: {error}") from None

    def _explain(self, error: AwsError) -> UnavailableError:
        if error.code == "NoSuchKey":
            return MissingError(f"There is no reading at {self._url}. Is `veneer publish` running?")
        if error.refused:  # S3 doesn't tell the two apart for those who may not list the bucket
            return MissingError(
                f"There is no reading at {self._url}, or {GET.action} is refused. Check that "
                "`veneer publish` is running, and that the IAM policy and the bucket's both allow it."
            )
        return UnavailableError(f"Can't read {self._url}: {error}")
