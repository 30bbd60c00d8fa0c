"""Recognising folders in which SQLite's write-ahead log is unsafe."""

import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path, PurePath

_NETWORK = re.compile(
    r"nfs\d?|cifs|smb\w*|afpfs|afs|webdav|davfs|ceph|lustre|gpfs|glusterfs|sshfs|rclone|s3fs|gcsfuse"
)
_VM_SHARED = re.compile(
    r"9p|virtiofs|vboxsf|vmhgfs(-fuse)?|prl_fsd?|drvfs|osxfs|grpcfuse|fakeowner"
)
_SYNCED = re.compile(
    r"(Dropbox|OneDrive|Google ?Drive|Nextcloud|ownCloud)( ?[-(].*)?"
    r"|My Drive|iCloud ?Drive|Mobile Documents|CloudStorage"
)
_SYNC_MARKERS = (".stfolder", ".dropbox.cache")
_WINDOWS_REMOTE_DRIVE = 4


def hazard_of(path: Path, mounts: dict[str, str] | None = None) -> str | None:
    """`mounts` maps mount points to their file systems. Default: this machine's."""
    place = _unsafe_mount(path, _mounts(path) if mounts is None else mounts) or _synced(path)
    return place and (
        f"The ledger is in {place}, where SQLite's write-ahead log can lose or damage writes. "
        "Keep it on a local disk that is not synced."
    )


def _unsafe_mount(path: Path, mounts: dict[str, str]) -> str | None:
    point = max((one for one in mounts if path.is_relative_to(one)), key=len, default="")
    system = mounts.get(point, "").removeprefix("fuse.")
    if _NETWORK.fullmatch(system):
        return f"a network folder ({system} at {point})"
    if _VM_SHARED.fullmatch(system):
        return f"a folder shared with a virtual machine ({system} at {point})"
    return None


def _synced(path: Path) -> str | None:
    for folder in path.parents:
        with suppress(OSError):
            if _SYNCED.fullmatch(folder.name) or any((folder / m).is_dir() for m in _SYNC_MARKERS):
                return f"a synced folder ({folder})"
    return None


def _mounts(path: PurePath) -> dict[str, str]:
    with suppress(OSError, subprocess.SubprocessError):
        if sys.platform == "win32":
            import ctypes

            is_remote = ctypes.windll.kernel32.GetDriveTypeW(path.anchor) == _WINDOWS_REMOTE_DRIVE
            return {path.anchor: "smb"} if is_remote else {}
        elif sys.platform == "linux":  # noqa: RET505 (type checkers need the chain)
            return linux_mounts(Path("/proc/self/mounts").read_text("utf-8", "surrogateescape"))
        else:
            return bsd_mounts(subprocess.check_output(["/sbin/mount"], text=True, timeout=5))
    return {}


def linux_mounts(table: str) -> dict[str, str]:
    rows = (line.split(" ") for line in table.splitlines())
    return {
        re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), row[1]): row[2]
        for row in rows
        if len(row) > 2
    }


def bsd_mounts(table: str) -> dict[str, str]:
    return dict(re.findall(r"(?m)^.+? on (/.*) \((\w+)[^(]*\)$", table))
