"""A SQLite VFS that fails on demand. As the default one, it needs no hook in the product."""

import os
import random
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import apsw

CHANGES = frozenset({"open", "write", "grow", "sync", "truncate", "delete"})
_SECTOR_BYTES = 512


class _Unsynced:
    """A file's last synced content, and what was done to it since."""

    def __init__(self, descriptor: int) -> None:
        # Never closed: that would drop SQLite's locks. It also follows the file through renames.
        self.descriptor = descriptor
        self.synced = b""
        # An offset with the bytes written there, or with None for a truncation.
        self.changes: list[tuple[int, bytes | None]] = []

    def add(self, offset: int, data: bytes | None) -> None:
        if not self.changes:
            self.synced = os.pread(self.descriptor, os.fstat(self.descriptor).st_size, 0)
        self.changes.append((offset, data))

    def lose(self, dice: random.Random) -> None:
        """Keep none, some or most of the changes, sector by sector."""
        if not self.changes:
            return
        share = dice.choice((0, 0, 0.5, 0.98, 1))
        os.ftruncate(self.descriptor, len(self.synced))
        os.pwrite(self.descriptor, self.synced, 0)
        for offset, data in self.changes:
            if data is None:
                if dice.random() < share:
                    os.ftruncate(self.descriptor, offset)
                continue
            for start in range(-(offset % _SECTOR_BYTES), len(data), _SECTOR_BYTES):
                if dice.random() < share:
                    sector = data[max(start, 0) : start + _SECTOR_BYTES]
                    os.pwrite(self.descriptor, sector, offset + max(start, 0))


class Disk(apsw.VFS):
    """`before` is told of each call, and may raise or end the process.

    The calls: open, read, write, grow (a write past the end), sync, truncate and delete.
    """

    def __init__(self) -> None:
        self.base = apsw.vfs_names()[0]
        super().__init__("faulty", self.base, makedefault=True)
        self.before: Callable[[str], None] = lambda call: None
        self._files: dict[int, _Unsynced] = {}
        self._names: set[str] = set()
        self._fsync, os.fsync = os.fsync, self._fsync_from_python

    def fail_from(
        self,
        rehearsed: Mapping[str, int],
        calls: frozenset[str],
        dice: random.Random,
        strike: Callable[[str], None],
    ) -> None:
        """Hand `strike` every call from a seeded one on, among those that a rehearsal counted."""
        # The sort of call is picked first, or the few syncs would hide among the many writes.
        sort = dice.choice(sorted(calls & rehearsed.keys()))
        to_pass = dice.randrange(rehearsed[sort])

        def count_down(call: str) -> None:
            nonlocal to_pass
            to_pass -= call == sort
            if to_pass < 0:
                strike(call)

        self.before = count_down

    def lose_power(self, dice: random.Random) -> None:
        """The caller must then die without touching a file."""
        for one in self._files.values():
            one.lose(dice)
        for name in self._names:
            Path(f"{name}-shm").unlink(missing_ok=True)

    def unsynced(self, name: str) -> _Unsynced:
        self._names.add(name)
        inode = os.stat(name).st_ino
        if inode not in self._files:
            self._files[inode] = _Unsynced(os.open(name, os.O_RDWR))
        return self._files[inode]

    def xOpen(self, name: Any, flags: list[int]) -> apsw.VFSFile:
        self.before("open")
        return _File(self, name, flags)

    def xDelete(self, filename: str, syncdir: bool) -> None:
        self.before("delete")
        if os.path.exists(filename):
            super().xDelete(filename, syncdir)

    def _fsync_from_python(self, descriptor: int) -> None:
        self._fsync(descriptor)
        if unsynced := self._files.get(os.fstat(descriptor).st_ino):
            unsynced.changes.clear()


class _File(apsw.VFSFile):
    def __init__(self, disk: Disk, name: Any, flags: list[int]) -> None:
        super().__init__(disk.base, name, flags)
        self._disk = disk
        path = name.filename() if isinstance(name, apsw.URIFilename) else name
        self._unsynced = disk.unsynced(path) if path else None

    def xRead(self, amount: int, offset: int) -> bytes:
        self._disk.before("read")
        return super().xRead(amount, offset)

    def xWrite(self, data: Any, offset: int) -> None:
        self._disk.before("grow" if offset + len(data) > self.xFileSize() else "write")
        if self._unsynced:
            self._unsynced.add(offset, bytes(data))
        super().xWrite(data, offset)

    def xTruncate(self, newsize: int) -> None:
        self._disk.before("truncate")
        if self._unsynced:
            self._unsynced.add(newsize, None)
        super().xTruncate(newsize)

    def xSync(self, flags: int) -> None:
        """Only the model is synced: the real disk keeps everything anyway."""
        self._disk.before("sync")
        if self._unsynced:
            self._unsynced.changes.clear()

    def xLock(self, level: int) -> None:
        try:
            super().xLock(level)
        except apsw.IOError:
            # A read-only connection asks for a write lock as it closes. SQLite ignores the
            # refusal, but apsw would raise it.
            raise apsw.BusyError from None
