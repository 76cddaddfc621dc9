"""A network namespace with only loopback, and the two programs that may run nowhere else.

Karpenter and Lumina listen on every interface, and would use any AWS account that they could reach.
`python -m dev.karpenter_bench.isolation COMMAND...` runs a command in such a namespace.
"""

import fcntl
import os
import shutil
import socket
import struct
import sys
from pathlib import Path

from dev.cluster.programs import program
from veneer.errors import UnavailableError

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1
_INSIDE = "--inside"
_NEEDED = {
    "KARPENTER": "the controller binary of karpenter-provider-aws",
    "VENEER_REFERENCE_DIR": "a folder that has the same release's CRDs in karpenter-crds/",
}


def isolated(*command: object) -> list[str]:
    """The command line that runs `command` in a new namespace. It needs no root."""
    require_inputs()
    program("etcd")  # the first use downloads, which can't be done from inside
    unshare = ["unshare", "--user", "--map-root-user", "--net"]
    return [*unshare, sys.executable, "-m", "dev.karpenter_bench.isolation", _INSIDE, *map(str, command)]


def require_inputs() -> None:
    for variable, meaning in _NEEDED.items():
        if not os.environ.get(variable):
            raise UnavailableError(f"Set {variable} to {meaning}. See docs/cost.md.")
    for variable in ("KARPENTER", "LUMINA"):
        if (path := os.environ.get(variable)) and not shutil.which(path):
            raise UnavailableError(f"{variable} is {path}, which is not a program.")
    if not shutil.which("unshare"):
        raise UnavailableError("The bench needs Linux, and `unshare` from util-linux.")


def confined_program(variable: str) -> Path:
    """The program that this variable names, provided that it could reach nothing but loopback."""
    if others := sorted(name for _, name in socket.if_nameindex() if name != "lo"):
        raise UnavailableError(
            f"{variable} runs only where loopback is the only interface, and here is {others[0]}. "
            "Use `make test-karpenter` or `make bench-cost`."
        )
    return Path(os.environ[variable])


def _bring_up_loopback() -> None:
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _main(command: list[str]) -> None:
    if command[0] == _INSIDE:
        _bring_up_loopback()
        # Nothing of the user's own accounts, proxies or settings comes in.
        for name in list(os.environ):
            own = name.startswith(("AWS_", "KUBE", "LUMINA_", "VENEER_")) or name.lower().endswith("_proxy")
            if own and name not in _NEEDED:
                del os.environ[name]
        os.execvp(command[1], command[1:])
    try:
        os.execvp("unshare", isolated(*command))
    except UnavailableError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main(sys.argv[1:])
