"""The bodies of backups and restores. The file's path is in the linked note."""

from .base import Control
from .control import Replacement


class BackupBody(Control, frozen=True, kw_only=True):
    """It is recorded before the copy is taken, so no erasure can slip in between unlisted."""

    KIND = "backup"


class RestoreBody(Replacement, frozen=True, kw_only=True):
    """`common_size` counts the events shared with the replaced file, if that could be read."""

    KIND = "restore"

    backup_size: int
    common_size: int | None = None


BODIES = (BackupBody, RestoreBody)
