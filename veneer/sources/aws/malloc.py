"""Gives the memory of large answers back to the system."""

import ctypes
import platform

_M_MMAP_THRESHOLD, _ITS_DEFAULT = -3, 128 * 1024


def release_large_blocks() -> None:
    """Once glibc has freed a block of megabytes, it keeps such blocks for each thread. With pages of
    instances, that doubles the process's memory. Setting its threshold, even to the default, stops this."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _ITS_DEFAULT)
