"""The kernel settings that deny bubblewrap its user namespaces, and the remedy for each."""

from pathlib import Path

from arena_server.processes.usage import read

ROOT = Path("/")

_APPARMOR = "kernel.apparmor_restrict_unprivileged_userns"
# The value that forbids them, and one that allows them.
_SETTINGS = {
    _APPARMOR: ("1", "0"),
    "kernel.unprivileged_userns_clone": ("0", "1"),
    "user.max_user_namespaces": ("0", "16384"),
}
_CONTAINER_MARKS = (".dockerenv", "run/.containerenv")


def namespace_remedy(bwrap: str) -> str | None:
    """What to do about a setting that forbids user namespaces, if this machine has one."""
    for name, (forbids, allows) in _SETTINGS.items():
        if read(ROOT.joinpath("proc/sys", *name.split("."))).strip() != forbids:
            continue
        cause = f"{name}={forbids} denies it user namespaces"
        change = (
            f"echo {name}={allows} | sudo tee -a /etc/sysctl.d/99-bandit-arena.conf "
            "&& sudo sysctl --system"
        )
        if any((ROOT / mark).exists() for mark in _CONTAINER_MARKS):
            return f"{cause}, even with the options in compose.yaml. On the host, run: {change}"
        if name == _APPARMOR:
            profile = f"abi <abi/4.0>, profile bwrap {bwrap} flags=(unconfined) {{ userns, }}"
            return (
                f"{cause}. To allow them to bubblewrap alone, run: echo '{profile}' "
                "| sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap"
            )
        return f"{cause}. Run: {change}"
    return None
