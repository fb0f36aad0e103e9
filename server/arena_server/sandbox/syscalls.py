"""A seccomp filter, for the ways round the limits that namespaces leave open.

It is a classic BPF program over `struct seccomp_data`: see seccomp(2).
"""

import errno
import platform
import struct

from arena_proto.errors import HostError

_MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# Each call's number on each of `_MACHINES`.
_CLONE, _CLONE3, _MMAP, _SOCKET = (56, 220), (435, 435), (9, 222), (41, 198)
_REFUSED = {
    # In a user namespace of its own, a bot could mount a disk of any size.
    "unshare": (272, 97),
    "setns": (308, 268),
    # Memory that no process is charged for.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "msgget": (68, 186),
    "semget": (64, 190),
    "mq_open": (240, 180),
    # Control of the sandbox's first process, whose death ends all the others.
    "ptrace": (101, 117),
    "process_vm_writev": (311, 271),
    "pidfd_getfd": (438, 438),
    # Parts of the kernel that have no namespace.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "io_uring_setup": (425, 425),
}

_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x45, 0x06
_NUMBER, _MACHINE, _ARGUMENTS = 0, 4, 16
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_LAST_NATIVE_CALL = 0x3FFFFFFF
_CLONE_NEWUSER = 0x10000000
_MAP_SHARED_ANONYMOUS = 0x21
_AF_NETLINK = 16


def syscall_filter() -> bytes:
    if (machine := platform.machine()) not in _MACHINES:
        raise HostError(f"it runs on {' and '.join(_MACHINES)}, not {machine}")
    column = list(_MACHINES).index(machine)
    refuse, allow = _step(_RETURN, _FAIL | errno.EPERM), _step(_RETURN, _ALLOW)

    def on(call: tuple[int, int], *steps: bytes) -> bytes:
        return _step(_IF_EQUAL, call[column], otherwise=len(steps)) + b"".join(steps)

    def refuse_if(test: int, value: int) -> tuple[bytes, ...]:
        return _step(test, value, otherwise=1), refuse

    def argument(index: int) -> bytes:
        return _step(_LOAD, _ARGUMENTS + 8 * index)

    program = [
        # Under a 32-bit convention the same calls have other numbers.
        _step(_LOAD, _MACHINE),
        _step(_IF_EQUAL, _MACHINES[machine], then=1),
        refuse,
        _step(_LOAD, _NUMBER),
        *refuse_if(_IF_ABOVE, _LAST_NATIVE_CALL),
        *(on(call, refuse) for call in _REFUSED.values()),
        # A filter cannot read clone3's flags. Told that it does not exist, libc uses clone.
        on(_CLONE3, _step(_RETURN, _FAIL | errno.ENOSYS)),
        on(_CLONE, argument(0), *refuse_if(_IF_ANY_BIT, _CLONE_NEWUSER), allow),
        on(
            _MMAP,
            argument(3),
            _step(_AND, _MAP_SHARED_ANONYMOUS),
            *refuse_if(_IF_EQUAL, _MAP_SHARED_ANONYMOUS),
            allow,
        ),
        # Among the later families is vsock, which a network namespace does not confine.
        on(_SOCKET, argument(0), *refuse_if(_IF_ABOVE, _AF_NETLINK), allow),
        allow,
    ]
    return b"".join(program)


def _step(operation: int, value: int, then: int = 0, otherwise: int = 0) -> bytes:
    """One instruction. A test skips `then` steps if it holds, and `otherwise` if not."""
    return struct.pack("HBBI", operation, then, otherwise, value)
