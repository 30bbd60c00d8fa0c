"""The bodies of backups and restores. The file's path is in the linked note."""

from .base import Control, Lasting
from .control import Replacement


class BackupBody(Control, frozen=True, kw_only=True):
    """It is recorded before the copy is taken, so no erasure can slip in between unlisted."""

    KIND = "backup"


class RestoreBody(Replacement, frozen=True, kw_only=True):
    """`common_size` counts the events shared with the replaced file, if that could be read."""

    KIND = "restore"

    backup_size: int
    common_size: int | None = None


class DestructionBody(Lasting, frozen=True, kw_only=True):
    """The copy that the event with the id `copy` recorded is gone.

    `purged` means that Tallybook deleted the file. Otherwise it is the word of the note's actor.
    """

    KIND = "copy_destruction"

    copy: str
    purged: bool = False


BODIES = (BackupBody, RestoreBody, DestructionBody)
