"""A file replaced in one step, with its owner, mode and links, or left as it is."""

import os
import shutil
import stat
import tempfile
from pathlib import Path

from veneer.files.source import Place, SourceError


def write_atomically(path: str, data: bytes) -> None:
    target = Path(path).resolve()  # a symbolic link stays one
    try:
        old = target.stat()
        if obstacle := _obstacle(target, old):
            raise unwritable(path, obstacle)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".veneer-") as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as file:
                _give_owner(path, draft, old)
                shutil.copystat(target, draft)  # before the write, which then sets the time
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise unwritable(path, str(error.strerror)) from None


def _obstacle(target: Path, old: os.stat_result) -> str | None:
    if not stat.S_ISREG(old.st_mode):
        return "it is not a regular file"
    if old.st_nlink > 1:
        return "it has hard links, which would keep the old text"
    if not (old.st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
        return "it is read-only"
    return None


def _give_owner(path: str, draft: Path, old: os.stat_result) -> None:
    new = draft.stat()
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except PermissionError:
            raise unwritable(path, "it would lose its owner or group") from None


def unwritable(path: str, obstacle: str) -> SourceError:
    return SourceError(Place(path), f"can't write it: {obstacle}. It is unchanged.")
